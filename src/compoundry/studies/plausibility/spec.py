"""The plausibility study (Günther and Marelli 2016), as the workflow and the report see it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from compoundry.composition.config import MeasureConfig
from compoundry.io import limits
from compoundry.io.tables import schemas
from compoundry.report.results import Results
from compoundry.studies.plausibility.claim_parts import HEAD_RISE
from compoundry.studies.plausibility.config import PlausibilityConfig
from compoundry.studies.plausibility.items import build_rated_items
from compoundry.studies.plausibility.leaderboard import build_common_leaderboard
from compoundry.studies.plausibility.paper import PAPER, has_paper_scale
from compoundry.studies.plausibility.trials import derive_rating_lists
from compoundry.studies.spec import (
    LanguageCoverage,
    PlotFunction,
    ProblemSize,
    RunConfig,
    StudySpec,
    TableSpec,
)

_SKLEARN_SLOWDOWN = 4


class PlausibilitySpec(StudySpec):
    """Which properties of a composed meaning make a noun pair plausible."""

    name = "plausibility"
    title = "Plausibility of noun pairs"
    template_directory = Path(__file__).with_name("templates")
    effect_label = "Standard deviations of the ratings"

    def __init__(self, config: PlausibilityConfig, run_config: RunConfig):
        self.config, self.run_config = config, run_config

    def get_input_tables(self) -> dict[str, TableSpec]:
        language = self.config.language
        read_word_counts = partial(schemas.read_counts, words=["word"], language=language)
        read_pair_counts = partial(schemas.read_counts, words=["modifier", "head"], language=language)
        return {
            "ratings": TableSpec(self.config.ratings, partial(schemas.read_ratings, language=language)),
            "word_frequencies": TableSpec(self.config.word_frequencies, read_word_counts),
            "pair_frequencies": TableSpec(self.config.pair_frequencies, read_pair_counts),
            "attested_pairs": TableSpec(
                self.config.attested_pairs, partial(schemas.read_pairs, language=language)
            ),
            "outside_counts": TableSpec(self.config.outside_counts, read_pair_counts),
        }

    def derive_lists(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        pairs = tables["ratings"][["modifier", "head"]].drop_duplicates()
        return {
            **derive_rating_lists(tables["ratings"]),
            f"rated_pairs/{self.config.language}": pairs.sort_values(["modifier", "head"]),
            "rated_words": schemas.build_word_list(pairs.to_numpy().ravel()),
        }

    def check_coverage(
        self, tables: Mapping[str, pd.DataFrame], languages: Mapping[str, LanguageCoverage]
    ) -> dict[str, pd.DataFrame]:
        if self.config.language not in languages:
            return {}
        vocabulary = languages[self.config.language].vocabulary
        # The count space has a row for every rated word that occurs, whatever word2vec's threshold is.
        items = build_rated_items(tables["ratings"], vocabulary, lambda words: vocabulary.count(words) > 0)
        return {"ratings": items.assign(item=items["modifier"] + " " + items["head"])}

    def get_problem_size(self, rule: str, tables: Mapping[str, pd.DataFrame]) -> ProblemSize:
        space = self.config.space
        time_factor = _SKLEARN_SLOWDOWN if rule == "reduce" and space.engine == "sklearn" else 1
        # The factors of the PPMI matrix, and the square matrices of the predictor and of the GAM's random effects.
        matrix_size = min(len(tables["ratings"]), limits.RATED_WORDS)
        byte_count = 48 * space.columns * space.dimensions + 40 * matrix_size**2
        return ProblemSize(self.config.language, space.dimensions, time_factor, byte_count / 1e6)

    def get_manifest_entries(self) -> dict[str, Any]:
        return {
            "plausibility": self.config.model_dump(include={"language", "min_pairs"}),
            "measures": self.config.model_dump(include=set(MeasureConfig.model_fields)),
        }

    def get_plot_functions(self) -> Mapping[str, PlotFunction]:
        from compoundry.studies.plausibility.figures import FIGURES

        return FIGURES

    def build_combined_tables(
        self, results: Results, replicates: Sequence[Results]
    ) -> dict[str, pd.DataFrame]:
        # Imported here, because the Snakefile loads this module and does not need the GAM library.
        from compoundry.studies.plausibility.replication import REPLICATE_TABLE_NAMES, pool_replicates

        tables = results.tables
        predictions = tables["plausibility_predictions"]
        names = [name for name in tables["plausibility_predictors"]["model"].unique() if name in predictions]
        leaderboard = build_common_leaderboard(tables["plausibility_held_out"], predictions, names)
        tables_by_name = {
            name: [
                part.tables[f"{self.name}_{name}"]
                for part in replicates
                if f"{self.name}_{name}" in part.tables
            ]
            for name in REPLICATE_TABLE_NAMES
        }
        conclusions = pool_replicates(tables_by_name, self.config.gam) | {"leaderboard": leaderboard}
        return {f"{self.name}_{name}": table for name, table in conclusions.items()}

    def get_template_context(self) -> dict[str, Any]:
        return {"paper": PAPER, "has_paper_scale": has_paper_scale, "main_claim": HEAD_RISE.title}
