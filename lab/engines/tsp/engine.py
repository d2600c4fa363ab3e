import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Indices, Indices2, Ints2
from lab.core.errors import LabError
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Input, Slices, Standing
from lab.engines.raster import Strokes, draw_strokes
from lab.engines.tsp import painting
from lab.engines.tsp.ants import LEAST_PHEROMONE, Colony, lay_pheromone
from lab.engines.tsp.distances import Map, tour_length
from lab.engines.tsp.settings import MAX_CITIES, RouteSettings
from lab.engines.viewport import Scene, Viewport
from lab.formats.tsplib import MAX_COORDINATE, read_tsplib

_RANDOM_MAP_SIDE = 256
_ANTS_SHOWN = 100


@dataclass
class RouteState:
    pheromone: Floats2
    tours: Indices2
    lengths: Floats
    best_tour: Indices
    best_length: float
    improved_at: int


@dataclass(frozen=True)
class RouteViewport(Viewport):
    ants: bool = True
    trails: bool = True
    best_tour: bool = True
    city: int | None = None


@dataclass(frozen=True)
class RouteFrame(Scene):
    """`places` are the cities in the image. `tours` are the first few ants' latest; there are none at step 0."""

    places: Floats2
    city_size: float
    tours: Indices2
    lengths: Floats
    city: int | None
    odds: Floats | None
    layers: list[Strokes]


class Routes(Engine[RouteSettings, RouteViewport]):
    """Ants that search for the shortest closed tour of a map."""

    name = "tsp"
    settings_type = RouteSettings
    viewport_type = RouteViewport
    input_help = "a TSPLIB file of type EUC_2D (default: a random map)"
    replaced_by_input = ("cities", "aspect")
    is_search = True
    default_steps = 2000

    @classmethod
    def read(cls, name: str) -> Input:
        path = Path(name)
        cities = read_tsplib(path)
        if len(cities) > MAX_CITIES:
            raise LabError(f"{path.name} has {len(cities):,} cities; the ant system takes up to {MAX_CITIES:,}.")
        return Input(path.name, {"cities": cities}, path=path.absolute())

    @classmethod
    def accepts(cls, source: Input) -> bool:
        cities = source.arrays.get("cities", np.empty(0))
        is_table = cities.dtype == float and cities.ndim == 2 and cities.shape[1] == 2
        return is_table and 0 < len(cities) <= MAX_CITIES and within(cities, -MAX_COORDINATE, MAX_COORDINATE)

    def __init__(self, settings: RouteSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        rng = generator(seed)
        if source:
            self.land = Map(source.arrays["cities"], rounded=True)
        else:
            spots = rng.choice(
                round(_RANDOM_MAP_SIDE * settings.aspect) * _RANDOM_MAP_SIDE, settings.cities, replace=False
            )
            self.land = Map(np.column_stack(np.divmod(spots, _RANDOM_MAP_SIDE)).astype(float), rounded=False)
        count, ants = len(self.land.cities), settings.population
        # Until the ants have walked, any tour will do as an answer.
        tour = rng.permutation(count).astype(np.int32)
        length = tour_length(self.land, tour)
        pheromone = np.full((count, count), settings.pheromone)
        self.state: RouteState = RouteState(pheromone, np.tile(tour, (ants, 1)), np.full(ants, length), tour, length, 0)
        self._colony = Colony(self.land)
        self.forget()

    def is_sound(self) -> bool:
        state = self.state
        tours = np.sort(np.vstack([state.tours, state.best_tour]))
        amounts_fit = within(state.pheromone, LEAST_PHEROMONE, 1e40) and within(state.lengths, 0, 1e40)
        return amounts_fit and within(state.best_length, 0, 1e40) and bool((tours == np.arange(tours.shape[1])).all())

    def forget(self) -> None:
        self._trails: tuple[Ints2, Floats] | None = None

    def work(self) -> Slices:
        state, settings = self.state, self.settings
        tours, lengths = np.empty_like(state.tours), np.empty_like(state.lengths)
        yield from self._colony.prepare(state.pheromone, settings.alpha, settings.beta)
        yield None
        yield from self._colony.walk(settings.wander, self.seed, self.steps, tours, lengths)
        yield None
        lay_pheromone(state.pheromone, settings.evaporation, settings.deposit, tours, lengths)
        state.tours, state.lengths = tours, lengths
        winner = lengths.argmin()
        # The margin keeps the same tour, summed from another city, from counting as a gain.
        if self.steps == 0 or lengths[winner] < state.best_length * (1 - 1e-14):
            state.best_tour, state.best_length = tours[winner].copy(), float(lengths[winner])
            state.improved_at = self.steps + 1
        self.forget()

    def metrics(self) -> dict[str, float]:
        if self.steps == 0:
            return {"best": math.nan, "mean": math.nan}
        return {"best": self.state.best_length, "mean": float(self.state.lengths.mean())}

    def has_converged(self) -> bool:
        return self.steps >= self.state.improved_at + 50

    def standing(self) -> Standing:
        return Standing(self.state.best_length, self.steps * self.settings.population)

    def result(self) -> dict[str, Any]:
        tour, length = self.state.best_tour, self.state.best_length
        from_first_city = np.roll(tour, -tour.argmin()) + 1
        return {"length": int(length) if self.land.rounded else length, "tour": from_first_city.tolist()}

    def frame(self, viewport: RouteViewport) -> RouteFrame:
        state, settings = self.state, self.settings
        points = self.land.cities * (1, -1)  # north is up
        bounds = painting.map_bounds(points)
        camera = viewport.camera(bounds)
        places = camera.to_image(points)
        if viewport.trails and self._trails is None:
            self._trails = painting.visible_trails(state.pheromone)
        tour = state.best_tour if viewport.best_tour and self.steps else None
        layers = list(painting.layers(viewport, places, self._trails if viewport.trails else None, tour))
        image = viewport.blank(viewport.palette.field)
        for layer in layers:
            draw_strokes(image, *layer)
        odds = None
        if viewport.city is not None and viewport.city < len(places):
            odds = self._colony.odds(viewport.city, state.pheromone, settings.alpha, settings.beta)
        shown = slice(_ANTS_SHOWN if self.steps and viewport.ants else 0)
        size = painting.city_size(viewport, len(places))
        tours, lengths = state.tours[shown].copy(), state.lengths[shown].copy()
        return RouteFrame(image, bounds, camera, places, size, tours, lengths, viewport.city, odds, layers)
