"""Export of tables as TSV, CSV or xlsx, escaping text that a spreadsheet would evaluate as a formula."""

import codecs
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from compoundry.errors import InputError
from compoundry.io.atomic import write_atomically
from compoundry.io.tables.raw_rows import Dialect
from compoundry.utils.arrays import Array

_FORMULA_PREFIX = re.compile(r"\s*[=+@-]")
_SIGNED_NUMBER_OR_DASHES = re.compile(r"\s*[+-]([0-9.,]*[0-9]([eE][+-]?[0-9]+)?%?|-*)\s*")
#: Finds a `_FORMULA_PREFIX` in cells that are each preceded by a line feed.
_ANY_FORMULA_PREFIX = re.compile("\n" + r"[^\S\n]*[=+@-]")
#: A spreadsheet may split unquoted text at any of these delimiters, whichever the file uses.
_INNER_FORMULA_PREFIX = re.compile(r"[,;\t]\s*[=+@-]")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
#: Without digits, brackets or operators, such text can neither call a function nor name a cell.
_SIGNED_LETTERS = re.compile(r"\s*[+-](?:[^\W\d_]|[ +-])+")
_ESCAPED_IN_SHEETS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MAX_BUFFER_BYTES = 1 << 24
EXCEL_MAX_ROWS = 1_048_576
_EXCEL_MAX_CELL_CHARACTERS = 32_767
_EXCEL_MAX_DIGITS = 15


def write_table(frame: pd.DataFrame, path: str | Path | None, inputs: Sequence[str | Path] = ()) -> None:
    """Write `frame` atomically, without its index.

    Parameters
    ----------
    frame : pandas.DataFrame
    path : str, pathlib.Path or None
        The suffix (.tsv, .txt, .csv or .xlsx) selects the format. None writes TSV to standard output.
    inputs : sequence of str or pathlib.Path
        Input files that must not be overwritten.

    Raises
    ------
    InputError
        If `path` is in `inputs`, has an unsupported suffix or cannot be written, or if `frame` exceeds
        Excel's limits.
    """
    suffix = get_output_suffix(path)
    with open_output(path, inputs) as file:
        if suffix == ".xlsx":
            write_workbook([list(map(str, frame.columns)), *list_values(frame)], file, path)
        else:
            writer = DelimitedWriter(
                file, Dialect("," if suffix == ".csv" else "\t"), is_csv=suffix == ".csv"
            )
            writer.write_rows([list(map(str, frame.columns))])
            writer.write_rows([], frame)


def get_output_suffix(path: str | Path | None) -> str:
    """Return the format that `path` selects: ".tsv", ".csv" or ".xlsx". None is standard output."""
    suffix = ".tsv" if path is None else Path(path).suffix.lower()
    if suffix not in (".tsv", ".txt", ".csv", ".xlsx"):
        raise InputError("the file name must end in .tsv, .csv or .xlsx.", path)
    return ".tsv" if suffix == ".txt" else suffix


@contextmanager
def open_output(path: str | Path | None, inputs: Sequence[str | Path]) -> Iterator[IO[bytes]]:
    """Open a file whose content goes to `path`, or for None to standard output, only if the block succeeds."""
    if path is None:
        with tempfile.SpooledTemporaryFile(_MAX_BUFFER_BYTES) as buffer:
            yield buffer
            buffer.seek(0)
            sys.stdout.flush()
            shutil.copyfileobj(buffer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    path = Path(path)
    if any(Path(file).resolve() == path.resolve() for file in inputs):
        raise InputError("is an input, and would be overwritten. Choose another output path.", path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise InputError("is a directory. Choose another output path.", path)
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"cannot be written ({error.strerror}). Choose another output path.", path
        ) from error


def list_values(frame: pd.DataFrame) -> list[tuple[Any, ...]]:
    """Return the rows of `frame`, with None for missing values."""
    columns = [_list_cells(column, None) for _, column in frame.items()]
    return list(zip(*columns, strict=True)) if columns else [()] * len(frame)


def _list_cells(column: pd.Series, missing_value: Any) -> list[Any]:
    cells = column.tolist()
    for index in np.flatnonzero(column.isna()).tolist():
        cells[index] = missing_value
    return cells


class DelimitedWriter:
    """Writes rows as UTF-8 text, with an apostrophe before text that a spreadsheet could evaluate.

    Parameters
    ----------
    file : binary file
    dialect : Dialect
    is_csv : bool
        A spreadsheet opens a CSV file without an import dialog. Such a file gets a byte order mark, by which
        Excel recognises UTF-8, and a sign before letters ("-ing") is escaped too.
    decimal_mark : {".", ","}
    """

    def __init__(self, file: IO[bytes], dialect: Dialect, is_csv: bool, decimal_mark: str = "."):
        self._file = file
        self._dialect = dialect
        self._is_csv = is_csv
        self._decimal_mark = decimal_mark
        if is_csv:
            file.write(codecs.BOM_UTF8)
        if dialect.declares_delimiter:
            file.write(f"sep={dialect.delimiter}{dialect.line_terminator}".encode())

    def write_rows(self, rows: Sequence[Sequence[Any]], added: pd.DataFrame | None = None) -> None:
        """Append `rows` of equal length, each followed by its row of `added`; without `rows`, only those.

        None is an empty cell. The floats in `added` get eight significant digits.
        """
        columns = [self._format_cells(cells) for cells in zip(*rows, strict=True)]
        for _, column in () if added is None else added.items():
            if column.dtype.kind == "f":
                columns.append(self._format_floats(column.to_numpy(float, na_value=np.nan)))
            else:
                columns.append(self._format_cells(_list_cells(column, "")))
        if len(columns) == 1:
            # An empty line would not be read as a row.
            columns = [[text or '""' for text in columns[0]]]
        lines = map(self._dialect.delimiter.join, zip(*columns, strict=True))
        self._file.write(self._dialect.line_terminator.join([*lines, ""]).encode())

    def _format_floats(self, values: Array) -> list[str]:
        texts = np.full(len(values), "", object)
        # An integer column with missing values has a float dtype, and its values must not be rounded.
        is_integer = values == np.rint(values)
        for mask, pattern in ((is_integer, "%.15g\n"), (~is_integer & ~np.isnan(values), "%.8g\n")):
            numbers, indices = np.unique(values[mask], return_inverse=True)
            # One formatting operation for all numbers takes half the time of one for each.
            text = (pattern * len(numbers) % tuple(numbers.tolist())).replace(".", self._decimal_mark)
            texts[mask] = np.array(text.split(), object)[indices]
        return (
            self._quote(texts.tolist()) if self._decimal_mark == self._dialect.delimiter else texts.tolist()
        )

    def _format_cells(self, cells: Sequence[Any]) -> list[str]:
        texts = [cell if type(cell) is str else self._format_cell(cell) for cell in cells]
        # One search of the whole column usually shows that no cell needs a change.
        joined = "\n" + "\n".join(texts)
        if "\r" in joined or _ANY_FORMULA_PREFIX.search(joined):
            texts = list(map(self._format_cell, cells))
        return self._quote(texts)

    def _quote(self, texts: list[str]) -> list[str]:
        """Quote the `texts` that need it, as RFC 4180 says."""
        if not self._needs_quotes("".join(texts)):
            return texts
        return ['"' + text.replace('"', '""') + '"' if self._needs_quotes(text) else text for text in texts]

    def _needs_quotes(self, text: str) -> bool:
        has_special_character = self._dialect.delimiter in text or '"' in text or "\n" in text
        return has_special_character or (self._is_csv and bool(_INNER_FORMULA_PREFIX.search(text)))

    def _format_cell(self, cell: Any) -> str:
        if not isinstance(cell, str):
            return "" if cell is None else str(cell)
        # Many readers take a carriage return for the end of a row, even inside quotation marks.
        text = re.sub("\r\n?", "\n", cell) if "\r" in cell else cell
        if not _FORMULA_PREFIX.match(text) or _SIGNED_NUMBER_OR_DASHES.fullmatch(text):
            return text
        return text if not self._is_csv and _SIGNED_LETTERS.fullmatch(text) else "'" + text


def check_sheet_limits(rows: Sequence[Sequence[Any]], path: str | Path | None) -> None:
    """Raise `InputError` if `rows` do not fit in an Excel sheet."""
    if len(rows) > EXCEL_MAX_ROWS or any(
        len(str(cell)) > _EXCEL_MAX_CELL_CHARACTERS for row in rows for cell in row
    ):
        limits = f"{EXCEL_MAX_ROWS:,} rows, {_EXCEL_MAX_CELL_CHARACTERS:,} characters per cell"
        raise InputError(f"the table is too long for Excel (limits: {limits}). Write .tsv instead.", path)


def write_workbook(rows: Sequence[Sequence[Any]], file: IO[bytes], path: str | Path | None) -> None:
    """Write a new workbook whose first row is the header. `path` is for error messages."""
    from openpyxl import Workbook  # slow to import

    check_sheet_limits(rows, path)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row_index, row in enumerate(rows):
        sheet.append(list(_convert_to_sheet_cells(sheet, row, is_header=row_index == 0)))
    workbook.save(file)


def escape_sheet_text(text: str) -> str:
    """Escape the characters that XML forbids as Excel does, and text that looks like such an escape."""
    return _ESCAPED_IN_SHEETS.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _convert_to_sheet_cells(sheet: Any, row: Sequence[Any], is_header: bool) -> Iterator[Any]:
    from openpyxl.cell.cell import WriteOnlyCell

    for value in row:
        if not isinstance(value, str) or not value:
            yield None if isinstance(value, str) else value
        elif (
            not is_header
            and len(value) <= _EXCEL_MAX_DIGITS
            and (number_match := _PLAIN_NUMBER.fullmatch(value))
        ):
            # Store numeric text as a number, formatted with the same number of decimals.
            cell = WriteOnlyCell(sheet, float(value))
            cell.number_format = "0." + "0" * len(number_match[1]) if number_match[1] else "0"
            yield cell
        else:
            cell = WriteOnlyCell(sheet, escape_sheet_text(value))
            cell.data_type = "s"
            yield cell
