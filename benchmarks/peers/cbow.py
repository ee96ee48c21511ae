"""The paper's cbow space on a reference corpus: the fast engine against gensim with `corpus_file`.

Both read the same sentences from disk, with the rare words already removed, and receive the word counts. The
input is the start of the corpus, up to `MAX_TOKEN_COUNT`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from harness import BenchmarkOptions, Comparison, Implementation, measure_implementation

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.cross_fitting import CrossFittedModel, assign_folds
from compoundry.corpus.counts import build_inverse_index
from compoundry.corpus.phrase_merging import prepare_training_corpus
from compoundry.corpus.shards import read_blocks
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.io.store import Store
from compoundry.spaces.neighbours import compute_ranks
from compoundry.spaces.quality import evaluate_similarity
from compoundry.spaces.space import Space
from compoundry.spaces.word2vec import engines as word2vec
from compoundry.spaces.word2vec.config import ResolvedWord2VecConfig, Word2VecConfig
from compoundry.studies.crosslingual.items import build_compound_items
from compoundry.utils.arrays import Array, compute_cosine
from compoundry.utils.item_status import USED
from peers._inputs import load_corpus, load_reference_config, prepare_directory

MAX_RARE_COUNT = 50  # Compounds up to this count are below the paper's threshold.
FOLD_COUNT = 10
PAPER_TOKEN_COUNT = 2e9  # At this corpus size, the defaults are the paper's settings.
MAX_TOKEN_COUNT = 20_000_000
QUICK_EPOCH_COUNT = 10


def _write_input(options: BenchmarkOptions, store: Store) -> None:
    source, stream = load_corpus(options)
    vocabulary = load_vocabulary(source)
    min_count = load_reference_config(options).word2vec.min_count
    merged, kept, _ = prepare_training_corpus(stream, vocabulary, [], min_count)
    ids = np.concatenate(list(merged.iter_blocks(kept)))[:MAX_TOKEN_COUNT]
    counts = np.bincount(ids[ids >= 0])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)][: options.vocabulary]
    words, counts = merged.get_words(kept[order]), counts[order]
    new_ids = np.append(build_inverse_index(order, len(kept)), -1)[ids].astype(np.int32)
    ids = new_ids[(new_ids >= 0) | (ids < 0)]
    token_strings = np.array([*(f"{word} " for word in words), "\n"], object)
    (store.path / "text").write_text("".join(token_strings[ids]), encoding="utf-8")
    (ids + 1).tofile(store.path / "ids")  # `read_blocks` splits at zeros.

    pairs = source.load_frame("similarity")
    pairs = pairs.assign(**{side: vocabulary.normalise(pairs[side]) for side in ("first", "second")})
    items = build_compound_items(source.load_frame("compounds"), vocabulary, Space(words, counts).has_words)
    store.save(words=words, counts=counts, similarity=pairs, compounds=items[items["status"] == USED])


def _prepare_fast(
    store: Store, settings: ResolvedWord2VecConfig, options: BenchmarkOptions
) -> Callable[[], Array]:
    word2vec.create_trainer(np.ones(2), settings, 0, options.threads).run_epoch(
        0, [np.arange(2, dtype=np.int32)]
    )

    def train() -> Array:
        trainer = word2vec.create_trainer(store.load_array("counts"), settings, options.seed, options.threads)
        for epoch in range(settings.epochs):
            trainer.run_epoch(epoch, (block - 1 for block in read_blocks(store.path / "ids")))
        return trainer.vectors

    return train


def _prepare_gensim(
    store: Store, settings: ResolvedWord2VecConfig, options: BenchmarkOptions
) -> Callable[[], Array]:
    from gensim.models import Word2Vec

    from compoundry.spaces.word2vec.gensim_engine import build_gensim_options

    counts = dict(zip(store.load_value("words"), store.load_array("counts").tolist(), strict=True))

    def train() -> Array:
        model = Word2Vec(**build_gensim_options(settings), seed=options.seed, workers=options.threads)
        model.build_vocab_from_freq(counts)
        model.train(
            corpus_file=str(store.path / "text"), total_words=sum(counts.values()), epochs=model.epochs
        )
        return model.wv.vectors

    return train


def _evaluate_composition(space: Space, items: pd.DataFrame, counts: Array) -> dict[str, float]:
    """Return the cross-validated metrics of CAOSS and `best` in `space`. Ranks are among the listed compounds."""
    if len(items) < FOLD_COUNT:
        return {}
    compound, first, second = (
        space.get_rows(items[f"{part}_key"]) for part in ("compound", "first", "second")
    )
    pairs = Pairs("", space.vectors, first, second)
    folds = assign_folds(items["first_key"].tolist(), items["second_key"].tolist(), FOLD_COUNT, seed=0)
    training_set = TrainingSet(pairs, space.vectors, compound, counts[compound])
    observed, is_rare = space.vectors[compound], counts[compound] <= MAX_RARE_COUNT
    metrics = {}
    for model in ("caoss", "best"):
        composed = CrossFittedModel(model, training_set, folds).compose(pairs)
        ranks = compute_ranks(composed, observed, observed, np.c_[: len(items)])
        metrics |= {
            f"{model}_cosine": compute_cosine(composed, observed).mean(),
            f"{model}_rank": np.median(ranks),
        }
        if is_rare.any():
            metrics[f"{model}_rare_rank"] = np.median(ranks[is_rare])
    return metrics


def _evaluate_vectors(store: Store, vectors: Array) -> dict[str, float]:
    space = Space(store.load_value("words"), vectors)
    similarity = {}
    for name, pairs in store.load_frame("similarity").groupby("benchmark", sort=False):
        quality = evaluate_similarity(space, pairs["first"], pairs["second"], pairs["score"].to_numpy())
        similarity[name] = quality["spearman"]
    return similarity | _evaluate_composition(
        space, store.load_frame("compounds"), store.load_array("counts")
    )


def _prepare_task(options: BenchmarkOptions) -> tuple[Store, ResolvedWord2VecConfig]:
    """Return the prepared input and the training settings."""
    store = prepare_directory(options, f"cbow-{options.vocabulary or 'all'}", partial(_write_input, options))
    config = Word2VecConfig.model_validate({"dimensions": options.dimensions} if options.dimensions else {})
    if not options.quick:
        return store, config.resolve_defaults(PAPER_TOKEN_COUNT)
    # On so little text, the paper's subsampling would give two collapsed spaces.
    settings = config.resolve_defaults(store.load_array("counts").sum())
    return store, settings.model_copy(update={"epochs": QUICK_EPOCH_COUNT})


def compare(options: BenchmarkOptions) -> Comparison:
    """Measure the fast engine and gensim on the same corpus."""
    store, settings = _prepare_task(options)
    fast_measurement, gensim_measurement = (
        measure_implementation(
            Implementation(
                name, partial(prepare, store, settings, options), partial(_evaluate_vectors, store)
            )
        )
        for name, prepare in [("compoundry", _prepare_fast), ("gensim corpus_file", _prepare_gensim)]
    )
    counts = store.load_array("counts")
    task = (
        f"cbow, {options.language}: {counts.sum():,} tokens, {len(counts):,} words, "
        f"{len(store.load_table('compounds')):,} compounds, {settings.dimensions} dimensions, "
        f"{settings.epochs} epochs, {options.threads} thread(s)"
    )
    return Comparison(task, fast_measurement, gensim_measurement)
