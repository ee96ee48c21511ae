"""The cross-lingual study (Günther and Marelli 2018), as the workflow and the report see it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from compoundry.io.tables import schemas
from compoundry.report.results import Results
from compoundry.studies.crosslingual.claims import build_claims_table
from compoundry.studies.crosslingual.config import CrosslingualConfig
from compoundry.studies.crosslingual.items import NO_VECTOR, build_anchor_items, build_compound_items
from compoundry.studies.crosslingual.paper import PAPER
from compoundry.studies.crosslingual.translations import read_translations
from compoundry.studies.spec import (
    LanguageCoverage,
    PlotFunction,
    ProblemSize,
    RunConfig,
    StudySpec,
    TableSpec,
)


class CrosslingualSpec(StudySpec):
    """Whether composition learnt in one language predicts the compounds of others."""

    name = "crosslingual"
    title = "Composition across languages"
    effect_label = "Cohen's d"
    template_directory = Path(__file__).with_name("templates")

    def __init__(self, config: CrosslingualConfig, run_config: RunConfig):
        self.config, self.run_config = config, run_config

    def get_input_tables(self) -> dict[str, TableSpec]:
        languages = self.run_config.languages
        translations = {
            code: language.translations for code, language in languages.items() if language.translations
        }
        read_anchors = partial(schemas.read_anchors, codes=list(languages))
        read_transparency = partial(schemas.read_transparency, language=self.config.train_on)
        return {
            "anchors": TableSpec(self.run_config.anchors, read_anchors),
            "transparency": TableSpec(self.config.transparency, read_transparency),
            **{
                f"translations/{code}": TableSpec(table, partial(read_translations, layout=table.layout))
                for code, table in translations.items()
            },
        }

    def check_coverage(
        self, tables: Mapping[str, pd.DataFrame], languages: Mapping[str, LanguageCoverage]
    ) -> dict[str, pd.DataFrame]:
        coverage = {}
        for code, language in languages.items():
            if f"compounds/{code}" not in tables:
                continue
            items = build_compound_items(tables[f"compounds/{code}"], language.vocabulary, language.has_words)
            if induce_from := self.run_config.languages[code].induce_from:
                induced_status = f"{NO_VECTOR}; induced if it occurs {induce_from} times"
                items["status"] = items["status"].replace(NO_VECTOR, induced_status)
            coverage[f"compounds/{code}"] = items.assign(item=items["compound"])
        # Anchors from `translations` are chosen only once the spaces exist.
        if len(languages) == len(self.run_config.languages) and "anchors" in tables:
            anchors = build_anchor_items(tables["anchors"], languages)
            coverage["anchors"] = anchors.assign(item=anchors[self.config.train_on])
        return coverage

    def get_problem_size(self, rule: str, tables: Mapping[str, pd.DataFrame]) -> ProblemSize:
        # Second-level vectors have one dimension for each anchor that they use.
        return ProblemSize(language=None, dimensions=self.config.second_level_anchors)

    def get_manifest_entries(self) -> dict[str, Any]:
        return {"train_on": self.config.train_on}

    def get_plot_functions(self) -> Mapping[str, PlotFunction]:
        from compoundry.studies.crosslingual.figures import FIGURES

        return FIGURES

    def evaluate_claims(self, results: Results) -> pd.DataFrame | None:
        if "crosslingual_tests" not in results.tables:
            return None
        return build_claims_table(results.tables, self.config, results.labels)

    def get_template_context(self) -> dict[str, Any]:
        # Imported here, because the Snakefile does not need the composition models.
        from compoundry.studies.crosslingual.study import METHODS

        return {"paper": PAPER, "methods": METHODS}
