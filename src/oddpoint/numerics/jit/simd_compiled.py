"""The compiled forms of :mod:`oddpoint.numerics.jit.simd`, as LLVM vector instructions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, overload, register_model, type_callable

from oddpoint.numerics.jit import processor, simd
from oddpoint.numerics.jit.simd import SIGN_AND_EXPONENT, WIDTH

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Register(types.Type):  # type: ignore[misc]
    pass


_DOUBLES, _MASK = _Register("Doubles"), _Register("Mask")


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        layout = _VECTOR if kind == _DOUBLES else ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, kind, layout)


def _define(function: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Compile calls of ``function`` by ``emit``. ``result`` maps argument types to its own."""
    type_callable(function)(lambda _: result)
    lower_builtin(function, types.VarArg(types.Any))(emit)


def _define_operator(function: Any, operand: Any, result: Any, emit: Callable[..., Any]) -> None:
    scalar = types.float64 if operand == _DOUBLES else types.boolean
    pairs = [(operand, operand), (operand, scalar), (scalar, operand)]
    type_callable(function)(lambda _: lambda a, b: result if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(_elementwise(emit))


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(signature.return_type, _Register):
            values = [_repeated(builder, value) for value in values]
        return emit(builder, *values)

    return lower


def _repeated(builder: Any, value: Any) -> Any:
    return value if isinstance(value.type, ir.VectorType) else _packed(builder, [value] * WIDTH)


def _packed(builder: Any, values: list[Any]) -> Any:
    vector = ir.VectorType(values[0].type, WIDTH)(ir.Undefined)
    for place, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INT32(place))
    return vector


def _llvm(name: str, builder: Any, *values: Any) -> Any:
    kind = values[0].type
    name = f"llvm.{name}.v{WIDTH}f64" if kind == _VECTOR else f"llvm.{name}.f64"
    function = builder.module.globals.get(name) or ir.Function(
        builder.module, ir.FunctionType(kind, [kind] * len(values)), name
    )
    return builder.call(function, values)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _binade(builder: Any, x: Any) -> Any:
    wanted = _INT64(SIGN_AND_EXPONENT)
    wanted = _repeated(builder, wanted) if x.type == _VECTOR else wanted
    return builder.bitcast(builder.and_(builder.bitcast(x, wanted.type), wanted), x.type)


def _product_error(builder: Any, a: Any, b: Any, product: Any) -> Any:
    return _llvm("fma", builder, a, b, builder.fneg(product))


def _every(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("==", builder.bitcast(mask, bits), bits(2**WIDTH - 1))


def _address(context: Any, builder: Any, signature: Any, values: Any, ahead: int = 0) -> Any:
    """Of ``x[row, column + ahead]``, or of the row's last value if that comes first."""
    x = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = values[1], builder.add(values[2], _INT64(ahead))
    if ahead:
        last = builder.sub(builder.extract_value(x.shape, 1), _INT64(1))
        column = builder.select(builder.icmp_signed("<", column, last), column, last)
    down, across = (builder.extract_value(x.strides, axis) for axis in (0, 1))
    across = _INT64(8) if signature.args[0].layout == "C" else across
    offset = builder.add(builder.mul(row, down), builder.mul(column, across))
    start = builder.bitcast(x.data, ir.IntType(8).as_pointer())
    return builder.bitcast(builder.gep(start, [offset]), x.data.type)


def _broadcast(context: Any, builder: Any, *call: Any) -> Any:
    return _repeated(builder, builder.load(_address(context, builder, *call), align=1))


def _gather(context: Any, builder: Any, *call: Any) -> Any:
    addresses = [_address(context, builder, *call, ahead) for ahead in range(WIDTH)]  # type: ignore[call-arg]
    return _packed(builder, [builder.load(address, align=1) for address in addresses])


def _load(context: Any, builder: Any, *call: Any) -> Any:
    address = builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer())
    return builder.load(address, align=8)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, values), _VECTOR.as_pointer())
    builder.store(values[3], address, align=8)
    return context.get_dummy_value()


def register() -> None:
    """Teach numba the registers. Call it once."""
    build = ir.IRBuilder
    for function, operand, result, emit in [
        (operator.add, _DOUBLES, _DOUBLES, build.fadd),
        (operator.sub, _DOUBLES, _DOUBLES, build.fsub),
        (operator.mul, _DOUBLES, _DOUBLES, build.fmul),
        (operator.eq, _DOUBLES, _MASK, _comparison("==")),
        (operator.le, _DOUBLES, _MASK, _comparison("<=")),
        (operator.ge, _DOUBLES, _MASK, _comparison(">=")),
        (operator.and_, _MASK, _MASK, build.and_),
        (operator.or_, _MASK, _MASK, build.or_),
    ]:
        _define_operator(function, operand, result, emit)
    for unary, emit in [(abs, lambda *call: _llvm("fabs", *call)), (operator.neg, build.fneg)]:
        type_callable(unary)(lambda _: lambda x: _DOUBLES if x == _DOUBLES else None)
        lower_builtin(unary, _DOUBLES)(_elementwise(emit))

    _define(simd.broadcast, lambda x, row, column: _DOUBLES, _broadcast)
    _define(simd.load, lambda x, row, column: _DOUBLES, _load)
    _define(simd.gather, lambda x, row, column: _DOUBLES, _gather)
    _define(simd.store, lambda x, row, column, values: types.none, _store)
    _define(simd.every, lambda mask: types.boolean, _elementwise(_every))
    _define(simd.where, lambda mask, chosen, otherwise: chosen, _elementwise(build.select))
    _define(simd.binade, lambda x: x, _elementwise(_binade))
    if not processor.has_feature("fma"):
        overload(simd.product_error, strict=False)(lambda a, b, product: simd.product_error)
        return
    _define(simd.product_error, lambda a, b, product: product, _elementwise(_product_error))
