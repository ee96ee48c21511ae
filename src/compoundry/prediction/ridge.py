"""Ridge regression with one prior variance for each term of a `Design`, solved in the dual.

A bilinear term x' B y has the kernel (x . x2)(y . y2), so its d^2 columns are never formed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from compoundry.prediction.design import Design
from compoundry.utils.arrays import Array

_NEWTON_STEP_COUNT = 5
_MAX_LOG_STEP = 1.5
#: The variance of the normal prior on the logarithm of each variance.
_PRIOR_VARIANCE = 4
#: Added to the noise variance, so that single precision suffices for targets without noise.
_NOISE_FLOOR = 0.005
_KERNEL_BATCH_SIZE = 512


def _iter_kernels(left: Design, right: Design) -> Iterator[Array]:
    """Yield the kernel matrix of each linear term, and then of each bilinear term."""
    for left_block, right_block in zip(left.blocks, right.blocks, strict=True):
        yield left_block @ right_block.T
    kernels = [first @ second.T for first, second in zip(left.factors, right.factors, strict=True)]
    for first_index, second_index in left.factor_pairs:
        yield kernels[first_index] * kernels[second_index]


def _invert_covariance(covariance: Array) -> Array:
    """Return the inverse of the symmetric matrix whose lower triangle `covariance` holds, in its memory."""
    factor, _ = linalg.cho_factor(covariance.T, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.spotri(factor, overwrite_c=True)[0].T
    for row in range(len(inverse)):
        inverse[row, row:] = inverse[row:, row]
    return inverse


def estimate_variances(design: Design, targets: Array) -> Array:
    """Return the prior variance of each term, followed by the noise variance.

    They maximise the marginal likelihood of `targets` (items, ratings), which are standardised and share the
    variances, under a wide log-normal prior. The steps are Newton's, with the average information as the Hessian.
    """
    item_count, target_count = targets.shape
    targets = targets.astype(np.float32)
    kernels = np.array([*_iter_kernels(design, design), np.eye(item_count, dtype=np.float32)])
    term_count = len(kernels) - 1
    floors = np.append(np.zeros(term_count), _NOISE_FLOOR)
    log_variances = np.log(np.append(np.full(term_count, 0.7 / term_count), 0.3))
    prior_means = log_variances - np.append(np.ones(term_count), 0)
    for _ in range(_NEWTON_STEP_COUNT):
        variances = np.exp(log_variances)
        precision = _invert_covariance(np.tensordot((variances + floors).astype(np.float32), kernels, 1))
        duals = precision @ targets
        fitted = (kernels @ duals) * variances[:, None, None].astype(np.float32)
        traces = variances * np.tensordot(kernels, precision, 2)
        gradient = (np.tensordot(fitted, duals, 2) - target_count * traces) / 2
        gradient -= (log_variances - prior_means) / _PRIOR_VARIANCE
        solved = np.tensordot(fitted, precision, (1, 0))
        information = np.einsum("itn,jnt->ij", solved, fitted) / 2
        # Twice the prior's curvature damps the steps of the terms that the data say little about.
        step = np.linalg.solve(information + np.eye(len(kernels)) * 2 / _PRIOR_VARIANCE, gradient)
        log_variances += step.clip(-_MAX_LOG_STEP, _MAX_LOG_STEP)
    return np.exp(log_variances) + floors


@dataclass(frozen=True)
class RidgeSolution:
    """A fit to the training items."""

    #: (columns of all blocks + 1, ratings). The last row is the intercept.
    coefficients: Array
    #: (bilinear terms, ratings, factor width, factor width)
    bilinear_coefficients: Array
    #: (training items, ratings): each item's prediction from the training items of all other groups.
    left_out_values: Array


class RidgeSolver:
    """Inverts the covariance of all items once, and derives from it the fit to any subset of them.

    Parameters
    ----------
    design : Design
        The items.
    variances : ndarray
        The result of `estimate_variances`. The intercept has the prior variance one.
    groups : ndarray of shape (items,)
        Items with equal labels are left out together for `RidgeSolution.left_out_values`.
    """

    def __init__(self, design: Design, variances: Array, groups: Array):
        self._design, self._variances, self._groups = design, variances.astype(np.float32), groups
        covariance = np.ones((len(groups), len(groups)), np.float32)
        for start in range(0, len(groups), _KERNEL_BATCH_SIZE):
            stop = start + _KERNEL_BATCH_SIZE
            kernels = _iter_kernels(design.take(slice(start, stop)), design.take(slice(stop)))
            for variance, kernel in zip(self._variances[:-1], kernels, strict=True):
                kernel *= variance
                covariance[start:stop, :stop] += kernel
        covariance[np.diag_indices_from(covariance)] += self._variances[-1]
        self._precision = _invert_covariance(covariance)

    def solve(self, targets: Array, is_training: Array) -> RidgeSolution:
        """Fit the rows `is_training` of `targets`. The other rows are not read."""
        targets = np.where(is_training[:, None], targets, 0).astype(np.float32)
        # The precision matrix of the training items alone is P - Q'Q.
        excluded_rows = self._precision[~is_training]
        factor = linalg.cholesky(excluded_rows[:, ~is_training], lower=True, check_finite=False)
        downdate = linalg.solve_triangular(factor, excluded_rows, lower=True, check_finite=False)
        duals = (self._precision @ targets - downdate.T @ (downdate @ targets)) * is_training[:, None]
        left_out_values = targets - self._compute_left_out_errors(duals, downdate, is_training)
        return RidgeSolution(
            self._compute_coefficients(duals),
            self._compute_bilinear_coefficients(duals),
            left_out_values[is_training],
        )

    def _compute_left_out_errors(self, duals: Array, downdate: Array, is_training: Array) -> Array:
        indices = np.flatnonzero(is_training)
        indices = indices[np.argsort(self._groups[indices], kind="stable")]
        _, starts, sizes = np.unique(self._groups[indices], return_index=True, return_counts=True)
        errors = np.zeros_like(duals)
        for size in np.unique(sizes):
            members = indices[starts[sizes == size, None] + np.arange(size)]
            downdates = downdate.T[members]
            precisions = self._precision[members[:, :, None], members[:, None, :]]
            errors[members] = np.linalg.solve(
                precisions - downdates @ downdates.swapaxes(1, 2), duals[members]
            )
        return errors

    def _compute_coefficients(self, duals: Array) -> Array:
        terms = zip(self._variances, self._design.blocks, strict=False)
        return np.vstack([*(variance * (block.T @ duals) for variance, block in terms), duals.sum(axis=0)])

    def _compute_bilinear_coefficients(self, duals: Array) -> Array:
        design = self._design
        variances = self._variances[len(design.blocks) : -1]
        return np.array(
            [
                [
                    design.factors[first].T @ (design.factors[second] * column[:, None])
                    for column in weighted.T
                ]
                for (first, second), weighted in zip(
                    design.factor_pairs, variances[:, None, None] * duals, strict=True
                )
            ],
            np.float32,
        )
