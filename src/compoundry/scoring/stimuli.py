"""Conversion of a user's stimuli to vocabulary keys."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from compoundry.errors import InputError
from compoundry.io.tables.layout import normalise_header
from compoundry.scoring.normaliser import Normaliser
from compoundry.utils.text import is_head_first, normalise_word

#: The columns that scoring reads. `complete_stimuli` says which of them a table needs.
STIMULUS_COLUMNS = ["modifier", "head", "compound", "head_position", "first", "second"]


def select_stimulus_columns(frame: pd.DataFrame, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Return the stimuli in `frame` as text, as `complete_stimuli` does.

    Headers match regardless of case and spacing. `columns` maps a name of `STIMULUS_COLUMNS` to another header.
    """
    columns = columns or {}
    if unknown_names := [name for name in columns if name not in STIMULUS_COLUMNS]:
        raise InputError(f"`columns` has the key {unknown_names[0]!r}. Use: {', '.join(STIMULUS_COLUMNS)}.")
    headers = [normalise_header(header) for header in frame.columns]
    words = {}
    for name in STIMULUS_COLUMNS:
        expected = columns.get(name, name)
        indices = [index for index, header in enumerate(headers) if header == normalise_header(expected)]
        if len(indices) > 1:
            raise InputError(f"{len(indices)} columns are named {expected!r}. Rename all but one.")
        if indices:
            words[name] = _list_texts(frame.iloc[:, indices[0]])
        elif name in columns:
            raise InputError(
                f"No column is named {expected!r}. The columns are: {', '.join(map(str, frame.columns))}."
            )
    return complete_stimuli(pd.DataFrame(words, dtype=str))


def _list_texts(column: pd.Series) -> list[str]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_missing else str(cell) for cell, is_missing in cells]


def complete_stimuli(words: pd.DataFrame, path: str | None = None) -> pd.DataFrame:
    """Return `words` with the columns ``modifier`` and ``head``, and without ``first`` and ``second``.

    The constituents may be given by role, or by position with the head second unless ``head_position`` says
    ``first``. If there is only ``compound``, they are empty. `path` is the file to name in an error.
    """
    roles = words.columns.intersection(["modifier", "head"])
    positions = words.columns.intersection(["first", "second"])
    if len(roles) < 2 and len(positions) == 2:
        head_position = words.get("head_position", pd.Series("", words.index, str)).map(normalise_word)
        is_head_first = head_position == "first"
        words = words.assign(
            modifier=words["first"].mask(is_head_first, words["second"]),
            head=words["second"].mask(is_head_first, words["first"]),
            head_position=head_position.mask(head_position == "", "second"),
        )
    elif roles.empty and positions.empty and "compound" in words:
        words = words.assign(modifier="", head="")
    elif len(roles) < 2:
        name = "head" if "modifier" in roles else "modifier"
        mapping = f"--column {name}=HEADER" if path else f"columns={{{name!r}: HEADER}}"
        raise InputError(
            f"No column is named {name!r}. The table needs modifier and head, or first and second, or only "
            f"compound. Rename a column, or map it with {mapping}.",
            path,
        )
    return words.drop(columns=positions)


def build_keys(words: pd.DataFrame, normaliser: Normaliser) -> pd.DataFrame:
    """Convert stimuli to vocabulary keys.

    Returns
    -------
    pandas.DataFrame
        The keys ``modifier``, ``head`` and, if `words` has it, ``compound``; and ``head_first``, which
        is 1, 0, or NaN for an invalid ``head_position``.
    """
    cells = {name: words[name].tolist() for name in ("modifier", "head", "compound") if name in words}
    keys = {"modifier": normaliser.normalise_modifiers(cells["modifier"], cells["head"])}
    keys |= {role: normaliser.normalise(cells[role]) for role in ("head", "compound") if role in cells}
    head_first = np.zeros(len(words))
    rows = words.reindex(columns=["modifier", "head", "compound", "head_position"], fill_value="")
    has_evidence = ((rows["compound"] != "") | (rows["head_position"] != "")).to_numpy(bool)
    head_first[has_evidence] = [
        _infer_head_first(row, normaliser.language) for row in rows[has_evidence].to_numpy().tolist()
    ]
    return pd.DataFrame(keys, dtype=object).assign(head_first=head_first)


def _infer_head_first(row: list[str], language: str | None) -> float:
    *spellings, head_position = row
    if head_position := normalise_word(head_position):
        return {"first": 1, "second": 0}.get(head_position, np.nan)
    return is_head_first(*(normalise_word(spelling, language) for spelling in spellings))
