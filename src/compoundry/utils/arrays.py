"""Array types, and the vector arithmetic that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def normalise_rows(vectors: Array) -> Array:
    """Scale each row to unit length. A zero row becomes NaN."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, np.nan)


def normalise_or_zero(vectors: Array) -> Array:
    """Scale each row to unit length. Zero and NaN rows become zero."""
    return np.nan_to_num(normalise_rows(vectors), copy=False)


def compute_cosine(left: Array, right: Array) -> Array:
    """Return the cosine of each row of `left` with the same row of `right`."""
    return np.einsum("...i,...i->...", normalise_rows(left), normalise_rows(right))


def build_pair_keys(first: Array, second: Array) -> Array:
    """Pack pairs of non-negative 32-bit ids into int64 keys, which sort by `first` and then `second`."""
    return first.astype(np.int64) << 32 | second


def find_sorted(keys: Array, query_keys: Array) -> Array:
    """Return the index of each of `query_keys` in the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(query_keys), -1)
    indices = np.minimum(np.searchsorted(keys, query_keys), len(keys) - 1)
    return np.where(keys[indices] == query_keys, indices, -1)


#: Vectors are stored in single precision, so singular values below this share of the largest are rounding error.
RANK_CUTOFF = 1e-5


def compute_eigendecomposition(gram: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of X'X above the rank cutoff, in ascending order, and their eigenvectors."""
    values, vectors = np.linalg.eigh(gram)
    is_significant = values > RANK_CUTOFF**2 * abs(values[-1])
    return values[is_significant], vectors[:, is_significant]
