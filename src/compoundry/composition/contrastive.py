"""Addition weighted by rarity and corrected by kernel regression, tuned to rank the true compound first."""

import numpy as np

from compoundry.composition.base import CompositionModel, Pairs, TrainingSet
from compoundry.composition.examples import Examples, build_examples, sum_by_group
from compoundry.composition.ranking import fit_ranking_weights
from compoundry.composition.regression import combine_terms, fit_kernel_ridge, fit_scalar_weights
from compoundry.utils.arrays import Array, normalise_or_zero

#: The model is fitted on this many of the most frequent pairs. The time is cubic in this number.
MAX_TRAINING_PAIR_COUNT = 3000
#: A word's rarity is ln(frequency rank + RANK_OFFSET). The offset compresses the first few ranks.
RANK_OFFSET = 30
#: The weight of the correction outside the training language, since no alignment is exact.
CROSS_LANGUAGE_CORRECTION_WEIGHT = 0.5
_LINEAR_KERNEL_WEIGHT = 0.3
_BLOCK_SIZE = 1024


class Rarity(CompositionModel):
    """c = (a + a' r(u)) u + (b + b' r(v)) v, where r is the log of a word's frequency rank."""

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        # `Contrastive` starts from these parameters, so they are cached.
        return training.get_cached(
            Rarity, lambda: _fit_rarity_weights(build_examples(training, MAX_TRAINING_PAIR_COUNT))
        )

    def compose(self, pairs: Pairs) -> Array:
        both, difference, first_slope, second_slope = self.parameters["scalars"]
        first_rarity, second_rarity = _compute_centred_rarities(pairs, self.parameters["span"])
        composed = (both - difference + first_slope * first_rarity) * pairs.vectors[pairs.first]
        composed += (both + difference + second_slope * second_rarity) * pairs.vectors[pairs.second]
        return composed


class Contrastive(Rarity):
    """c = s + t (m + sum_w k(u, w) A_w + sum_w k(v, w) B_w), where s is the sum that `Rarity` gives.

    The w are the modifiers and the heads of the training pairs. A and B come from a kernel ridge
    regression of the residuals of s. Their weight, and the shift m away from the mean compound and the
    mean constituent, are fitted on the leave-one-out predictions of that regression. t is 1 or
    `CROSS_LANGUAGE_CORRECTION_WEIGHT`. In a non-negative space, c is clipped at zero.
    """

    def estimate_parameters(self, training: TrainingSet) -> dict[str, Array]:
        examples = build_examples(training, MAX_TRAINING_PAIR_COUNT)
        pairs = examples.pairs
        rarity_parameters = Rarity().estimate_parameters(training)
        sums = Rarity().set_state(training, rarity_parameters).compose(pairs)
        centre = np.mean([vectors.mean(axis=0) for vectors in pairs.constituents], axis=0)

        kernel = np.ones((len(pairs), len(pairs)), np.float32)
        words_by_role = {}
        for role, rows in _get_rows_by_role(pairs):
            distinct_rows, word_indices = np.unique(rows, return_inverse=True)
            words = _centre_and_normalise(pairs.vectors[distinct_rows], centre).astype(np.float32)
            kernel += (
                _compute_polynomial_kernel(words, words).take(word_indices, axis=1).take(word_indices, axis=0)
            )
            words_by_role[role] = words, word_indices
        duals, held_out = fit_kernel_ridge(kernel, examples.targets - sums, examples.weights)

        means = [examples.targets.mean(axis=0), centre]
        terms = [sums, held_out, *(np.broadcast_to(mean, sums.shape) for mean in means)]
        # A negative weight would move away from every target but the held-out one, which does not generalise.
        scalars = fit_ranking_weights(terms, examples.targets, examples.weights, nonnegative_count=1)
        scale = _fit_scale(combine_terms(scalars, terms), examples)
        scalars *= scale
        parameters = rarity_parameters | {
            "scalars": scale * rarity_parameters["scalars"],
            "centre": centre,
            "floor": np.array(0 if examples.targets.min() >= 0 else -np.inf),
            "shift": combine_terms(scalars[1:], [duals.sum(axis=0, dtype=np.float64), *means]),
        }
        for role, (words, word_indices) in words_by_role.items():
            effects = scalars[1] * sum_by_group(duals, word_indices, len(words))
            parameters |= {f"{role}_words": words, f"{role}_effects": effects.astype(np.float32)}
        return parameters

    def compose(self, pairs: Pairs) -> Array:
        correction = self.parameters["shift"]
        for role, rows in _get_rows_by_role(pairs):
            distinct_rows, word_indices = np.unique(rows, return_inverse=True)
            correction = correction + self._compute_effects(role, pairs.vectors[distinct_rows])[word_indices]
        is_training_language = pairs.language == self.training.pairs.language
        correction_weight = 1 if is_training_language else CROSS_LANGUAGE_CORRECTION_WEIGHT
        return np.maximum(super().compose(pairs) + correction_weight * correction, self.parameters["floor"])

    def _compute_effects(self, role: str, vectors: Array) -> Array:
        """Compute sum_w k(x, w) A_w for each of the `vectors` x."""
        words = self.parameters[f"{role}_words"]
        effects = self.parameters[f"{role}_effects"]
        # The effects cancel each other, so in single precision the sum would depend on the batch.
        centred = _centre_and_normalise(vectors, self.parameters["centre"])
        blocks = np.array_split(centred, 1 + len(vectors) // _BLOCK_SIZE)
        return np.vstack([_compute_polynomial_kernel(block, words) @ effects for block in blocks])


def _get_rows_by_role(pairs: Pairs) -> list[tuple[str, Array]]:
    return [("modifier", pairs.first), ("head", pairs.second)]


def _compute_rarity(rows: Array) -> Array:
    return np.log(rows + float(RANK_OFFSET))


def _fit_rarity_weights(examples: Examples) -> dict[str, Array]:
    rarities = _compute_rarity(np.append(examples.pairs.first, examples.pairs.second))
    span = np.array([rarities.min(), rarities.mean(), rarities.max()])
    terms = _build_rarity_terms(examples.pairs, span)
    scalars = fit_ranking_weights(terms, examples.targets, examples.weights)
    return {"span": span, "scalars": scalars * _fit_scale(combine_terms(scalars, terms), examples)}


def _build_rarity_terms(pairs: Pairs, span: Array) -> list[Array]:
    """Return u + v, v - u, r(u) u and r(v) v."""
    u, v = pairs.constituents
    first_rarity, second_rarity = _compute_centred_rarities(pairs, span)
    return [u + v, v - u, first_rarity * u, second_rarity * v]


def _compute_centred_rarities(pairs: Pairs, span: Array) -> list[Array]:
    """Return r(u) and r(v) as columns.

    `span` holds the minimum, mean and maximum of r over the training words; r is clipped and centred
    with them. If frequency ranks are unknown, r is zero.
    """
    minimum, mean, maximum = span
    return [
        pairs.ranked * (_compute_rarity(rows).clip(minimum, maximum)[:, None] - mean)
        for rows in (pairs.first, pairs.second)
    ]


def _fit_scale(composed: Array, examples: Examples) -> float:
    """Return the least-squares scale of the `composed` vectors, which the rank loss does not determine."""
    return abs(float(fit_scalar_weights([composed], examples.targets, examples.weights)[0])) or 1


def _centre_and_normalise(vectors: Array, centre: Array) -> Array:
    return normalise_or_zero(vectors - centre)


def _compute_polynomial_kernel(left: Array, right: Array) -> Array:
    """Compute `_LINEAR_KERNEL_WEIGHT` x + x^2 for the cosines x of unit vectors."""
    cosines = left @ right.T
    cosines *= _LINEAR_KERNEL_WEIGHT + cosines
    return cosines
