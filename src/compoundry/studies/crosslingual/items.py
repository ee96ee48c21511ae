"""The status and role of each compound and anchor."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from compoundry.composition.cross_fitting import NO_FOLD, assign_folds, hash_word
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.utils.arrays import Array
from compoundry.utils.item_status import USED, assign_status
from compoundry.utils.text import normalise_word

NO_VECTOR = "compound too rare for a vector"
#: The values of the column ``source``.
LISTED, DISCOVERED = "listed", "discovered"
#: Returns, for each word, whether it has a vector.
WordPredicate = Callable[[Sequence[str]], Array]
_WORD_COLUMNS = ("compound", "first", "second")


def _assign_half(word: str) -> str:
    return "test" if hash_word(word) % 2 else "development"


def add_form_and_half(items: pd.DataFrame) -> pd.DataFrame:
    """Add ``form`` (open, hyphenated or closed) and ``half`` (development or test) by ``compound_key``."""
    keys = items["compound_key"]
    forms = np.select([keys.str.contains(" "), keys.str.contains("-")], ["open", "hyphenated"], "closed")
    return items.assign(form=forms, half=keys.map(_assign_half))


def _add_keys(compounds: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Add the vocabulary key of each word column, and normalise the spelling of those columns."""
    items = compounds.copy()
    for column in _WORD_COLUMNS:
        items[f"{column}_key"] = pd.Series(vocabulary.normalise(compounds[column]), items.index, str)
        items[column] = [normalise_word(word, vocabulary.language) for word in compounds[column]]
    is_head_first = items.get("head_position", pd.Series("", items.index)) == "first"
    for mask, modifier, head in ((~is_head_first, "first", "second"), (is_head_first, "second", "first")):
        if mask.any():
            keys = vocabulary.normalise_modifiers(compounds.loc[mask, modifier], compounds.loc[mask, head])
            items.loc[mask, f"{modifier}_key"] = keys
    return items


def build_compound_items(
    compounds: pd.DataFrame, vocabulary: Vocabulary, has_words: WordPredicate
) -> pd.DataFrame:
    """Add the vocabulary keys, ``status``, ``form``, ``half`` and ``source`` to a list of compounds."""
    items = _add_keys(compounds, vocabulary)
    keys = items["compound_key"]
    is_empty = (items[["compound_key", "first_key", "second_key"]] == "").any(axis=1)
    is_missing = {column: pd.Series(~has_words(items[f"{column}_key"].tolist())) for column in _WORD_COLUMNS}
    equals_constituent = (keys == items["first_key"]) | (keys == items["second_key"])
    # Of several rows for one lemma, keep a usable one, and the singular before the plural.
    is_unusable = is_empty | equals_constituent | is_missing["first"] | is_missing["second"]
    is_inflected = keys != items["compound"]
    preference_order = (2 * is_unusable + is_inflected).sort_values(kind="stable").index
    is_duplicate = keys[preference_order].duplicated().sort_index()
    items["status"] = assign_status(
        {
            "empty cell": is_empty,
            "duplicate, or another form of a listed compound": is_duplicate,
            "same lemma as a constituent": equals_constituent,
            "first constituent too rare": is_missing["first"],
            "second constituent too rare": is_missing["second"],
            NO_VECTOR: is_missing["compound"],
        }
    )
    return add_form_and_half(items).assign(source=LISTED)


def assign_roles(
    items: pd.DataFrame,
    get_base_form: Callable[[str], str],
    rated_pairs: Collection[tuple[str, str]],
    fold_count: int,
    seed: int,
) -> pd.DataFrame:
    """Select the paper's item set and the training items, and assign the cross-validation folds.

    Parameters
    ----------
    items : pandas.DataFrame
        The result of `build_compound_items`, with the column ``vector``.
    get_base_form : callable
        Maps a plural to its singular, so that both are in one fold.
    rated_pairs : collection of (modifier, head)
        These are excluded from training, in every spelling.
    fold_count, seed : int
        Passed to `assign_folds`.

    Returns
    -------
    pandas.DataFrame
        `items` with ``first_base``, ``second_base``, ``paper``, ``trains`` and ``fold``.
    """
    first = items["first_key"].map(get_base_form)
    second = items["second_key"].map(get_base_form)
    rated_bases = {(get_base_form(modifier), get_base_form(head)) for modifier, head in rated_pairs}
    rated_spellings = {
        separator.join(pair) for pair in {*rated_bases, *rated_pairs} for separator in ("", " ", "-")
    }
    is_rated = np.array([pair in rated_bases for pair in zip(first, second, strict=True)], bool)
    paper_mask = (items["status"] == USED) & (items["form"] != "open") & (items["vector"] == "trained")
    train_mask = paper_mask & ~is_rated & ~items["compound_key"].isin(rated_spellings)
    folds = np.full(len(items), NO_FOLD)
    # Each source is divided separately, so that discovery does not change the folds of listed compounds.
    for source in (LISTED, DISCOVERED):
        mask = train_mask & (items["source"] == source)
        folds[mask] = assign_folds(first[mask].tolist(), second[mask].tolist(), fold_count, seed)
    return items.assign(first_base=first, second_base=second, paper=paper_mask, trains=train_mask, fold=folds)


def find_evaluated_items(items: pd.DataFrame) -> Array:
    """Return a mask of the listed items or, if the language has no list, of the discovered ones."""
    is_listed = (items["source"] == LISTED).to_numpy()
    return is_listed | ~is_listed.any()


def build_anchor_items(
    anchor_list: pd.DataFrame, languages: Mapping[str, tuple[Vocabulary, WordPredicate]]
) -> pd.DataFrame:
    """Add a ``<code> key`` column per language, and ``status``. An anchor needs a vector in every language."""
    anchors = anchor_list.copy()
    reasons = {"empty cell": (anchor_list[list(languages)] == "").any(axis=1)}
    for code, (vocabulary, has_words) in languages.items():
        keys = vocabulary.normalise_any_class(anchor_list[code])
        anchors[f"{code} key"] = keys
        anchors[code] = [normalise_word(word, vocabulary.language) for word in anchor_list[code]]
        reasons[f"too rare in {code}"] = pd.Series(~has_words(keys))
    is_usable = assign_status(reasons) == USED
    for code in languages:
        reasons[f"repeats an earlier anchor in {code}"] = anchors[f"{code} key"].where(is_usable).duplicated()
    return anchors.assign(status=assign_status(reasons))
