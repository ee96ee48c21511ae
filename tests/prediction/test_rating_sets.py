"""Rating sets as people type and save them."""

import pytest

from compoundry.errors import InputError
from compoundry.io import limits
from compoundry.io.tables.source import TableSource
from compoundry.studies.prediction.rating_sets import read_rating_set

ROWS = ["modifier,head,plausibility,subset", *(f"m{index},h,{index % 5},novel" for index in range(60))]


def read_saved_rows(directory, rows, layout="columns"):
    (directory / "ratings.csv").write_text("\n".join(rows), encoding="utf-8")
    return read_rating_set(TableSource(str(directory / "ratings.csv")), layout)


def test_duplicate_in_another_case_and_total_row_are_not_used(tmp_path):
    table = read_saved_rows(tmp_path, [*ROWS, "M1,H,1,novel", "Total,,121,"])
    assert table["status"].tolist() == ["used"] * 60 + ["duplicate", "empty cell"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["M1,h,3,novel"], "rates this item differently"),
        (["a,b,3,Novel"], "'Novel', but 'novel' on line 2"),
        (["a,b,99,novel", "Total,,219,"], "missing-value code"),
    ],
)
def test_ambiguous_row_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=f"line 62: .*{message}"):
        read_saved_rows(tmp_path, [*ROWS, *rows])


def test_rows_past_the_limit_are_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RATED_PAIRS", 55)
    with pytest.raises(InputError, match="line 57: has more than 55 rows"):
        read_saved_rows(tmp_path, [*ROWS, "a,b,not a number,novel"])


def test_constituent_rows_are_joined_whatever_the_spelling_of_the_compound(tmp_path):
    rows = ["compound,constituent,rating"]
    for index in range(60):
        rows += [f"m{index} h,m{index},{index % 2}", f"M{index}\u00a0h,h,{index % 3}"]
    table = read_saved_rows(tmp_path, rows, "constituents")
    assert table["status"].tolist() == ["used"] * 60
    assert table.loc[5, ["modifier_transparency", "head_transparency"]].tolist() == [1, 2]
