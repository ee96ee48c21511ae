"""Weights for a sum of vectors that rank each item's target above the other targets."""

import numpy as np

from compoundry.utils.arrays import Array, normalise_or_zero

#: An item is ranked within a random group of at least this size, or among all items if there are fewer.
RANKING_GROUP_SIZE = 400
#: A competitor adds sigmoid(its margin in cosine / TEMPERATURE) to an item's smooth rank.
TEMPERATURE = 0.02
#: The weight of the cosine beside the reciprocal rank. It determines the fit once all ranks are 1.
COSINE_LOSS_WEIGHT = 0.15
#: The L2 penalty on the free scalars, before division by the number of items.
_L2_PENALTY = 0.5
_MIN_SQUARED_NORM = 1e-12


class RankLoss:
    """The weighted mean of -1 / smooth rank - COSINE_LOSS_WEIGHT cosine, for c_i = sum_k a_k terms[k, i]."""

    def __init__(self, terms: Array, targets: Array, weights: Array):
        group_count = max(1, len(targets) // RANKING_GROUP_SIZE)
        group_size = len(targets) // group_count
        shuffled = np.random.default_rng(0).permutation(len(targets))
        items = shuffled[: group_count * group_size].reshape(group_count, group_size)
        terms = terms.take(items, axis=1)
        targets = normalise_or_zero(targets.astype(terms.dtype)[items])
        scores = terms @ targets.transpose(0, 2, 1).copy()
        target_scores = np.einsum("kgii->kgi", scores).copy()
        scores -= target_scores[..., None]
        self._margins = scores.reshape(len(terms), -1)
        self._target_scores = target_scores.reshape(len(terms), -1)
        self._grams = np.einsum("kgid,lgid->gikl", terms, terms).reshape(items.size, len(terms), -1)
        self._weights = (weights[items.ravel()] / weights[items].sum()).astype(terms.dtype)

    def __call__(self, scalars: Array) -> tuple[float, Array]:
        """Return the loss and its gradient."""
        scalars = scalars.astype(self._margins.dtype)
        gram_products = self._grams @ scalars
        norms = np.sqrt(np.maximum(gram_products @ scalars, _MIN_SQUARED_NORM))
        cosines = scalars @ self._target_scores / norms
        scales = 1 / (2 * TEMPERATURE * norms[:, None])
        margins = (scalars @ self._margins).reshape(len(norms), -1) * scales
        # sigmoid(2 x) = (1 + tanh x) / 2. An item ties with itself, which gives half of the rank's 1.
        soft_signs = np.tanh(margins)
        ranks = (1 + soft_signs.shape[1] + soft_signs.sum(axis=1)) / 2
        slopes = (1 - soft_signs * soft_signs) * (self._weights / (2 * ranks**2))[:, None]
        norm_terms = np.einsum("ij,ij->i", slopes, margins) - COSINE_LOSS_WEIGHT * self._weights * cosines
        gradient = (
            self._margins @ (slopes * scales).ravel()
            - COSINE_LOSS_WEIGHT * self._target_scores @ (self._weights / norms)
            - norm_terms / norms**2 @ gram_products
        )
        loss = -float(self._weights @ (1 / ranks + COSINE_LOSS_WEIGHT * cosines))
        return loss, gradient.astype(np.float64)


def fit_ranking_weights(
    terms: list[Array], targets: Array, weights: Array, nonnegative_count: int = 0
) -> Array:
    """Return the scalars of `terms` that minimise `RankLoss`.

    The first scalar is fixed at 1. The others have an L2 penalty, and the first `nonnegative_count`
    of them have a lower bound of 0.
    """
    from scipy.optimize import minimize  # slow to import, and composing does not need it

    stacked = np.array(terms, dtype=np.float32)
    stacked /= np.abs(stacked[0]).max() or 1
    rank_loss = RankLoss(stacked, targets, weights)
    penalty = _L2_PENALTY / len(targets)

    def compute_objective(free_scalars: Array) -> tuple[float, Array]:
        loss, gradient = rank_loss(np.append(1, free_scalars))
        return loss + penalty * float(free_scalars @ free_scalars), gradient[1:] + 2 * penalty * free_scalars

    bounds = [(0 if index < nonnegative_count else None, None) for index in range(len(terms) - 1)]
    result = minimize(
        compute_objective, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5
    )
    return np.append(1, result.x)
