"""Multi-output least squares: of minimum norm, or with a ridge penalty."""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from typing import Self

import numpy as np

from compoundry.utils.arrays import RANK_CUTOFF, Array, compute_eigendecomposition

#: Candidate penalties, as multiples of a typical squared input. The largest is first, so it wins ties.
RELATIVE_PENALTIES = np.logspace(4, -6, 41)
#: With one item, for example, all penalties have the same error.
_RELATIVE_TIE_TOLERANCE = 1e-10
#: The penalty of a kernel regression is selected on this many items.
_KERNEL_SAMPLE_SIZE = 400
#: This share of a kernel's mean diagonal is added to it, to keep it positive definite in single precision.
_RELATIVE_KERNEL_JITTER = 1e-3
#: The factor allows for the error of LAPACK's estimate of a condition number.
_MIN_RECIPROCAL_CONDITION = 10 * RANK_CUTOFF**2


class RidgeRegression:
    """The minimiser B of sum_i w_i |y_i - x_i B|^2 + penalty |B|^2, for any penalty, from one decomposition."""

    def __init__(self, inputs: Array, targets: Array, weights: Array):
        root_weights = np.sqrt(weights, dtype=np.float64)[:, None]
        inputs = inputs * root_weights
        targets = targets * root_weights
        self.item_count = len(inputs)
        self._total_sum_of_squares = np.vdot(targets, targets)
        if len(inputs) < inputs.shape[1]:
            self._eigenvalues, left_vectors = compute_eigendecomposition(inputs @ inputs.T)
            self._eigenvectors = inputs.T @ left_vectors / np.sqrt(self._eigenvalues)
            self._moments = np.sqrt(self._eigenvalues)[:, None] * (left_vectors.T @ targets)
        else:
            self._decompose(inputs.T @ inputs, inputs.T @ targets)

    @classmethod
    def from_normal_equations(cls, gram: Array, moments: Array, targets: Array, weights: Array) -> Self:
        """Build the regression from `gram` = X'WX and `moments` = X'WY, without the inputs X."""
        regression = cls.__new__(cls)
        regression.item_count = len(targets)
        regression._total_sum_of_squares = np.einsum("ij,ij->i", targets, targets) @ weights
        regression._decompose(gram, moments)
        return regression

    def _decompose(self, gram: Array, moments: Array) -> None:
        self._eigenvalues, self._eigenvectors = compute_eigendecomposition(gram)
        self._moments = self._eigenvectors.T @ moments

    def subtract_prediction(self, coefficients: Array) -> Self:
        """Return the regression of the residuals Y - X `coefficients` on the same inputs."""
        rotated = self._eigenvectors.T @ coefficients
        regression = copy(self)
        regression._moments = self._moments - self._eigenvalues[:, None] * rotated
        regression._total_sum_of_squares -= np.vdot(rotated, self._moments + regression._moments)
        return regression

    @property
    def penalty_scale(self) -> float:
        """The mean diagonal entry of X'WX, or 1 if that is zero."""
        return self._eigenvalues.sum() / len(self._eigenvectors) or 1

    def compute_coefficients(self, penalty: float) -> Array:
        """Return B. With a `penalty` of 0 it is the least-squares solution of minimum norm."""
        return self._eigenvectors @ (self._moments / (self._eigenvalues + penalty)[:, None])

    def predict(self, inputs: Array, penalty: float) -> Array:
        """Return `inputs` times B, without forming B."""
        return (inputs @ self._eigenvectors / (self._eigenvalues + penalty)) @ self._moments

    def predict_leave_one_out(self, inputs: Array, targets: Array, weights: Array, penalty: float) -> Array:
        """Predict each training item from the others. The arrays must be those given to the constructor."""
        rotated_inputs = inputs @ self._eigenvectors
        scaled_inputs = rotated_inputs / (self._eigenvalues + penalty)
        leverages = weights * np.einsum("ij,ij->i", rotated_inputs, scaled_inputs)
        return targets - (targets - scaled_inputs @ self._moments) / (1 - leverages)[:, None]

    def compute_gcv_errors(self, penalties: Array, extra_parameter_count: int = 0) -> Array:
        """Compute the generalised cross-validation error RSS / (1 - df / n)^2 of each penalty.

        `extra_parameter_count` is the number of parameters fitted beforehand, such as an intercept.
        """
        explained = np.square(self._moments).sum(axis=1) / self._eigenvalues
        shrinkage = penalties[:, None] / (self._eigenvalues + penalties[:, None])
        residual_sums = max(self._total_sum_of_squares - explained.sum(), 0) + shrinkage**2 @ explained
        residual_df = self.item_count - extra_parameter_count - len(self._eigenvalues) + shrinkage.sum(axis=1)
        return residual_sums * (self.item_count / residual_df) ** 2

    def select_penalty(self) -> float:
        """Return the candidate penalty with the smallest generalised cross-validation error."""
        penalties = RELATIVE_PENALTIES * self.penalty_scale
        return select_best_penalty(penalties, self.compute_gcv_errors(penalties))


def select_best_penalty(penalties: Array, errors: Array) -> float:
    """Return the first of `penalties` whose error equals the minimum of `errors`, up to rounding."""
    return penalties[np.argmax(errors <= (1 + _RELATIVE_TIE_TOLERANCE) * errors.min())]


def solve_normal_equations(gram: Array, moments: Array) -> Array:
    """Return pinv(`gram`) `moments`, by the faster Cholesky factorisation if `gram` clearly has full rank."""
    from scipy.linalg import lapack  # slow to import, and composing does not need it

    factor, error_code = lapack.dpotrf(gram)
    if not error_code and lapack.dpocon(factor, np.linalg.norm(gram, 1))[0] > _MIN_RECIPROCAL_CONDITION:
        return np.ascontiguousarray(lapack.dpotrs(factor, moments)[0])
    eigenvalues, eigenvectors = compute_eigendecomposition(gram)
    return eigenvectors / eigenvalues @ (eigenvectors.T @ moments)


def fit_kernel_ridge(kernel: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    """Return the dual coefficients (K + penalty / w)^-1 Y and the leave-one-out predictions."""
    from scipy.linalg import blas, lapack  # slow to import, and composing does not need it

    # The penalty is a noise-to-signal ratio, which does not depend on the sample size.
    sample = np.random.default_rng(0).permutation(len(kernel))[:_KERNEL_SAMPLE_SIZE]
    jitter = _RELATIVE_KERNEL_JITTER * kernel.diagonal().mean()
    features = np.linalg.cholesky(kernel[np.ix_(sample, sample)] + jitter * np.eye(len(sample)))
    penalty = RidgeRegression(features, targets[sample], weights[sample]).select_penalty()

    system = kernel.astype(np.float32)
    system[np.diag_indices_from(system)] += jitter + penalty / weights
    cholesky_factor, error_code = lapack.spotrf(system.T, overwrite_a=True)
    if error_code:
        raise np.linalg.LinAlgError("the kernel is not positive definite")
    inverse_factor = lapack.strtri(cholesky_factor, overwrite_c=True)[0]
    duals = blas.strmm(1, inverse_factor, blas.strmm(1, inverse_factor, targets, trans_a=True))
    inverse_diagonal = np.einsum("ij,ij->i", inverse_factor, inverse_factor)
    return duals, targets - duals / inverse_diagonal[:, None]


def fit_scalar_weights(terms: list[Array], targets: Array, weights: Array) -> Array:
    """Return the scalars a_k that minimise sum_i w_i |y_i - sum_k a_k terms[k][i]|^2."""
    vectors = [*terms, targets]
    products = np.empty((len(terms), len(vectors)))
    for row, left in enumerate(terms):
        products[row, :row] = products[:row, row]
        products[row, row:] = [np.einsum("ij,ij->i", left, right) @ weights for right in vectors[row:]]
    # Standardise first, so that the rank cut-off does not drop a term for its scale alone.
    norms = np.sqrt(products.diagonal())
    norms[norms == 0] = 1
    inverse = np.linalg.pinv(products[:, :-1] / np.outer(norms, norms), RANK_CUTOFF**2)
    return inverse @ (products[:, -1] / norms) / norms


def combine_terms(scalars: Array, terms: Sequence[Array]) -> Array:
    """Return sum_k scalars[k] terms[k]."""
    return reduce(np.add, (scalar * term for scalar, term in zip(scalars, terms, strict=True)))
