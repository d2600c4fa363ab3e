"""Gaussian units as least squares handles them, and where they are put.

No unit is centred on a row, because a saved model would then hold that row. A centre is a blend of several.
"""

from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats, Floats2
from lab.engines.train.network import Shape

BLENDED_ROWS = 3
# Each row's weight in a blend is drawn from this range, so that a blend of rows on a grid is not on the grid.
BLEND_WEIGHTS = (0.7, 1.3)
_SLICE_FLOPS = 4e8


class Units(NamedTuple):
    """Both are [unit][input]. A unit responds with exp(-|slopes * x - offsets|² / 2)."""

    slopes: Floats2
    offsets: Floats2

    @classmethod
    def at(cls, centres: Floats2, slopes: Floats | Floats2) -> "Units":
        return cls(np.broadcast_to(slopes, centres.shape), centres * slopes)

    @classmethod
    def joined(cls, groups: Sequence["Units"]) -> "Units":
        return cls(np.vstack([group.slopes for group in groups]), np.vstack([group.offsets for group in groups]))

    def squared_distances(self, rows: NDArray[Any]) -> NDArray[Any]:
        """As [unit][row], in the precision of `rows`."""
        factors = np.column_stack([self.slopes**2, -2 * self.slopes * self.offsets, (self.offsets**2).sum(axis=1)])
        powers = np.column_stack([rows**2, rows, np.ones(len(rows), rows.dtype)])
        squares: NDArray[Any] = factors.astype(rows.dtype) @ powers.T
        return squares

    def responses(self, rows: NDArray[Any]) -> NDArray[Any]:
        """As [unit][row]."""
        squares = self.squared_distances(rows)
        squares *= -0.5
        # Products of smaller responses would be subnormal, and those are slow.
        np.exp(squares.clip(-40, 0, out=squares), out=squares)
        return squares

    def slices(self, rows: int) -> Iterator[slice]:
        """Runs of rows that each take a short time."""
        count, inputs = self.slopes.shape
        size = max(1, int(_SLICE_FLOPS / (count * (count + 4 * inputs + 300))))
        return (slice(start, start + size) for start in range(0, rows, size))


class Network(NamedTuple):
    """`weights` are [unit][output]."""

    units: Units
    weights: Floats2
    biases: Floats

    @classmethod
    def of(cls, shape: Shape, vector: Floats) -> "Network":
        ends = [shape.inputs * shape.units, (2 * shape.inputs + 1) * shape.units]
        scales, bumps, outputs = np.split(vector, ends)
        bumps = bumps.reshape(shape.units, -1)
        outputs = outputs.reshape(shape.outputs, -1)
        widths = np.abs(bumps[:, :1]).clip(1e-12)
        units = Units(scales.reshape(shape.units, -1) / widths, bumps[:, 1:] / widths)
        return cls(units, outputs[:, :-1].T, outputs[:, -1])

    def vector(self) -> Floats:
        bumps = np.insert(self.units.offsets, 0, 1.0, axis=1)
        outputs = np.column_stack([self.weights.T, self.biases])
        return np.concatenate([self.units.slopes.ravel(), bumps.ravel(), outputs.ravel()])

    def extended(self, units: Units, weights: Floats2) -> "Network":
        return Network(Units.joined([self.units, units]), np.vstack([self.weights, weights]), self.biases)


def spread_centres(
    distinct: Floats2, slopes: Floats, count: int, rng: np.random.Generator
) -> Generator[None, None, Floats2]:
    """Each blends the neighbours of a row that is drawn by its distance from those before, as in k-means++."""
    scaled = distinct * slopes
    lengths = (scaled**2).sum(axis=1)
    gaps = np.full(len(distinct), 1e300)
    blended = min(BLENDED_ROWS, len(distinct))
    centres = np.empty((count, distinct.shape[1]))
    for unit in range(count):
        sums = (gaps + 1e-12).cumsum()
        drawn = min(int(sums.searchsorted(rng.random() * sums[-1], "right")), len(sums) - 1)
        distances = np.sqrt((lengths + lengths[drawn] - 2 * (scaled @ scaled[drawn])).clip(0))
        gaps = np.minimum(gaps, distances)
        weights = rng.uniform(*BLEND_WEIGHTS, blended)
        centres[unit] = weights @ distinct[distances.argpartition(blended - 1)[:blended]] / weights.sum()
        if unit % 32 == 31:
            yield
    return centres


def along_input(rows: Floats2, column: int, count: int, rng: np.random.Generator) -> Units | None:
    """Units that heed one input alone, and lie closer where its values do. None if it has hardly any values."""
    knots = np.unique(np.quantile(rows[:, column], np.linspace(0.01, 0.99, count)).round(3))
    if len(knots) < 3:
        return None
    widths = np.gradient(knots)
    slopes = np.zeros((len(knots), rows.shape[1]))
    slopes[:, column] = 1 / widths
    places = knots + widths * rng.choice([-1, 1], len(knots)) * rng.uniform(0.05, 0.15, len(knots))
    return Units(slopes, slopes * places[:, None])
