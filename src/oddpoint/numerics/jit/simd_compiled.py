"""The compiled forms of :mod:`oddpoint.numerics.jit.simd`, as LLVM vector instructions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.datamodel import models, register_default
from numba.core.types import Any as AnyType
from numba.core.types import Type, boolean, float64, int64, none
from numba.core.types.misc import VarArg
from numba.extending import lower_builtin, type_callable

from oddpoint.numerics.jit import simd as lanes
from oddpoint.numerics.jit.simd import WIDTH, product_error

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_EXPONENT_BITS = 0x7FF << 52
_SIGN_AND_EXPONENT = -1 << 52
_ROWS_AHEAD = 128


class _Vector(Type):
    pass


_LANES, _MASK, _PICKS = _Vector("Lanes"), _Vector("Mask"), _Vector("Picks")
_LAYOUTS = {_LANES: _DOUBLES, _MASK: _FLAGS, _PICKS: ir.VectorType(_INT64, WIDTH)}


@register_default(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Any) -> None:
        super().__init__(manager, vector, _LAYOUTS[vector])


def _native(function: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Compile calls of ``function`` as ``emit(context, builder, signature, values)``.

    ``result`` maps the arguments' types to the result's, or to None to decline.
    """
    type_callable(function)(lambda _: result)
    lower_builtin(function, VarArg(AnyType))(emit)


def _has_feature(context: Any, name: str) -> bool:
    return f"+{name}" in context.codegen().magic_tuple()[2].split(",")


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    vector = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(vector, value, _INT32(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(_INT32, WIDTH)(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        suffix = f"v{WIDTH}f64" if values[0].type == _DOUBLES else "f64"
        return _call(builder, f"llvm.{name}.{suffix}", values[0].type, *values)

    return emit


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(signature.return_type, _Vector):
            values = [_spread(builder, value) for value in values]
        return emit(builder, *values)

    return lower


def _widest(*kinds: Any) -> Any:
    return _LANES if _LANES in kinds else float64


def _operator(function: Any, operand: Any, result: Any, emit: Callable[..., Any]) -> None:
    scalar = float64 if operand == _LANES else boolean
    pairs = [(operand, operand), (operand, scalar), (scalar, operand)]
    type_callable(function)(lambda _: lambda a, b: result if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(_lanewise(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _bits(builder: Any, x: Any, wanted: int) -> Any:
    mask = _spread(builder, _INT64(wanted)) if x.type == _DOUBLES else _INT64(wanted)
    return builder.and_(builder.bitcast(x, mask.type), mask)


def _binade(builder: Any, x: Any) -> Any:
    return builder.bitcast(_bits(builder, x, _EXPONENT_BITS), x.type)


def _same_binade(builder: Any, a: Any, b: Any) -> Any:
    return builder.icmp_unsigned("==", *(_bits(builder, x, _SIGN_AND_EXPONENT) for x in (a, b)))


def _note_crossing(builder: Any, *values: Any) -> Any:
    noted, a, b = (_bits(builder, x, -1) for x in values)
    return builder.bitcast(builder.or_(noted, builder.xor(a, b)), _DOUBLES)


def _lesser_halves(builder: Any, *values: Any) -> Any:
    a, b = (builder.bitcast(x, ir.VectorType(_INT32, 2 * WIDTH)) for x in values)
    return builder.bitcast(builder.select(builder.icmp_unsigned("<", a, b), a, b), _DOUBLES)


def _last_half(builder: Any, x: Any) -> Any:
    return builder.uitofp(_bits(builder, x, 2**32 - 1), _DOUBLES)


def _product_error(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    is_arm = context.codegen().magic_tuple()[0].startswith(("aarch64", "arm64"))
    if not (is_arm or _has_feature(context, "fma")):
        return context.compile_internal(builder, product_error, signature, values)
    a, b, product = values
    return _llvm("fma")(builder, a, b, builder.fneg(product))


def _every(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if values[0].type != _FLAGS:
        return values[0]
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("==", builder.bitcast(values[0], bits), bits(2**WIDTH - 1))


def _lane_sum(builder: Any, x: Any) -> Any:
    while (half := x.type.count // 2) > 0:
        order = ir.VectorType(_INT32, half)
        halves = (order([_INT32(start + lane) for lane in range(half)]) for start in (0, half))
        x = builder.fadd(*(builder.shuffle_vector(x, x, chosen) for chosen in halves))
    return builder.extract_element(x, _INT32(0))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _cell(context: Any, builder: Any, *call: Any) -> Any:
    return builder.load(_address(context, builder, *call))


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    vector = ir.VectorType(address.type.pointee, WIDTH)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=8)


def _pick(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, offset, chosen = values
    run = builder.and_(builder.extract_element(chosen, _INT32(0)), _INT64(-WIDTH))
    source = _load(context, builder, signature, [array, builder.add(offset, run)])
    within = builder.and_(chosen, _spread(builder, _INT64(WIDTH - 1)))
    if _has_feature(context, "avx512f"):
        return _call(builder, "llvm.x86.avx512.permvar.df.512", _DOUBLES, source, within)
    picked = _DOUBLES(None)
    for lane in map(_INT32, range(WIDTH)):
        value = builder.extract_element(source, builder.extract_element(within, lane))
        picked = builder.insert_element(picked, value, lane)
    return picked


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, values), _DOUBLES.as_pointer())
    builder.store(values[2], address, align=8)
    return context.get_dummy_value()


def _gather(builder: Any, first: Any, stride: Any, count: Any) -> Any:
    """Up to ``count`` spaced values. Single loads beat a gather instruction, and can stop early."""
    done = builder.append_basic_block()
    loaded, exits = _DOUBLES(None), []
    for lane in range(WIDTH):
        address = cgutils.pointer_add(builder, first, builder.mul(stride, _INT64(lane)))
        loaded = builder.insert_element(loaded, builder.load(address, align=1), _INT32(lane))
        exits.append((loaded, builder.block))
        following = builder.append_basic_block() if lane + 1 < WIDTH else done
        if following is done:
            builder.branch(done)
        else:
            builder.cbranch(builder.icmp_signed(">", count, _INT64(lane + 1)), following, done)
        builder.position_at_end(following)
    gathered = builder.phi(_DOUBLES)
    for loaded, block in exits:
        gathered.add_incoming(loaded, block)
    return gathered


def _load_along(axis: int) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        matrix = context.make_array(signature.args[0])(context, builder, values[0])
        strides = cgutils.unpack_tuple(builder, matrix.strides)
        left = builder.sub(cgutils.unpack_tuple(builder, matrix.shape)[axis], values[1 + axis])
        offset = builder.add(*map(builder.mul, strides, values[1:]))
        first = cgutils.pointer_add(builder, matrix.data, offset)
        result = cgutils.alloca_once(builder, _DOUBLES)
        steps = ir.VectorType(_INT64, WIDTH)([_INT64(lane) for lane in range(WIDTH)])
        inside = builder.icmp_signed("<", steps, _spread(builder, left))
        is_adjacent = builder.icmp_signed("==", strides[axis], _INT64(8))
        # Ask for later rows now. If the lanes lie apart, successive calls ask for other columns.
        if axis == 0:
            columns = builder.mul(values[2], _INT64(WIDTH - 1))
        else:
            turn = builder.and_(values[1], _INT64(WIDTH - 1))
            columns = builder.select(builder.icmp_signed("<", turn, left), turn, _INT64(0))
        steps_ahead = _INT64(_ROWS_AHEAD), builder.select(is_adjacent, _INT64(0), columns)
        ahead = builder.add(*map(builder.mul, strides, steps_ahead))
        hint = cgutils.pointer_add(builder, first, ahead), _INT32(0), _INT32(3), _INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), *hint)
        with builder.if_else(is_adjacent) as (adjacent, apart):
            with adjacent:
                name = f"llvm.masked.load.v{WIDTH}f64.p0"
                loaded = _call(builder, name, _DOUBLES, first, _INT32(8), inside, _DOUBLES(None))
                builder.store(loaded, result)
            with apart:
                builder.store(_gather(builder, first, strides[axis], left), result)
        return builder.load(result)

    return lower


def register() -> None:
    """Teach numba the lanes. Call it once."""
    build = ir.IRBuilder
    for function, emit in {
        operator.add: build.fadd,
        operator.sub: build.fsub,
        operator.mul: build.fmul,
    }.items():
        _operator(function, _LANES, _LANES, emit)
    for function, symbol in {
        operator.lt: "<",
        operator.le: "<=",
        operator.eq: "==",
        operator.ge: ">=",
        operator.gt: ">",
    }.items():
        _operator(function, _LANES, _MASK, _comparison(symbol))
    _operator(operator.and_, _MASK, _MASK, build.and_)
    _operator(operator.or_, _MASK, _MASK, build.or_)
    for unary, emit in [(abs, _llvm("fabs")), (operator.neg, build.fneg)]:
        type_callable(unary)(lambda _: lambda x: _LANES if x == _LANES else None)
        lower_builtin(unary, _LANES)(_lanewise(emit))

    _native(lanes.lane_count, lambda: int64, lambda *_: _INT64(WIDTH))
    _native(lanes.spread, lambda value: _LANES, _lanewise(lambda _, value: value))
    _native(lanes.cell, lambda array, position: float64, _cell)
    _native(lanes.load, lambda array, position: _LANES, _load)
    _native(lanes.picks, lambda positions, start: _PICKS, _load)
    _native(lanes.pick, lambda array, offset, chosen: _LANES, _pick)
    _native(lanes.note_crossing, lambda noted, a, b: _LANES, _lanewise(_note_crossing))
    _native(lanes.lesser_halves, lambda a, b: _LANES, _lanewise(_lesser_halves))
    _native(lanes.last_half, lambda x: _LANES, _lanewise(_last_half))
    _native(lanes.store, lambda array, position, values: none, _store)
    _native(lanes.load_across, lambda x, row, column: _LANES, _load_along(1))
    _native(lanes.load_down, lambda x, row, column: _LANES, _load_along(0))
    _native(lanes.every, lambda mask: boolean, _every)
    _native(lanes.lane_sum, lambda x: float64, _lanewise(_lane_sum))
    _native(lanes.where, lambda mask, a, b: _widest(a, b), _lanewise(build.select))
    _native(lanes.binade, lambda x: x, _lanewise(_binade))
    _native(lanes.root, lambda x: x, _lanewise(_llvm("sqrt")))
    _native(
        lanes.same_binade, lambda a, b: _MASK if a == _LANES else boolean, _lanewise(_same_binade)
    )
    _native(lanes.multiply_add, lambda a, b, c: _widest(a, b, c), _lanewise(_llvm("fmuladd")))
    _native(lanes.product_error, lambda a, b, product: product, _product_error)
