"""Counting the bits of one number, inside kernels."""

from typing import Any

from numba import types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from lab.core.machine.lanes import operation

__all__ = ["bit_count", "leading_zeros", "trailing_zeros"]


@operation
def bit_count(_: Any, number: Any) -> Any:
    """The 1s in one integer."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate
