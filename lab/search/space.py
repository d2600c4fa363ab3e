"""Where an optimiser of real vectors searches."""

import math
from dataclasses import dataclass, field

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import derive

# Even an unbounded search has an edge, so that a diverging one's numbers stay finite.
_FAR = 1e100


@dataclass(frozen=True, eq=False)
class Space:
    """Searches start between -1 and 1. A `bounded` one stays there, and its problem scales that to its own bounds.

    `levels`, if given, is 0 for a real gene, n for a whole number with n values, and -n for n unordered categories,
    such as -2 for a bit. Values are spread evenly from -1 to 1. With `maximising`, the optimiser is given the negatives
    of the problem's scores. `cost` is a rough figure for scoring one vector, in nanoseconds.
    `low` and `high` are those bounds, if it has any.
    """

    dimensions: int
    bounded: bool = False
    maximising: bool = False
    levels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    cost: float = 1000.0
    low: Floats | float = -1.0
    high: Floats | float = 1.0

    @property
    def edge(self) -> float:
        return 1.0 if self.bounded else _FAR

    def real(self, vectors: Floats2) -> Floats2:
        """In the problem's own units."""
        if not self.bounded:
            return vectors
        low, high = self.low, self.high
        points: Floats2 = ((low + high) / 2 + vectors * ((high - low) / 2)).clip(low, high)
        return np.where(self.levels, points.round(), points) if len(self.levels) else points

    def vectors(self, points: Floats2) -> Floats2:
        """The reverse of `real`."""
        return np.ascontiguousarray((points - (self.low + self.high) / 2) / ((self.high - self.low) / 2))


@kernel
def confine(vectors: Floats2, edge: float, levels: Ints) -> None:
    genes = vectors.reshape(-1)
    for gene in range(len(genes)):
        genes[gene] = min(max(genes[gene], -edge), edge)
    for gene in range(len(levels)):
        gaps = abs(levels[gene]) - 1
        for member in range(len(vectors) if levels[gene] else 0):
            vectors[member, gene] = np.rint((vectors[member, gene] + 1) / 2 * gaps) * 2 / max(gaps, 1) - 1


@lean
def two_uniforms(key: int, counter: int) -> tuple[float, float]:
    """Both in [0, 1), for the price of one."""
    bits = derive(key, counter)
    return (bits & 0xFFFFFFFF) * 2.0**-32, (bits >> 32 & 0xFFFFFFFF) * 2.0**-32


@lean
def fill_normal(key: int, values: Floats) -> None:
    """Mean 0 and deviation 1, by Marsaglia's polar method."""
    filled = draws = 0
    while filled < len(values):
        x, y = two_uniforms(key, draws)
        x, y, draws = 2 * x - 1, 2 * y - 1, draws + 1
        square = x * x + y * y
        if 0 < square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            values[min(filled + 1, len(values) - 1)], values[filled] = y * scale, x * scale
            filled += 2
