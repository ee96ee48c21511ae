"""The analysis choices under which the claims are estimated, and the measures that each choice gives."""

from dataclasses import replace
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from compoundry.composition.config import MeasureConfig
from compoundry.composition.measures import MEASURES, REGULARISED
from compoundry.studies.plausibility.effects import estimate_hypotheses
from compoundry.studies.plausibility.item_measures import compute_item_measures
from compoundry.studies.plausibility.pair_statistics import PairStatistics
from compoundry.studies.plausibility.paper import PAPER
from compoundry.studies.verdict import PAPER_METHOD, REGULARISED_METHOD
from compoundry.utils.arrays import normalise_rows

Estimator = Literal["lexical", "lexical_ridge", "lexical_pooled"]
Scaling = Literal["raw", "unit", "centred"]
#: Lexical functions count as undertrained if a smaller share of the items meets the paper's training rule.
_MIN_WELL_TRAINED_SHARE = 0.5


class Specification(NamedTuple):
    """One way to derive the measures from a count space."""

    #: A key of `MODELS`. All but ``lexical_pooled`` cover only the modifiers with `min_pairs` training pairs.
    estimator: Estimator
    scaling: Scaling
    #: Training pairs must occur this many times as often as the rarest pair of the run's training set.
    threshold_factor: int = 1


METHODS = {
    PAPER_METHOD: Specification("lexical", "raw"),
    REGULARISED_METHOD: Specification("lexical_pooled", "centred"),
}
#: The specification curve crosses these with both factorisations and all seeds. No setting changes the grid.
GRID = tuple(Specification(*cell) for cell in product(get_args(Estimator), get_args(Scaling), (1, 2)))


def measure_items(
    items: pd.DataFrame, pair_statistics: PairStatistics, specification: Specification, config: MeasureConfig
) -> pd.DataFrame:
    """Append the measures under `specification` to `items`, and keep the items that have all of them."""
    has_words = pair_statistics.space.has_words
    has_vectors = has_words(items["modifier_key"].tolist()) & has_words(items["head_key"].tolist())
    items = items[has_vectors].reset_index(drop=True)
    counts = pair_statistics.training.counts
    is_frequent = counts >= specification.threshold_factor * counts.min()
    no_items = items[:0].assign(**dict.fromkeys(MEASURES, np.nan))
    if items.empty or not is_frequent.any():
        return no_items
    space_name = REGULARISED if specification.scaling == "centred" else PAPER_METHOD

    def build_statistics() -> PairStatistics:
        selected = replace(
            pair_statistics, training=pair_statistics.training.take(np.flatnonzero(is_frequent))
        )
        return (
            _normalise_space(selected)
            if specification.scaling == "unit"
            else selected.select_space(space_name)
        )

    # The estimators of the grid share each scaled space.
    statistics = pair_statistics.training.get_cached(
        (specification.scaling, specification.threshold_factor, pair_statistics.min_pairs), build_statistics
    )
    if specification.estimator == "lexical_pooled":
        model = statistics.train(specification.estimator)
    else:
        model = replace(statistics.train(PAPER_METHOD), name=specification.estimator)
    if not len(model.training):
        return no_items
    measures = compute_item_measures(items, statistics, space_name, model, config)
    return items.join(measures).dropna(subset=list(measures)).reset_index(drop=True)


def _normalise_space(pair_statistics: PairStatistics) -> PairStatistics:
    """Scale all word and phrase vectors to unit length."""
    vectors = normalise_rows(pair_statistics.space.vectors)
    training = pair_statistics.training
    training = replace(training, pairs=replace(training.pairs, vectors=vectors), transform=normalise_rows)
    return replace(pair_statistics, space=replace(pair_statistics.space, vectors=vectors), training=training)


def select_well_trained_items(items: pd.DataFrame, pair_statistics: PairStatistics) -> pd.DataFrame:
    """Return the items whose modifier has as many frequent training pairs as the paper requires."""
    training = pair_statistics.training
    modifiers = training.pairs.first[training.counts >= PAPER["min_pair_count"]]
    pair_counts = np.bincount(modifiers, minlength=len(pair_statistics.space.words))
    modifier_rows, _ = pair_statistics.get_item_rows(items)
    return items[pair_counts[modifier_rows] >= PAPER["min_pairs"]]


def is_undertrained(
    items: pd.DataFrame, pair_statistics: PairStatistics, specification: Specification
) -> bool:
    """Return whether `specification` is unregularised, and most `items` do not meet the paper's training rule."""
    if specification.estimator != "lexical":
        return False
    return len(select_well_trained_items(items, pair_statistics)) < _MIN_WELL_TRAINED_SHARE * len(items)


def estimate_specification(
    items: pd.DataFrame, pair_statistics: PairStatistics, specification: Specification, config: MeasureConfig
) -> pd.DataFrame:
    """Estimate the contrasts of all hypotheses under `specification`, without term selection."""
    dataset = measure_items(items, pair_statistics, specification, config)
    estimates = estimate_hypotheses(dataset)
    return estimates.assign(is_undertrained=is_undertrained(dataset, pair_statistics, specification))


def estimate_methods(
    items: pd.DataFrame, pair_statistics: PairStatistics, config: MeasureConfig
) -> pd.DataFrame:
    """Run `estimate_specification` for each of `METHODS`, and add the column ``method``."""
    tables = [
        estimate_specification(items, pair_statistics, specification, config).assign(method=method)
        for method, specification in METHODS.items()
    ]
    return pd.concat(tables, ignore_index=True)


def estimate_grid(
    items: pd.DataFrame, pair_statistics: PairStatistics, config: MeasureConfig
) -> pd.DataFrame:
    """Run `estimate_specification` for each cell of `GRID`, and add its fields and the column ``method``."""
    method_names = {specification: method for method, specification in METHODS.items()}
    tables = [
        estimate_specification(items, pair_statistics, cell, config).assign(
            method=method_names.get(cell, "other"), **cell._asdict()
        )
        for cell in GRID
    ]
    return pd.concat(tables, ignore_index=True)
