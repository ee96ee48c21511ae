"""SIMD intrinsics that treat a float32 row as one value, so that sums over rows stay in registers.

The row width is part of the array type (see `view_as_rows`), so a kernel is compiled once per width. A row
is an LLVM array of "lines": vectors of the size of one cache line.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import intrinsic

FLOATS_PER_CACHE_LINE = 16
_FLOAT_BYTES = 4
# Arguments of llvm.prefetch: a read access, moderate temporal locality, the data cache.
_PREFETCH_FLAGS = (0, 2, 1)
_INT32 = ir.IntType(32)
_LINE_TYPE = ir.VectorType(ir.FloatType(), FLOATS_PER_CACHE_LINE)


def allocate_aligned_zeros(*shape: int) -> Array:
    """Allocate float32 zeros whose last axis is aligned and padded to whole cache lines."""
    line_count = math.ceil(shape[-1] / FLOATS_PER_CACHE_LINE)
    padded_shape = (*shape[:-1], line_count * FLOATS_PER_CACHE_LINE)
    size = int(np.prod(padded_shape))
    buffer = np.zeros(size + FLOATS_PER_CACHE_LINE, np.float32)
    offset = -buffer.ctypes.data // _FLOAT_BYTES % FLOATS_PER_CACHE_LINE
    return buffer[offset : offset + size].reshape(padded_shape)


def view_as_rows(array: Array) -> Array:
    """View an array from `allocate_aligned_zeros` with one element per row, for `load` and `store`."""
    # A bytes dtype, because with a record dtype numba gives cached kernels of all widths one symbol.
    return array.view(f"S{_FLOAT_BYTES * array.shape[-1]}")[..., 0]


class _RowType(types.Type):
    def __init__(self, width: int):
        self.width = width
        super().__init__(f"Row({width})")


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: _RowType):
        # An array of lines, because LLVM scalarises a long vector whose length is not a power of two.
        super().__init__(manager, row, ir.ArrayType(_LINE_TYPE, row.width // FLOATS_PER_CACHE_LINE))


def _get_row_type(rows: Any) -> _RowType:
    return _RowType(rows.dtype.count // _FLOAT_BYTES)


def _get_line_address(context: Any, builder: Any, signature: Any, args: Any, line: Any) -> Any:
    """Return a pointer to `line` of row `args[1]` of the contiguous array `args[0]`."""
    rows, index = signature.args[:2]
    row_type = context.get_value_type(_get_row_type(rows))
    data = builder.bitcast(context.make_array(rows)(context, builder, args[0]).data, row_type.as_pointer())
    return builder.gep(data, [context.cast(builder, args[1], index, types.intp), line], inbounds=True)


def _get_line_addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    line_count = _get_row_type(signature.args[0]).width // FLOATS_PER_CACHE_LINE
    return [_get_line_address(context, builder, signature, args, _INT32(line)) for line in range(line_count)]


def _select_lanes(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes)))


def _broadcast_scalar(context: Any, builder: Any, value_type: Any, value: Any) -> Any:
    """Return a line with `value` in every lane."""
    scalar = context.cast(builder, value, value_type, types.float32)
    line = builder.insert_element(ir.Constant(_LINE_TYPE, None), scalar, _INT32(0))
    return _select_lanes(builder, line, [0] * FLOATS_PER_CACHE_LINE)


def _call_llvm_intrinsic(builder: Any, name: str, return_type: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(return_type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), args)


def _multiply_add_lines(builder: Any, *lines: Any) -> Any:
    return _call_llvm_intrinsic(builder, f"llvm.fmuladd.v{FLOATS_PER_CACHE_LINE}f32", _LINE_TYPE, *lines)


def _unpack_lines(builder: Any, *rows: Any) -> list[tuple[Any, ...]]:
    return list(zip(*(cgutils.unpack_tuple(builder, row) for row in rows), strict=True))


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """Return ``rows[index]``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _get_line_addresses(context, builder, signature, args)
        return cgutils.pack_array(
            builder, [builder.load(address, align=_FLOAT_BYTES) for address in addresses]
        )

    return _get_row_type(rows)(rows, index), emit


@intrinsic
def store(_: Any, rows: Any, index: Any, row: Any) -> Any:
    """Set ``rows[index] = row``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for line, address in enumerate(_get_line_addresses(context, builder, signature, args)):
            builder.store(builder.extract_value(args[2], line), address, align=_FLOAT_BYTES)

    return types.void(rows, index, row), emit


@intrinsic
def load_line(_: Any, rows: Any, index: Any, line: Any) -> Any:
    """Return one line of ``rows[index]``, as a row of that width."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _get_line_address(context, builder, signature, args, args[2])
        return cgutils.pack_array(builder, [builder.load(address, align=_FLOAT_BYTES)])

    return _RowType(FLOATS_PER_CACHE_LINE)(rows, index, line), emit


@intrinsic
def store_line(_: Any, rows: Any, index: Any, line: Any, row: Any) -> Any:
    """Set one line of ``rows[index]`` to `row`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _get_line_address(context, builder, signature, args, args[2])
        builder.store(builder.extract_value(args[3], 0), address, align=_FLOAT_BYTES)

    return types.void(rows, index, line, row), emit


@intrinsic
def prefetch_line(_: Any, rows: Any, index: Any, line: Any) -> Any:
    """Prefetch one line of ``rows[index]`` into the cache without blocking."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(
            _get_line_address(context, builder, signature, args, args[2]), cgutils.voidptr_t
        )
        _call_llvm_intrinsic(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_INT32, _PREFETCH_FLAGS)
        )

    return types.void(rows, index, line), emit


@intrinsic
def get_line_count(_: Any, rows: Any) -> Any:
    """Return the number of lines in each of `rows`, as a compile-time constant."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, _get_row_type(rows).width // FLOATS_PER_CACHE_LINE)

    return types.intp(rows), emit


@intrinsic
def create_zero_line(_: Any) -> Any:
    """Return a row of one line of zeros."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [ir.Constant(_LINE_TYPE, None)])

    return _RowType(FLOATS_PER_CACHE_LINE)(), emit


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """Return ``left + right``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [builder.fadd(*pair) for pair in _unpack_lines(builder, *args)])

    return left(left, right), emit


@intrinsic
def scale(_: Any, factor: Any, row: Any) -> Any:
    """Return ``factor * row``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor_line = _broadcast_scalar(context, builder, signature.args[0], args[0])
        return cgutils.pack_array(
            builder, [builder.fmul(factor_line, *operands) for operands in _unpack_lines(builder, args[1])]
        )

    return row(factor, row), emit


@intrinsic
def multiply_add(_: Any, factor: Any, row: Any, total: Any) -> Any:
    """Return ``factor * row + total``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor_line = _broadcast_scalar(context, builder, signature.args[0], args[0])
        sums = [
            _multiply_add_lines(builder, factor_line, *pair) for pair in _unpack_lines(builder, *args[1:])
        ]
        return cgutils.pack_array(builder, sums)

    return row(factor, row, total), emit


@intrinsic
def accumulate_products(_: Any, left: Any, right: Any, total: Any) -> Any:
    """Return ``left * right + total``, element by element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = [_multiply_add_lines(builder, *lines) for lines in _unpack_lines(builder, *args)]
        return cgutils.pack_array(builder, sums)

    return total(left, right, total), emit


@intrinsic
def sum_line(_: Any, row: Any) -> Any:
    """Return the sum of a row of one line, with a fixed summation order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = builder.extract_value(args[0], 0)
        while half := total.type.count // 2:
            low, high = (
                _select_lanes(builder, total, range(half)),
                _select_lanes(builder, total, range(half, 2 * half)),
            )
            total = builder.fadd(low, high)
        return builder.extract_element(total, _INT32(0))

    return types.float32(row), emit
