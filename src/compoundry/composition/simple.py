"""Models with at most two parameters. `u` is the first constituent and `v` the second."""

import numpy as np

from compoundry.composition.base import CompositionModel, Pairs, TrainingSet
from compoundry.composition.examples import build_examples
from compoundry.composition.regression import combine_terms, fit_scalar_weights
from compoundry.utils.arrays import Array


class Head(CompositionModel):
    """c = v"""

    def compose(self, pairs: Pairs) -> Array:
        return pairs.constituents[1]


class Modifier(CompositionModel):
    """c = u"""

    def compose(self, pairs: Pairs) -> Array:
        return pairs.constituents[0]


class Additive(CompositionModel):
    """c = u + v"""

    def compose(self, pairs: Pairs) -> Array:
        return np.add(*pairs.constituents)


class Multiplicative(CompositionModel):
    """c = u * v, component by component"""

    def compose(self, pairs: Pairs) -> Array:
        return np.multiply(*pairs.constituents)


class WeightedAdditive(CompositionModel):
    """c = a u + b v"""

    def _build_terms(self, pairs: Pairs) -> list[Array]:
        return list(pairs.constituents)

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        # Other models start from these scalars, so they are cached.
        return {"scalars": training.get_cached(type(self), lambda: self._fit_scalars(training))}

    def _fit_scalars(self, training: TrainingSet) -> Array:
        examples = build_examples(training)
        return fit_scalar_weights(self._build_terms(examples.pairs), examples.targets, examples.weights)

    def compose(self, pairs: Pairs) -> Array:
        return combine_terms(self.parameters["scalars"], self._build_terms(pairs))


class Dilation(WeightedAdditive):
    """c = a v + b (u.v / u.u) u: the head, stretched by 1 + b / a along the modifier."""

    def _build_terms(self, pairs: Pairs) -> list[Array]:
        u, v = pairs.constituents
        squared_norms = np.square(u).sum(axis=1)
        projections = (u * v).sum(axis=1) / np.where(squared_norms > 0, squared_norms, 1)
        return [v, u * projections[:, None]]
