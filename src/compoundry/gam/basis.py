"""pyGAM's P-splines, rotated so that every penalty is diagonal.

With diagonal penalties, log|S| is a sum, and the fit stays accurate for very large smoothing parameters.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from compoundry.gam.columns import is_constant
from compoundry.utils.arrays import Array

_NULL_SPACE_DIMENSION = 2  # The constant and the linear function are unpenalised.
_UNIT_INTERVAL = np.array([0.0, 1.0])


@dataclass(frozen=True)
class MarginalBasis:
    """The basis functions of one variable: constant, linear, then in order of increasing penalty."""

    minimum: float
    value_range: float
    rotation: Array  # B-splines x basis functions
    penalty: Array  # the diagonal of the penalty matrix

    @classmethod
    def from_values(cls, values: Array, size: int, in_tensor: bool) -> "MarginalBasis":
        """Build a basis of `size` functions over the range of `values`.

        A constant variable keeps only the constant function, and a binary one also the linear function.
        """
        rotation, penalty = _compute_diagonal_basis(size, in_tensor)
        minimum, maximum = values.min(), values.max()
        if is_constant(values):
            return cls(minimum, 1.0, rotation[:, :1], penalty[:1])
        has_interior_values = ((values > minimum) & (values < maximum)).any()
        function_count = size if has_interior_values else _NULL_SPACE_DIMENSION
        return cls(minimum, maximum - minimum, rotation[:, :function_count], penalty[:function_count])

    def evaluate(self, values: Array) -> Array:
        """Return a rows x functions matrix, extrapolated linearly outside the training range."""
        positions = (values - self.minimum) / self.value_range
        return _evaluate_b_splines(positions, len(self.rotation)) @ self.rotation


def _evaluate_b_splines(positions: Array, size: int) -> Array:
    from pygam.utils import b_spline_basis  # slow to import, and validating a config needs no basis

    return b_spline_basis(
        positions, _UNIT_INTERVAL, n_splines=size, sparse=False, periodic=False, verbose=False
    )


def _build_spline_penalty(size: int) -> Array:
    from pygam.terms import SplineTerm

    return SplineTerm(0, n_splines=size, lam=1.0).compile(_UNIT_INTERVAL[:, None]).build_penalties().toarray()


@cache
def _compute_diagonal_basis(size: int, in_tensor: bool) -> tuple[Array, Array]:
    """Return the rotation that diagonalises the penalty, and that diagonal scaled to a maximum of 1."""
    # A tensor sums one margin's penalty over the other margin's coefficients. As in mgcv's te(), those are
    # reparametrised as function values on an evenly spaced grid, so the sum weights the margin uniformly.
    grid = np.linspace(0, 1, size)
    to_splines = np.linalg.inv(_evaluate_b_splines(grid, size)) if in_tensor else np.eye(size)
    penalty = to_splines.T @ _build_spline_penalty(size) @ to_splines
    eigenvalues, eigenvectors = np.linalg.eigh(penalty)
    eigenvectors *= np.sqrt(size)
    eigenvectors[:, 0] = 1.0
    eigenvectors[:, 1] = (grid - grid.mean()) / grid.std()
    eigenvalues[:_NULL_SPACE_DIMENSION] = 0.0
    return to_splines @ eigenvectors, eigenvalues / eigenvalues[-1]
