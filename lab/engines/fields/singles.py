"""What the kernels share. A plain Python number would make Numba work in double precision, at half the speed."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from lab.core.machine.kernels import inlined, lean
from lab.core.machine.strips import STRIP

Singles = Annotated[NDArray[np.float32], "float32", 1]
Singles2 = Annotated[NDArray[np.float32], "float32", 2]
Singles3 = Annotated[NDArray[np.float32], "float32", 3]

single: Any = np.float32
ZERO = single(0)
HALF = single(0.5)
ONE = single(1)
TWO = single(2)
# A cell that moves by more than this in a step counts as changing.
NOTICEABLE = single(0.002)
# Below this a value is as good as nothing. Left to decay it would turn subnormal, which many processors are slow at.
TRACE = single(1e-12)


@inlined
def on_a_strip(memory: Singles) -> Singles:
    """From its first whole strip. Strips that straddle two cache lines take twice as long to load."""
    return memory[-(int(np.int64(memory.ctypes.data)) // 4) % STRIP :]


@lean
def clipped(value: Any, low: Any, high: Any) -> Any:
    value = value if value > low else low
    return value if value < high else high


@lean
def bell(z: Any) -> Any:
    """exp(-z * z / 2) to within 1e-5, as the 32nd power of a short series, which unlike `exp` vectorises."""
    x = clipped(z * z * single(1 / 64), ZERO, HALF)
    y = ONE - x * (ONE - x * (HALF - x * (single(1 / 6) - x * single(1 / 24))))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@lean
def wrap_edges(framed: Singles, rows: int, columns: int) -> None:
    """`framed` is a field laid flat with a border of one cell, which this fills from the opposite sides."""
    pitch = columns + 2
    for row in range(1, rows + 1):
        start = np.uintp(row * pitch)
        framed[start] = framed[start + np.uintp(columns)]
        framed[start + np.uintp(columns + 1)] = framed[start + np.uintp(1)]
    top = framed[:pitch]
    first = framed[pitch:]
    last = framed[rows * pitch :]
    bottom = framed[(rows + 1) * pitch :]
    for x in range(pitch):
        top[x] = last[x]
    for x in range(pitch):
        bottom[x] = first[x]


@lean
def put_in_frame(field: Singles2, framed: Singles) -> None:
    rows, columns = field.shape
    for row in range(rows):
        line = framed[(row + 1) * (columns + 2) + 1 :]
        for x in range(columns):
            line[x] = field[row, x]
    wrap_edges(framed, rows, columns)


@lean
def take_from_frame(framed: Singles, field: Singles2) -> int:
    """Returns how many cells of the field this changes noticeably."""
    rows, columns = field.shape
    moved = np.int32(0)
    for row in range(rows):
        line = framed[(row + 1) * (columns + 2) + 1 :]
        for x in range(columns):
            moved = np.int32(moved + (abs(line[x] - field[row, x]) > NOTICEABLE))
            field[row, x] = line[x]
    return int(moved)
