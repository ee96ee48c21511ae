"""Sparse-dense matrix products, tiled so that the dense rows stay in the cache.

One thread sums each result row in a fixed order, so results do not depend on the thread count.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from compoundry.spaces.kernels.simd import allocate_aligned_zeros, load, multiply_add, store, view_as_rows
from compoundry.utils.arrays import Array
from compoundry.utils.lazy_matrix import iter_row_blocks
from compoundry.utils.numba_cache import compile_kernel

TILE_WIDTH = 512  # This many dense rows of 300 floats fit in an L2 cache of 1 MiB.
ROW_BLOCK_SIZE = 4096


def copy_with_padding(dense: Array) -> Array:
    """Return an aligned float32 copy of `dense`, padded with zero columns as the kernels require."""
    result = allocate_aligned_zeros(*dense.shape)
    result[:, : dense.shape[1]] = dense
    return result


def map_row_blocks(
    pool: Executor, row_count: int, block_size: int, function: Callable[[slice], Any]
) -> list[Any]:
    """Call `function` in `pool` on consecutive slices of `block_size` rows; return the results in order."""
    row_blocks = list(iter_row_blocks(row_count, block_size))
    return list(pool.map(function, row_blocks))


def compute_gram_matrix(pool: Executor, dense: Array) -> Array:
    """Return ``dense.T @ dense``, summed over fixed row blocks."""
    block_products = map_row_blocks(
        pool, len(dense), ROW_BLOCK_SIZE, lambda rows: dense[rows].T @ dense[rows]
    )
    return np.sum(block_products, axis=0)


@compile_kernel
def _find_tile_offsets(row_pointers: Array, columns: Array, tile_count: int) -> Array:
    """Return the index in `columns` of each row's first entry in each tile; shape (tile_count + 1, rows)."""
    offsets = np.empty((tile_count + 1, len(row_pointers) - 1), row_pointers.dtype)
    for row in range(len(row_pointers) - 1):
        entry = row_pointers[row]
        for tile in range(tile_count + 1):
            while entry < row_pointers[row + 1] and columns[entry] < tile * TILE_WIDTH:
                entry += 1
            offsets[tile, row] = entry
    return offsets


@compile_kernel
def _gather(offsets: Array, columns: Array, values: Array, dense: Array, result: Array) -> None:
    for tile in range(len(offsets) - 1):
        for row in range(len(result)):
            total = load(result, row)
            for entry in range(offsets[tile, row], offsets[tile + 1, row]):
                total = multiply_add(values[entry], load(dense, columns[entry]), total)
            store(result, row, total)


@compile_kernel
def _scatter(starts: Array, ends: Array, columns: Array, values: Array, dense: Array, result: Array) -> None:
    for row in range(len(dense)):
        source = load(dense, row)
        for entry in range(starts[row], ends[row]):
            store(result, columns[entry], multiply_add(values[entry], source, load(result, columns[entry])))


class TiledMatrix:
    """A sparse matrix X, partitioned into tiles of `TILE_WIDTH` columns.

    The matrix is not copied, and its indices are sorted in place. Dense arguments and results have the
    layout of `copy_with_padding`.
    """

    def __init__(self, matrix: csr_array, pool: Executor):
        matrix.sort_indices()
        self.shape, self.pool = matrix.shape, pool
        self._entries = (matrix.indices, matrix.data)
        tile_count = math.ceil(self.shape[1] / TILE_WIDTH)
        self._tile_offsets = _find_tile_offsets(matrix.indptr, matrix.indices, tile_count)

    def multiply(self, dense: Array) -> Array:
        """Return ``X @ dense``."""
        result = allocate_aligned_zeros(self.shape[0], dense.shape[1])

        def multiply_row_block(row_block: slice) -> None:
            offsets = np.ascontiguousarray(self._tile_offsets[:, row_block])
            _gather(offsets, *self._entries, view_as_rows(dense), view_as_rows(result[row_block]))

        map_row_blocks(self.pool, len(result), ROW_BLOCK_SIZE // 2, multiply_row_block)
        return result

    def multiply_transposed(self, dense: Array) -> Array:
        """Return ``X.T @ dense``."""
        result = allocate_aligned_zeros(self.shape[1], dense.shape[1])

        def multiply_tile(starts: Array, ends: Array) -> None:
            _scatter(starts, ends, *self._entries, view_as_rows(dense), view_as_rows(result))

        list(self.pool.map(multiply_tile, self._tile_offsets[:-1], self._tile_offsets[1:]))
        return result
