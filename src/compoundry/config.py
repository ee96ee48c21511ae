"""The settings of a run. docs/config.md is generated from these classes."""

from typing import Any, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from compoundry.corpus.config import LanguageConfig
from compoundry.io.config import TableConfig
from compoundry.spaces.word2vec.config import Word2VecConfig
from compoundry.studies.crosslingual.config import CrosslingualConfig
from compoundry.studies.own_data.config import AnalysisConfig
from compoundry.studies.plausibility.config import PlausibilityConfig
from compoundry.studies.prediction.config import PredictionConfig
from compoundry.utils.config import ConfigSection, Name


class Config(ConfigSection):
    """The top level."""

    name: Name
    """Results go to `results/<name>/`."""
    seed: int = Field(1, ge=0, lt=2**31)
    """Seeds all that is random."""
    replicates: int = Field(1, ge=1, le=100)
    """Train the spaces with this many seeds, and report the spread."""
    data_folder: str = "."
    """What `{data_folder}` stands for in paths."""
    demo: str | None = None
    """A folder into which the demo's synthetic corpora and lists are generated, if the config reads from it and
    it does not exist."""
    publish: bool = False
    """Copy the summary, aggregate tables and figures to `results/published/`."""
    languages: dict[Name, LanguageConfig] = Field(min_length=1)
    """Any number of languages, under any codes."""
    anchors: TableConfig | None = None
    """Aligned words, one column for each language code. The cross-lingual study needs them, or else
    each further language's `translations`."""
    word2vec: Word2VecConfig = Word2VecConfig()
    """The word2vec spaces."""
    crosslingual: CrosslingualConfig | None = None
    """The 2018 study."""
    plausibility: PlausibilityConfig | None = None
    """The 2016 study."""
    prediction: PredictionConfig | None = None
    """Predictors of human ratings."""
    own_data: dict[Name, AnalysisConfig] = {}
    """Analyses of your own outcomes, under any names. They take their measures from the studies above."""

    @field_validator("crosslingual", "plausibility", "prediction", "own_data", mode="before")
    @classmethod
    def _reject_empty_section(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("expected settings indented below it. To skip the study, remove the line")
        return value

    @model_validator(mode="after")
    def _validate_studies(self) -> Self:
        codes = ", ".join(self.languages)
        if self.name.lower() == "published":
            raise ValueError("`name: published` is kept for `publish`. Choose another name")
        if self.crosslingual:
            if self.crosslingual.train_on not in self.languages:
                raise ValueError(f"`crosslingual.train_on` must be one of the languages: {codes}")
            translated = {code for code, language in self.languages.items() if language.translations}
            further_languages = self.languages.keys() - {self.crosslingual.train_on}
            if self.anchors and translated:
                raise ValueError(
                    "give either `anchors` or `translations`. Remove `anchors` to use the word lists"
                )
            if not self.anchors and not (translated and translated == further_languages):
                raise ValueError(
                    "the cross-lingual study needs `anchors`, or `translations` for every language but `train_on`"
                )
            for code, language in self.languages.items():
                is_rated = self.crosslingual.transparency and code == self.crosslingual.train_on
                if not language.compounds and (language.encoder or is_rated):
                    setting = "`encoder`" if language.encoder else "`crosslingual.transparency`"
                    raise ValueError(
                        f"with {setting}, the cross-lingual study needs `languages.{code}.compounds`"
                    )
        if self.plausibility:
            if self.plausibility.language not in self.languages:
                raise ValueError(f"`plausibility.language` must be one of the languages: {codes}")
            if not self.languages[self.plausibility.language].corpus:
                raise ValueError("the plausibility study counts pairs, so its language needs a `corpus`")
        return self

    @model_validator(mode="after")
    def _validate_own_data(self) -> Self:
        rated_language = self.plausibility.language if self.plausibility else None
        for name, analysis in self.own_data.items():
            if analysis.language not in (None, *self.languages):
                raise ValueError(f"`own_data.{name}.language` must be one of: {', '.join(self.languages)}")
            has_counts = rated_language is not None and analysis.language in (None, rated_language)
            if analysis.space == "counts" and not has_counts:
                raise ValueError(
                    f"`own_data.{name}.space: counts` needs a `plausibility` section in its language"
                )
            if (analysis.space == "aligned" or not has_counts) and not self.crosslingual:
                raise ValueError(f"the language and space of `own_data.{name}` need a `crosslingual` section")
        return self
