import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.state import within
from lab.engines.contract import Engine, Slices
from lab.engines.foraging import colony, painting
from lab.engines.foraging.ground import COLUMNS, FOOD, NEST, ROWS, Paint
from lab.engines.foraging.modes import CELLS, Colony, Search
from lab.engines.foraging.settings import ForagingSettings
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.protocols import Automatic
from lab.engines.raster import draw_strokes
from lab.engines.viewport import Bounds, Scene, Viewport

_BOUNDS = Bounds(-0.1, -0.1, COLUMNS + 0.2, ROWS + 0.2)


@dataclass(frozen=True)
class ForagingViewport(Viewport):
    """`watched` is an ant of a colony, or a square in ACO."""

    ants: bool = True
    trails: bool = True
    watched: int | None = None


@dataclass(frozen=True)
class AntReport:
    """`smells` are what its feelers find, at `tips`; see `colony`."""

    number: int
    place: Floats
    tips: Floats2
    smells: Floats
    carrying: bool
    scouting: bool
    walked: float


@dataclass(frozen=True)
class ForagingFrame(Scene):
    """Places are in squares. `odds` are of the four ways out of the `square` being watched."""

    nest: Floats
    shortest: Floats2
    has_food: bool
    ant: AntReport | None
    square: tuple[int, int] | None
    odds: Floats | None


class Foraging(Engine[ForagingSettings, ForagingViewport], Automatic):
    """Ants that find food, and the shortest way to it."""

    name = "foraging"
    settings_type = ForagingSettings
    viewport_type = ForagingViewport
    interventions = (Paint,)

    def __init__(self, settings: ForagingSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.state: Colony | Search = (Colony if settings.mode == "colony" else Search).new(settings, seed)
        self._nest = self.state.ground == NEST
        self.drop_caches()

    def drop_caches(self) -> None:
        self._shortest: Floats2 | None = None

    def automatic(self) -> dict[str, int]:
        return {"ants": self.settings.count}

    def is_sound(self) -> bool:
        state = self.state
        counts_fit = within(state.ground, 0, NEST) and state.food >= 0 and within(state.trip, 0, 1e18)
        return counts_fit and np.array_equal(state.ground == NEST, self._nest) and state.is_sound()

    def work(self) -> Slices:
        yield None
        self.state.step(self.settings, self.seed, self.steps)
        # Eating only matters to the shortest path once the food at its end is gone.
        if not self.settings.endless and self._shortest is not None and len(self._shortest):
            x, y = np.round(self._shortest[-1] * CELLS).astype(int)
            if not (self.state.ground[max(y - 1, 0) : y + 1, max(x - 1, 0) : x + 1] == FOOD).any():
                self.drop_caches()

    def react(self, intervention: Intervention) -> None:
        assert isinstance(intervention, Paint)
        self.state.repaint(intervention.onto(self.state.ground))
        self.drop_caches()

    @property
    def shortest(self) -> Floats2:
        if self._shortest is None:
            self._shortest = self.state.shortest()
        return self._shortest

    def metrics(self) -> dict[str, float]:
        path, state = self.shortest, self.state
        shortest = math.fsum(map(math.dist, path[1:].tolist(), path.tolist())) if len(path) else math.nan
        return {
            "food": state.food,
            "trip": state.trip if state.trip and len(path) else math.nan,
            "shortest": round(shortest, 9),
        }

    def result(self) -> dict[str, Any]:
        found = {"best": self.state.best_length or None} if isinstance(self.state, Search) else {}
        return {name: None if math.isnan(value) else value for name, value in self.metrics().items()} | found

    def thing_at(self, x: float, y: float, reach: float) -> int | None:
        """What a click there would watch."""
        if isinstance(self.state, Search):
            return int(y) * COLUMNS + int(x) if 0 <= x < COLUMNS and 0 <= y < ROWS else None
        distances = np.hypot(*(self.state.places / CELLS - (x, y)).T)
        return int(distances.argmin()) if distances.min() <= reach else None

    def _report(self, state: Colony, ant: int) -> AntReport:
        colony.feel(state.world, state.ants, ant, smells := np.empty(len(colony.FEELERS)))
        angles = math.atan2(*state.headings[ant, ::-1]) + np.array(colony.FEELERS)
        place = state.places[ant] / CELLS
        tips = place + np.column_stack([np.cos(angles), np.sin(angles)]) * colony.REACH / CELLS
        walked = max(state.walked[ant], 0) / CELLS
        return AntReport(ant, place, tips, smells, bool(state.carrying[ant]), bool(state.scouting[ant]), walked)

    def frame(self, viewport: ForagingViewport) -> ForagingFrame:
        state, watched = self.state, viewport.watched
        ant = square = odds = None
        if isinstance(state, Colony) and watched is not None and watched < len(state.places):
            ant = self._report(state, watched)
        # A close view follows the ant being watched.
        camera = (replace(viewport, centre=tuple(ant.place)) if ant and viewport.zoom > 2 else viewport).camera(_BOUNDS)
        image = painting.ground_image(viewport, camera, state, trails=viewport.trails)
        if isinstance(state, Colony):
            layers = list(painting.ants(viewport, camera, state)) if viewport.ants else []
        else:
            layers = [painting.pheromone(viewport.palette, camera, state)] if viewport.trails else []
            layers += list(painting.paths(viewport, camera, state)) * viewport.ants
            if watched is not None and watched < state.ground.size:
                weights = state.weights(self.settings)[square := divmod(watched, COLUMNS)]
                odds = weights / (weights.sum() or 1.0)
        for layer in layers:
            draw_strokes(image, *layer)
        nest = (
            (np.array(np.divmod(np.flatnonzero(self._nest), state.ground.shape[1])).mean(axis=1)[::-1] + 0.5)
            * ROWS
            / len(state.ground)
        )
        has_food = bool((state.ground == FOOD).any())
        return ForagingFrame(image, _BOUNDS, camera, nest, self.shortest.copy(), has_food, ant, square, odds)
