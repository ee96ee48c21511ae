"""Measures of a composed vector. A new measure is one function and one entry in a registry below."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from compoundry.composition import Pairs
from compoundry.composition.config import MeasureConfig
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.spaces.neighbours import find_nearest_neighbours
from compoundry.spaces.sparse_neighbours import SparseIndex
from compoundry.utils.arrays import Array
from compoundry.utils.lazy_matrix import iter_row_blocks

#: The default model for measures. Each study maps this name to a model of `MODELS`.
REGULARISED = "regularised"
#: The components of a composed vector: in CAOSS, M u and H v.
AS_MODIFIER, AS_HEAD = "as_modifier", "as_head"
#: Rows whose temporary arrays fit in the processor's cache.
_ENTROPY_BLOCK_SIZE = 128


@dataclass(frozen=True)
class MeasureInput:
    """The vectors that measures read, with one row per pair. Constituents are given by role, not position."""

    modifier_vectors: Array
    head_vectors: Array
    #: NaN rows for pairs that the model does not cover.
    composed_vectors: Array
    #: The vectors among which neighbours are searched.
    space_vectors: Array
    config: MeasureConfig
    observed_vectors: Array | None = None
    #: Whether entropy is taken over the dimensions' shares of the squared length, which ignores signs.
    squared_entropy: bool = False
    #: The terms of the composed vectors by role, if the model has such terms.
    components: Mapping[str, Array] = field(default_factory=dict)
    #: Replaces the dense search of `space_vectors`.
    space_index: SparseIndex | None = None
    _norms: dict[str, Array] = field(default_factory=dict, init=False)

    @cached_property
    def nearest_neighbours(self) -> tuple[Array, Array]:
        """The row indices and cosines of each composed vector's nearest neighbours."""
        if self.space_index:
            return self.space_index.find_nearest_neighbours(self.composed_vectors, self.config.neighbours)
        return find_nearest_neighbours(self.composed_vectors, self.space_vectors, self.config.neighbours)

    def get_vectors(self, kind: str) -> Array:
        """Return the ``modifier``, ``head``, ``composed`` or ``observed`` vectors, or a component by its name."""
        return self.components[kind] if kind in (AS_MODIFIER, AS_HEAD) else getattr(self, f"{kind}_vectors")

    def compute_cosines(self, left: str, right: str) -> Array:
        """Return each pair's cosine between two kinds of `get_vectors`, or NaN if one vector is zero."""
        products = np.vecdot(self.get_vectors(left), self.get_vectors(right))
        return products / self._get_norms(left) / self._get_norms(right)

    def _get_norms(self, kind: str) -> Array:
        if kind not in self._norms:
            norms = np.sqrt(np.vecdot(self.get_vectors(kind), self.get_vectors(kind)))
            self._norms[kind] = np.where(norms > 0, norms, np.nan)
        return self._norms[kind]


@dataclass(frozen=True)
class Measure:
    """A function of `MeasureInput`, and the optional inputs that it needs."""

    compute: Callable[[MeasureInput], Array]
    required_components: frozenset[str] = frozenset()
    requires_observed: bool = False

    def is_available(self, inputs: MeasureInput) -> bool:
        """Return whether `inputs` has everything that this measure reads."""
        if self.requires_observed and inputs.observed_vectors is None:
            return False
        return all(name in inputs.components for name in self.required_components)


def build_measure_input(
    model: CrossFittedModel,
    pairs: Pairs,
    *,
    config: MeasureConfig,
    is_head_first: Array | bool = False,
    observed_vectors: Array | None = None,
    folds: Array | None = None,
    squared_entropy: bool = False,
    space_index: SparseIndex | None = None,
) -> MeasureInput:
    """Compose `pairs`, and assign their constituents to the roles of modifier and head.

    Parameters
    ----------
    model : CrossFittedModel
        Composes each pair without that pair's own observed vector.
    pairs : Pairs
        The constituents in written order.
    config : MeasureConfig
        The settings of the measures.
    is_head_first : ndarray of bool, or bool, default False
        Whether the first constituent is the head.
    observed_vectors : ndarray, optional
        The compounds' corpus vectors, with NaN rows where there is none.
    folds : ndarray of int, optional
        Overrides the fold whose model composes each pair.
    squared_entropy : bool, default False
        See `MeasureInput.squared_entropy`.
    space_index : SparseIndex, optional
        See `MeasureInput.space_index`.
    """
    components = (
        _compute_components_by_role(model, pairs, folds, is_head_first) if model.has_components else {}
    )
    return MeasureInput(
        modifier_vectors=pairs.vectors[np.where(is_head_first, pairs.second, pairs.first)],
        head_vectors=pairs.vectors[np.where(is_head_first, pairs.first, pairs.second)],
        composed_vectors=np.add(*components.values()) if components else model.compose(pairs, folds),
        space_vectors=pairs.vectors,
        config=config,
        observed_vectors=observed_vectors,
        squared_entropy=squared_entropy,
        components=components,
        space_index=space_index,
    )


def _compute_components_by_role(
    model: CrossFittedModel, pairs: Pairs, folds: Array | None, is_head_first: Array | bool
) -> dict[str, Array]:
    components = model.compute_components(pairs, folds)
    modifier_terms, head_terms = components["first"], components["second"]
    swapped = np.flatnonzero(np.broadcast_to(is_head_first, len(pairs)))
    modifier_terms[swapped], head_terms[swapped] = head_terms[swapped], modifier_terms[swapped]
    return {AS_MODIFIER: modifier_terms, AS_HEAD: head_terms}


def _sum_t_log_t(values: Array) -> Array:
    """Return the sum of t ln t over each row of non-negative `values`. Zeros add nothing."""
    logarithms = np.log(np.maximum(values, np.finfo(values.dtype).tiny))
    return (values * logarithms).sum(axis=1)


def compute_entropy(inputs: MeasureInput) -> Array:
    """Compute the entropy of each composed vector.

    ``lsafun`` is ln K - (1/K) sum(t ln t). ``shannon`` is -sum(p ln p), where p holds the positive
    components, scaled to sum to 1.
    """
    entropies = np.empty(len(inputs.composed_vectors))
    for block in iter_row_blocks(len(entropies), _ENTROPY_BLOCK_SIZE):
        vectors = inputs.composed_vectors[block]
        vectors = vectors.astype(np.result_type(vectors, np.float32), copy=False)
        masses = np.square(vectors) if inputs.squared_entropy else np.maximum(vectors, 0)
        totals = masses.sum(axis=1, keepdims=True)
        shares = masses / np.where(totals > 0, totals, np.nan)
        if inputs.config.entropy == "lsafun":
            dimension_count = masses.shape[1]
            sums = _sum_t_log_t(shares if inputs.squared_entropy else masses).astype(float)
            entropies[block] = np.where(
                totals[:, 0] > 0, np.log(dimension_count) - sums / dimension_count, np.nan
            )
        else:
            entropies[block] = -_sum_t_log_t(shares)
    return entropies


def _build_cosine_measure(left: str, right: str) -> Measure:
    """Return the measure that is the cosine of two kinds of vectors; see `MeasureInput.get_vectors`."""
    return Measure(
        lambda inputs: inputs.compute_cosines(left, right),
        required_components=frozenset({left, right} & {AS_MODIFIER, AS_HEAD}),
        requires_observed="observed" in (left, right),
    )


#: The measures that every model gives. Each is a candidate term of the GAM and a column of `score`.
MEASURES: dict[str, Measure] = {
    "head_proximity": _build_cosine_measure("composed", "head"),
    "modifier_proximity": _build_cosine_measure("composed", "modifier"),
    "constituent_similarity": _build_cosine_measure("modifier", "head"),
    "neighbourhood_density": Measure(lambda inputs: inputs.nearest_neighbours[1].mean(axis=1)),
    "entropy": Measure(compute_entropy),
}
#: The cosines of a compound's observed vector with the composed vector and with each constituent.
TRANSPARENCY_MEASURES: dict[str, Measure] = {
    "compositionality": _build_cosine_measure("observed", "composed"),
    "modifier_transparency": _build_cosine_measure("observed", "modifier"),
    "head_transparency": _build_cosine_measure("observed", "head"),
}
#: The cosines of the as-constituent vectors with the free words, the composed vector and the observed vector.
AS_CONSTITUENT_MEASURES: dict[str, Measure] = {
    "as_modifier_similarity": _build_cosine_measure(AS_MODIFIER, "modifier"),
    "as_head_similarity": _build_cosine_measure(AS_HEAD, "head"),
    "as_modifier_proximity": _build_cosine_measure(AS_MODIFIER, "composed"),
    "as_head_proximity": _build_cosine_measure(AS_HEAD, "composed"),
    "as_modifier_transparency": _build_cosine_measure(AS_MODIFIER, "observed"),
    "as_head_transparency": _build_cosine_measure(AS_HEAD, "observed"),
}


def compute_measures(inputs: MeasureInput, measures: Mapping[str, Measure] = MEASURES) -> pd.DataFrame:
    """Compute one column for each of `measures` that is available for `inputs`."""
    columns = {
        name: measure.compute(inputs) for name, measure in measures.items() if measure.is_available(inputs)
    }
    return pd.DataFrame(columns, index=range(len(inputs.composed_vectors)), dtype=float)
