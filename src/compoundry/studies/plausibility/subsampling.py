"""The claims' contrasts in a space that is built from a random part of the corpus."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from compoundry.composition.config import MeasureConfig
from compoundry.corpus.tokens import SENTENCE_END, Stream, get_word_ids
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.errors import InputError
from compoundry.io.store import Store
from compoundry.studies.plausibility.config import CountSpaceConfig
from compoundry.studies.plausibility.contexts import build_context_matrix
from compoundry.studies.plausibility.count_space import build_count_space, configure_reduction
from compoundry.studies.plausibility.effects import estimate_hypotheses
from compoundry.studies.plausibility.pair_statistics import load_pair_statistics
from compoundry.studies.plausibility.phrases import write_phrases
from compoundry.studies.plausibility.specifications import METHODS, estimate_methods
from compoundry.utils.arrays import Array

#: Consecutive sentences are sampled together, because a smaller corpus has fewer texts, not thinner ones.
_SENTENCES_PER_PASSAGE = 100


def subsample_stream(stream: Stream, fraction: float, seed: int) -> Stream:
    """Return a stream that has each passage of `stream` with the probability `fraction`.

    Every pass yields the same passages. With the same `seed`, a smaller sample is part of a larger one.
    """

    def iterate_blocks() -> Iterator[Array]:
        rng = np.random.default_rng(seed)
        for tokens in stream():
            is_end = get_word_ids(tokens) == SENTENCE_END
            passages = (np.cumsum(is_end) - is_end) // _SENTENCES_PER_PASSAGE
            sample = tokens[(rng.random(passages[-1] + 1) < fraction)[passages]]
            if len(sample):
                yield sample

    return iterate_blocks


def estimate_in_sample(
    sample: Stream,
    vocabulary_store: Store,
    items: pd.DataFrame,
    rated_pairs: pd.DataFrame,
    *,
    space_config: CountSpaceConfig,
    measure_config: MeasureConfig,
    min_pair_count: int,
    min_pairs: int,
    seed: int,
    scratch_directory: Path,
) -> pd.DataFrame:
    """Build an SVD space and its phrase vectors from `sample`, and run `estimate_methods` in it.

    The context words, thresholds and covariates remain those of the whole corpus, so only the vectors
    change. If `sample` is too small for a space, all effects are NaN.
    """
    vocabulary = load_vocabulary(vocabulary_store)
    rated_words = rated_pairs[["modifier", "head"]].to_numpy().ravel().tolist()
    with TemporaryDirectory(dir=scratch_directory) as directory:
        space_store, phrase_store = Store(directory) / "space", Store(directory) / "phrases"
        try:
            contexts = build_context_matrix(sample, vocabulary, rated_words, space_config, min_pair_count)
            count_space = build_count_space(
                contexts, vocabulary, configure_reduction(space_config, "svd"), seed
            )
            write_phrases(
                phrase_store, sample, vocabulary, contexts, count_space, rated_pairs, min_pair_count
            )
        except InputError as error:
            logging.getLogger(__name__).warning("No space could be built from this sample: %s", error)
            undetermined = estimate_hypotheses(items[:0]).assign(is_undertrained=False)
            return pd.concat([undetermined.assign(method=method) for method in METHODS], ignore_index=True)
        count_space.save(space_store)
        pair_statistics = load_pair_statistics(space_store, phrase_store, vocabulary, min_pairs)
        return estimate_methods(items, pair_statistics, measure_config)
