"""The growth step of Lenia (Chan, 2019)."""

import numpy as np

from lab.core.machine.kernels import kernel
from lab.engines.fields.singles import NOTICEABLE, ONE, TWO, ZERO, Singles, bell, clipped, single

POLYNOMIAL = 1
GAUSSIAN = 2


@kernel
def grow(cells: Singles, potential: Singles, shape: int, mu: float, sigma: float, dt: float) -> int:
    """A <- clip(A + dt G(U), 0, 1). Returns how many cells moved noticeably."""
    centre = single(mu)
    sharpness = single(1 / sigma)
    pace = single(dt)
    moved = np.int32(0)
    for at in range(len(cells)):
        z = (potential[at] - centre) * sharpness
        if shape == POLYNOMIAL:
            height = clipped(ONE - z * z * single(1 / 9), ZERO, ONE)
            height *= height
            height *= height
        elif shape == GAUSSIAN:
            height = bell(z)
        else:
            height = ONE if abs(z) <= ONE else ZERO
        grown = clipped(cells[at] + pace * (TWO * height - ONE), ZERO, ONE)
        moved = np.int32(moved + (abs(grown - cells[at]) > NOTICEABLE))
        cells[at] = grown
    return int(moved)
