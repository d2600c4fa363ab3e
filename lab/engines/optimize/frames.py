"""What the view of a landscape asks for and gets. Points are in the problem's own units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.colours import Palette, blend
from lab.engines.optimize.landscape import Landscape
from lab.engines.optimize.settings import OptimizeSettings
from lab.engines.viewport import OPAQUE, Viewport, best_grid
from lab.search.cma import CmaState
from lab.search.colony import AntColony, deviations, rank_weights
from lab.search.optimizer import Optimizer, Population
from lab.search.settings import SearchSettings
from lab.search.swarm import Particles

_BANDS, _MEMBERS_SHOWN, _MOVES_SHOWN, AXES_SHOWN, _MODELS = 16, 2000, 120, 60, 60

# The least and the greatest value along each of the map's two axes.
Region = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class LandscapeViewport(Viewport):
    """With no `region`, zooming closes in on the best point so far."""

    region: Region | None = None


class Trace(NamedTuple):
    """A line on the map, broken at NaNs, that shows what a method is doing on one island."""

    points: Floats2
    island: int
    is_bold: bool


@dataclass(frozen=True)
class Pane:
    """`points` have the first few coordinates of members, and `shares` say how far each is along its range."""

    name: str
    title: str
    best: float
    best_point: Floats
    best_shares: Floats
    points: Floats2
    shares: Floats2
    scores: Floats
    groups: Ints
    group_word: str
    traces: list[Trace]


@dataclass(frozen=True)
class LandscapeFrame:
    ground: Image
    region: Region
    title: str
    dimensions: int
    optimum: Floats | None
    optimum_shares: Floats | None
    panes: list[Pane]


@lru_cache(maxsize=2)
def _ground(landscape: Landscape, window: Region, width: int, height: int, palette: Palette) -> Image:
    """In bands of equal area, brighter where it is better. `window` is a part of the square from -1 to 1."""
    if landscape.relief is None:
        return np.full((1, 1), OPAQUE | palette.field, np.uint32)
    cost = max(2, landscape.space.dimensions if landscape.optimum is None else 0)
    coarse = math.ceil(math.sqrt(width * height * cost / 1e6))
    x, y = (
        np.linspace(*span, 2 * math.ceil(side / coarse) + 1)[1::2]
        for span, side in zip(window, (width, height), strict=True)
    )
    plane = np.column_stack([axis.ravel() for axis in np.meshgrid(x, y[::-1])])
    heights = np.where((abs(plane) <= 1).all(axis=1), landscape.relief(plane.clip(-1, 1)), np.nan)
    sample = np.sort(heights[np.isfinite(heights)][::13])
    levels = sample[np.arange(1, _BANDS) * len(sample) // _BANDS] if len(sample) else sample
    bands = np.where(np.isfinite(heights), levels.searchsorted(heights), _BANDS).reshape(len(y), len(x))
    shades = [blend(palette.field, palette.accent, 0.05 + 0.42 * (1 - band / _BANDS) ** 2) for band in range(_BANDS)]
    colours = np.array([*shades, palette.window], np.uint32) | np.uint32(OPAQUE)
    return colours[bands]


def flat(points: Floats2) -> Floats2:
    """The first two coordinates. A function of one has 0 for the second."""
    return np.pad(points[:, :2], ((0, 0), (0, 2 - points[:, :2].shape[1])))


def _bells(archive: Floats2, settings: SearchSettings, window: Floats2) -> Iterator[tuple[Floats2, bool]]:
    """The Gaussians that ants draw from along each of the two axes, and their sum, standing on the map's edges."""
    models = np.ascontiguousarray(archive[:, :2])
    weights = rank_weights(len(archive), settings.locality)[:_MODELS]
    deviations(models, settings.spread, sigmas := np.empty((len(weights), models.shape[1])))
    for axis in range(models.shape[1]):
        places = np.append(np.linspace(window[axis, 0], window[axis, 1], 160), np.nan)
        sigma = np.maximum(sigmas[:, axis, None], np.ptp(window[axis]) / 300)
        bells = weights[:, None] / sigma * np.exp(-0.5 * ((places - models[: len(weights), axis, None]) / sigma) ** 2)
        bells *= 0.2 * np.ptp(window[1 - axis]) / max(np.nanmax(bells.sum(axis=0)), 1e-300)
        for curves, is_sum in ((bells[:6], False), (bells.sum(axis=0)[None], True)):
            points = np.column_stack([np.tile(places, len(curves)), window[1 - axis, 0] + curves.ravel()])
            yield points[:, ::-1] if axis else points, is_sum


def _habits(
    optimizer: Optimizer[Any], state: Population, settings: SearchSettings, window: Floats2
) -> Iterator[tuple[Floats2, bool]]:
    """What is particular to a method: a particle's last move, the ants' kernels, or the strategy's cloud."""
    if isinstance(state, Particles) and state.iterations:
        now = flat(state.members[:_MOVES_SHOWN])
        yield np.hstack([now - flat(state.velocities[:_MOVES_SHOWN]), now, now * np.nan]).reshape(-1, 2), False
    elif isinstance(optimizer, AntColony):
        yield from _bells(state.members, settings, window)
    elif isinstance(state, CmaState) and len(state.centre) > 1:
        covariance = state.covariance[:2, :2] if len(state.axes) else np.diag(state.covariance[0, :2])
        variances, axes = np.linalg.eigh(covariance)
        angles = np.linspace(0, math.tau, 60)
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(variances.clip(0)) @ axes.T
        for deviations_out in (1, 2):
            yield state.centre[:2] + deviations_out * state.sigma * ring, True


def landscape_frame(
    viewport: LandscapeViewport,
    landscape: Landscape,
    racers: dict[str, tuple[Optimizer[Any], Population]],
    settings: OptimizeSettings,
) -> LandscapeFrame:
    middle = np.append((landscape.high + landscape.low) / 2, 0)[:2]
    half = np.append((landscape.high - landscape.low) / 2, 1)[:2]
    half = np.where(half > 0, half, 1)
    if viewport.region:
        window = (np.array(viewport.region) - middle[:, None]) / half[:, None]
    else:
        reach = 1 / viewport.zoom
        leader = min((state for _, state in racers.values()), key=lambda state: state.best_score)
        centre = (np.round(flat(leader.best[None])[0] / reach * 2) * reach / 2).clip(reach - 1, 1 - reach)
        window = centre[:, None] + (-reach, reach)
    sign = -1 if landscape.space.maximising else 1

    def both(vectors: Floats2) -> tuple[Floats2, Floats2]:
        return landscape.real(vectors)[:, :4], (vectors[:, :AXES_SHOWN] + 1) / 2

    panes: list[Pane] = []
    for name, (optimizer, state) in racers.items():
        parts = optimizer.parts(state)
        groups = np.concatenate([own.groups(part) * (len(parts) == 1) + n for n, (own, part) in enumerate(parts)])
        shown = slice(None, None, math.ceil(len(groups) / _MEMBERS_SHOWN))
        members = np.concatenate([part.members for _, part in parts])[shown]
        scores = sign * np.concatenate([part.scores for _, part in parts])[shown]
        traces = [
            Trace(middle + half * points, island, is_bold)
            for island, part in enumerate(parts)
            for points, is_bold in _habits(*part, settings, window)
        ]
        word = "island" if len(parts) > 1 else "species" if groups.any() else ""
        (best,), (shares,) = both(state.best[None])
        title = settings.declared()["optimizer"].text(settings.optimizers[len(panes)])
        score = sign * state.best_score + 0.0
        panes.append(Pane(name, title, score, best, shares, *both(members), scores, groups[shown], word, traces))
    columns, rows = best_grid(len(panes), viewport.width, viewport.height, 1.25)
    size = max(1, round(viewport.width / max(columns, 1.7))), max(1, viewport.height // rows)
    ground = _ground(landscape, _region(window), *size, viewport.palette)
    optimum = (None, None) if landscape.optimum is None else tuple(each[0] for each in both(landscape.optimum[None]))
    region = _region(middle[:, None] + half[:, None] * window)
    return LandscapeFrame(ground, region, landscape.title, landscape.space.dimensions, optimum[0], optimum[1], panes)


def _region(spans: Floats2) -> Region:
    (left, right), (low, high) = spans.tolist()
    return (left, right), (low, high)
