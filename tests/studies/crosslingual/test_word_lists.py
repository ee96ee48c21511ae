import pytest

from compoundry.errors import InputError
from compoundry.io import limits
from compoundry.io.tables.source import TableSource
from compoundry.studies.crosslingual.translations import read_translations


def read_hunalign(tmp_path, text):
    path = tmp_path / "en-sv.dict"
    path.write_text(text, encoding="utf-8")
    return read_translations(TableSource(str(path)), "hunalign")


def test_the_translation_precedes_the_word(tmp_path):
    table = read_hunalign(tmp_path, "\ufeffoch @ and\r\n\r\nsnabel-a\t@\tat sign\r\nnoll @ null")
    assert table[["word", "translation"]].to_numpy().tolist() == [
        ["and", "och"],
        ["at sign", "snabel-a"],
        ["null", "noll"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("and och\n", "expected `translation @ word`"),
        ("och @ and hus @ house\n", "expected `translation @ word`"),
        ("x" * 1000, "over 200 characters"),
        ("och @ and\n" * 4, "over 3 rows"),
    ],
)
def test_invalid_lists_are_refused(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(limits, "TRANSLATION_ROWS", 3)
    with pytest.raises(InputError, match=message):
        read_hunalign(tmp_path, text)
