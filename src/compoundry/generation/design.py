"""The schema of a design file."""

import math
from itertools import combinations
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, Field, field_validator, model_validator

from compoundry.composition.measures import REGULARISED
from compoundry.errors import InputError
from compoundry.io.config import Encoding
from compoundry.utils.config import ConfigSection, Name, convert_to_text, wrap_in_list

#: The most modifier-head pairs that a design may have.
MAX_CANDIDATES = 4_000_000
MAX_ITEMS_PER_CONDITION = 1000
MAX_CONDITIONS = 16

Words = Annotated[list[Annotated[str, BeforeValidator(convert_to_text)]], BeforeValidator(wrap_in_list)]


class DesignError(InputError):
    """A setting that cannot be met. `key_path` locates it in the design file."""

    def __init__(self, problem: str, *key_path: str):
        super().__init__(f"`{'.'.join(key_path)}`: {problem}")
        self.key_path = key_path


class Range(ConfigSection):
    """The allowed values of a column. Both limits are included."""

    min: float = -math.inf
    max: float = math.inf

    @model_validator(mode="after")
    def _validate_limits(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("give `min`, `max` or both")
        if self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    def contains(self, values: pd.Series) -> pd.Series:
        """Return which of `values` are in the range. A missing value is not."""
        return values.between(self.min, self.max)

    def overlaps(self, other: "Range") -> bool:
        return self.min <= other.max and other.min <= self.max


class NounSource(ConfigSection):
    """Where constituents come from. A bare number stands for `count`, a list for `words`, text for `path`."""

    count: int | None = Field(None, ge=1)
    """This many of the run's most frequent simple nouns."""
    words: Words | None = Field(None, min_length=1)
    path: str | None = None
    """A table, relative to the design file."""
    column: str = "word"
    sheet: str | None = None
    encoding: Encoding = "utf-8"

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: object) -> object:
        if isinstance(value, str) and value.strip().isdecimal():
            return {"count": value}
        key = {int: "count", list: "words", str: "path"}.get(type(value))
        return {key: value} if key else value

    @model_validator(mode="after")
    def _require_one_source(self) -> Self:
        if [self.count, self.words, self.path].count(None) != 2:
            raise ValueError("give exactly one of `count`, `words` and `path`")
        return self


class Design(ConfigSection):
    """A stimulus set; `docs/guides/generate.md` describes each setting."""

    seed: int = Field(1, ge=0)
    language: str | None = None
    model: str = REGULARISED
    space: str | None = None
    nouns: NounSource = NounSource(count=1000)
    modifiers: NounSource | None = None
    heads: NounSource | None = None
    exclude: Words = []
    spelling: Literal["closed", "hyphenated", "open"] | None = None
    filter: dict[str, Range] = {}
    conditions: dict[Name, dict[str, Range]] = Field(min_length=1, max_length=MAX_CONDITIONS)
    items_per_condition: int = Field(ge=2, le=MAX_ITEMS_PER_CONDITION)
    match: Words = []
    max_standardised_difference: float = Field(0.1, gt=0)
    max_constituent_uses: int = Field(2, ge=1)
    max_scored: int = Field(100_000, ge=1)

    @field_validator("conditions")
    @classmethod
    def _require_disjoint(cls, conditions: dict[str, dict[str, Range]]) -> dict[str, dict[str, Range]]:
        for (name, ranges), (other_name, other_ranges) in combinations(conditions.items(), 2):
            if all(ranges[column].overlaps(other_ranges[column]) for column in ranges.keys() & other_ranges):
                raise ValueError(
                    f"a pair could be both `{name}` and `{other_name}`. Give them ranges of one column "
                    "that do not overlap; min and max are included"
                )
        return conditions

    @property
    def noun_source_keys(self) -> tuple[str, str]:
        """The settings that give the modifiers and the heads."""
        return "modifiers" if self.modifiers else "nouns", "heads" if self.heads else "nouns"

    @property
    def noun_sources(self) -> dict[str, NounSource]:
        """The distinct `noun_source_keys`, with their values."""
        return {key: getattr(self, key) for key in self.noun_source_keys}

    def get_constraints(self, condition: str) -> dict[tuple[str, ...], Range]:
        """Return the ranges that the items of `condition` must meet, by key path. Its last key is the column."""
        filters: dict[tuple[str, ...], Range] = {
            ("filter", name): limits for name, limits in self.filter.items()
        }
        return filters | {
            ("conditions", condition, name): limits for name, limits in self.conditions[condition].items()
        }

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """Each column that the design uses, with the key path of a setting that names it."""
        key_paths = {path[-1]: path for name in self.conditions for path in self.get_constraints(name)}
        return key_paths | {column: ("match",) for column in self.match if column not in key_paths}
