"""The compiled inner loop of `SparseIndex`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros

from compoundry.spaces.kernels import simd
from compoundry.spaces.kernels.simd import allocate_aligned_zeros, view_as_rows
from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_kernel, intrinsic

#: Queries that are searched together. Their transposed matrix should about fit in the L1 cache.
_QUERY_BLOCK_SIZE = 32


def search_rows(
    starts: Array, columns: Array, values: Array, count: int, queries: Array
) -> tuple[Array, Array]:
    """Return the `count` rows of a CSR matrix with the largest products with each query, and these products.

    `starts`, `columns` and `values` are the matrix. Each of its rows must have an even number of entries.
    """
    padded_count = -(-len(queries) // _QUERY_BLOCK_SIZE) * _QUERY_BLOCK_SIZE
    rows = np.zeros((padded_count, count), np.int64)
    products = np.full((padded_count, count), -np.inf, np.float32)
    block = allocate_aligned_zeros(queries.shape[1], _QUERY_BLOCK_SIZE)
    buffers = allocate_aligned_zeros(2, _QUERY_BLOCK_SIZE)
    block_rows, buffer_rows = view_as_rows(block), view_as_rows(buffers)
    for start in range(0, len(queries), _QUERY_BLOCK_SIZE):
        indices = slice(start, start + _QUERY_BLOCK_SIZE)
        block[:, : len(queries[indices])] = queries[indices].T
        _search_block(
            block_rows, starts, columns, values, buffer_rows, buffers, rows[indices], products[indices]
        )
    return rows[: len(queries)], products[: len(queries)]


@intrinsic
def _compare_rows(_: Any, left: Any, right: Any) -> Any:
    """Return a bit mask of the lanes in which the SIMD row `left` is greater than `right`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = context.get_constant(types.int64, 0)
        lines = zip(*(cgutils.unpack_tuple(builder, row) for row in args), strict=True)
        for index, (left_line, right_line) in enumerate(lines):
            is_greater = builder.fcmp_ordered(">", left_line, right_line)
            bits = builder.zext(builder.bitcast(is_greater, ir.IntType(is_greater.type.count)), mask.type)
            mask = builder.or_(mask, builder.shl(bits, mask.type(index * is_greater.type.count)))
        return mask

    return types.int64(left, right), emit


@compile_kernel
def _search_block(
    queries: Array,
    starts: Array,
    columns: Array,
    values: Array,
    buffer_rows: Array,
    buffers: Array,
    rows: Array,
    products: Array,
) -> None:
    """Fill `rows` and `products`. `queries` has one SIMD row per dimension, and `buffer_rows` views `buffers`."""
    sums, thresholds = buffers[0], buffers[1]
    thresholds[:] = -np.inf
    zeros = simd.scale(0, simd.load(queries, 0))
    for row in range(len(starts) - 1):
        # Two independent sums hide the latency of the multiply-add.
        even_sums = odd_sums = zeros
        for pair in range(starts[row] // 2, starts[row + 1] // 2):
            even, odd = np.uintp(2 * pair), np.uintp(2 * pair + 1)
            even_sums = simd.multiply_add(values[even], simd.load(queries, columns[even]), even_sums)
            odd_sums = simd.multiply_add(values[odd], simd.load(queries, columns[odd]), odd_sums)
        row_sums = simd.add(even_sums, odd_sums)
        simd.store(buffer_rows, 0, row_sums)
        # The queries for which this row is among the nearest so far.
        mask = _compare_rows(row_sums, simd.load(buffer_rows, 1))
        while mask:
            query: int = trailing_zeros(mask)  # type: ignore[call-arg]  # numba annotates one argument too many.
            mask &= mask - 1
            rank = products.shape[1] - 1
            while rank and products[query, rank - 1] < sums[query]:
                products[query, rank], rows[query, rank] = products[query, rank - 1], rows[query, rank - 1]
                rank -= 1
            products[query, rank], rows[query, rank] = sums[query], row
            thresholds[query] = products[query, -1]
