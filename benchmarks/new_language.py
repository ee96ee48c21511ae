"""Treat the languages of a finished `reference` run as new: discovered compounds, and anchors from a word list."""

import argparse
from pathlib import Path

import pandas as pd

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.corpus.lemmas import get_lemmatiser
from compoundry.corpus.shards import open_stream
from compoundry.corpus.tokens import FIRST_WORD, Stream
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.io.store import Store
from compoundry.io.tables.source import TableSource
from compoundry.spaces.alignment import ALIGNMENTS, BEST_ALIGNMENT, AnchoredSpace
from compoundry.spaces.space import Space
from compoundry.splitting.discovery import count_word_classes, discover_compounds
from compoundry.studies.crosslingual.anchors import select_anchors
from compoundry.studies.crosslingual.config import InferenceConfig
from compoundry.studies.crosslingual.discovered_items import append_discovered_items
from compoundry.studies.crosslingual.inference import Bootstrap, compute_contrast
from compoundry.studies.crosslingual.items import DISCOVERED, LISTED, assign_roles
from compoundry.studies.crosslingual.observed_vectors import find_observed_vectors
from compoundry.studies.crosslingual.study import AlignedDataset, LanguageData
from compoundry.studies.crosslingual.translations import choose_anchors, read_translations
from compoundry.utils.arrays import Array
from compoundry.utils.item_status import select_used_rows

FOLD_COUNT, SEED = 10, 1


def open_corpus(work: Store, code: str) -> Stream:
    """Open the corpus of `code`. The vocabulary identifies each shard by its number of entries."""
    vocabulary_store = work / "vocabulary" / code
    shards = [Store(path) for path in (work / "shards" / code).path.iterdir()]
    shard_by_size = {FIRST_WORD + len(shard.load_array("counts")): shard for shard in shards}
    token_maps = (vocabulary_store / "tokens").load_arrays()
    ordered_shards = [shard_by_size[len(token_maps[str(index)])] for index in range(len(token_maps))]
    return open_stream(ordered_shards, vocabulary_store)


class Language:
    """The listed and the discovered compounds of one language in one replicate."""

    def __init__(self, work: Store, code: str, replicate: str, rated_pairs: pd.DataFrame):
        self.code = code
        self.vocabulary = load_vocabulary(work / "vocabulary" / code)
        space_store, compound_store = (
            work / "word2vec" / code / replicate,
            work / "compounds" / code / replicate,
        )
        self.space = Space.load(space_store)
        items = compound_store.load_frame("items")
        self.listed = items[items["file"] != ""].assign(source=LISTED)
        class_counts = count_word_classes(open_corpus(work, code), len(self.vocabulary.words))
        self.discovered = discover_compounds(self.space.words, self.vocabulary, class_counts)

        get_base_form = get_lemmatiser(code).get_base_form
        items = append_discovered_items(self.listed, self.discovered, get_base_form)
        items, self.observed = find_observed_vectors(items, self.space, None, None)
        items["count"] = space_store.load_array("counts")[items["row"]]
        rated_keys = [self.vocabulary.normalise(rated_pairs[column]) for column in rated_pairs]
        rated = set(zip(*rated_keys, strict=True))
        self.items = select_used_rows(assign_roles(items, get_base_form, rated, FOLD_COUNT, SEED))

    def select_source(self, source: str) -> tuple[pd.DataFrame, Array]:
        mask = (self.items["source"] == source).to_numpy()
        return self.items[mask].reset_index(drop=True), self.observed[mask]

    def compute_agreement(self) -> dict[str, object]:
        """Compare the discovered compounds with the list, which is incomplete."""
        listed, _ = self.select_source(LISTED)
        shared = self.discovered.merge(
            listed, left_on="compound", right_on="compound_key", suffixes=("", "_listed")
        )
        is_equal = (shared["first"] == shared["first_key"]) & (shared["second"] == shared["second_key"])
        last_row = self.space.get_rows(self.discovered["compound"]).max()
        return {
            "language": self.code,
            "discovered": len(self.discovered),
            "hyphenated": self.discovered["compound"].str.contains("-").sum(),
            "new": len(self.select_source(DISCOVERED)[0]),
            "listed_share": len(shared) / len(self.discovered),
            "same_constituents": is_equal.mean(),
            "recall": len(shared) / (listed["row"] <= last_row).sum(),
        }


def align_languages(
    languages: dict[str, Language], anchor_rows: dict[str, Array]
) -> dict[str, AlignedDataset]:
    """Align the listed compounds, each with the discovered ones as its ``extended`` dataset."""
    spaces = {
        code: AnchoredSpace(language.space.vectors, anchor_rows[code]) for code, language in languages.items()
    }
    transforms = ALIGNMENTS[BEST_ALIGNMENT](spaces, "en")
    return {
        code: LanguageData(
            code,
            language.space,
            *language.select_source(LISTED),
            anchor_rows[code],
            0,
            language.select_source(DISCOVERED),
        ).align(transforms[code], SEED)
        for code, language in languages.items()
    }


def choose_anchor_rows(languages: dict[str, Language], dictionary: Path) -> dict[str, Array]:
    """Choose anchors without the German list."""
    spaces = {code: language.space for code, language in languages.items()}
    vocabularies = {code: language.vocabulary for code, language in languages.items()}
    compounds = {code: list(language.discovered["compound"]) for code, language in languages.items()}
    compounds["en"] += list(languages["en"].listed["compound_key"])
    translations = read_translations(
        TableSource(str(dictionary), columns={"word": 1, "translation": 2}), "columns"
    )
    anchor_list = choose_anchors({"de": translations}, spaces, vocabularies, compounds, "en")
    # The listed German compounds are the test items, so those that discovery missed are removed too.
    anchor_list = anchor_list[~anchor_list["de"].isin(languages["de"].listed["compound_key"])]
    return select_anchors(anchor_list, spaces, vocabularies, None).rows


def build_model(dataset: AlignedDataset, sources: list[str], name: str = "best") -> CrossFittedModel:
    dataset = dataset.extended or dataset
    return dataset.select_items(dataset.items["source"].isin(sources)).build_model(name)


def compute_reciprocal_ranks(dataset: AlignedDataset, model: CrossFittedModel) -> Array:
    return 1 / dataset.score_predictions(model.compose(dataset.data.pairs))["rank"].to_numpy()


def compare_setups(items: pd.DataFrame, values: dict[str, Array], is_cross_validated: bool) -> pd.DataFrame:
    """Test each set-up's mean reciprocal rank against that of the first, on all items and on each half."""
    rows, config, reference = [], InferenceConfig(), next(iter(values.values()))
    for half in ("all", "development", "test"):
        mask = (items["half"] == half).to_numpy() | (half == "all")
        bootstrap = Bootstrap(items[mask], config.bootstrap, SEED, is_cross_validated)
        for setup, reciprocal_ranks in values.items():
            row = {"half": half, "setup": setup, "items": mask.sum(), "mrr": reciprocal_ranks[mask].mean()}
            if reciprocal_ranks is not reference:
                gains = (reciprocal_ranks - reference)[mask]
                test = compute_contrast(bootstrap.estimate_mean(gains), gains.std(ddof=1), len(gains), config)
                row |= {name: test[name] for name in ("difference", "low", "high", "p")}
            rows.append(row)
    return pd.DataFrame(rows)


def compare_german_setups(curated: dict[str, AlignedDataset], new: dict[str, AlignedDataset]) -> pd.DataFrame:
    setups = {
        "curated anchors, English list": (curated, "en", [LISTED]),
        "word list, English list": (new, "en", [LISTED]),
        "word list, English list and discovered": (new, "en", [LISTED, DISCOVERED]),
        "word list, German discovered": (new, "de", [DISCOVERED]),
    }
    values = {
        setup: compute_reciprocal_ranks(datasets["de"], build_model(datasets[code], sources))
        for setup, (datasets, code, sources) in setups.items()
    }
    return compare_setups(new["de"].items, values, is_cross_validated=False)


def compare_english_training(dataset: AlignedDataset) -> pd.DataFrame:
    models = {
        "addition": build_model(dataset, [LISTED], "additive"),
        "best, list": build_model(dataset, [LISTED]),
        "best, list and discovered": build_model(dataset, [LISTED, DISCOVERED]),
    }
    values = {setup: compute_reciprocal_ranks(dataset, model) for setup, model in models.items()}
    return compare_setups(dataset.items, values, is_cross_validated=True)


def load_languages(work: Store, data_directory: Path, replicate: str) -> dict[str, Language]:
    ratings = pd.read_csv(data_directory / "graves2013/karma_police.csv", keep_default_na=False)
    rated_pairs = {"en": ratings[["word1", "word2"]], "de": ratings[["word1", "word2"]][:0]}
    return {code: Language(work, code, replicate, pairs) for code, pairs in rated_pairs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, default=Path("results/reference"))
    parser.add_argument("--data", type=Path, default=Path("../shared"), help="directory that contains data/")
    parser.add_argument("--replicate", default="1")
    arguments = parser.parse_args()
    work, data_directory = Store(arguments.run / "work"), arguments.data / "data"
    languages = load_languages(work, data_directory, arguments.replicate)
    curated = align_languages(languages, (work / "align" / arguments.replicate / "anchors").load_arrays())
    new = align_languages(languages, choose_anchor_rows(languages, data_directory / "muse/en-de.txt"))
    tables = {
        "Discovered compounds": pd.DataFrame(language.compute_agreement() for language in languages.values()),
        "Listed German compounds": compare_german_setups(curated, new),
        "Listed English compounds, held out": compare_english_training(curated["en"]),
    }
    for title, table in tables.items():
        print(title, table.round(4).to_string(index=False, na_rep=""), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
