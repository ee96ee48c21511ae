"""The `prediction` section of the config."""

from typing import Literal

from pydantic import Field, field_validator

from compoundry.io.config import TableConfig
from compoundry.neural.config import PretrainedModelConfig
from compoundry.utils.config import ConfigSection, Name


class RatingSetConfig(TableConfig):
    """Mean ratings. Columns `modifier` and `head`, with `plausibility`, or `sensibility`, or `compound` and any of
    `compositionality`, `modifier_transparency` and `head_transparency`. An optional column `subset` names groups of
    items that are also evaluated separately."""

    layout: Literal["columns", "constituents"] = "columns"
    """`constituents`: one row for each word of an open compound, with the columns `compound`, `constituent` and
    `rating`."""
    held_out: Literal["pairs", "modifiers"] = "pairs"
    """What shares a fold: a pair and its reversal, or all pairs with one modifier."""
    scale: tuple[float, float] | None = None
    """The two ends of the rating scale, with which `score` converts between sets. By default the lowest and the
    highest rating."""

    @field_validator("scale")
    @classmethod
    def _validate_scale(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and not scale[0] < scale[1]:
            raise ValueError("give the lower end first, as in [0, 5]")
        return scale


class TrainingConfig(ConfigSection):
    """The settings that all predictors share."""

    language: Name
    """The language of the rated items. It needs a corpus."""
    language_model: PretrainedModelConfig | None = None
    """A causal language model, whose features predict every rating. Its prompts are in English. It needs
    the extra `neural`."""
    encoder: PretrainedModelConfig | None = None
    """A sentence encoder, whose features predict every rating. It needs the extra `neural`."""


class PredictionConfig(TrainingConfig):
    """Predictors of ratings, for the report and for `score`. Leave the section out to skip them."""

    rating_sets: dict[Name, RatingSetConfig] = Field(min_length=1)
    """Named tables of ratings. Where several have the same rating, `score` uses the first. For
    transparency, it uses the first set of the compound's spelling, open or not, on the first set's scale."""
