"""A space together with a composition model that is fitted in it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from compoundry.composition import CompositionModel, Pairs
from compoundry.composition.cross_fitting import NO_FOLD, CrossFittedModel
from compoundry.spaces.space import Space
from compoundry.spaces.sparse_neighbours import SparseIndex
from compoundry.utils.arrays import Array
from compoundry.utils.lazy_matrix import build_lazy_matrix

#: Transformed phrase vectors that are kept once computed.
_MAX_CACHED_TARGET_COUNT = 100_000


class CachingModel(CrossFittedModel):
    """A `CrossFittedModel` that keeps its folds' models and its transformed targets from batch to batch."""

    def __init__(self, model: CrossFittedModel):
        training = model.training
        if transform := training.transform:
            observed = training.observed
            targets = build_lazy_matrix(
                observed.shape, lambda rows: transform(observed[rows]), cache_size=_MAX_CACHED_TARGET_COUNT
            )
            training = replace(training, observed=targets, transform=None)
        super().__init__(model.name, training, model.folds, model.parameters)
        self._models: dict[int, CompositionModel] = {}

    def get_model(self, fold: int = NO_FOLD) -> CompositionModel:
        if fold not in self._models:
            self._models[fold] = super().get_model(fold)
        return self._models[fold]


@dataclass(frozen=True)
class Composer:
    """Everything that is needed to compose and measure pairs in one space."""

    #: The name of the space in output tables and notes.
    label: str
    #: The name of the model in output tables.
    model_label: str
    space: Space
    model: CrossFittedModel
    #: Identifies the vocabulary, as in `Pairs`.
    language: str
    #: The columns compound_key, count and fold of the compounds in the run's list.
    listed_compounds: pd.DataFrame
    #: The observed vector of each listed compound.
    observed_vectors: Array
    #: See `MeasureInput.squared_entropy`.
    squared_entropy: bool
    #: See `MeasureInput.space_index`.
    space_index: SparseIndex | None = None

    def build_pairs(self, first: Array, second: Array) -> Pairs:
        """Return the pairs of the row indices `first` and `second`."""
        return Pairs(self.language, self.space.vectors, first, second, self.space.ranked)

    def find_listed_compounds(self, keys: pd.DataFrame) -> Array:
        """Return the index of each row's ``compound`` in `listed_compounds`, or -1."""
        if "compound" not in keys:
            return np.full(len(keys), -1)
        return pd.Index(self.listed_compounds["compound_key"], dtype=object).get_indexer(keys["compound"])
