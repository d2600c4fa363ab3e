"""Members on a map of the first two axes and, beside a lone search, along all axes at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.colours import Palette, blend
from lab.engines.optimize.landscape import Landscape
from lab.engines.raster import Strokes, draw_strokes
from lab.engines.viewport import OPAQUE, Viewport, best_grid
from lab.search.cma import Cloud
from lab.search.colony import AntColony, deviations, rank_weights
from lab.search.optimizer import Optimizer, Population
from lab.search.settings import SearchSettings
from lab.search.swarm import Particles

_BANDS, _MEMBERS_SHOWN, _PROFILES, _AXES_SHOWN, _MODELS = 16, 4000, 120, 60, 60
# Room for the ticks and the title, in points.
_LEFT, _TOP, _BOTTOM, _RIGHT = 52, 26, 38, 14


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Pane:
    """`places` are in the image, and `points` are the same members' first few coordinates."""

    name: str
    box: Box
    best: float
    best_point: Floats
    places: Floats2
    points: Floats2
    scores: Floats
    groups: Ints
    group_word: str


@dataclass(frozen=True)
class LandscapeFrame:
    """`ranges` are those of the map's two axes. `profile` is where all axes are drawn, if they are."""

    image: Image
    title: str
    dimensions: int
    ranges: Floats2
    panes: list[Pane]
    profile: Box | None


class Window(NamedTuple):
    """The part of the square from -1 to 1 that is on show."""

    x: float
    y: float
    reach: float

    def to_image(self, vectors: Floats2, box: Box) -> Floats2:
        flat = vectors[:, :2] if vectors.shape[1] > 1 else np.pad(vectors, ((0, 0), (0, 1)))
        shares = (flat - (self.x, self.y)) / (self.reach, -self.reach) / 2 + 0.5
        return np.multiply(shares, (box.width, box.height), dtype=np.float64)


@lru_cache(maxsize=2)
def _ground(landscape: Landscape, window: Window, width: int, height: int, palette: Palette) -> Image:
    """In bands of equal area, brighter where it is better. The image is shared, and must be copied."""
    if landscape.relief is None:
        return np.full((height, width), OPAQUE | palette.field, np.uint32)
    coarse = math.ceil(
        math.sqrt(width * height * max(2, landscape.space.dimensions * (landscape.optimum is None)) / 1e6)
    )
    x, y = (((np.arange(0, side, coarse) + coarse / 2) / side * 2 - 1) * window.reach for side in (width, height))
    plane = np.column_stack([axis.ravel() for axis in np.meshgrid(window.x + x, window.y - y)]).clip(-1, 1)
    heights = landscape.relief(plane)
    sample = np.sort(heights[np.isfinite(heights)][::13])
    levels = sample[np.arange(1, _BANDS) * len(sample) // _BANDS] if len(sample) else sample
    bands = np.where(np.isfinite(heights), levels.searchsorted(heights), _BANDS).reshape(len(y), len(x))
    shades = [blend(palette.field, palette.accent, 0.05 + 0.42 * (1 - band / _BANDS) ** 2) for band in range(_BANDS)]
    colours = np.array([*shades, palette.window], np.uint32) | np.uint32(OPAQUE)
    return colours[bands].repeat(coarse, axis=0).repeat(coarse, axis=1)[:height, :width]


def inks(palette: Palette) -> tuple[int, ...]:
    return (
        palette.orange,
        palette.blue,
        palette.pink,
        palette.olive,
        palette.violet,
        palette.red,
        palette.green,
        palette.text,
    )


def _curve(points: Floats2, colour: int, width: float, opacity: float = 1.0) -> Strokes:
    return Strokes(points[:-1], points[1:], colour, width, opacity)


def _kernels(
    archive: Floats2, settings: SearchSettings, window: Window, box: Box, ink: int, width: float
) -> Iterator[Strokes]:
    """The Gaussians that ants draw from along each of the two axes, and their sum."""
    flat, weights = np.ascontiguousarray(archive[:, :2]), rank_weights(len(archive), settings.locality)[:_MODELS]
    deviations(flat, settings.spread, sigmas := np.empty((len(weights), flat.shape[1])))
    along = np.linspace(0, 1, 160)
    for axis, centre in enumerate((window.x, window.y)[: flat.shape[1]]):
        places, sigma = centre + (2 * along - 1) * window.reach, np.maximum(sigmas[:, axis, None], window.reach / 150)
        bells = weights[:, None] / sigma * np.exp(-0.5 * ((places - flat[: len(weights), axis, None]) / sigma) ** 2)
        bells = np.vstack([bells[:6], bells.sum(axis=0)]) / max(bells.sum(axis=0).max(), 1e-300) * 0.22 * min(box[2:])
        for index, bell in enumerate(bells):
            x, y = (bell, (1 - along) * box.height) if axis else (along * box.width, box.height - bell)
            is_sum = index == len(bells) - 1
            yield _curve(np.column_stack([x, y]), ink, width * (1.8 if is_sum else 0.9), 1.0 if is_sum else 0.55)


def _habits(
    optimizer: Optimizer[Any],
    state: Population,
    settings: SearchSettings,
    window: Window,
    box: Box,
    ink: int,
    width: float,
) -> Iterator[Strokes]:
    """What is particular to a method: a particle's last move, the ants' kernels, or the strategy's cloud."""
    if isinstance(state, Particles) and state.iterations:
        now, moves = state.members[:_PROFILES], state.velocities[:_PROFILES]
        yield Strokes(window.to_image(now - moves, box), window.to_image(now, box), ink, 1.2 * width, 0.45)
    elif isinstance(optimizer, AntColony):
        yield from _kernels(state.members, settings, window, box, ink, width)
    elif isinstance(state, Cloud) and len(state.centre) > 1:
        covariance = state.covariance[:2, :2] if len(state.axes) else np.diag(state.covariance[0, :2])
        (variances, axes), angles = np.linalg.eigh(covariance), np.linspace(0, math.tau, 60)
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(variances.clip(0)) @ axes.T
        for deviations_out in (1, 2):
            yield _curve(
                window.to_image(state.centre[:2] + deviations_out * state.sigma * ring, box), ink, 1.4 * width, 0.8
            )


def _layout(viewport: Viewport, count: int) -> tuple[list[Box], Box | None]:
    left, top, bottom, right = (round(points * viewport.density) for points in (_LEFT, _TOP, _BOTTOM, _RIGHT))
    if count > 1:
        left, bottom, right = right, right // 2, 0
    columns, rows = best_grid(count, viewport.width, viewport.height - top, 1.25)
    width, height = (viewport.width - (count > 1) * left) // columns, viewport.height // rows
    inner = max(1, height - top - bottom)
    if count == 1:
        side = max(1, min(round(1.3 * inner), round(0.6 * width) - left))
        return [Box(left, top, side, inner)], Box(2 * left + side, top, max(1, width - 2 * left - side - right), inner)
    return [
        Box(n % columns * width + left, n // columns * height + top, max(1, width - left), inner) for n in range(count)
    ], None


def _paste(image: Image, part: Image, box: Box) -> None:
    target = image[box.top : box.top + box.height, box.left : box.left + box.width]
    target[:] = part[: target.shape[0], : target.shape[1]]


def _profiles(
    viewport: Viewport, box: Box, landscape: Landscape, members: Floats2, groups: Ints, best: Floats
) -> Image:
    palette, width, count = viewport.palette, viewport.density, min(members.shape[1], _AXES_SHOWN)
    image, x = (
        np.full((box.height, box.width), OPAQUE | palette.field, np.uint32),
        (np.arange(count) + 0.5) / count * box.width,
    )

    aside = np.array([9 * width, 0])

    def draw(vectors: Floats2, ink: int, weight: float, opacity: float) -> None:
        points = np.stack(np.broadcast_arrays(x, (1 - vectors[:, :count]) / 2 * box.height), axis=2)
        starts, ends = (points[:, :-1], points[:, 1:]) if count > 1 else (points - aside, points + aside)
        draw_strokes(image, starts.reshape(-1, 2), ends.reshape(-1, 2), ink, weight * width, opacity)

    draw_strokes(image, np.column_stack([x, 0 * x]), np.column_stack([x, 0 * x + box.height]), palette.line, width, 0.6)
    shown = slice(None, None, math.ceil(len(members) / min(_PROFILES, 1200 / count)))
    for index, ink in enumerate(inks(palette)):
        draw(members[shown][groups[shown] % len(inks(palette)) == index], ink, 1, 0.4)
    if landscape.optimum is not None:
        draw(landscape.optimum[None], palette.accent, 5, 0.55)
    draw(best[None], palette.text, 1.8, 1.0)
    return image


def paint(
    viewport: Viewport,
    landscape: Landscape,
    racers: dict[str, tuple[Optimizer[Any], Population]],
    settings: SearchSettings,
) -> LandscapeFrame:
    """Zooming closes in on the best point so far."""
    palette, width, reach = viewport.palette, viewport.density, 1 / viewport.zoom
    leader = min((state for _, state in racers.values()), key=lambda state: state.best_score)
    centre = (np.round(np.append(leader.best, 0)[:2] / reach * 2) * reach / 2).clip(reach - 1, 1 - reach)
    window, (boxes, profile) = Window(float(centre[0]), float(centre[1]), reach), _layout(viewport, len(racers))
    image, panes, sign = viewport.blank(palette.window), [], -1 if landscape.space.maximising else 1
    for box, (name, (optimizer, state)) in zip(boxes, racers.items(), strict=True):
        parts, pane = optimizer.parts(state), _ground(landscape, window, box.width, box.height, palette).copy()
        groups = np.concatenate([own.groups(part) * (len(parts) == 1) + n for n, (own, part) in enumerate(parts)])
        shown = slice(None, None, math.ceil(len(groups) / _MEMBERS_SHOWN))
        members, scores = (
            np.concatenate([getattr(part, field) for _, part in parts])[shown] for field in ("members", "scores")
        )
        places, groups, size = (
            window.to_image(members, box),
            groups[shown],
            width * float(np.clip(60 / len(members) ** 0.5, 3, 7)),
        )
        layers = [
            layer
            for n, each in enumerate(parts)
            for layer in _habits(*each, settings, window, box, inks(palette)[n % 8], width)
        ]
        layers.append(Strokes(places, places, palette.field, size + 2 * width))
        layers += [
            Strokes(places[groups % 8 == n], places[groups % 8 == n], ink, size) for n, ink in enumerate(inks(palette))
        ]
        if landscape.optimum is not None:
            arms = window.to_image(landscape.optimum[None], box) + width * np.array(
                [[[-9, 0], [0, -9]], [[9, 0], [0, 9]]]
            )
            layers.append(Strokes(arms[0], arms[1], palette.text, 1.2 * width))
        angles = np.linspace(0, math.tau, 25)
        layers.append(
            _curve(
                window.to_image(state.best[None], box) + 8 * width * np.column_stack([np.cos(angles), np.sin(angles)]),
                palette.text,
                1.8 * width,
            )
        )
        for layer in layers:
            draw_strokes(pane, *layer)
        _paste(image, pane, box)
        if profile:
            _paste(image, _profiles(viewport, profile, landscape, members, groups, state.best), profile)
        word = "island" if len(parts) > 1 else "species" if groups.any() else ""
        points = landscape.real(members)[:, :4]
        panes.append(
            Pane(
                name,
                box,
                sign * state.best_score + 0.0,
                landscape.real(state.best[None])[0, :4],
                places + box[:2],
                points,
                sign * scores,
                groups,
                word,
            )
        )
    middles, halves = ((landscape.high + side * landscape.low)[:2, None] / 2 for side in (1, -1))
    ranges = middles + halves * (centre[: len(middles), None] + (-reach, reach))
    return LandscapeFrame(image, landscape.title, landscape.space.dimensions, ranges, panes, profile)
