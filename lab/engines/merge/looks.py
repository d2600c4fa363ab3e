"""How a universe looks, as a row of numbers: the statistics by which people tell textures apart.

They follow Portilla and Simoncelli (2000): the spread of brightness, and the strength, lopsidedness and sparseness of
the detail at each scale. Its forms come last. The atlases hold them, so after a change run `scripts/make_atlas.py`.
"""

from enum import IntEnum
from functools import cache

import numpy as np

from lab.core.arrays import Bytes4, Floats2
from lab.engines.breeding.atlas import Axis
from lab.engines.merge.forms import FORMS, KINDS, Planes, figure, means, measure_forms

_BRIGHTNESS = np.array([0.3, 0.5, 0.2], np.float32)
_WAVELENGTHS = (2.5, 5, 10, 20, 40)


class Look(IntEnum):
    """The first columns."""

    DRIFT = 0  # how much the picture changes over twelve steps
    SCALE = 1  # the logarithm of the typical wavelength
    DENSITY = 2  # how much of it differs from the background
    COLOUR = 3  # how many colours there are, by the room that they take up in the colour cube
    STRAIGHTNESS = 4  # how far edges keep to the rows and columns, or to one way for a stretch
    CONTRAST = 5
    MOTION = 6  # how much it changes in one step
    ROUGHNESS = 7  # how much cells two apart differ, which they do not in a flat or a chequered patch
    GRAIN = 8  # the share of the detail that is as fine as the cells


COLOUR = Axis(Look.COLOUR, "plainer", "more colourful")
# The usual stride would take small shapes all the way to grain.
SIZE = Axis(Look.SCALE, "smaller", "larger", stride=0.4)
AXES = (
    Axis(Look.DRIFT, "calmer", "busier"),
    SIZE,
    Axis(Look.DENSITY, "sparser", "denser"),
    COLOUR,
    Axis(Look.STRAIGHTNESS, "rounder", "straighter"),
)


@cache
def _bands(side: int) -> Planes:
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 1e-9
    octaves = np.log2(frequencies * np.array(_WAVELENGTHS)[:, None, None])
    bands: Planes = (np.cos(np.pi / 2 * octaves.clip(-1, 1)) ** 2).astype(np.float32)
    return bands


def _pooled(planes: Planes, side: int) -> Planes:
    count, rows, columns = planes.shape
    sums: Planes = planes.reshape(count, rows // side, side, columns).sum(axis=2).reshape(count, -1, side).sum(axis=2)
    return sums


def _edges(grey: Planes) -> list[Planes]:
    """How far edges keep one way within small and larger patches and in all, and how far they favour the axes."""
    across = np.roll(grey, 1, 2) - np.roll(grey, -1, 2)
    down = np.roll(grey, 1, 1) - np.roll(grey, -1, 1)
    doubled = (across + 1j * down) ** 2
    energy = abs(doubled)
    total = energy.sum(axis=(1, 2)) + 1e-6
    coherence = [abs(_pooled(doubled, side)).sum(axis=1) / total for side in (4, 8, 16)]
    upright = (doubled**2 / (energy + 1e-9)).real.sum(axis=(1, 2)) / total
    return [*coherence, upright, doubled.real.sum(axis=(1, 2)) / total]


def _shapes(solid: Planes) -> list[Planes]:
    """The length of outline, and Euler's number: patches less holes."""
    right = np.roll(solid, 1, 2)
    below = np.roll(solid, 1, 1)
    pairs = means(solid & right) + means(solid & below)
    euler = means(solid) - pairs + means(solid & right & below & np.roll(right, 1, 1))
    return [np.sqrt(np.maximum(2 * means(solid) - pairs, 0)), np.sign(euler) * np.sqrt(abs(euler))]


def _colourfulness(colours: Planes) -> Planes:
    """Two colours and their blends lie on a line, however strong their contrast."""
    cloud = (colours - means(colours)[..., None, None]).reshape(len(colours), 3, -1)
    covariance = cloud @ cloud.transpose(0, 2, 1) / cloud.shape[2]
    volumes: Planes = np.linalg.det(covariance + 0.01 * np.eye(3)) ** (1 / 6)
    return volumes


def measure_looks(first: Bytes4, following: Bytes4, later: Bytes4, density: Planes | None = None) -> Floats2:
    """From pictures one and twelve steps apart. With no `density`, the background is black."""
    from scipy import fft

    colours = first / np.float32(255)
    grey = np.einsum("pcyx,c->pyx", colours, _BRIGHTNESS)
    mean = means(grey)
    contrast = grey.std(axis=(1, 2))
    motion, drift = (
        np.sqrt(means(abs(first.astype(np.int16) - other)).mean(axis=1) / 255) for other in (following, later)
    )

    details = fft.irfft2(fft.rfft2(grey)[:, None] * _bands(grey.shape[1]), grey.shape[1:])
    squares = details * details
    power = means(squares) + 1e-7
    shares = power / power.sum(axis=1, keepdims=True)
    skew = np.arcsinh(means(squares * details) / power**1.5)
    sparseness = np.log(1 + means(squares * squares) / power**2)
    scale = shares @ np.log2(_WAVELENGTHS)

    roughness = np.sqrt(sum(means(abs(colours - np.roll(colours, 2, axis))).mean(axis=1) for axis in (2, 3)))
    quantiles = np.quantile(grey[:, ::2, ::2].reshape(len(grey), -1), [0.05, 0.25, 0.5, 0.75, 0.95, 0.995], axis=1)
    edges = _edges(grey)
    shapes = [each for cut in (-0.5, 0.3, 1.2) for each in _shapes(grey > (mean + cut * contrast)[:, None, None])]
    named = [drift, scale, np.sqrt(mean if density is None else density), _colourfulness(colours), edges[2] + edges[3]]
    named += [contrast, motion, roughness]
    columns = [*named, *np.sqrt(shares).T, *(power**0.25).T, *skew.T, *sparseness.T, *quantiles, *edges, *shapes]
    forms = measure_forms(grey if density is None else figure(colours))
    return np.column_stack([*columns, *means(colours).T, *colours.std(axis=(2, 3)).T, *forms]).astype(float)


_STATISTICS = 8 + 4 * len(_WAVELENGTHS) + 6 + 5 + 6 + 6
LOOKS = _STATISTICS + FORMS
# The statistics, the kinds of shape, and the other forms. Each group counts for a third of a distance.
GROUPS = (_STATISTICS, KINDS, FORMS - KINDS)
