"""The measures of the rated pairs under a composition model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from compoundry.composition import MODELS
from compoundry.composition.config import MeasureConfig
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.measures import MEASURES, REGULARISED, build_measure_input, compute_measures
from compoundry.errors import InputError
from compoundry.studies.plausibility.pair_statistics import PairStatistics
from compoundry.studies.plausibility.regression.validation import rank_composition_models

#: Returns the model of a name that `PairStatistics.train` accepts.
ModelLoader = Callable[[str], CrossFittedModel]
#: Measures are computed from vectors in single precision.
_RELATIVE_ROUNDING_ERROR = 1e-6


def compute_item_measures(
    items: pd.DataFrame,
    pair_statistics: PairStatistics,
    name: str,
    model: CrossFittedModel,
    config: MeasureConfig,
) -> pd.DataFrame:
    """Compute `MEASURES` with `model`, in the space of the model `name`. Undefined values are NaN."""
    statistics = pair_statistics.select_space(name)
    pairs = statistics.build_pairs(*pair_statistics.get_item_rows(items))
    inputs = build_measure_input(
        model, pairs, config=config, squared_entropy=name == REGULARISED, space_index=statistics.space_index
    )
    return compute_measures(inputs)


def build_dataset(items: pd.DataFrame, measures: pd.DataFrame, min_pairs: int) -> pd.DataFrame:
    """Join `items` and `measures`, and keep the items that have every measure.

    Raises
    ------
    InputError
        If no item remains.
    """
    is_complete = measures.notna().all(axis=1)
    if not is_complete.any():
        raise InputError(
            f"No rated pair's modifier has {min_pairs} training pairs. "
            "Lower `plausibility.min_pairs` or `min_pair_count`, or add text."
        )
    return items.join(measures)[is_complete]


def list_training_pairs(
    items: pd.DataFrame, pair_statistics: PairStatistics, model: CrossFittedModel
) -> pd.DataFrame:
    """Tabulate the training pairs of `model` whose modifier is a modifier of `items`."""
    modifier_rows, _ = pair_statistics.get_item_rows(items)
    training = model.training.take(np.flatnonzero(np.isin(model.training.pairs.first, modifier_rows)))
    words = np.array(pair_statistics.space.words, object)
    return pd.DataFrame(
        {
            "modifier": words[training.pairs.first],
            "head": words[training.pairs.second],
            "count": training.counts,
        }
    )


def remove_rounding_noise(measures: pd.DataFrame) -> pd.DataFrame:
    """Replace each column that varies only by rounding with its mean, so that no model is fitted to that noise.

    Under c = v, for example, head proximity is the cosine of a vector with itself.
    """
    is_constant = measures.max() - measures.min() <= _RELATIVE_ROUNDING_ERROR * measures.abs().max()
    return measures.assign(**measures.mean()[is_constant].to_dict())


def run_pretest(
    dataset: pd.DataFrame, pair_statistics: PairStatistics, load_model: ModelLoader, config: MeasureConfig
) -> pd.DataFrame:
    """Rank all composition models by how well their measures predict the ratings of `dataset`."""
    items = dataset.drop(columns=list(MEASURES))
    items_by_model, undefined_counts = {}, {}
    for name in [*MODELS, REGULARISED]:
        measures = compute_item_measures(items, pair_statistics, name, load_model(name), config)
        # A product of sparse vectors can be zero. Imputing the mean keeps that item for the other models.
        undefined_counts[name] = int(measures.isna().any(axis=1).sum())
        items_by_model[name] = items.join(remove_rounding_noise(measures.fillna(measures.mean().fillna(0))))
    table = rank_composition_models(items_by_model, list(MEASURES))
    return table.assign(undefined_items=table["model"].map(undefined_counts))
