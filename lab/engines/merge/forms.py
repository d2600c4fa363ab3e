"""The shapes in a picture, whatever their colours: blobs, lines and edges, at each of several scales.

The kinds of shape are Griffin's basic image features (Crosier and Griffin, 2010).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Planes = NDArray[Any]
_SCALES = 4
KINDS = 6 * _SCALES
FORMS = KINDS + 8 * _SCALES + _SCALES * (_SCALES + 1) // 2


def means(planes: Planes) -> Planes:
    each: Planes = planes.mean(axis=(-2, -1))
    return each


def _blurred(planes: Planes) -> Planes:
    for axis in (-2, -1):
        planes = np.roll(planes, 1, axis) + np.roll(planes, -1, axis) + 2 * planes
    return planes / 16


def _halved(planes: Planes) -> Planes:
    planes = planes[..., ::2, :] + planes[..., 1::2, :]
    halves: Planes = (planes[..., ::2] + planes[..., 1::2]) / 4
    return halves


def figure(colours: Planes) -> Planes:
    """Along the line in which the colours of patches differ most, from the commoner end to the rarer."""
    patches = _halved(colours).reshape(len(colours), 3, -1)
    patches = patches - patches.mean(axis=2, keepdims=True)
    line = np.linalg.eigh(patches @ patches.transpose(0, 2, 1))[1][..., -1]
    along = np.einsum("pc,pcn->pn", line, patches)
    planes: Planes = np.einsum(
        "pc,pcyx->pyx", line * np.copysign(1, (along * along * along).sum(axis=1))[:, None], colours
    )
    return planes


def _at_one_scale(plane: Planes, coarser: int) -> tuple[list[Planes], list[Planes]]:
    """The share of each kind of shape; and how strong, sparse, straight and clustered they are."""
    padded = np.pad(plane, ((0, 0), (1, 1), (1, 1)), "wrap")
    slopes = (padded[..., 2:] - padded[..., :-2]) / 2
    across = slopes[:, 1:-1]
    down = (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]) / 2
    bend_across = padded[:, 1:-1, 2:] + padded[:, 1:-1, :-2] - 2 * plane
    bend_down = padded[:, 2:, 1:-1] + padded[:, :-2, 1:-1] - 2 * plane
    twist = slopes[:, 2:] - slopes[:, :-2]
    bowl = bend_across + bend_down
    fold = bend_across - bend_down
    saddle = np.sqrt(fold * fold + twist * twist)
    slope = np.sqrt(across * across + down * down)
    energy = np.sqrt(slope * slope + (bowl * bowl + saddle * saddle) / 2)
    usual = means(energy) + 1e-3
    power = means(energy * energy) + 1e-6

    # An edge, a hole, a blob, a dark line, a light line and a saddle.
    answers = [1.5 * slope, bowl, -bowl, (saddle + bowl) * 0.5**0.5, (saddle - bowl) * 0.5**0.5, saddle]
    strongest = np.max(answers, axis=0)
    kinds = [np.sqrt(means((answer == strongest) * energy) / usual) for answer in answers]

    # Twice the angle of an edge or a line, so that opposite ways add up.
    way = (across * across - down * down + fold * bowl / 2) + 1j * (2 * across * down + twist * bowl / 2)
    length = abs(way)
    total = means(length) + 1e-5
    near = _halved(_halved(way)) if coarser > 1 else _halved(way)
    manner = [means(abs(near)) / total, abs(means(near)) / total, means(near.real) / total]
    manner += [means((way.real**2 - way.imag**2) / (length + 1e-6)) / total]
    manner += [np.log(usual + 0.02), usual / np.sqrt(power), means(np.sqrt(energy)) ** 2 / usual]
    manner += [np.arcsinh(means(bowl * bowl * bowl) / (means(bowl * bowl) + 1e-6) ** 1.5)]
    for _ in range(coarser):
        energy = _halved(energy)
        manner.append(np.log(0.03 + means(abs(energy - _blurred(energy))) / usual))
    return kinds, manner


def measure_forms(planes: Planes) -> list[Planes]:
    """The shares of the kinds of shape come first. The sides must be multiples of 16."""
    planes = (planes - means(planes)[:, None, None]) / (planes.std(axis=(1, 2), keepdims=True) + 0.01)
    kinds: list[Planes] = []
    manners: list[Planes] = []
    for scale in range(_SCALES):
        planes = _blurred(_halved(planes) if scale else planes)
        kind, manner = _at_one_scale(planes, _SCALES - scale)
        kinds += kind
        manners += manner
    return kinds + manners
