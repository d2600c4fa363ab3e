"""Sixteen single-precision numbers at a time with AVX-512, and eight without, when sixteen would not fit the registers.

A `Strip` exists only inside kernels, and has `+`, `-` and `*`. Array positions are flat and unchecked.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from lab.core.machine.lanes import address_of, operation
from lab.core.machine.processor import target

STRIP = 16 if target().has_ternary else 8
Strip: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), STRIP)
_FOUR = ir.VectorType(ir.FloatType(), 4)
_ORDER = ir.VectorType(ir.IntType(32), STRIP)


class _StripType(types.Type):  # type: ignore[misc]
    pass


_STRIP = _StripType("Strip")
register_model(_StripType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Any, instruction: str) -> None:
    @operation
    def apply(_: Any, a: Any, b: Any) -> Any:
        # "contract" lets a product and a sum become one instruction.
        return _STRIP(a, b), lambda _, builder, __, values: getattr(builder, instruction)(*values, flags=["contract"])

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _STRIP else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@operation
def times(_: Any, a: Any, b: Any) -> Any:
    """Unlike `*`, it is always rounded before a sum, so every processor gives the same result."""
    return _STRIP(a, b), lambda _, builder, __, values: builder.fmul(*values)


@operation
def clip_strip(_: Any, strip: Any, low: Any, high: Any) -> Any:
    """For positive bounds. Such floats sort as their bits do, and comparing integers leaves the adders free."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, least, most = (builder.bitcast(value, _ORDER) for value in values)
        bits = builder.select(builder.icmp_signed(">", bits, least), bits, least)
        return builder.bitcast(builder.select(builder.icmp_signed("<", bits, most), bits, most), _VECTOR)

    return _STRIP(strip, low, high), generate


def _pointer(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    return builder.bitcast(address_of(context, builder, kind, array, position), _VECTOR.as_pointer())


@operation
def strip_of(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(_VECTOR, ir.Undefined)
        first = builder.insert_element(empty, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.Constant(_ORDER, None))

    return _STRIP(types.float32), generate


@operation
def load_strip(_: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return (_STRIP(array, types.intp), generate) if array.dtype == types.float32 else None


@operation
def store_strip(_: Any, array: Any, position: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=4)

    return (types.none(array, types.intp, _STRIP), generate) if array.dtype == types.float32 else None


@operation
def transpose(_: Any, source: Any, start: Any, result: Any, first: Any) -> Any:
    """A square of strips, which are every other one from `start`, turned about their diagonal and stored likewise."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def place(kind: Any, array: Any, origin: Any, row: int) -> Any:
            return _pointer(context, builder, kind, array, builder.add(origin, origin.type(2 * STRIP * row)))

        def shuffled(a: Any, b: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))

        def gathered(row: int, column: int) -> Any:
            """Four numbers from every fourth strip. Moving such fours costs nothing extra while they are loaded."""
            starts = [
                builder.bitcast(place(source, values[0], values[1], at), _FOUR.as_pointer())
                for at in range(row, STRIP, 4)
            ]
            parts = [builder.load(builder.gep(each, [ir.IntType(32)(column // 4)]), align=4) for each in starts]
            while len(parts) > 1:
                both = list(range(2 * parts[0].type.count))
                parts = [shuffled(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
            return parts[0]

        def within_fours(*order: int) -> list[int]:
            return [first + lane % 4 + lane // 4 * STRIP for first in range(0, STRIP, 4) for lane in order]

        orders = within_fours(0, 4, 1, 5), within_fours(2, 6, 3, 7)
        for column in range(0, STRIP, 4):
            rows = [gathered(row, column) for row in range(4)]
            # Two perfect shuffles transpose each square of four by four.
            for _ in range(2):
                rows = [shuffled(rows[row], rows[row + 2], order) for row in range(2) for order in orders]
            for row, strip in enumerate(rows, column):
                builder.store(strip, place(result, values[2], values[3], row), align=4)

    return types.none(source, types.intp, result, types.intp), generate
