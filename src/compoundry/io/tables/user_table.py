"""Appending computed columns to a user's own table, chunk by chunk."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pandas as pd

from compoundry.io.tables.layout import Layout, detect_layout
from compoundry.io.tables.raw_rows import Dialect, Row, format_cell
from compoundry.io.tables.reader import iterate_data_rows, parse_rows
from compoundry.io.tables.source import TableSource
from compoundry.io.tables.writer import (
    EXCEL_MAX_ROWS,
    DelimitedWriter,
    check_sheet_limits,
    get_output_suffix,
    list_values,
    open_output,
    write_workbook,
)

_RENAME_SUFFIX = "_scored"
#: Matches a decimal number that cannot be an integer with a thousands separator, and captures its mark.
_DECIMAL_NUMBER = re.compile(r"[+-]?(?![1-9][0-9]{0,2}[.,][0-9]{3}$)[0-9]+([.,])[0-9]+")


class _Chunk(NamedTuple):
    rows: list[Row]
    added: pd.DataFrame


def extend_table(
    source: TableSource,
    words: Sequence[str],
    optional: Sequence[str],
    compute_columns: Callable[[pd.DataFrame], pd.DataFrame],
    output_path: str | Path | None,
    *,
    chunk_rows: int = 20_000,
) -> list[str]:
    """Write the table `source` with further columns. Memory use is constant if input and output are text.

    Parameters
    ----------
    source : TableSource
    words, optional : sequence of str
        The text columns that `compute_columns` needs, as for `read_table`.
    compute_columns : callable
        Maps a chunk, parsed as by `read_table`, to one row of new values for each of its rows. It must return
        the same columns for every chunk.
    output_path : str, pathlib.Path or None
        As for `write_table`. A text file keeps the input's dialect where its suffix allows that, and a workbook
        with the input's suffix is a copy of the input.
    chunk_rows : int
        The maximum number of rows in a chunk.

    Returns
    -------
    list of str
        The new columns whose names the table already had. They are written with the suffix ``_scored``.
    """
    layout = detect_layout(source, words, (), optional, is_streamed=True)
    is_copy = _can_copy_workbook(source, layout, output_path)
    suffix = ".xlsx" if is_copy else get_output_suffix(output_path)
    with open_output(output_path, [source.path]) as file:
        chunks = _compute_chunks(source, layout, words, compute_columns, chunk_rows)
        first_chunk = next(chunks)
        chunks = chain([first_chunk], chunks)
        existing_names = list(map(format_cell, layout.header))
        names = list(map(str, first_chunk.added.columns))
        added_header = _assign_unique_names(names, existing_names)
        if is_copy:
            _write_workbook_copy(source, layout, added_header, chunks, file)
        elif suffix == ".xlsx":
            _write_new_workbook([*layout.header, *added_header], chunks, file, output_path)
        else:
            writer = _create_delimited_writer(layout, first_chunk.rows, file, output_path)
            writer.write_rows([[*layout.header, *added_header]])
            for chunk in chunks:
                writer.write_rows([cells for _, cells in chunk.rows], chunk.added)
    return [name for name in names if name in existing_names]


def _compute_chunks(
    source: TableSource,
    layout: Layout,
    words: Sequence[str],
    compute_columns: Callable[[pd.DataFrame], pd.DataFrame],
    chunk_rows: int,
) -> Iterator[_Chunk]:
    remaining_rows = iterate_data_rows(source, layout)
    expected_names = None
    while rows := list(islice(remaining_rows, chunk_rows)):
        added = compute_columns(parse_rows(source, layout, rows, words))
        expected_names = expected_names or list(added.columns)
        if list(added.columns) != expected_names:
            raise ValueError(f"compute_columns returned {list(added.columns)}, expected {expected_names}")
        yield _Chunk(rows, added)


def _assign_unique_names(names: Sequence[str], existing_names: Sequence[str]) -> list[str]:
    unique_names: list[str] = []
    for name in names:
        while name in existing_names or name in unique_names:
            name += _RENAME_SUFFIX
        unique_names.append(name)
    return unique_names


def _join_rows(chunk: _Chunk) -> Iterator[list[Any]]:
    for (_, cells), values in zip(chunk.rows, list_values(chunk.added), strict=True):
        yield [*cells, *values]


def _create_delimited_writer(
    layout: Layout, sample_rows: Sequence[Row], file: IO[bytes], output_path: str | Path | None
) -> DelimitedWriter:
    """Create a writer in the input's dialect, unless that contradicts the suffix of `output_path`."""
    is_csv = get_output_suffix(output_path) == ".csv"
    dialect = layout.candidate.dialect
    if output_path is None or dialect is None or dialect.delimiter not in (",;|" if is_csv else "\t"):
        return DelimitedWriter(file, Dialect("," if is_csv else "\t"), is_csv)
    return DelimitedWriter(file, dialect, is_csv, _infer_decimal_mark(sample_rows, dialect))


def _infer_decimal_mark(rows: Sequence[Row], dialect: Dialect) -> str:
    matches = (_DECIMAL_NUMBER.fullmatch(cell.strip()) for _, cells in rows for cell in cells)
    marks = {match[1] for match in matches if match}
    if len(marks) == 1:
        return marks.pop()
    # Spreadsheets separate with semicolons in the locales that have a decimal comma.
    return "," if dialect.delimiter == ";" else "."


def _can_copy_workbook(source: TableSource, layout: Layout, output_path: str | Path | None) -> bool:
    suffix = Path(source.path).suffix.lower()
    if suffix not in (".xlsx", ".xlsm") or suffix != Path(output_path or "").suffix.lower():
        return False
    if layout.header_line is None or not zipfile.is_zipfile(source.path):
        return False
    with zipfile.ZipFile(source.path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _write_workbook_copy(
    source: TableSource, layout: Layout, added_header: list[str], chunks: Iterator[_Chunk], file: IO[bytes]
) -> None:
    from compoundry.io.tables.xlsx_parts import copy_workbook_with_columns  # slow to import

    assert layout.header_line is not None and layout.candidate.sheet is not None
    values_by_row: dict[int, Sequence[Any]] = {layout.header_line: added_header}
    for chunk in chunks:
        values_by_row.update(zip((line for line, _ in chunk.rows), list_values(chunk.added), strict=True))
    check_sheet_limits(list(values_by_row.values()), source.path)
    copy_workbook_with_columns(source.path, layout.candidate.sheet, values_by_row, file)


def _write_new_workbook(
    header: list[Any], chunks: Iterator[_Chunk], file: IO[bytes], output_path: str | Path | None
) -> None:
    # One row more than a sheet holds is enough for `write_workbook` to reject the table.
    rows = islice(chain.from_iterable(map(_join_rows, chunks)), EXCEL_MAX_ROWS)
    write_workbook([header, *rows], file, output_path)
