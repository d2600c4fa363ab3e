"""A universe's cells as a NumPy `.npy` file, [row][column][channel]. A single channel needs no third side."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from lab.core.arrays import Floats3
from lab.core.errors import LabError
from lab.core.state import within
from lab.formats.files import replacing

MAX_SIDE = 4096


def read_grid(path: Path) -> Floats3:
    try:
        # Mapped, so that the header is checked before any memory is spent. This never unpickles.
        grid: Floats3 = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, OverflowError, SyntaxError, TokenError):
        raise LabError(f"{path.name} is not a whole NumPy .npy file of numbers.") from None
    return checked_grid(grid, path.name)


def checked_grid(grid: Floats3, name: str) -> Floats3:
    grid = grid[..., None] if grid.ndim == 2 else grid
    if fault := grid_fault(grid):
        raise LabError(f"{name} {fault}.")
    return np.array(grid, float if grid.dtype.kind == "f" else np.int16, order="C")


def grid_fault(grid: Floats3) -> str | None:
    if grid.ndim != 3 or not 1 <= grid.shape[2] <= 3 or not all(2 <= side <= MAX_SIDE for side in grid.shape[:2]):
        return f"has the shape {grid.shape}; a grid is (rows, columns, up to 3 channels), 2 to {MAX_SIDE} a side"
    if grid.dtype.kind in "fiu" and within(grid, -1, 255):
        return None
    return "must hold only numbers from -1 to 1, or only whole numbers from 0 to 255"


def write_grid(path: Path, grid: Floats3) -> None:
    with replacing(path) as file:
        np.save(file, np.ascontiguousarray(grid))
