"""The columns and the validation of each kind of input list."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from compoundry.errors import InputError
from compoundry.io.limits import ANCHORS, RATED_PAIRS, RATED_WORDS, TRIAL_ROWS
from compoundry.io.tables.missing_values import find_missing_value_codes
from compoundry.io.tables.reader import read_rows, read_table
from compoundry.io.tables.source import TableSource
from compoundry.utils.text import is_head_first, normalise_word

WORD_CLASSES = ("noun", "verb", "adjective", "adverb", "name", "other")
TRANSPARENCY = ("compositionality", "modifier_transparency", "head_transparency")
_MAX_LINK_LENGTH = 3
_MIN_ROWS_ABOVE_TOTAL = 3


def _read_normalised_table(
    source: TableSource,
    words: Sequence[str],
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
    language: str | None = None,
) -> pd.DataFrame:
    table = read_table(source, words, numbers, optional)
    for name in table.columns.intersection(words):
        table[name] = table[name].map(partial(normalise_word, language=language))
    return table


def require_row_limit(
    limit: int, row_description: str, table: pd.DataFrame, source: TableSource
) -> pd.DataFrame:
    """Return `table`, or raise `InputError` with the line of its first row beyond `limit`."""
    if len(table) > limit:
        line = int(table["line"].iloc[limit])
        raise InputError(f"has {len(table):,} {row_description}. Keep at most {limit:,}.", source.path, line)
    return table


def reject_invalid_rows(
    table: pd.DataFrame, is_invalid: pd.Series, column: str, problem: str, source: TableSource
) -> None:
    """Raise `InputError` with the line and the value of `column` in the first row that `is_invalid` marks."""
    if is_invalid.any():
        row = table[is_invalid].iloc[0]
        raise InputError(f"{column} is '{row[column]}'. {problem}", source.path, int(row["line"]))


def reject_missing_value_codes(table: pd.DataFrame, column: str, source: TableSource) -> None:
    """Raise `InputError` if `column` has a value such as -99 far outside the range of the others."""
    is_code = pd.Series(find_missing_value_codes(table[column].to_numpy(float)), table.index)
    if is_code.any():
        row, ratings = table[is_code].iloc[0], table.loc[~is_code, column]
        scale = f"the other values range from {ratings.min():g} to {ratings.max():g}"
        fix = "If it is a missing-value code, leave the cell empty."
        raise InputError(f"{column} is {row[column]:g}, but {scale}. {fix}", source.path, int(row["line"]))


def mask_rows_without_words(table: pd.DataFrame, words: Sequence[str], columns: Sequence[str]) -> None:
    """Set `columns` to NaN in the rows where one of `words` is empty.

    Such a row, which may be a total or a note, is never used. So it must not affect the scale of the others.
    """
    lacks_word = (table[list(words)] == "").any(axis=1)
    for name in columns:
        table[name] = table[name].mask(lacks_word)


def _normalise_label(label: str) -> str:
    """Remove letter case, a final period, and the ".0" that pandas appends to an integer."""
    return re.sub(r"(?<=\w)\.$|(?<=\d)\.0+$", "", normalise_word(unicodedata.normalize("NFKC", label)))


def reject_label_variants(table: pd.DataFrame, column: str, source: TableSource) -> None:
    """Raise `InputError` if two labels in `column`, such as "Old" and "old", may be spellings of one level."""
    first_rows: dict[str, tuple[str, int]] = {}
    for label, line in table[[column, "line"]].dropna().drop_duplicates(column).to_numpy():
        first_label, first_line = first_rows.setdefault(_normalise_label(label), (label, line))
        if first_label != label:
            problem = f"{column} is {label!r:.40}, but {first_label!r:.40} on line {first_line}."
            fix = "Spell both alike or, if they are different levels, rename one."
            raise InputError(f"{problem} {fix}", source.path, int(line))


def read_compounds(source: TableSource) -> pd.DataFrame:
    """Read a compound list into the columns compound, first, second, head_position and line.

    The file may give the constituents as modifier and head. The words keep their letter case.
    """
    optional = ["first", "second", "modifier", "head", "head_position"]
    table = read_table(source, ["compound", *optional], optional=optional)
    table["head_position"] = table["head_position"].map(normalise_word) if "head_position" in table else ""
    is_unknown = ~table["head_position"].isin(["first", "second", ""])
    reject_invalid_rows(
        table, is_unknown, "head_position", "Write first or second, or leave it empty.", source
    )
    if {"modifier", "head"} <= set(table):
        spellings = table[["modifier", "head", "compound"]].map(normalise_word).to_numpy()
        inferred = np.array([is_head_first(*row) for row in spellings], bool)
        table.loc[inferred & (table["head_position"] == ""), "head_position"] = "first"
    if not {"first", "second"} <= set(table):
        if not {"modifier", "head"} <= set(table):
            fix = "Rename them, or map them in the config: columns: {first: c1, second: c2}."
            raise InputError(f"needs columns first and second, or modifier and head. {fix}", source.path)
        head_first = table["head_position"] == "first"
        table["first"] = table["modifier"].mask(head_first, table["head"])
        table["second"] = table["head"].mask(head_first, table["modifier"])
    return table[["compound", "first", "second", "head_position", "line"]]


def read_wikidata_compounds(source: TableSource) -> pd.DataFrame:
    """Read the rows with two capitalised parts, of which one starts the word and the other ends it."""

    def get_base_initial(word: str) -> str:
        return unicodedata.normalize("NFD", word)[0].lower()

    compounds = []
    for line, (word, *parts) in read_rows(source):
        # Linking elements are written -s- or as a letter or two in lower case.
        nouns = [
            part
            for part in parts
            if part and not (part.islower() and len(part.strip("-")) <= _MAX_LINK_LENGTH)
        ]
        if len(nouns) == 2 and all(noun.isalpha() and noun[0].isupper() for noun in [word, *nouns]):
            for first, second in (nouns, nouns[::-1]):
                if word.lower().endswith(second.lower()) and get_base_initial(word) == get_base_initial(
                    first
                ):
                    compounds.append((word, first, second, "", line))
                    break
    if not compounds:
        raise InputError("has no rows of a word and two capitalised parts. Check `layout`.", source.path)
    return pd.DataFrame(compounds, columns=["compound", "first", "second", "head_position", "line"])


def read_anchors(source: TableSource, codes: Sequence[str]) -> pd.DataFrame:
    """Read aligned words, with one column for each language in `codes`."""
    return require_row_limit(ANCHORS, "anchors", read_table(source, codes), source)


def read_ratings(source: TableSource, language: str | None = None) -> pd.DataFrame:
    """Read the columns modifier, head and rating, with one row for each pair or for each trial.

    Rows are trials if pairs repeat and there is a column participant, or if most pairs repeat. Only then does
    the result have the column participant, which is "" if the file has none.
    """
    words = ["modifier", "head", "participant"]
    table = read_table(source, words, ["rating"], optional=["participant"], max_row_count=TRIAL_ROWS)
    for role in ("modifier", "head"):
        table[role] = table[role].map(partial(normalise_word, language=language))
    pairs = table.drop_duplicates(["modifier", "head"])
    require_row_limit(RATED_PAIRS, "rated pairs", pairs, source)
    words_by_role = pd.concat([pairs.drop_duplicates(role) for role in ("modifier", "head")]).sort_values(
        "line"
    )
    require_row_limit(RATED_WORDS, "distinct modifiers and heads", words_by_role, source)
    mask_rows_without_words(table, ["modifier", "head"], ["rating"])
    reject_missing_value_codes(table, "rating", source)
    distinct = table.dropna().drop_duplicates(["modifier", "head", "rating"])
    is_conflicting = distinct.duplicated(["modifier", "head"])
    is_repeated = table.dropna().groupby(["modifier", "head"]).size() > 1
    if "participant" in table and not is_repeated.any():
        table = table.drop(columns="participant")
    elif "participant" not in table and is_conflicting.any():
        if is_repeated.mean() <= 0.5:
            problem = (
                "An earlier line rates this pair differently. Give one mean rating for each pair or, "
                "if rows are trials, a column `participant`."
            )
            reject_invalid_rows(distinct, is_conflicting, "rating", problem, source)
        table["participant"] = ""
    elif "participant" in table:
        reject_label_variants(table, "participant", source)
    if table["rating"].nunique() < 2:
        raise InputError("the ratings do not vary. Check which column `rating` is.", source.path)
    return table


def read_pairs(source: TableSource, language: str | None = None) -> pd.DataFrame:
    """Read the columns modifier and head."""
    return _read_normalised_table(source, ["modifier", "head"], language=language)


def read_counts(source: TableSource, words: Sequence[str], language: str | None = None) -> pd.DataFrame:
    """Read the columns `words` and a non-negative column count."""
    table = _read_normalised_table(source, words, ["count"], language=language)
    reject_invalid_rows(table, table["count"] < 0, "count", "Give raw counts, not logarithms.", source)
    *other_counts, last_count = table["count"]
    if len(other_counts) >= _MIN_ROWS_ABOVE_TOTAL and last_count == np.nansum(other_counts) > 0:
        problem = "the last count is the sum of all others. If this row is a total, remove it."
        raise InputError(problem, source.path, int(table["line"].iloc[-1]))
    return table


def read_similarity(source: TableSource) -> pd.DataFrame:
    """Read the columns first, second and score."""
    table = read_table(source, ["first", "second"], ["score"])
    mask_rows_without_words(table, ["first", "second"], ["score"])
    reject_missing_value_codes(table, "score", source)
    return table


def read_transparency(source: TableSource, language: str | None = None) -> pd.DataFrame:
    """Read the column compound, and at least one of the columns `TRANSPARENCY`."""
    table = _read_normalised_table(source, ["compound"], TRANSPARENCY, TRANSPARENCY, language)
    if not np.isin(TRANSPARENCY, table.columns).any():
        raise InputError(
            f"needs one of the columns {', '.join(TRANSPARENCY)}. Map it under `columns`.", source.path
        )
    for column in table.columns.intersection(TRANSPARENCY):
        reject_missing_value_codes(table, column, source)
    return table


def read_lexicon(source: TableSource, language: str | None = None) -> pd.DataFrame:
    """Read the columns word and class, whose values are `WORD_CLASSES`."""
    table = read_table(source, ["word", "class"])
    table["word"] = [normalise_word(word, language) for word in table["word"]]
    table["class"] = table["class"].map(normalise_word)
    reject_invalid_rows(
        table, ~table["class"].isin(WORD_CLASSES), "class", f"Write one of {', '.join(WORD_CLASSES)}.", source
    )
    return table


def build_word_list(words: Iterable[str]) -> pd.DataFrame:
    """Return the distinct non-empty `words`, sorted, in the column `word`."""
    return pd.DataFrame({"word": sorted(set(words) - {""})}, dtype=str)
