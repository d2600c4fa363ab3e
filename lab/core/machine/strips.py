"""Sixteen single-precision numbers at a time, for the Fourier transform.

A `Strip` exists only inside kernels, and has `+`, `-` and `*`. Array positions are flat and unchecked.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from lab.core.machine.lanes import address_of, operation

STRIP = 16
Strip: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), STRIP)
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
def transpose(_: Any, source: Any, start: Any, target: Any, first: Any) -> Any:
    """Sixteen strips, which are every other one from `start`, turned about their diagonal and stored likewise."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def place(kind: Any, array: Any, origin: Any, row: int) -> Any:
            return _pointer(context, builder, kind, array, builder.add(origin, origin.type(2 * STRIP * row)))

        rows = [builder.load(place(source, values[0], values[1], row), align=4) for row in range(STRIP)]
        half = STRIP // 2
        orders = [[offset + lane // 2 + STRIP * (lane % 2) for lane in range(STRIP)] for offset in (0, half)]
        # Four perfect shuffles are a transposition.
        for _ in range(4):
            rows = [
                builder.shuffle_vector(rows[row], rows[row + half], ir.Constant(_ORDER, order))
                for row in range(half)
                for order in orders
            ]
        for row, strip in enumerate(rows):
            builder.store(strip, place(target, values[2], values[3], row), align=4)

    return types.none(source, types.intp, target, types.intp), generate
