"""Parsing of numeric columns with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence
from typing import Any

from compoundry.errors import InputError
from compoundry.io.tables.raw_rows import MAX_QUOTED_CELL_LENGTH, format_cell

_MISSING_VALUE_MARKERS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "none",
    "#n/a",
    "<na>",
    ".",
    "?",
    "-",
    "--",
    "\u2013",
    "\u2014",
}
_THOUSANDS_SEPARATORS = " '\u00a0\u202f\u2009\u2019"
# If an unambiguous value of a column is at least this large, "1.234" in that column may mean 1234.
_LARGE_VALUE_THRESHOLD = 100


def _parse_number(text: str, decimal_mark: str) -> float | None:
    """Parse `text` with `decimal_mark` ("." or ","; the other separates thousands), or return None."""
    separator = f"[{_THOUSANDS_SEPARATORS}{',' if decimal_mark == '.' else '.'}]"
    integer_part = rf"([0-9]*|[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+)"
    text = text.replace("\u2212", "-")
    mantissa = rf"(?=[{decimal_mark}]?[0-9]){integer_part}([{decimal_mark}][0-9]*)?"
    if not re.fullmatch(rf"[+-]?{mantissa}([eE][+-]?[0-9]+)?", text):
        return None
    value = float(re.sub(separator, "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def parse_numbers(cells: Sequence[Any], lines: Sequence[int], name: str, path: str) -> list[float]:
    """Parse a column of cells as floats, inferring one decimal mark for the whole column.

    Parameters
    ----------
    cells : sequence
        Strings, or the typed values of a workbook.
    lines : sequence of int
        The line number of each cell, for error messages.
    name, path : str
        The column name and the file path. If `name` contains "count" or "freq", a value such as "1.234"
        is ambiguous unless another cell determines the decimal mark.

    Returns
    -------
    list of float
        NaN for a missing value.

    Raises
    ------
    InputError
        If a cell is not a finite number, or the decimal mark is inconsistent or ambiguous.
    """
    # A workbook's float cells are already parsed, so they are not used to infer the decimal mark.
    cell_values = [
        cell if type(cell) is float and math.isfinite(cell) else format_cell(cell) for cell in cells
    ]
    texts = [
        value
        for value in dict.fromkeys(cell_values)
        if isinstance(value, str) and value.lower() not in _MISSING_VALUE_MARKERS
    ]
    point_values = {text: _parse_number(text, ".") for text in texts}
    comma_values = {text: _parse_number(text, ",") for text in texts}

    def build_error(text: str, problem: str) -> InputError:
        excerpt = text[:MAX_QUOTED_CELL_LENGTH]
        return InputError(f"{name} {excerpt!r} {problem}", path, lines[cell_values.index(text)])

    for text in texts:
        if point_values[text] is None and comma_values[text] is None:
            raise build_error(text, "is not a finite number. Fix it, or leave the cell empty.")
    point_failures = [text for text in texts if point_values[text] is None]
    comma_failures = [text for text in texts if comma_values[text] is None]
    if point_failures and comma_failures:
        minority, majority = sorted([point_failures, comma_failures], key=len)
        raise build_error(
            minority[0], f"has another decimal mark than {majority[0]!r}. Use one mark in the column."
        )
    values = comma_values if point_failures else point_values
    both_marks_parse = not point_failures and not comma_failures
    ambiguous_texts = [text for text in texts if point_values[text] != comma_values[text]]
    if both_marks_parse and ambiguous_texts:
        # "1.234" is a decimal in a column of ratings, but may be 1234 in a column of counts.
        unambiguous_texts = set(texts) - set(ambiguous_texts)
        has_large_values = any(
            abs(point_values[text] or 0) >= _LARGE_VALUE_THRESHOLD for text in unambiguous_texts
        )
        has_mixed_marks = len({"," in text for text in ambiguous_texts}) > 1
        if has_large_values or re.search("count|freq", name) or has_mixed_marks:
            fix = "Remove the thousands separators, or, if these are decimals, add a zero to the end of one."
            problem = "is ambiguous: it has either a thousands separator or a decimal mark."
            raise build_error(ambiguous_texts[0], f"{problem} {fix}")
        values = comma_values if "," in ambiguous_texts[0] else point_values
    values_by_text: dict[Any, Any] = values
    return [values_by_text.get(value, math.nan) if isinstance(value, str) else value for value in cell_values]
