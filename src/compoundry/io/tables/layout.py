"""Detection of a table's delimiter or sheet, its header and the positions of the requested columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high
from typing import Any, NamedTuple

from compoundry.errors import InputError
from compoundry.io.tables.delimited import read_delimited_candidates
from compoundry.io.tables.raw_rows import (
    MAX_QUOTED_CELL_LENGTH,
    Row,
    TableCandidate,
    format_cell,
    strip_trailing_empty_cells,
)
from compoundry.io.tables.source import TableSource
from compoundry.io.text import open_bytes
from compoundry.utils.text import normalise_word

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".ods"}
_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_UNSUPPORTED_SUFFIXES = {".numbers", ".zip", ".parquet", ".sav", ".rds", ".rdata"}
_NUMBER = re.compile(r"[+-]?[0-9][0-9.,]*")
#: The most header cells that an error message quotes.
_MAX_QUOTED_CELLS = 100


@dataclass(frozen=True)
class Layout:
    """The structure of an opened table."""

    candidate: TableCandidate
    #: The header cells as given, or the positions "1", "2" and so on if the file has no header.
    header: list[Any]
    header_line: int | None
    #: The index in `header` of each requested column that exists.
    column_indices: dict[str, int]
    #: Column index -> the normalised value that `where` requires.
    filters: dict[int, str]
    #: The rows below the header.
    rows: Iterator[Row]


class _HeaderRow(NamedTuple):
    """A row that may be the header."""

    candidate: TableCandidate
    line: int
    cells: list[Any]
    normalised_headers: set[str]


def normalise_header(header: Any) -> str:
    """Normalise a header for matching, ignoring case, separator characters and a surrounding "#"."""
    return re.sub(r"[\s_.-]+", " ", normalise_word(format_cell(header))).strip("# ")


def detect_layout(
    source: TableSource,
    words: Sequence[str],
    numbers: Sequence[str],
    optional: Sequence[str],
    is_streamed: bool = False,
) -> Layout:
    """Open a table and locate the columns that `read_table` describes."""
    names = ["pair", *words[2:], *numbers] if "pair" in source.columns else [*words, *numbers]
    if source.is_from_command_line and (
        unknown_names := [name for name in source.columns if name not in names]
    ):
        problem = f"--column maps {unknown_names[0]!r}, which is not one of {', '.join(names)}."
        raise InputError(f"{problem} Write NAME=HEADER, with the file's header on the right.", source.path)
    expected_headers = {name: str(source.columns.get(name, name)) for name in names}
    # An optional column is required if `source.columns` maps it.
    required_names = [name for name in names if name not in optional or name in source.columns]
    required_headers = [*(expected_headers[name] for name in required_names), *source.where]
    candidates = _read_nonempty_candidates(source, is_streamed)
    header: list[Any]
    if positions := [position for position in source.columns.values() if isinstance(position, int)]:
        if min(positions) < 1 or not all(name.isdecimal() for name in required_headers):
            problem = f"without a header, a position from 1 for each of {', '.join(required_names)} is needed"
            raise InputError(f"{problem}, such as {_format_positions(source, required_names)}.", source.path)
        min_width = max([*positions, *map(int, required_headers)])
        candidate = _select_headerless_candidate(source, candidates, min_width)
        _, first_cells = candidate.leading_rows[0]
        width = max(
            min_width, len(first_cells if candidate.sheet else strip_trailing_empty_cells(first_cells))
        )
        header = [str(position) for position in range(1, width + 1)]
        header_line, rows = None, iter(candidate.iterate_rows(1))
    else:
        header_row = _find_header(source, candidates, required_headers, list(expected_headers.values()))
        if not _has_headers(header_row, required_headers, list(expected_headers.values())):
            raise _build_missing_column_error(source, required_names or names, header_row)
        candidate, header_line = header_row.candidate, header_row.line
        rows = iter(candidate.iterate_rows(header_line))
        _, header = next(rows, (header_line, []))
        word_headers = [expected_headers[name] for name in names if name not in numbers]
        if _has_row_names(header_row, word_headers):
            header = ["", *header]

    indices = {
        name: _find_column_index(source, header, header_line, expected, is_explicit=name in source.columns)
        for name, expected in expected_headers.items()
    }
    filter_indices = [
        _find_column_index(source, header, header_line, name, is_explicit=True) for name in source.where
    ]
    if None in [*filter_indices, *(indices[name] for name in required_names)]:
        raise InputError("the header cannot be parsed. Check its quotation marks.", source.path, header_line)
    column_indices = {name: index for name, index in indices.items() if index is not None}
    filters = {
        index: normalise_word(value)
        for index, value in zip(filter_indices, source.where.values(), strict=True)
        if index is not None
    }
    return Layout(candidate, header, header_line, column_indices, filters, rows)


def open_headerless_rows(source: TableSource, min_width: int) -> Iterator[Row]:
    """Return the rows of a file without a header, most of which have at least `min_width` cells."""
    candidates = _read_nonempty_candidates(source, is_streamed=False)
    return iter(_select_headerless_candidate(source, candidates, min_width).iterate_rows(1))


def _is_workbook(path: str) -> bool:
    suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]]
    if suffixes and suffixes[-1] in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"unsupported table format {suffixes[-1]}. Save it as .xlsx, .csv or .tsv.", path)
    if ".xls" in suffixes:
        # Many programs export tab-separated text under this suffix.
        with open_bytes(path) as file:
            return file.peek().startswith(_WORKBOOK_SIGNATURES)
    return bool(_WORKBOOK_SUFFIXES.intersection(suffixes)) and suffixes[-1] not in (".csv", ".tsv", ".txt")


def _read_nonempty_candidates(source: TableSource, is_streamed: bool) -> list[TableCandidate]:
    if _is_workbook(source.path):
        from compoundry.io.tables.workbooks import read_sheet_candidates  # slow to import

        candidates = read_sheet_candidates(source)
    else:
        candidates = read_delimited_candidates(source, is_streamed)
    if candidates := [candidate for candidate in candidates if candidate.leading_rows]:
        return candidates
    raise InputError("is empty. Check the path, and that the file is not truncated.", source.path)


def _find_column_index(
    source: TableSource, header: Sequence[Any], line: int | None, name: str, is_explicit: bool
) -> int | None:
    """Return the index of `name` in `header`. If the user gave the name, its exact spelling is preferred."""
    indices = [index for index, cell in enumerate(header) if normalise_header(cell) == normalise_header(name)]
    spellings = [format_cell(header[index]) for index in indices]
    if is_explicit and spellings.count(name) == 1:
        return indices[spellings.index(name)]
    if len(indices) > 1:
        fix = "Rename all but one"
        if not is_explicit and spellings.count(spellings[0]) == 1:
            fix += f", or choose one with {source.format_option('columns', {name: spellings[0]})}"
        positions = " and ".join(str(index + 1) for index in indices)
        problem = f"{len(indices)} columns are named {name!r} (columns {positions}), which is ambiguous."
        raise InputError(f"{problem} {fix}.", source.path, line)
    return indices[0] if indices else None


def _require_single_sheet(source: TableSource, candidates: Sequence[TableCandidate]) -> None:
    sheets = dict.fromkeys(candidate.sheet for candidate in candidates if candidate.sheet is not None)
    if len(sheets) > 1:
        options = " or ".join(source.format_option("sheet", sheet) for sheet in sheets)
        raise InputError(f"{len(sheets)} sheets match. Set {options}.", source.path)


def _has_headers(row: _HeaderRow, required_headers: Sequence[str], expected_headers: Sequence[str]) -> bool:
    has_required = row.normalised_headers.issuperset(map(normalise_header, required_headers))
    return has_required and not row.normalised_headers.isdisjoint(map(normalise_header, expected_headers))


def _count_values(cells: Sequence[Any]) -> int:
    return sum(bool(format_cell(cell)) for cell in cells)


def _find_first_full_line(candidate: TableCandidate) -> int:
    """Return the first line that has as many values as a typical row. The header is not below it."""
    value_counts = {line: _count_values(cells) for line, cells in candidate.leading_rows}
    typical_count = median_high(value_counts.values())
    return next(line for line, count in value_counts.items() if count >= typical_count)


def _find_header(
    source: TableSource,
    candidates: Sequence[TableCandidate],
    required_headers: Sequence[str],
    expected_headers: Sequence[str],
) -> _HeaderRow:
    """Return the row that has `required_headers` and most `expected_headers`, or else the likeliest header."""
    expected_keys = set(map(normalise_header, [*expected_headers, *required_headers]))

    def count_matches(row: _HeaderRow) -> int:
        return len(expected_keys & row.normalised_headers)

    def has_nonspace_delimiter(row: _HeaderRow) -> bool:
        return row.candidate.delimiter != " " and len(row.cells) > 1

    def rank_likelihood(row: _HeaderRow) -> tuple[int, ...]:
        has_numbers = any(_NUMBER.fullmatch(format_cell(cell)) for cell in row.cells)
        return (
            has_nonspace_delimiter(row),
            count_matches(row),
            not has_numbers,
            _count_values(row.cells),
            -row.line,
        )

    rows = [
        _HeaderRow(candidate, line, cells, set(map(normalise_header, cells)))
        for candidate in candidates
        for line, cells in candidate.leading_rows
    ]
    matching_rows = [row for row in rows if _has_headers(row, required_headers, expected_headers)]
    # A title line also splits at spaces, so space is the delimiter only if no other one is in use.
    has_tabs = any(row.candidate.delimiter == "\t" and len(row.cells) > 1 for row in rows)
    if has_tabs or any(map(has_nonspace_delimiter, matching_rows)):
        rows = [row for row in rows if row.candidate.delimiter != " "]
        matching_rows = [row for row in matching_rows if row.candidate.delimiter != " "]
    if matching_rows:
        _require_single_sheet(source, [row.candidate for row in matching_rows])
        return max(matching_rows, key=lambda row: (count_matches(row), -row.line))
    # A data row can match by chance, as "head, ache" does.
    last_lines = {id(candidate): _find_first_full_line(candidate) for candidate in candidates}
    return max((row for row in rows if row.line <= last_lines[id(row.candidate)]), key=rank_likelihood)


def _has_row_names(header_row: _HeaderRow, word_headers: Sequence[str]) -> bool:
    """Return whether each row starts with a name that has no header, as R's `write.table` writes it."""
    candidate = header_row.candidate
    rows = {line: cells for line, cells in candidate.leading_rows if line > header_row.line}
    width = len(header_row.cells)
    if not rows or any(len(cells) != width + 1 for cells in rows.values()):
        return False
    row_names = [cells[0] for cells in rows.values()]
    has_trailing_delimiters = not any(cells[-1] for cells in rows.values())
    if has_trailing_delimiters or len(set(row_names)) < len(row_names):
        return False
    # The extra cell could also be an unlabelled last column, or come from an unquoted decimal comma.
    are_numbered = all(map(str.isdecimal, row_names))
    if candidate.quoted_lines.issuperset([header_row.line, *rows]) and are_numbered:
        return True
    word_keys = set(map(normalise_header, word_headers))
    word_indices = [
        index for index, cell in enumerate(header_row.cells) if normalise_header(cell) in word_keys
    ]
    return are_numbered and any(
        all(_NUMBER.fullmatch(cells[index]) for cells in rows.values()) for index in word_indices
    )


def _format_positions(source: TableSource, names: Sequence[str]) -> str:
    return source.format_option("columns", {name: position for position, name in enumerate(names, 1)})


def _build_missing_column_error(source: TableSource, names: Sequence[str], row: _HeaderRow) -> InputError:
    expected_headers = {name: str(source.columns.get(name, name)) for name in names}
    missing_headers = {
        name: header
        for name, header in expected_headers.items()
        if normalise_header(header) not in row.normalised_headers
    }
    missing_filters = [name for name in source.where if normalise_header(name) not in row.normalised_headers]
    missing_text = " or ".join(map(repr, [*missing_headers.values(), *missing_filters]))
    actual_headers = [format_cell(cell)[:MAX_QUOTED_CELL_LENGTH] for cell in row.cells[:_MAX_QUOTED_CELLS]]
    problem = f"no column {missing_text}; found {', '.join(map(repr, actual_headers))}."
    if not missing_headers:
        return InputError(f"{problem} Check `where:`.", source.path, row.line)
    # Which header is meant is the user's decision, so the advice has a placeholder.
    option = source.format_option("columns", dict.fromkeys(missing_headers, "HEADER"))
    fix = f"Set {option} with your own headers, or {_format_positions(source, names)} if there is no header."
    return InputError(f"{problem} {fix}", source.path, row.line)


def _select_headerless_candidate(
    source: TableSource, candidates: Sequence[TableCandidate], min_width: int
) -> TableCandidate:
    """Return the first candidate in which most leading rows have at least `min_width` cells."""
    wide_candidates = []
    for candidate in candidates:
        wide_row_count = sum(len(cells) >= min_width for _, cells in candidate.leading_rows)
        if 2 * wide_row_count > len(candidate.leading_rows):
            wide_candidates.append(candidate)
    if not wide_candidates:
        fix = "Check the file, and the positions of the columns."
        raise InputError(f"most rows have fewer than {min_width} cells. {fix}", source.path)
    _require_single_sheet(source, wide_candidates)
    if min_width == 1:
        # Every delimiter yields at least one cell, so prefer one that occurs in the first row.
        for candidate in wide_candidates:
            _, first_cells = candidate.leading_rows[0]
            if candidate.delimiter != " " and len(first_cells) > 1:
                return candidate
    return wide_candidates[0]
