"""The inputs and the base class of all composition models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from compoundry.utils.arrays import Array

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Pairs:
    """Word pairs in written order. `first` and `second` are row indices into `vectors`."""

    #: Identifies the vocabulary. Row indices of two sets of pairs are comparable only if this is equal.
    language: str
    vectors: Array
    first: Array
    second: Array
    #: Whether a word's row index is its frequency rank.
    ranked: bool = True

    def __len__(self) -> int:
        return len(self.first)

    @property
    def constituents(self) -> tuple[Array, Array]:
        """The vectors u of the first words and v of the second words, in double precision."""
        return self.vectors[self.first].astype(np.float64), self.vectors[self.second].astype(np.float64)

    def take(self, indices: Array) -> "Pairs":
        """Return the pairs at `indices`."""
        return replace(self, first=self.first[indices], second=self.second[indices])

    def swap_constituents(self) -> "Pairs":
        """Return the pairs in reversed word order."""
        return replace(self, first=self.second, second=self.first)


@dataclass(frozen=True)
class TrainingSet:
    """Pairs with observed vectors. Pair `i` has the vector `observed[rows[i]]` and occurs `counts[i]` times.

    `observed` may be a large memory map. `counts` are all 1 if they are unknown.
    """

    pairs: Pairs
    observed: Array
    rows: Array
    counts: Array
    #: Maps rows of `observed` into the space of `pairs` as they are read, so that it is never copied whole.
    transform: Callable[[Array], Array] | None = None
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def targets(self) -> Array:
        """The observed vector of each pair, in the space of `pairs`."""
        observed = self.observed[self.rows]
        return self.transform(observed) if self.transform else observed

    def take(self, indices: Array) -> "TrainingSet":
        """Return the training items at `indices`."""
        return replace(
            self, pairs=self.pairs.take(indices), rows=self.rows[indices], counts=self.counts[indices]
        )

    def get_cached(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Return the result of `compute`, which all models fitted on this object share under `key`."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]


class CompositionModel(ABC):
    """A function from two word vectors to one. Its state is `parameters` and `training`, all arrays."""

    #: Whether `compute_components` returns any.
    has_components = False
    training: TrainingSet
    #: The keys are file names in a stored model.
    parameters: dict[str, Array]

    def fit(self, training: TrainingSet) -> Self:
        """Estimate the parameters from `training`, and return the fitted model."""
        return self.set_state(training, self.estimate_parameters(training))

    def set_state(self, training: TrainingSet, parameters: dict[str, Array]) -> Self:
        """Return the model with `parameters` that were estimated from `training` earlier."""
        self.training = training
        self.parameters = parameters
        return self

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        """Return the parameters that fit `training`."""
        return {}

    def compute_components(self, pairs: Pairs) -> dict[str, Array]:
        """Return the terms ``first`` and ``second`` that sum to the composed vector, if the model has them."""
        return {}

    @abstractmethod
    def compose(self, pairs: Pairs) -> Array:
        """Return one vector per pair, with NaN rows for pairs that the model does not cover."""
