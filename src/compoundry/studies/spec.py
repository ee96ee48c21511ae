"""The interface through which the workflow and the report use a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import pandas as pd

from compoundry.corpus.config import LanguageConfig
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.io.config import TableConfig
from compoundry.io.tables.source import TableSource
from compoundry.report.rendering import StudyTemplates
from compoundry.report.results import Results
from compoundry.studies.verdict import add_seed_agreement
from compoundry.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Returns None if the run has no data for the figure.
PlotFunction = Callable[[Results], "Figure | None"]


class RunConfig(Protocol):
    """The top-level settings that all studies share."""

    seed: int
    replicates: int
    languages: dict[str, LanguageConfig]
    anchors: TableConfig | None


class TableSpec(NamedTuple):
    """A table that the config may name, and the function that reads and validates it."""

    config: TableConfig | None
    read: Callable[[TableSource], pd.DataFrame]


class LanguageCoverage(NamedTuple):
    """A language's vocabulary, and a predicate for the words that will have a vector."""

    vocabulary: Vocabulary
    has_words: Callable[[Sequence[str]], Array]


class ProblemSize(NamedTuple):
    """What determines the time and memory of a study's rule."""

    #: The language whose corpus it reads; None for the largest.
    language: str | None
    #: The width of its vectors; None for that of word2vec.
    dimensions: int | None = None
    #: Its run time, as a multiple of that under the default settings.
    time_factor: float = 1
    #: Memory that does not depend on the corpus.
    extra_megabytes: float = 0


class StudySpec(ABC):
    """A study that the config enables. A subclass's constructor takes its config section and the `RunConfig`."""

    #: The name of the config section and of the rule file, and the prefix of the study's tables.
    name: ClassVar[str]
    #: The heading and the axis label of the study's claims plot.
    title: ClassVar[str]
    effect_label: ClassVar[str] = "Standardised effect"
    #: Holds the study's parts of the report, each optional: summary.html and limits.html (on the first
    #: screen), section.html (an `<h2>` with `<h3>` parts), data.html (coverage), methods.txt and references.txt.
    template_directory: ClassVar[Path]

    @abstractmethod
    def get_input_tables(self) -> dict[str, TableSpec]:
        """Return the tables to read before any job runs, under the names by which rules request them."""

    def derive_lists(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """Return the parts of `tables` that early steps need, so that other edits do not rerun those steps."""
        return {}

    @abstractmethod
    def check_coverage(
        self, tables: Mapping[str, pd.DataFrame], languages: Mapping[str, LanguageCoverage]
    ) -> dict[str, pd.DataFrame]:
        """Return the study's tables with the columns `item` and `status`.

        `languages` holds only those whose corpus has been read; tables that need another are left out.
        """

    @abstractmethod
    def get_manifest_entries(self) -> dict[str, Any]:
        """Return the settings that scoring reads from the stored model's manifest."""

    def get_problem_size(self, rule: str, tables: Mapping[str, pd.DataFrame]) -> ProblemSize:
        """Return the size of one of the study's rules, from which its resources are estimated."""
        return ProblemSize(language=None)

    def evaluate_claims(self, results: Results) -> pd.DataFrame | None:
        """Return the study's claims table, or None if `results`, which may be another study's, have none.

        The default is the table `<name>_claims`, if one of the study's steps wrote it.
        """
        return results.tables.get(f"{self.name}_claims")

    def build_combined_tables(
        self, results: Results, replicates: Sequence[Results]
    ) -> dict[str, pd.DataFrame]:
        """Return the tables that need the results of several steps or seeds.

        Parameters
        ----------
        results : Results
            The merged results of all steps, for the first seed.
        replicates : sequence of Results
            One for each study and seed.

        Returns
        -------
        dict of str to pandas.DataFrame
            By default the claims table, with the agreement between seeds if there are several.
        """
        claims = self.evaluate_claims(results)
        if claims is None:
            return {}
        tables = [table for table in map(self.evaluate_claims, replicates) if table is not None]
        if len(tables) > 1:
            claims = add_seed_agreement(claims, pd.concat(tables))
        return {f"{self.name}_claims": claims}

    def get_plot_functions(self) -> Mapping[str, PlotFunction]:
        """Return the function that draws each figure. Import them here, because Matplotlib loads slowly."""
        return {}

    def get_template_context(self) -> dict[str, Any]:
        """Return extra variables for the study's templates, such as `paper` for the paper's printed values."""
        return {}

    def get_templates(self) -> StudyTemplates:
        """Return the study's parts of the report."""
        return StudyTemplates(
            self.name, self.title, self.effect_label, self.template_directory, self.get_template_context()
        )
