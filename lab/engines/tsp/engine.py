import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lab.core.arrays import Floats2, Indices, Ints
from lab.core.errors import LabError
from lab.core.numbers import short_number
from lab.core.state import within
from lab.core.streams import generator, subkey
from lab.engines.attachments import Attaching, with_attached
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.protocols import Automatic, Exporting, Handiwork, Handmade, Searching, TakingData
from lab.engines.tabular import Tabular
from lab.engines.tsp import editing, maps
from lab.engines.tsp.actions import AddCity, DeleteCity, MoveCity, StartFrom, TakeBack, Visit
from lab.engines.tsp.feasible import valid_tour
from lab.engines.tsp.frames import Portrait, RouteFrame, RouteViewport, paint
from lab.engines.tsp.neighbours import along_curve, flat_places
from lab.engines.tsp.projection import Projection
from lab.engines.tsp.settings import RouteSettings
from lab.engines.tsp.solvers.base import Solver, SolverState, are_tours
from lab.engines.tsp.solvers.registry import KINDS
from lab.engines.tsp.terrain import Terrain
from lab.formats.files import naming, note_read
from lab.formats.itineraries import Itinerary, write_geojson, write_legs
from lab.formats.navigation import write_gpx, write_kml, write_links, write_sheet
from lab.formats.options import AS_FOUND, PLACE_OPTIONS, ReadOptions, without_flags
from lab.formats.places import held_places
from lab.formats.problems import FARES, Problem
from lab.formats.tsplib import write_tour
from lab.search.stopping import Progress, StopRule, When

_EDITED = ", edited"
_MOST_LISTED = 5000
_WRITERS = {
    "csv-out": write_legs,
    "geojson-out": write_geojson,
    "gpx-out": write_gpx,
    "kml-out": write_kml,
    "links-out": write_links,
    "sheet-out": write_sheet,
}


@dataclass
class RouteState:
    """`origins` says which city of the first map each one is, or -1. `own` is the user's tour so far."""

    points: Floats2
    origins: Ints
    own: Ints
    solvers: dict[str, SolverState]


class Routes(
    Engine[RouteSettings, RouteViewport], Tabular, TakingData, Searching, Exporting, Handmade, Automatic, Attaching
):
    """The shortest route through every city of a map."""

    name = "tsp"
    settings_type = RouteSettings
    viewport_type = RouteViewport
    interventions = (AddCity, MoveCity, DeleteCity, StartFrom, Visit, TakeBack)
    input_help = (
        "a table of places or fares, GPX, KML, GeoJSON, TSPLIB, or europe, usa or world (default: a random map)"
    )
    read_options = PLACE_OPTIONS
    attachments: ClassVar = {FARES: "a table of road times or distances, which is joined to the places by their names"}
    resizable = ("",)

    @classmethod
    def read(cls, name: str, options: ReadOptions = AS_FOUND) -> Input:
        if name.lower() in maps.REAL_MAPS:
            return Input(name.lower(), maps.real_map(name.lower()).arrays(), built_in=True)
        problem = maps.read_map(path := Path(name), options)
        implied = {"route": problem.ends, "home": problem.handle(problem.tour[0])} if problem.ends else {}
        if problem.ends == "open" and len(problem) > 1:
            implied["end"] = problem.handle(problem.tour[-1])
        read = Input(path.name, problem.arrays(), path=path.absolute(), notes=problem.notes, options=options)
        return replace(read, implied=implied)

    @classmethod
    def attach(cls, source: Input | None, name: str, path: Path) -> Input:
        if source is None:
            raise LabError("Fares are joined to places by their names, so give the places too, as a file or as europe.")
        fares = maps.read_map(path)
        # The options of reading are for the places, so advice to use one would mislead.
        fares = replace(fares, notes=tuple(f"{path.name}: {without_flags(note)}" for note in fares.notes))
        note_read(path)
        with naming(path):
            joined = Problem.of(source.arrays).with_fares(fares)
        attached = with_attached(source, {FARES: joined.costs}, {FARES: path.absolute()})
        return replace(attached, notes=(*source.notes, *joined.notes), options=source.options, implied=source.implied)

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        problem = held_places(data, options)
        return Input("the places in memory", problem.arrays(), notes=problem.notes, options=options)

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return Problem.fits(source.arrays)

    def __init__(self, settings: RouteSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._first_map = problem = Problem.of(source.arrays) if source else maps.built_in_map(settings, seed)
        self._first_home = problem.find(settings.home) if settings.home.strip() else -1
        end = problem.find(settings.end) if settings.end.strip() else -1
        # A route that ends at its home is a round trip.
        self._first_end = -1 if end == self._first_home else end
        self._is_open = self._first_end >= 0 or (settings.route == "open" and end < 0)
        self.state: RouteState = RouteState(problem.points.copy(), np.arange(len(problem)), np.arange(0), {})
        self._terrain: Terrain | None = None
        self._portraits: list[Portrait] = []
        terrain = self.terrain
        self._check(terrain)
        if len(problem.tour):
            tour = self._allowed(problem.tour)
        else:
            # Until a solver has taken a step, any tour will do as an answer.
            is_quick = settings.solver == "auto" and not problem.needs_table
            route = along_curve(flat_places(terrain.land)) if is_quick else generator(seed, 0).permutation(len(problem))
            tour = valid_tour(terrain, terrain.tour(terrain.from_home(route)), seed)
        seeded = len(problem.tour) > 0
        self.state.solvers = {name: SolverState(tour.copy(), terrain.length(tour), seeded) for name in settings.solvers}

    def _survey(self, points: Floats2, origins: Ints) -> Terrain:
        home, end = (
            int((origins == city).argmax()) if city >= 0 else -1 for city in (self._first_home, self._first_end)
        )
        return Terrain(self._first_map.edited(points, origins), is_open=self._is_open, home=home, end=end)

    def _check(self, terrain: Terrain) -> None:
        for name in self.settings.solvers:
            KINDS[name](name, terrain, self.settings, SolverState(terrain.anchors, 0.0), 0).check()

    @property
    def terrain(self) -> Terrain:
        if self._terrain is None:
            self._terrain = self._survey(self.state.points, self.state.origins)
            self._surveyed = self.state.origins.copy()
        return self._terrain

    def drop_caches(self) -> None:
        self._portraits = []
        if self._terrain and not (
            np.array_equal(self._terrain.problem.points, self.state.points)
            and np.array_equal(self._surveyed, self.state.origins)
        ):
            self._terrain = None

    def adjusted(self) -> None:
        self._portraits = []

    def _solvers(self) -> dict[str, Solver]:
        key = subkey(self.seed, self.steps)
        return {
            name: KINDS[name](name, self.terrain, self.settings, SolverState(**vars(state)), key)
            for name, state in self.state.solvers.items()
        }

    def automatic(self) -> dict[str, int]:
        first, *others = self._solvers().values()
        return {} if others else {"population": first.population}

    def is_sound(self) -> bool:
        state, count = self.state, len(self.state.origins)
        kept = state.origins[state.origins >= 0]
        return (
            state.points.shape == (count, 3)
            and within(state.origins, -1 + self._first_map.needs_table, len(self._first_map) - 1)
            and len(np.unique(kept)) == len(kept)
            and all(city < 0 or city in kept for city in (self._first_home, self._first_end))
            and Problem.fits(self._first_map.edited(state.points, state.origins).arrays())
            and within(state.own, 0, count - 1)
            and len(np.unique(state.own)) == len(state.own)
            and all(solver.is_sound() for solver in self._solvers().values())
        )

    def work(self) -> Slices:
        solvers = self._solvers()
        for name, solver in solvers.items():
            racer = name if self.settings.solver == "race" else None
            for _ in solver.work():
                yield racer
            yield racer
        for name, solver in solvers.items():
            solver.commit()
            self.state.solvers[name] = solver.state
        self._portraits = []

    def react(self, intervention: Intervention) -> None:
        state = self.state
        if isinstance(intervention, MoveCity | DeleteCity | Visit) and intervention.city > len(state.origins):
            raise LabError(f"There is no city {intervention.city}: they are numbered from 1 to {len(state.origins):,}.")
        match intervention:
            case Visit(city=city):
                begun = state.own if len(state.own) or self.terrain.home < 0 else np.array([self.terrain.home])
                state.own = begun if city - 1 in begun else np.append(begun, city - 1)
            case TakeBack(keep=keep):
                state.own = state.own[:keep].copy()
            case StartFrom(tour=cities):
                tour = self._allowed(np.array(cities, np.int64) - 1)
                for name, old in state.solvers.items():
                    state.solvers[name] = SolverState(tour.copy(), self.terrain.length(tour), True, old.evaluations)
            case AddCity() | MoveCity() | DeleteCity():
                self._edit(editing.Edit(self.terrain, state.origins, intervention))
        self._portraits = []

    def _allowed(self, route: Ints) -> Indices:
        terrain = self.terrain
        if not are_tours(route[None], len(terrain.problem)):
            raise LabError(f"A tour must visit each of the {len(terrain.problem):,} cities once.")
        tour = terrain.tour(terrain.from_home(route))
        if terrain.length(tour) == math.inf:
            raise LabError("That tour takes a road that is missing, or leaves out a fixed leg.")
        return tour

    def _edit(self, edit: editing.Edit) -> None:
        """Solvers start afresh from their best tours, mended. Pheromone stays."""
        terrain, solvers = self._survey(edit.points, edit.origins), {}
        self._check(terrain)
        for name, old in self.state.solvers.items():
            tour = valid_tour(terrain, terrain.tour(edit.mended(self.terrain.route(old.best))), self.seed)
            seeded, pheromone = old.seeded or old.age > 0, edit.resized(old.pheromone)
            solvers[name] = SolverState(tour, terrain.length(tour), seeded, old.evaluations, pheromone)
        self.state = RouteState(edit.points, edit.origins, edit.renumbered(self.state.own), solvers)
        self._terrain = terrain
        self._surveyed = edit.origins.copy()

    def handiwork(self) -> Handiwork:
        if self.terrain.problem is self._first_map:
            return Handiwork()
        name = self.source.name.removesuffix(_EDITED) if self.source else self.settings.map
        return Handiwork(Input(name + _EDITED, self.terrain.problem.arrays()))

    def metrics(self) -> dict[str, float]:
        if self.settings.solver == "race":
            return {
                f"{name}.best": each.length if self.steps else math.nan for name, each in self.state.solvers.items()
            }
        state, ceiling = self.state.solvers[self.settings.solver], self.terrain.land.ceiling
        lengths = state.lengths[state.lengths < ceiling] if ceiling < math.inf else state.lengths
        mean = float(lengths.sum()) / len(lengths) if len(lengths) else state.length
        return {"best": state.length, "mean": mean} if self.steps else {"best": math.nan, "mean": math.nan}

    def _has_converged(self) -> bool:
        return all(solver.has_converged() for solver in self._solvers().values())

    def usual_stop_rules(self) -> list[StopRule]:
        return [When(self._has_converged())]

    def progress(self) -> Progress:
        states = self.state.solvers.values()
        best = min(each.length for each in states)
        return Progress(best, sum(each.evaluations for each in states), min(each.stall for each in states))

    def best_route(self, solver: str | None = None) -> Ints:
        """Of one racer, or of the leader."""
        states = self.state.solvers
        return self.terrain.route((states[solver] if solver else min(states.values(), key=lambda s: s.length)).best)

    @cached_property
    def _known_optimum(self) -> float | None:
        return None if self._is_open else maps.known_optimum(self._first_map)

    @property
    def optimum(self) -> float | None:
        return (self.settings.optimum or self._known_optimum) if self.terrain.problem is self._first_map else None

    def result(self) -> dict[str, Any]:
        route, problem = self.best_route(), self.terrain.problem
        legs = self.terrain.legs(route).tolist()
        length = sum(map(int, legs)) if problem.is_whole else math.fsum(legs)
        result: dict[str, Any] = {"length": length, "route": "open" if self._is_open else "closed"}
        result["measured"] = f"{problem.unit} {problem.measure}".strip()
        if optimum := self.optimum:
            result |= {"optimum": optimum, "gap": round(100 * (length / optimum - 1), 8) + 0.0}
        if self.settings.solver == "race":
            result |= {f"{name}.length": each.length for name, each in self.state.solvers.items()}
        if problem.names and len(route) <= _MOST_LISTED:
            visits = self.itinerary().visits()
            result["stops"] = [
                {"stop": each.number, "name": each.name, "leg": each.leg, "total": each.total} for each in visits
            ]
        return result | {"tour": (route + 1).tolist()}

    def itinerary(self) -> Itinerary:
        return Itinerary(self.terrain.problem, route := self.best_route(), self.terrain.legs(route))

    def caveat(self) -> str:
        """For whoever takes the route away, unless they gave it themselves."""
        is_given = not self.steps and all(each.seeded for each in self.state.solvers.values())
        return (
            "" if is_given or self._has_converged() else "The solver has not finished, so there may be a shorter route."
        )

    def write(self, output: str, path: Path) -> str:
        problem, route, _ = itinerary = self.itinerary()
        if output == "tour-out":
            kind = "An open path" if self.terrain.is_open else "A closed tour"
            write_tour(path, problem, route, f"{kind} of length {short_number(itinerary.legs.sum()).replace(',', '')}")
        else:
            _WRITERS[output](path, itinerary)
        return self.caveat()

    @cached_property
    def _projection(self) -> Projection:
        return Projection(self._first_map)

    def frame(self, viewport: RouteViewport) -> RouteFrame:
        self._portraits = self._portraits or [Portrait(solver) for solver in self._solvers().values()]
        itinerary = self.itinerary() if viewport.stops else None
        return paint(viewport, self._portraits, self._projection, self.state.own, self.optimum, itinerary)
