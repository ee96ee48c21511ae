import pytest

from compoundry.generation.design import NounSource


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1000, {"count": 1000}),
        ("1000", {"count": 1000}),
        ("1000.csv", {"path": "1000.csv"}),
        (["moon"], {"words": ["moon"]}),
    ],
)
def test_noun_source_shorthand(value, expected):
    assert NounSource.model_validate(value).model_dump(exclude_unset=True) == expected
