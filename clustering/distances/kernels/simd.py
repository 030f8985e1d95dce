"""A numba value that holds one number for each of `WIDTH` pairs of series.

The recurrence of one pair is serial, so the kernels put different pairs in the lanes of a vector.
Spelling the vector out, rather than leaving it to the loop vectoriser, keeps a kernel's state in
registers. LLVM compiles it for the processor at hand.

Lanes hold float32 or uint32. Arithmetic, `<`, `<=` and the operators on bits work lane by lane.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.extending import models, overload, register_model

# numba's own annotations count the typing context as an argument of each call.
intrinsic: Any = extending.intrinsic

# One register of float32. A wider vector would spill the kernels' state to memory.
_FEATURES = vars(config)["CPU_FEATURES"] or codegen.get_host_cpu_features()
WIDTH = 16 if "+avx512f" in _FEATURES else 8


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _get_row_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Return row `row` of a contiguous (rows, WIDTH) array. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_get_row_address(context, builder, signature, args), align=4)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _get_row_address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """Broadcast `number` to every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        first = builder.insert_element(empty, args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return Lanes(number)(number), emit


@intrinsic
def select(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*args)

    return chosen(mask, chosen, otherwise), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    """Return whether any lane of `mask` is true."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], bits), bits(0))

    return types.boolean(mask), emit


def _call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """Call one of LLVM's own functions. float32 lanes never hold NaN."""
    floats = _is_float(args[0])
    llvm_type = ir.FunctionType(args[0].type, [arg.type for arg in args])
    name = f"llvm.{name}.v{WIDTH}{'f' if floats else 'i'}32"
    function = cgutils.get_or_insert_function(builder.module, llvm_type, name)
    return builder.call(function, args, fastmath=("nnan", "nsz") * floats)


def _is_float(value: Any) -> bool:
    return isinstance(value.type.element, ir.FloatType)


def _define_unary(build: Callable[[Any, Any, Any], Any], result_type: Any) -> Any:
    def infer_type(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return build(builder, args[0], context.get_value_type(signature.return_type))

        return Lanes(result_type)(value), emit

    return intrinsic(infer_type)


def _define_binary(on_floats: Any, on_words: Any = None, returns_mask: bool = False) -> Any:
    def infer_type(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return (on_floats if _is_float(args[0]) else on_words)(builder, *args)

        return (Lanes(types.boolean) if returns_mask else left)(left, right), emit

    return intrinsic(infer_type)


def _overload_operator(symbol: Any, on_floats: Any, on_words: Any = None) -> None:
    operation = _define_binary(
        on_floats, on_words, returns_mask=symbol in (operator.lt, operator.le)
    )

    @overload(symbol)
    def _(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, Lanes) and left == right:
            return lambda left, right: operation(left, right)


_BUILDER, _FUSABLE = ir.IRBuilder, ("contract",)
_overload_operator(operator.add, partial(_BUILDER.fadd, flags=_FUSABLE), _BUILDER.add)
_overload_operator(operator.sub, partial(_BUILDER.fsub, flags=_FUSABLE), _BUILDER.sub)
_overload_operator(operator.mul, partial(_BUILDER.fmul, flags=_FUSABLE))
_overload_operator(operator.truediv, _BUILDER.fdiv)
_overload_operator(operator.and_, None, _BUILDER.and_)
_overload_operator(operator.or_, None, _BUILDER.or_)
_overload_operator(operator.lshift, None, _BUILDER.shl)
_overload_operator(operator.rshift, None, _BUILDER.lshr)
_overload_operator(operator.le, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_overload_operator(
    operator.lt,
    lambda builder, a, b: builder.fcmp_ordered("<", a, b),
    lambda builder, a, b: builder.icmp_unsigned("<", a, b),
)
lane_min = _define_binary(
    lambda builder, a, b: _call_llvm(builder, "minnum", a, b),
    lambda builder, a, b: _call_llvm(builder, "umin", a, b),
)
lane_max = _define_binary(lambda builder, a, b: _call_llvm(builder, "maxnum", a, b))
# An addition that is never fused with a product, which would lengthen a chain of dependent steps.
add_unfused = _define_binary(_BUILDER.fadd)
# A word moves up by one bit, and takes in a float's sign.
shift_in_sign = _define_binary(
    None,
    lambda builder, a, b: _call_llvm(
        builder, "fshl", a, builder.bitcast(b, a.type), a.type([1] * WIDTH)
    ),
)
lane_sqrt = _define_unary(lambda builder, a, _: _call_llvm(builder, "sqrt", a), types.float32)
to_uint32 = _define_unary(_BUILDER.fptosi, types.uint32)
bitcast_uint32 = _define_unary(_BUILDER.bitcast, types.uint32)
count_bits = _define_unary(
    lambda builder, a, llvm_type: builder.sitofp(_call_llvm(builder, "ctpop", a), llvm_type),
    types.float32,
)
