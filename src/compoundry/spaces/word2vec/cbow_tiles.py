"""The small matrix products of the fast cbow engine, on arrays from `view_as_rows`.

A tile is one line of each of five rows. Its sums fill 10 of the 16 registers of AVX2, so each loaded line is used
five times. The loops also prefetch the rows of the next round, so that memory access overlaps with the arithmetic.
"""

from typing import Any

from compoundry.spaces.kernels.simd import (
    accumulate_products,
    add,
    create_zero_line,
    get_line_count,
    load_line,
    multiply_add,
    prefetch_line,
    store_line,
    sum_line,
)
from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_inner_kernel

TILE_HEIGHT = 5


@compile_inner_kernel
def get_tile_indices(indices: Array, start: int) -> tuple[int, ...]:
    """Return five of `indices` as a tuple, which stays in registers while rows are written."""
    return indices[start], indices[start + 1], indices[start + 2], indices[start + 3], indices[start + 4]


@compile_inner_kernel
def compute_dots(
    left: Array, left_index: int, right: Array, right_indices: tuple[int, ...], prefetch_index: int
) -> tuple[float, ...]:
    """Return ``left[left_index] . right[i]`` for each of six `right_indices`, and prefetch a row of `right`."""
    a = b = c = d = e = f = create_zero_line()
    for line in range(get_line_count(left)):
        prefetch_line(right, prefetch_index, line)
        source = load_line(left, left_index, line)
        a = accumulate_products(source, load_line(right, right_indices[0], line), a)
        b = accumulate_products(source, load_line(right, right_indices[1], line), b)
        c = accumulate_products(source, load_line(right, right_indices[2], line), c)
        d = accumulate_products(source, load_line(right, right_indices[3], line), d)
        e = accumulate_products(source, load_line(right, right_indices[4], line), e)
        f = accumulate_products(source, load_line(right, right_indices[5], line), f)
    return sum_line(a), sum_line(b), sum_line(c), sum_line(d), sum_line(e), sum_line(f)


@compile_inner_kernel
def compute_weighted_sums(weights: Array, sources: Array, source_indices: Any, line: int) -> tuple[Any, ...]:
    """Return one line of ``sum(weights[i, j] * sources[source_indices[j]] for j)`` for each i < 5."""
    a = b = c = d = e = create_zero_line()
    for j in range(len(source_indices)):
        source = load_line(sources, source_indices[j], line)
        a = multiply_add(weights[0, j], source, a)
        b = multiply_add(weights[1, j], source, b)
        c = multiply_add(weights[2, j], source, c)
        d = multiply_add(weights[3, j], source, d)
        e = multiply_add(weights[4, j], source, e)
    return a, b, c, d, e


@compile_inner_kernel
def add_row(rows: Array, index: int, sources: Array, source_index: int) -> None:
    """Add ``sources[source_index]`` to ``rows[index]``."""
    for line in range(get_line_count(rows)):
        store_line(
            rows, index, line, add(load_line(rows, index, line), load_line(sources, source_index, line))
        )
