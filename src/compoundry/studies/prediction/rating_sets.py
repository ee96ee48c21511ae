"""Reading a set of mean ratings."""

import pandas as pd

from compoundry.errors import InputError
from compoundry.io import limits
from compoundry.io.tables.reader import read_table
from compoundry.io.tables.schemas import (
    mask_rows_without_words,
    reject_invalid_rows,
    reject_label_variants,
    reject_missing_value_codes,
    require_row_limit,
)
from compoundry.io.tables.source import TableSource
from compoundry.prediction.rating_model import RATING_SEPARATORS
from compoundry.utils.item_status import USED, assign_status
from compoundry.utils.text import normalise_word

#: With fewer items, a fold's interval would rest on two or three errors.
MIN_ITEM_COUNT = 50
_WORD_COLUMNS = ["modifier", "head", "compound"]


def get_rating_names(table: pd.DataFrame) -> list[str]:
    """Return the ratings that `table` has."""
    return [name for name in RATING_SEPARATORS if name in table]


def _read_columns(source: TableSource) -> pd.DataFrame:
    ratings = list(RATING_SEPARATORS)
    optional = ["compound", "subset", *ratings]
    table = read_table(source, [*_WORD_COLUMNS, "subset"], ratings, optional, limits.RATED_PAIRS)
    separators = {RATING_SEPARATORS[name] for name in get_rating_names(table)}
    if len(separators) != 1 or (None in separators and "compound" not in table):
        raise InputError(
            "needs the column plausibility, or sensibility, or compound with any of compositionality, "
            "modifier_transparency and head_transparency. Map one kind of rating under `columns`.",
            source.path,
        )
    if "subset" in table:
        reject_label_variants(table, "subset", source)
    mask_rows_without_words(table, ["modifier", "head"], get_rating_names(table))
    for name in get_rating_names(table):
        reject_missing_value_codes(table, name, source)
    return table


def _read_constituents(source: TableSource) -> pd.DataFrame:
    table = read_table(source, ["compound", "constituent"], ["rating"], max_row_count=2 * limits.RATED_PAIRS)
    reject_missing_value_codes(table, "rating", source)
    items: dict[str, dict[str, object]] = {}
    for compound, constituent, rating, line in table.itertuples(index=False):
        words, constituent = normalise_word(compound).split(), normalise_word(constituent)
        if len(words) != 2 or constituent not in words:
            problem = f"{compound!r} must be two words, of which {constituent!r} is one."
            raise InputError(f"{problem} Fix the row, or set `layout: columns`.", source.path, line)
        item = items.setdefault(
            " ".join(words), {"modifier": words[0], "head": words[1], "compound": compound, "line": line}
        )
        rating_name = "modifier_transparency" if constituent == words[0] else "head_transparency"
        if rating_name in item:
            raise InputError(
                f"{constituent!r} in {compound!r} is rated twice. Give one mean.", source.path, line
            )
        item[rating_name] = rating
    return pd.DataFrame(items.values())


def read_rating_set(source: TableSource, layout: str) -> pd.DataFrame:
    """Read the words, the ratings, any ``subset``, and each row's ``line`` and ``status``."""
    table = _read_constituents(source) if layout == "constituents" else _read_columns(source)
    require_row_limit(limits.RATED_PAIRS, "rated items", table, source)
    ratings = get_rating_names(table)
    required_words = _WORD_COLUMNS if RATING_SEPARATORS[ratings[0]] is None else ["modifier", "head"]
    table["compound"] = table.get("compound", "")
    words = table[required_words].map(normalise_word)
    table["status"] = assign_status(
        {
            "empty cell": (table[required_words] == "").any(axis=1),
            "a rating is missing": table[ratings].isna().any(axis=1),
            "duplicate": words.join(table[ratings]).duplicated(),
        }
    )
    is_used = table["status"] == USED
    is_conflicting = words[is_used].duplicated()
    problem = "An earlier line rates this item differently. Give one mean rating for each item."
    reject_invalid_rows(table[is_used], is_conflicting, ratings[0], problem, source)
    used_ratings = table.loc[is_used, ratings]
    if len(used_ratings) < MIN_ITEM_COUNT or used_ratings.nunique().min() < 2:
        problem = f"has {len(used_ratings)} complete rows. A predictor needs {MIN_ITEM_COUNT}, with ratings that vary."
        raise InputError(f"{problem} Check `columns`, or add items.", source.path)
    return table
