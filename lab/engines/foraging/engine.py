import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.state import within
from lab.engines.contract import Engine, Slices
from lab.engines.foraging import colony, painting
from lab.engines.foraging.ground import BRIDGES, COLUMNS, FOOD, GATES, NEST, ROWS, Paint
from lab.engines.foraging.modes import CELLS, Colony, Rivals, Search, nest_centre
from lab.engines.foraging.settings import ForagingSettings
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.protocols import Automatic
from lab.engines.raster import Strokes, draw_strokes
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
    """`smells` are what its feelers find, and `strengths` how much of the trail that it wants; see `colony`."""

    colony: int
    place: Floats
    heading: float
    smells: Floats
    strengths: Floats
    carrying: bool
    scouting: bool

    @property
    def chosen(self) -> int:
        """The feeler that it turns to."""
        return int(self.smells.argmin())


@dataclass(frozen=True)
class ForagingFrame(Scene):
    """Places are in squares. `odds` are of the four ways out of the `square` being watched.

    `shares` are those of a bridge's branches, and `loads` what each colony has brought home.
    """

    nests: Floats2
    shares: dict[str, float]
    loads: list[int]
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
        kind = Search if settings.mode == "aco" else Rivals if settings.scene == "rivals" else Colony
        self.state: Colony | Search = kind.new(settings, seed)
        self._colonies = self.state.colonies if isinstance(self.state, Colony) else []
        grounds = [each.ground for each in self._colonies] or [self.state.ground]
        self._nests = np.array([nest_centre(ground) * ROWS / len(ground) for ground in grounds])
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
            **self._shares(),
            **({"rival_food": state.rival.food} if isinstance(state, Rivals) else {}),
        }

    def _shares(self) -> dict[str, float]:
        """Of the traffic over a bridge. Counting whole branches would favour the longer one."""
        if self.settings.scene not in BRIDGES:
            return {}
        counts = {branch: self.state.traffic(*gate) for branch, gate in GATES.items()}
        total = sum(counts.values())
        return {branch: count / total if total else math.nan for branch, count in counts.items()}

    def result(self) -> dict[str, Any]:
        found = {"best": self.state.best_length or None} if isinstance(self.state, Search) else {}
        return {name: None if math.isnan(value) else value for name, value in self.metrics().items()} | found

    def thing_at(self, x: float, y: float, reach: float) -> int | None:
        """What a click there would watch."""
        if isinstance(self.state, Search):
            return int(y) * COLUMNS + int(x) if 0 <= x < COLUMNS and 0 <= y < ROWS else None
        distances = np.hypot(*(np.vstack([each.places for each in self._colonies]) / CELLS - (x, y)).T)
        return int(distances.argmin()) if distances.min() <= reach else None

    def _report(self, watched: int | None) -> AntReport | None:
        """A rival's ants are numbered on from the first colony's."""
        if watched is None or watched >= sum(len(each.places) for each in self._colonies):
            return None
        number, ant = divmod(watched, len(self._colonies[0].places))
        own = self._colonies[number]
        smells, strengths = np.empty((2, len(colony.FEELERS)))
        colony.feel(own.world, own.ants, ant, smells, strengths)
        place, heading = own.places[ant] / CELLS, math.atan2(*own.headings[ant, ::-1])
        return AntReport(number, place, heading, smells, strengths, bool(own.carrying[ant]), bool(own.scouting[ant]))

    def frame(self, viewport: ForagingViewport) -> ForagingFrame:
        state, watched, palette = self.state, viewport.watched, viewport.palette
        ant = self._report(watched)
        square = odds = None
        # A close view follows the ant being watched.
        camera = (replace(viewport, centre=tuple(ant.place)) if ant and viewport.zoom > 2 else viewport).camera(_BOUNDS)
        scents = painting.scents(palette, self._colonies, (ant.colony, ant.carrying) if ant else None)
        image = painting.ground_image(viewport, camera, state.ground, scents if viewport.trails else [])
        layers: list[Strokes] = []
        if isinstance(state, Search):
            layers += [painting.pheromone(palette, camera, state)] if viewport.trails else []
            layers += painting.paths(viewport, camera, state) if viewport.ants else []
            if watched is not None and watched < state.ground.size:
                weights = state.weights(self.settings)[square := divmod(watched, COLUMNS)]
                odds = weights / (weights.sum() or 1.0)
        elif viewport.ants:
            for each, ink in zip(self._colonies, painting.ant_colours(palette, len(self._colonies)), strict=True):
                layers += painting.ants(viewport, camera, each, ink, 0.18 if ant else 1.0)
        for layer in layers:
            draw_strokes(image, *layer)
        tallies = self._nests.copy(), self._shares(), [each.food for each in self._colonies]
        has_food = bool((state.ground == FOOD).any())
        return ForagingFrame(image, _BOUNDS, camera, *tallies, self.shortest.copy(), has_food, ant, square, odds)
