"""The rows and cells that delimited files and workbooks are parsed into."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from compoundry.errors import InputError

#: A 1-based line number and the cells of that row.
Row = tuple[int, list[Any]]

#: The most characters of a cell that an error message quotes.
MAX_QUOTED_CELL_LENGTH = 40
_INVISIBLE_CHARACTERS = re.compile("[\0-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")


class UnsavedFormula(str):
    """The text of a workbook's formula whose value was not saved."""


@dataclass(frozen=True)
class Dialect:
    """How a text file separates its cells and rows."""

    delimiter: str
    line_terminator: str = "\n"
    #: Whether the file starts with Excel's ``sep=`` line.
    declares_delimiter: bool = False


@dataclass(frozen=True)
class TableCandidate:
    """A candidate parse of a file: its rows under one delimiter, or one of its sheets."""

    #: The first non-empty rows, which are searched for the header.
    leading_rows: list[Row]
    #: Yields the non-empty rows, starting at the given line number. It can be called once for each file.
    iterate_rows: Callable[[int], Iterable[Row]]
    dialect: Dialect | None = None
    sheet: str | None = None
    #: The line numbers of the leading rows that start with a quotation mark.
    quoted_lines: frozenset[int] = frozenset()

    @property
    def delimiter(self) -> str | None:
        """The delimiter of a text file, or None for a sheet."""
        return self.dialect.delimiter if self.dialect else None


def format_cell(cell: Any) -> str:
    """Return a cell's text as a spreadsheet displays it, without invisible characters or outer whitespace."""
    if isinstance(cell, str):
        return (cell if cell.isprintable() else _INVISIBLE_CHARACTERS.sub("", cell)).strip()
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def strip_trailing_empty_cells(cells: list[Any]) -> list[Any]:
    """Return `cells` up to the last one that has a value."""
    end = len(cells)
    while end and not format_cell(cells[end - 1]):
        end -= 1
    return cells[:end]


def build_size_limit_error(path: str, limit: int, unit: str, line: int | None = None) -> InputError:
    """Build the error for a table that has more than `limit` of `unit`."""
    return InputError(f"exceeds the limit of {limit:,} {unit}. Remove unused rows or columns.", path, line)
