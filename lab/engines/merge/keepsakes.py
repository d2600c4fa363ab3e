"""Wallpapers and loops: a rule, grown on a grid of the picture's own shape and drawn edge to edge."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Image
from lab.engines.merge import painting
from lab.engines.merge.family import Rule
from lab.engines.merge.painting import Style
from lab.engines.merge.smooth import MAX_SIDE, SmoothFamily
from lab.engines.merge.trials import start_trial

# It is given the share that is done, and may raise to end the work.
Progress = Callable[[float], object]

# The share of a loop over which its end dissolves into its beginning.
_DISSOLVE = 1 / 3
_CELL_STEPS_A_SLICE = 3_000_000


class Keepsake(NamedTuple):
    """`panes` is how many of the multiverse's panes would fit the picture's shorter side, and so sets the detail."""

    rule: Rule
    style: Style
    width: int
    height: int
    panes: float = 2.0
    seed: int = 0


class _Growth:
    def __init__(self, keepsake: Keepsake, progress: Progress) -> None:
        from scipy.fft import next_fast_len

        self._keepsake = keepsake
        rule = keepsake.rule
        shorter, longer = sorted((keepsake.width, keepsake.height))
        scale = max(shorter / (keepsake.panes * rule.family.side(200)), longer / MAX_SIDE, 1)
        is_smooth = isinstance(rule.family, SmoothFamily)
        # Square cells are sharp only at a whole number of pixels each.
        self._scale = scale if is_smooth else math.ceil(scale - 0.25)
        sides = [max(math.ceil(side / self._scale), 2) for side in (keepsake.height, keepsake.width)]
        rows, columns = (next_fast_len(side, real=True) if is_smooth else side for side in sides)
        self._grids = start_trial([rule], rows, columns, keepsake.seed)
        age = 2 * rule.family.ripe
        stride = max(1, _CELL_STEPS_A_SLICE // (rows * columns))
        for done in range(0, age, stride):
            progress(done / age)
            self.run(min(stride, age - done))

    def run(self, steps: int) -> None:
        self._grids.run(self._keepsake.rule.genes[None], steps)

    def picture(self) -> Image:
        rule, style, width, height, *_ = self._keepsake
        image = np.empty((height, width), np.uint32)
        painting.draw(image, self._grids, rule.genes[None], np.array([[0, 0, width, height]]), self._scale, style)
        return image


def wallpaper(keepsake: Keepsake, progress: Progress = lambda _: None) -> Image:
    return _Growth(keepsake, progress).picture()


def loop(keepsake: Keepsake, count: int, progress: Progress = lambda _: None) -> Iterator[Image]:
    """Frames of which the last leads on to the first, as any other leads to the next.

    The last third dissolves into the steps that came before the first. A second life of the same grid gives those, so
    no frame has to be kept.
    """
    fading = max(1, round(count * _DISSOLVE))
    shown = _Growth(keepsake, lambda share: progress(0.05 * share))
    earlier = deepcopy(shown, {id(keepsake.rule.family): keepsake.rule.family})
    shown.run(fading)
    calmer = painting.Calmer()
    whole = np.array([[0, 0, keepsake.width, keepsake.height]])
    for frame in range(count):
        progress(0.05 + 0.95 * frame / count)
        image = shown.picture()
        if frame >= count - fading:
            share = (frame - (count - fading) + 1) / (fading + 1)
            painting.dissolve(image, earlier.picture(), share * share * (3 - 2 * share))
            earlier.run(1)
        calmer.calm(image, whole, enabled=True)
        yield image
        shown.run(1)
