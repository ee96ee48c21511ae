"""Exact cosine search among vectors that are sparse, or were sparse before they were centred."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_info

from compoundry.spaces.neighbours import find_nearest_neighbours
from compoundry.utils.arrays import Array, normalise_or_zero, normalise_rows
from compoundry.utils.lazy_matrix import iter_row_blocks

#: With fewer multiplications than this, a dense search takes less time than importing numba.
_MIN_DENSE_COST = 2e10
#: With a larger share of nonzero components, the dense matrix product is as fast.
_MAX_DENSITY = 0.5
#: Each thread reserves address space, which counts against `ulimit -v`.
_MAX_THREAD_COUNT = 8


class _CsrMatrix(NamedTuple):
    starts: Array
    columns: Array
    values: Array


class SparseIndex:
    """Finds neighbours in time proportional to the number of nonzero components of an NMF space.

    Parameters
    ----------
    vectors : ndarray of shape (words, dimensions)
        The vectors to search.
    sparse_vectors : ndarray of the same shape
        Where a row of this is zero, the row of `vectors` must be proportional to `offset`.
    offset : ndarray of shape (dimensions,), or float
        The direction that centring gives the zero vector, or 0 if `vectors` are not centred.
    """

    def __init__(self, vectors: Array, sparse_vectors: Array, offset: Array | float):
        self._vectors = vectors
        self._sparse_vectors = sparse_vectors
        self._offset = np.broadcast_to(np.float32(offset), vectors.shape[1])
        self._dense_cost = 0

    def find_nearest_neighbours(self, queries: Array, count: int) -> tuple[Array, Array]:
        """Return what `spaces.neighbours.find_nearest_neighbours` does."""
        self._dense_cost += len(queries) * self._vectors.size
        if self._dense_cost < _MIN_DENSE_COST or not len(queries) or self._matrix is None:
            return find_nearest_neighbours(queries, self._vectors, count)
        from compoundry.spaces.sparse_neighbours_kernel import search_rows  # slow to import

        queries = normalise_rows(queries.astype(np.float32, copy=False))
        is_undefined = np.isnan(queries).any(axis=1)
        queries[is_undefined] = 0
        queries = np.column_stack([queries, queries @ self._offset])
        search = partial(search_rows, *self._matrix, min(count, len(self._vectors)))
        thread_count = min(_MAX_THREAD_COUNT, _get_blas_thread_count())
        first_part, *other_parts = np.array_split(queries, thread_count)
        with ThreadPoolExecutor(thread_count) as pool:
            other_results = pool.map(search, other_parts)
            rows, cosines = map(np.vstack, zip(search(first_part), *other_results, strict=True))
        cosines[is_undefined] = np.nan
        return self._row_order[rows], cosines.astype(float)

    @cached_property
    def _row_order(self) -> Array:
        """The rows by their number of entries, an order in which the kernel's branches are predictable."""
        return np.argsort(np.count_nonzero(self._sparse_vectors, axis=1), kind="stable")

    @cached_property
    def _matrix(self) -> _CsrMatrix | None:
        """The unit vectors without their multiples of `offset`, which are one more column; None if too dense."""
        if np.count_nonzero(self._sparse_vectors) > _MAX_DENSITY * self._sparse_vectors.size:
            return None
        blocks = [self._split_rows(self._row_order[block]) for block in iter_row_blocks(len(self._vectors))]
        entry_counts, columns, values = map(np.concatenate, zip(*blocks, strict=True))
        return _CsrMatrix(np.append(0, np.cumsum(entry_counts)), columns, values)

    def _split_rows(self, block: Array) -> tuple[Array, Array, Array]:
        """Return the entry count of each row in `block`, and the entries' columns and values."""
        vectors = normalise_or_zero(self._vectors[block])
        is_zero = self._sparse_vectors[block] == 0
        offsets = is_zero * self._offset
        squared_norms = offsets @ self._offset
        multiples = np.einsum("ij,ij->i", vectors, offsets) / np.where(squared_norms > 0, squared_norms, 1)
        entries = np.column_stack([vectors - np.outer(multiples, self._offset), multiples])
        is_entry = np.column_stack([~is_zero, np.ones(len(vectors), bool)])
        rows, columns = np.nonzero(is_entry)
        entry_counts = is_entry.sum(axis=1)
        # The kernel reads entries in pairs, so a row with an odd number gets a zero.
        odd_ends = np.cumsum(entry_counts)[entry_counts % 2 == 1]
        return (
            entry_counts + entry_counts % 2,
            np.insert(columns, odd_ends, 0).astype(np.uint16),
            np.insert(entries[rows, columns], odd_ends, 0),
        )


def _get_blas_thread_count() -> int:
    """Return the number of threads that a dense search would use, which follows the user's limits."""
    return min((pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"), default=1)
