"""Read-only float32 matrices whose rows are computed on demand."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from compoundry.utils.arrays import Array

#: Maps an array of row indices to these rows.
RowFunction = Callable[[Array], Array]

#: Rows per call of a `RowFunction`, which bounds its temporary arrays.
_BLOCK_SIZE = 4096


def iter_row_blocks(row_count: int, block_size: int = _BLOCK_SIZE) -> Iterator[slice]:
    """Yield consecutive slices of `block_size` rows that cover `row_count` rows."""
    return (slice(start, start + block_size) for start in range(0, row_count, block_size))


class LazyMatrix:
    """The part of the ndarray interface that reads rows: indexing, ``len``, ``shape`` and ``np.asarray``."""

    dtype = np.dtype(np.float32)
    ndim = 2

    def __init__(self, shape: tuple[int, int], compute_rows: RowFunction):
        self.shape = shape
        self._compute_rows = compute_rows
        self._all_rows = np.arange(shape[0])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice | list[int] | Array) -> Array:
        rows = self._all_rows[index]
        return self._get_rows(np.ravel(rows)).reshape(*np.shape(rows), self.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def _get_rows(self, rows: Array) -> Array:
        result = np.empty((len(rows), self.shape[1]), self.dtype)
        self._fill_rows(rows, result)
        return result

    def _fill_rows(self, rows: Array, output: Array) -> None:
        for block in iter_row_blocks(len(rows)):
            output[block] = self._compute_rows(rows[block])


class _CachedMatrix(LazyMatrix):
    """Keeps the first `capacity` distinct rows that are read. Its memory grows with their number."""

    def __init__(self, shape: tuple[int, int], compute_rows: RowFunction, capacity: int):
        super().__init__(shape, compute_rows)
        self._capacity = min(capacity, shape[0])
        self._cache = np.empty((1, shape[1]), self.dtype)
        self._cache_indices = np.full(shape[0], -1)
        self._cached_count = 0

    def _get_rows(self, rows: Array) -> Array:
        if self._cached_count < self._capacity:
            missing_rows = np.unique(rows[self._cache_indices[rows] < 0])
            self._add_rows(missing_rows[: self._capacity - self._cached_count])
        cache_indices = self._cache_indices[rows]
        result = self._cache.take(cache_indices, axis=0)
        if (is_uncached := cache_indices < 0).any():
            result[is_uncached] = super()._get_rows(rows[is_uncached])
        return result

    def _add_rows(self, rows: Array) -> None:
        start, stop = self._cached_count, self._cached_count + len(rows)
        if stop > len(self._cache):
            # Resizing in place needs no second copy. No view of the cache is ever returned.
            self._cache.resize((min(stop + stop // 4, self._capacity), self.shape[1]), refcheck=False)
        self._fill_rows(rows, self._cache[start:stop])
        self._cache_indices[rows] = np.arange(start, stop)
        self._cached_count = stop


def build_lazy_matrix(shape: tuple[int, int], compute_rows: RowFunction, *, cache_size: int = 0) -> Array:
    """Return a `LazyMatrix`, typed as the array that it stands in for. It keeps up to `cache_size` rows."""
    matrix = _CachedMatrix(shape, compute_rows, cache_size) if cache_size else LazyMatrix(shape, compute_rows)
    return cast(Array, matrix)
