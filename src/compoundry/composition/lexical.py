"""The lexical function: each modifier is a linear map from the head's vector to the pair's vector.

The maps of all modifiers would not fit in memory, so each is solved on demand.
"""

from collections import defaultdict
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple, Self

import numpy as np

from compoundry.composition.base import CompositionModel, Pairs, TrainingSet
from compoundry.composition.caoss import ShrunkCaoss
from compoundry.composition.examples import (
    MAX_EXAMPLE_COUNT,
    build_examples,
    compute_reliability,
    group_indices_by_word,
    sort_by_count,
)
from compoundry.composition.regression import RELATIVE_PENALTIES, RidgeRegression, select_best_penalty
from compoundry.spaces.neighbours import find_nearest_neighbours
from compoundry.utils.arrays import Array, normalise_rows
from compoundry.utils.lazy_matrix import iter_row_blocks

#: The penalty that all modifiers share is selected on this many of them.
_TUNING_MODIFIER_COUNT = 40
#: Smaller families carry little information about the penalty, and are used only if there are no others.
_MIN_TUNING_FAMILY_SIZE = 3
#: `PooledLexical` fits each map on at least this many pairs, and takes at most this many from one neighbour.
_MIN_POOL_SIZE = 20
_MAX_PAIRS_PER_NEIGHBOUR = 10
#: Modifiers whose pools are read at once, and that `PooledLexical` keeps the maps of. Both bound its memory.
_MAP_BLOCK_SIZE = 16
_MAX_CACHED_MAP_COUNT = 20_000
#: With a smaller penalty, relative to the heads' squared norm, a map would amplify float32 rounding errors.
_MIN_SINGLE_PRECISION_PENALTY = 0.1


class Lexical(CompositionModel):
    """c = A_u v + a_u, by ordinary least squares of minimum norm (Günther and Marelli 2016)."""

    def compose(self, pairs: Pairs) -> Array:
        composed = self._compose_fallback(pairs)
        if pairs.language == self.training.pairs.language:
            families = group_indices_by_word(self.training.pairs.first, pairs.first)
            for modifier, indices in group_indices_by_word(pairs.first, np.array(list(families))).items():
                family = self.training.take(families[modifier])
                composed[indices] = self._fit_and_compose(family, pairs.take(indices))
        return composed

    def _compose_fallback(self, pairs: Pairs) -> Array:
        """Return the vectors that `pairs` get if their modifier has no training pair."""
        return np.full((len(pairs), pairs.vectors.shape[1]), np.nan)

    def _fit_and_compose(self, family: TrainingSet, pairs: Pairs) -> Array:
        """Fit one modifier's map on its training pairs `family`, and compose `pairs` with it."""
        regression = RidgeRegression(
            _build_head_design_matrix(family.pairs), family.targets, np.ones(len(family))
        )
        return regression.predict(_build_head_design_matrix(pairs), penalty=0)


class RidgeLexical(Lexical):
    """c = A_u v + a_u, with the penalty |A_u|^2. The intercept is not penalised."""

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        families = _select_tuning_families(training)
        penalties = RELATIVE_PENALTIES * _compute_rms_head_norm(families) ** 2
        errors = np.zeros(len(penalties))
        for family in families:
            regression, _, _ = _build_centred_regression(family)
            if regression.item_count > 1:
                errors += regression.compute_gcv_errors(penalties, extra_parameter_count=1)
        return {"penalty": np.array(select_best_penalty(penalties, errors))}

    def _fit_and_compose(self, family: TrainingSet, pairs: Pairs) -> Array:
        regression, mean_head, mean_target = _build_centred_regression(family)
        return mean_target + regression.predict(
            pairs.constituents[1] - mean_head, float(self.parameters["penalty"])
        )


class _DualMap(NamedTuple):
    """A ridge regression as the weights ``features @ matrix + intercepts`` of the targets of the items `pool`.

    The features are a head's products with the pool's heads, or the head itself if it has fewer dimensions.
    """

    pool: Array
    matrix: Array
    intercepts: Array


def _fit_dual_map(pool: Array, heads: Array, weights: Array, penalty: float) -> _DualMap:
    """Fit the weighted ridge regression of any targets on `heads`, with an unpenalised intercept."""
    is_well_conditioned = penalty >= _MIN_SINGLE_PRECISION_PENALTY * np.vdot(heads, heads) / len(heads)
    dtype = heads.dtype if is_well_conditioned else np.float64
    heads = heads.astype(np.float64)
    shares = weights / weights.sum()
    mean_head = shares @ heads
    centred = heads - mean_head
    if len(pool) < heads.shape[1]:
        system = centred @ centred.T
        system.flat[:: len(pool) + 1] += penalty / weights
        matrix = np.linalg.inv(system)
        # Centre the features and the targets.
        matrix -= shares[:, None] * matrix.sum(axis=0)
        matrix -= matrix.sum(axis=1, keepdims=True) * shares
        mean_features = heads @ mean_head
    else:
        weighted = centred.T * weights
        matrix = np.linalg.solve(weighted @ centred + penalty * np.eye(heads.shape[1]), weighted)
        mean_features = mean_head
    return _DualMap(pool, matrix.astype(dtype), (shares - mean_features @ matrix).astype(dtype))


class PooledLexical(RidgeLexical):
    """`RidgeLexical` for every modifier: one with few training pairs also uses those of its nearest modifiers.

    Unlike a map that all modifiers share, this does not make head proximity depend on head frequency.
    For the same reason the mean training vector, which resembles rare words, is subtracted.
    """

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        sample = training.take(np.arange(0, len(training), 1 + len(training) // MAX_EXAMPLE_COUNT))
        return super().estimate_parameters(training) | {
            "mean_target": sample.targets.mean(axis=0, dtype=np.float64)
        }

    def set_state(self, training: TrainingSet, parameters: dict[str, Array]) -> Self:
        self._pool_builder = _PoolBuilder(training)
        self._maps: dict[tuple[str, int], _DualMap] = {}
        return super().set_state(training, parameters)

    def compose(self, pairs: Pairs) -> Array:
        composed = np.empty(
            (len(pairs), pairs.vectors.shape[1]), np.result_type(pairs.vectors.dtype, np.float32)
        )
        order = np.argsort(pairs.first, kind="stable")
        modifiers, starts = np.unique(pairs.first[order], return_index=True)
        maps = self._get_maps(pairs, modifiers.tolist())
        bounds = np.append(starts, len(pairs))
        for block in iter_row_blocks(len(maps), _MAP_BLOCK_SIZE):
            block_bounds = bounds[block.start : block.stop + 1]
            indices = order[block_bounds[0] : block_bounds[-1]]
            composed[indices] = self._apply_maps(
                maps[block], pairs.take(indices), block_bounds - block_bounds[0]
            )
        return composed

    def _get_maps(self, pairs: Pairs, modifiers: list[int]) -> list[_DualMap]:
        """Return the maps of the `modifiers` of `pairs`. They are cached, since later batches often repeat them."""
        if len(self._maps) > _MAX_CACHED_MAP_COUNT:
            self._maps.clear()
        new_modifiers = [modifier for modifier in modifiers if (pairs.language, modifier) not in self._maps]
        training_pairs = self.training.pairs
        for modifier, pool in self._pool_builder.build_pools(pairs, new_modifiers).items():
            self._maps[pairs.language, modifier] = _fit_dual_map(
                pool,
                training_pairs.vectors[training_pairs.second[pool]],
                compute_reliability(self.training.counts[pool]),
                float(self.parameters["penalty"]),
            )
        return [self._maps[pairs.language, modifier] for modifier in modifiers]

    def _apply_maps(self, maps: list[_DualMap], pairs: Pairs, bounds: Array) -> Array:
        """Compose the `pairs` from ``bounds[i]`` to ``bounds[i + 1]`` with ``maps[i]``."""
        items = self.training.take(np.concatenate([dual_map.pool for dual_map in maps]))
        # Reading the vectors of many pools at once saves most of the time per modifier.
        dtype = np.result_type(*{dual_map.matrix.dtype for dual_map in maps})
        pool_heads = items.pairs.vectors[items.pairs.second].astype(dtype, copy=False)
        pool_targets = items.targets
        heads = pairs.vectors[pairs.second].astype(dtype, copy=False)
        composed = np.empty(heads.shape, pool_targets.dtype)
        pool_start = 0
        for (pool, matrix, intercepts), (start, stop) in zip(maps, pairwise(bounds.tolist()), strict=True):
            pool_items = slice(pool_start, pool_start := pool_start + len(pool))
            features = heads[start:stop]
            if len(pool) < heads.shape[1]:
                features = features.dot(pool_heads[pool_items].T)
            target_weights = features.dot(matrix) + intercepts
            composed[start:stop] = target_weights.astype(composed.dtype, copy=False).dot(
                pool_targets[pool_items]
            )
        return composed - self.parameters["mean_target"].astype(composed.dtype)


class _PoolBuilder:
    """Selects the training items that each modifier's map in `PooledLexical` is fitted on."""

    def __init__(self, training: TrainingSet):
        self._training = training

    @cached_property
    def _families(self) -> dict[int, list[int]]:
        """The training items of each modifier, most frequent first."""
        order = sort_by_count(self._training)
        families = defaultdict(list)
        for modifier, index in zip(self._training.pairs.first[order].tolist(), order.tolist(), strict=True):
            families[modifier].append(index)
        return dict(sorted(families.items()))

    @cached_property
    def _directions(self) -> Array:
        """The unit vectors of the modifiers in `_families`."""
        return normalise_rows(self._training.pairs.vectors[list(self._families)])

    def build_pools(self, pairs: Pairs, modifiers: list[int]) -> dict[int, Array]:
        """Return the indices of the training items of each of the `modifiers`, which are rows of `pairs`."""
        direct_families = self._families if pairs.language == self._training.pairs.language else {}
        pools = {modifier: direct_families.get(modifier, []) for modifier in modifiers}
        sparse_modifiers = [modifier for modifier, pool in pools.items() if len(pool) < _MIN_POOL_SIZE]
        if sparse_modifiers:
            families = list(self._families.values())
            queries = pairs.vectors[sparse_modifiers]
            nearest, _ = find_nearest_neighbours(queries, self._directions, _MIN_POOL_SIZE)
            for modifier, rows in zip(sparse_modifiers, nearest.tolist(), strict=True):
                own_family = pools[modifier]
                neighbour_families = (families[row] for row in rows if families[row] is not own_family)
                borrowed = chain.from_iterable(
                    family[:_MAX_PAIRS_PER_NEIGHBOUR] for family in neighbour_families
                )
                pools[modifier] = list(islice(chain(own_family, borrowed), _MIN_POOL_SIZE))
        return {modifier: np.array(pool) for modifier, pool in pools.items()}


class ShrunkLexical(Lexical):
    """c = M u + H v + A_u v + s a_u, with the penalty |A_u|^2 + |a_u|^2.

    M and H are those of `ShrunkCaoss`; a modifier without training pairs gets only these terms.
    s is the root mean square norm of the heads, so that the fit does not depend on the scale of the space.
    """

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        families = _select_tuning_families(training)
        head_norm = _compute_rms_head_norm(families)
        shared_parameters = ShrunkCaoss().estimate_parameters(training) | {"length": np.array(head_norm)}
        self.set_state(training, shared_parameters)
        penalties = RELATIVE_PENALTIES * head_norm**2
        errors = [
            self._build_residual_regression(family).compute_gcv_errors(penalties) for family in families
        ]
        return shared_parameters | {
            "penalty": np.array(select_best_penalty(penalties, np.sum(errors, axis=0)))
        }

    def _compose_fallback(self, pairs: Pairs) -> Array:
        return ShrunkCaoss().set_state(self.training, self.parameters).compose(pairs)

    def _fit_and_compose(self, family: TrainingSet, pairs: Pairs) -> Array:
        inputs = _build_head_design_matrix(pairs, float(self.parameters["length"]))
        residuals = self._build_residual_regression(family).predict(inputs, float(self.parameters["penalty"]))
        return self._compose_fallback(pairs) + residuals

    def _build_residual_regression(self, family: TrainingSet) -> RidgeRegression:
        examples = build_examples(family, len(family))
        inputs = _build_head_design_matrix(examples.pairs, float(self.parameters["length"]))
        return RidgeRegression(
            inputs, examples.targets - self._compose_fallback(examples.pairs), examples.weights
        )


def _build_head_design_matrix(pairs: Pairs, intercept_value: float = 1.0) -> Array:
    """Return the head vectors with a constant column appended."""
    return np.column_stack([pairs.vectors[pairs.second], np.full(len(pairs), intercept_value)])


def _build_centred_regression(family: TrainingSet) -> tuple[RidgeRegression, Array, Array]:
    """Return the regression of centred targets on centred heads, the mean head and the mean target."""
    examples = build_examples(family, len(family))
    heads = examples.pairs.constituents[1]
    mean_head = np.average(heads, axis=0, weights=examples.weights)
    mean_target = np.average(examples.targets, axis=0, weights=examples.weights)
    regression = RidgeRegression(heads - mean_head, examples.targets - mean_target, examples.weights)
    return regression, mean_head, mean_target


def _select_tuning_families(training: TrainingSet) -> list[TrainingSet]:
    """Return the training pairs of a few modifiers, spread evenly from the smallest family to the largest."""
    modifiers, sizes = np.unique(training.pairs.first, return_counts=True)
    order = np.argsort(sizes, kind="stable")
    order = order[sizes[order] >= min(_MIN_TUNING_FAMILY_SIZE, sizes.max())]
    selected = modifiers[order[np.linspace(0, len(order) - 1, _TUNING_MODIFIER_COUNT).astype(int)]]
    return [
        training.take(indices) for indices in group_indices_by_word(training.pairs.first, selected).values()
    ]


def _compute_rms_head_norm(families: list[TrainingSet]) -> float:
    heads = np.vstack([family.pairs.constituents[1] for family in families])
    return float(np.linalg.norm(heads) / np.sqrt(len(heads)))
