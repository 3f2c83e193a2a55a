"""Sixteen floats as one Numba value, which LLVM lowers to AVX2, AVX-512 or NEON.

The kernels pass raw pointers, because array views cost reference counting in the inner loops.
Nothing here checks a bound.
"""

import operator
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
BLOCK = LANES * LANES
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTS = ir.VectorType(ir.IntType(32), LANES)
FUSE = ("contract",)

# These exist only inside compiled code.
Pointer = Any
Vector = Any

SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
inline = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)


def kernel(function: Callable[..., Any]) -> Any:
    # Numba's cache notices an edit to a function's own file, but not to those that it calls.
    function.__qualname__ += f"_{SOURCES:x}"
    # No fastmath: it would optimise away the rounding in exp2, and samples would still look right.
    compiled = njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # nowhere to write, so each process compiles for itself
        compiled.enable_caching()
    return compiled


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


lanes, pointer = Lanes(), types.CPointer(types.float32)
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _primitive(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function of (builder, *values), which emits LLVM, callable from Numba."""

    def define(emit: Callable[..., Any]) -> Any:
        typed = result(*arguments), lambda context, builder, signature, args: emit(builder, *args)
        by_arity = (lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed)
        return intrinsic(by_arity[len(arguments) - 1])

    return define


def _constant(value: float) -> Any:
    return FLOATS([value] * LANES)


def _row(builder: Any, start: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(start, FLOATS.as_pointer()), [row], source_etype=FLOATS)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """A pointer to `array[index]`, where `index` is a tuple for the leading axes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        indices = cgutils.unpack_tuple(builder, args[1])
        indices += [indices[0].type(0)] * (array.ndim - len(indices))
        data = context.make_array(array)(context, builder, args[0])
        return cgutils.get_item_pointer(context, builder, array, data, indices)

    return pointer(array, types.UniTuple(types.intp, len(index))), emit


@_primitive(pointer, pointer, types.intp)
def skip(builder: Any, start: Any, floats: Any) -> Any:
    return builder.gep(start, [floats], source_etype=ir.FloatType())


@_primitive(lanes, pointer, types.intp)
def load(builder: Any, start: Any, row: Any) -> Any:
    return builder.load(_row(builder, start, row), align=4, typ=FLOATS)


@_primitive(types.void, pointer, types.intp, lanes)
def store(builder: Any, start: Any, row: Any, value: Any) -> None:
    builder.store(value, _row(builder, start, row), align=4)


@_primitive(lanes, types.float32)
def splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTS([0] * LANES))


larger = _primitive(lanes, lanes, lanes)(_larger)


@_primitive(lanes, lanes, lanes)
def where_positive(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, _constant(0)), value, _constant(0))


@_primitive(lanes, lanes)
def sqrt(builder: Any, x: Any) -> Any:
    kind, name = ir.FunctionType(FLOATS, [FLOATS]), f"llvm.sqrt.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [x])


@_primitive(lanes, lanes)
def exp2(builder: Any, x: Any) -> Any:
    """2**x to 3e-7. The floor of 2**-60 keeps slow subnormal numbers out of later products."""
    x, magic = _larger(builder, _constant(-60), x), _constant(1.5 * 2**23)
    whole = builder.fadd(x, magic)  # rounds, leaving the integer in the low bits
    part = builder.fsub(x, builder.fsub(whole, magic))
    value = _constant(1.32764720e-3)
    for term in (9.67554133e-3, 5.55071327e-2, 2.40221197e-1, 6.93146967e-1, 1.00000007):
        value = builder.fadd(builder.fmul(value, part, flags=FUSE), _constant(term), flags=FUSE)
    exponent = builder.shl(builder.bitcast(whole, INTS), INTS([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(value, INTS), exponent), FLOATS)


@_primitive(lanes, types.int64, types.int64, types.int64)
def kept(builder: Any, first: Any, step: Any, cut: Any) -> Any:
    """Dropout's mask, 0 or 1, for the places `first + step * lane`. The hash is `drop`'s."""

    def spread(number: Any) -> Any:
        word = ir.IntType(32)
        one = builder.insert_element(INTS(ir.Undefined), builder.trunc(number, word), word(0))
        return builder.shuffle_vector(one, one, INTS([0] * LANES))

    bits = builder.add(spread(first), builder.mul(spread(step), INTS(list(range(LANES)))))
    for factor, shift in ((0x2C1B3C6D, 16), (0x7FEB352D, 15)):
        bits = builder.mul(bits, INTS([factor] * LANES))
        bits = builder.xor(bits, builder.lshr(bits, INTS([shift] * LANES)))
    bits = builder.mul(bits, INTS([0x297A2D39] * LANES))
    return builder.select(builder.icmp_signed(">=", bits, spread(cut)), _constant(1), _constant(0))


@inline
def cut_for(share: float) -> int:
    """The hash below which this share of places falls."""
    return int(share * 2.0**32) - 2**31


@_primitive(types.void, pointer, pointer)
def _transpose(builder: Any, out: Any, source: Any) -> None:
    index = ir.IntType(64)
    rows = [builder.load(_row(builder, source, index(i)), align=4, typ=FLOATS) for i in range(16)]
    halves = [INTS([half + j // 2 + j % 2 * LANES for j in range(LANES)]) for half in (0, 8)]
    for _ in range(4):  # four perfect shuffles of 256 numbers swap rows with columns
        rows = [builder.shuffle_vector(rows[i], rows[i + 8], h) for i in range(8) for h in halves]
    for i, row in enumerate(rows):
        builder.store(row, _row(builder, out, index(i)), align=4)


def _define_operator(symbol: Any, name: str) -> None:
    emit = _primitive(lanes, lanes, lanes)(
        lambda builder, a, b: getattr(builder, name)(a, b, flags=FUSE)
    )
    overload(symbol)(lambda a, b: (lambda a, b: emit(a, b)) if a == b == lanes else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@kernel
def transpose(out: Pointer, source: Pointer) -> None:
    """Transpose one 16 × 16 block."""
    _transpose(out, source)


@inline
def fill(out: Pointer, rows: int, value: float) -> None:
    for row in range(rows):
        store(out, row, splat(value))


@intrinsic
def fence(_: Any) -> Any:
    """No instruction, but the compiler cannot move memory accesses across it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.fence("seq_cst", "singlethread")

    return types.void(), emit


@inline
def matmul(
    out: Pointer, step: int, a: Pointer, down: int, across: int, b: Pointer, rows: int, add: bool
) -> None:
    """out (rows, 16) = or += a (rows, 16) @ b (16, 16), four rows at a time in registers.

    `a[i, k]` lies at `i * down + k * across`, so swapping the two transposes it.
    The rows of `out` are `step` vectors apart.
    """
    for quad in range(rows // 4):
        c, left = skip(out, 4 * quad * step * LANES), skip(a, 4 * quad * down)
        c0 = c1 = c2 = c3 = splat(0.0)
        if add:
            c0, c1, c2, c3 = load(c, 0), load(c, step), load(c, 2 * step), load(c, 3 * step)
        for k in range(LANES):
            row, column = load(b, k), skip(left, k * across)
            c0 = c0 + splat(column[0]) * row
            c1 = c1 + splat(column[down]) * row
            c2 = c2 + splat(column[2 * down]) * row
            c3 = c3 + splat(column[3 * down]) * row
            fence()  # or LLVM loads far ahead, runs out of registers and halves the speed
        store(c, 0, c0)
        store(c, step, c1)
        store(c, 2 * step, c2)
        store(c, 3 * step, c3)
