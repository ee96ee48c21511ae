"""The reader for all input tables: compound lists, anchors, ratings, benchmarks and stimuli."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from compoundry.errors import InputError
from compoundry.io.limits import TOKEN_CHARACTERS
from compoundry.io.tables.layout import Layout, detect_layout, open_headerless_rows
from compoundry.io.tables.numbers import parse_numbers
from compoundry.io.tables.raw_rows import (
    MAX_QUOTED_CELL_LENGTH,
    Row,
    UnsavedFormula,
    format_cell,
    strip_trailing_empty_cells,
)
from compoundry.io.tables.source import TableSource
from compoundry.utils.text import normalise_word


def read_table(
    source: TableSource,
    words: Sequence[str],
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
    max_row_count: int | None = None,
) -> pd.DataFrame:
    """Read the named columns of a delimited file or workbook.

    Parameters
    ----------
    source : TableSource
        The file and its read options.
    words : sequence of str
        The text columns. Values are stripped, and an empty cell is "".
    numbers : sequence of str
        The numeric columns. Values are floats, and a missing value is NaN.
    optional : sequence of str
        The members of `words` and `numbers` that are omitted if the file does not have them.
    max_row_count : int, optional
        The file is refused, without reading the rest, at the first row beyond this number.

    Returns
    -------
    pandas.DataFrame
        The columns, plus ``line``, the 1-based line number of each row in the file.

    Raises
    ------
    InputError
        If the file is malformed or ambiguous, or a required column is missing.
    """
    layout = detect_layout(source, words, numbers, optional)
    rows = iterate_data_rows(source, layout)
    table = parse_rows(source, layout, islice(rows, max_row_count), words, numbers)
    if excess_row := next(rows, None):
        fix = "Remove rows, or select some with `where:`."
        raise InputError(
            f"has more than {max_row_count:,} rows, which is the limit. {fix}", source.path, excess_row[0]
        )
    return table


def read_rows(source: TableSource) -> list[tuple[int, list[str]]]:
    """Read a headerless file with rows of varying length, as (line number, stripped cells) pairs."""
    return [
        (line, [_parse_word(source, cell, line) for cell in strip_trailing_empty_cells(cells)])
        for line, cells in open_headerless_rows(source, min_width=2)
    ]


def iterate_data_rows(source: TableSource, layout: Layout) -> Iterator[Row]:
    """Yield the rows that match `source.where`, padded to the width of the header."""
    candidate, filters = layout.candidate, layout.filters
    header = list(map(format_cell, layout.header))
    has_header = layout.header_line is not None
    used_indices = [*layout.column_indices.values(), *filters]
    width = len(header)
    row_count = first_row_width = 0
    for line, cells in layout.rows:
        # In "a,b,3,5," the extra cell is empty, so an unquoted decimal comma shows only as a different width.
        first_row_width = first_row_width or max(len(cells), width)
        is_ragged = candidate.delimiter == "," and len(cells) >= width and len(cells) != first_row_width
        has_extra_values = len(cells) > width and len(strip_trailing_empty_cells(cells)) > width
        if is_ragged or has_extra_values:
            problem = f"{len(cells)} cells, expected {first_row_width if is_ragged else width}."
            fix = f"Quote each cell that contains {candidate.delimiter!r}, or give every column a header."
            raise InputError(f"{problem} {fix}", source.path, line)
        cells = cells[:width] + [""] * (width - len(cells))
        if has_header and _is_repeated_header(cells, header):
            continue
        if candidate.sheet is not None:
            _reject_unsaved_formulas(source, [cells[index] for index in used_indices], line)
        if all(normalise_word(format_cell(cells[index])) == value for index, value in filters.items()):
            row_count += 1
            yield line, cells
    if not row_count:
        if filters:
            raise InputError(f"no row has {dict(source.where)}. Check `where:`.", source.path)
        raise InputError("has no rows. Add at least one data row.", source.path)


def _reject_unsaved_formulas(source: TableSource, cells: Sequence[Any], line: int) -> None:
    for cell in cells:
        if isinstance(cell, UnsavedFormula):
            problem = f"the formula {cell[:MAX_QUOTED_CELL_LENGTH]!r} has no saved value."
            raise InputError(
                f"{problem} Open the workbook in a spreadsheet program and save it.", source.path, line
            )


def _is_repeated_header(cells: list[Any], header: list[str]) -> bool:
    """Return whether a data row equals the header, as happens in concatenated files."""
    # Comparing the first cell avoids formatting every cell of every row.
    return len(header) > 1 and format_cell(cells[0]) == header[0] and list(map(format_cell, cells)) == header


def _parse_word(source: TableSource, cell: Any, line: int) -> str:
    word = format_cell(cell)
    if len(word) > TOKEN_CHARACTERS or "\n" in word:
        excerpt = word[:MAX_QUOTED_CELL_LENGTH]
        problem = f"the word {excerpt!r} has a line break or over {TOKEN_CHARACTERS:,} characters."
        raise InputError(f"{problem} Fix it, and check for an unbalanced quotation mark.", source.path, line)
    try:
        return re.sub(source.remove, "", word).strip() if source.remove else word
    except re.error as error:
        problem = f"`remove:` {source.remove!r} is not a regular expression ({error})."
        raise InputError(f"{problem} Fix the pattern.", source.path) from error


def _split_pair(text: str, path: str, line: int) -> list[str]:
    words = text.split() or ["", ""]
    if len(words) != 2:
        excerpt = text[:MAX_QUOTED_CELL_LENGTH]
        raise InputError(f"{excerpt!r} is not two words. Fix the cell.", path, line)
    return words


def parse_rows(
    source: TableSource,
    layout: Layout,
    rows: Iterable[Row],
    words: Sequence[str],
    numbers: Sequence[str] = (),
) -> pd.DataFrame:
    """Parse `rows` from `iterate_data_rows` into the columns that `read_table` returns."""
    column_indices = layout.column_indices
    lines: list[int] = []
    columns: dict[str, list[Any]] = {name: [] for name in column_indices}
    for line, cells in rows:
        lines.append(line)
        for name, index in column_indices.items():
            columns[name].append(cells[index] if name in numbers else _parse_word(source, cells[index], line))
    if "pair" in source.columns:
        pair_texts = columns.pop("pair")
        pairs = [_split_pair(text, source.path, line) for text, line in zip(pair_texts, lines, strict=True)]
        columns[words[0]], columns[words[1]] = map(list, zip(*pairs, strict=True))
    for name in numbers:
        if name in columns:
            columns[name] = parse_numbers(columns[name], lines, name, source.path)
    ordered_columns = {name: columns[name] for name in [*words, *numbers] if name in columns}
    return pd.DataFrame(ordered_columns | {"line": lines})
