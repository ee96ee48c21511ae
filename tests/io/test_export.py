import csv
import errno

import numpy as np
import openpyxl
import pandas as pd
import pytest

from compoundry.errors import InputError
from compoundry.io.tables.writer import DelimitedWriter, write_table

FORMULAS = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t=1"]


@pytest.mark.parametrize(("name", "delimiter"), [("out.tsv", "\t"), ("out.csv", ",")])
def test_delimited_output_escapes_formulas(tmp_path, name, delimiter):
    non_formulas = ["-3.5", "-1,5", "-1e-3", "-", "007", 'Tür, "x"']
    write_table(pd.DataFrame({"=x": [*FORMULAS, *non_formulas, "a\r=1"]}), tmp_path / name)
    with open(tmp_path / name, encoding="utf-8-sig", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file, delimiter=delimiter)]
    assert cells == ["'=x", *("'" + text for text in FORMULAS), *non_formulas, "a\n=1"]


def test_workbook_stores_formulas_as_text(tmp_path):
    texts = [*FORMULAS, "007", "#N/A"]
    write_table(pd.DataFrame({"=x": [*texts, "-3.50", None, "a\1"]}), tmp_path / "out.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows]
    assert [cell.value for cell in cells[:-1]] == ["=x", *texts, -3.5, None]
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_stdout_rounds_only_non_integers_in_float_columns(capfd):
    object_column = pd.Series([0.123456789012, None], dtype=object)
    write_table(pd.DataFrame({"x": [-1 / 3, None], "count": [1234567891, None], "raw": object_column}), None)
    assert capfd.readouterr().out == "x\tcount\traw\n-0.33333333\t1234567891\t0.123456789012\n\t\t\n"


def test_failed_write_preserves_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(writer, rows):
        raise OSError(errno.ENOSPC, "No space left")

    (tmp_path / "out.tsv").write_text("old")
    monkeypatch.setattr(DelimitedWriter, "write_rows", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "out.tsv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [("out.ods", "must end in"), ("out.xlsx", "too long")])
def test_unsupported_suffix_or_oversized_cell_raises_input_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame({"x": ["a" * 40_000]}), tmp_path / name)


@pytest.mark.parametrize(("name", "delimiter"), [("out.tsv", "\t"), ("out.csv", ",")])
def test_random_cells_survive_the_csv_module(tmp_path, name, delimiter):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list('aü ,;"\t\n%'), rng.integers(5))) for _ in range(300)]
    numbers = rng.normal(size=300) * 10.0 ** rng.integers(-9, 7, 300)
    write_table(pd.DataFrame({"text": texts, "number": numbers}), tmp_path / name)
    with open(tmp_path / name, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=delimiter))
    assert rows[1:] == [[text, f"{number:.8g}"] for text, number in zip(texts, numbers, strict=True)]


def test_formula_after_another_delimiter_is_quoted(tmp_path):
    write_table(pd.DataFrame({"a": ["x;=4+4"], "b": ["y;z"]}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text(encoding="utf-8-sig") == 'a,b\n"x;=4+4",y;z\n'
