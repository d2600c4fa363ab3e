import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lab.core.arrays import Floats, Floats2, Image
from lab.core.errors import LabError
from lab.core.machine.lanes import aligned_zeros, padded
from lab.core.state import within
from lab.core.streams import generator
from lab.core.threads import sliced, spread
from lab.engines.contract import Engine, Slices
from lab.engines.flock import steering, surroundings
from lab.engines.flock.painting import Lens, Trails, paint
from lab.engines.flock.settings import FlockSettings
from lab.engines.flock.tree import TreeBuilder
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.viewport import Bounds, Scene, Viewport

MAX_WALLS = 5000
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Radius = Annotated[float, Field(gt=0, le=1e9)]


class Point(Intervention):
    """Put the hawk or the lure somewhere, or take it away."""

    role: Literal["hawk", "lure", "nothing"]
    x: Coordinate = 0.0
    y: Coordinate = 0.0
    reach: Radius = 150.0

    @property
    def gesture(self) -> str:
        return "" if self.role == "nothing" else self.role


class DrawWall(Intervention):
    """A thick line from (x, y); a disc if it has no run or rise."""

    x: Coordinate
    y: Coordinate
    run: Coordinate = 0.0
    rise: Coordinate = 0.0
    radius: Radius = 15.0

    @property
    def gesture(self) -> str:
        return "wall"


class EraseWalls(Intervention):
    """Remove the walls that touch a circle; by default, all of them."""

    x: Coordinate = 0.0
    y: Coordinate = 0.0
    radius: Radius = 1e9

    @property
    def gesture(self) -> str:
        return "erasing"


@dataclass
class FlockState:
    birds: Floats2
    walls: Floats2
    pointer: Floats


@dataclass(frozen=True)
class FlockViewport(Viewport):
    watched: int | None = None
    follow: bool = False
    trails: bool = False

    @property
    def memory(self) -> int:
        return 50 if self.trails else 0


@dataclass(frozen=True)
class BirdReport:
    """Why one bird turns. Its place is in the image; `neighbours` are offsets from it, in world units."""

    number: int
    place: Floats
    heading: float
    neighbours: Floats2
    urges: Floats2


@dataclass(frozen=True)
class FlockFrame(Scene):
    """`pointer` is the hawk or lure, with its place and reach in the image."""

    watched: BirdReport | None
    pointer: Point | None


class _Survey:
    """Working memory for moving a flock and finding its neighbours."""

    def __init__(self, count: int, world: tuple[float, float]) -> None:
        self._world = world
        self._builder = TreeBuilder(count, *world)
        self.tree = self._builder.tree
        self._leaves = range(self._builder.leaves)
        self.flown = np.empty((count, 3))
        self.headings = aligned_zeros(padded(count))
        self._closest = aligned_zeros(padded(count) * steering.ORDER_NEIGHBOURS).view(np.int64)

    def fly(self, birds: Floats2, speed: float) -> None:
        spread(steering.fly, self._leaves, 25, birds, speed, *self._world, self.flown)
        self._builder.build(self.flown)

    def steer(self, rules: steering.Rules) -> Slices:
        cost = 400 + rules.heeded * (40 + rules.heeded)
        return sliced(steering.steer, len(self._leaves), cost, self.tree, rules, self.headings, self._closest)

    def settle(self) -> float:
        """Put the new headings in `flown`, and measure the flock's order."""
        cosines, count = np.empty(len(self._leaves)), len(self.flown)
        spread(steering.settle, self._leaves, 50, self.tree, self.headings, self._closest, self.flown, cosines)
        pairs = count * min(steering.ORDER_NEIGHBOURS, count - 1)
        return float(cosines.sum() / pairs) if pairs else 1.0


class Flock(Engine[FlockSettings, FlockViewport]):
    """Birds that flock by separation, alignment and cohesion."""

    name = "flock"
    settings_type = FlockSettings
    viewport_type = FlockViewport
    interventions = (Point, DrawWall, EraseWalls)
    growing = ("walls",)

    def __init__(self, settings: FlockSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.world = width, height = settings.world
        birds = generator(seed).random((settings.boids, 3)) * (width, height, math.tau)
        if settings.start == "point":
            birds[:, :2] = width / 2, height / 2
        self.state: FlockState = FlockState(birds, np.empty((0, surroundings.WALL_COLUMNS)), np.zeros(4))
        self._survey = _Survey(len(birds), self.world)
        self.drop_caches()

    def is_sound(self) -> bool:
        state = self.state
        limits = zip(state.birds.T, (*self.world, math.tau), strict=True)
        surroundings_fit = len(state.walls) <= MAX_WALLS and within(np.append(state.walls, state.pointer), -1e9, 1e9)
        return surroundings_fit and all(within(column, 0, limit) for column, limit in limits)

    def drop_caches(self) -> None:
        self._order: float | None = None
        self._wall_map: surroundings.WallMap | None = None
        self._trails: Trails | None = None

    @cached_property
    def _inspection(self) -> _Survey:
        """A second survey, because a frame can be asked for in the middle of a step."""
        return _Survey(len(self.state.birds), self.world)

    def _rules(self) -> steering.Rules:
        chosen = self.settings
        heeded, sight = (chosen.attention, chosen.sight) if chosen.vision == "radius" else (chosen.neighbours, math.inf)
        return steering.Rules(chosen.separation, chosen.alignment, chosen.cohesion, heeded, sight, chosen.crowding)

    def work(self) -> Slices:
        state, survey, speed = self.state, self._survey, self.settings.speed
        survey.fly(state.birds, speed)
        yield None
        yield from survey.steer(self._rules())
        everyone, tree, headings = range(len(state.birds)), survey.tree, survey.headings
        if state.pointer[3]:
            spread(surroundings.heed_pointer, everyone, 5, tree, headings, state.pointer)
        if len(state.walls):
            spread(surroundings.avoid_walls, everyone, 10, tree, headings, state.walls, self._charted_walls(), speed)
        self._order = survey.settle()
        state.birds, survey.flown = survey.flown, state.birds

    def metrics(self) -> dict[str, float]:
        if self._order is None:
            # A step with no speed and no turning finds the neighbours of the birds as they stand.
            self._survey.fly(self.state.birds, 0.0)
            for _ in self._survey.steer(steering.Rules(0.0, 0.0, 0.0, 1, 0.0, 0.0)):
                pass
            self._order = self._survey.settle()
        return {"order": self._order}

    def _charted_walls(self) -> surroundings.WallMap:
        if self._wall_map is None:
            self._wall_map = surroundings.empty_map(*self.world)
            surroundings.chart(self.state.walls, 0, self._wall_map)
        return self._wall_map

    def react(self, intervention: Intervention) -> None:
        state, (width, height) = self.state, self.world
        match intervention:
            case Point(role=role, x=x, y=y, reach=reach):
                state.pointer = np.array([x, y, reach, {"hawk": -1.0, "lure": 1.0, "nothing": 0.0}[role]])
            case DrawWall(x=x, y=y, run=run, rise=rise, radius=radius):
                if len(state.walls) >= MAX_WALLS:
                    raise LabError(f"There is room for {MAX_WALLS:,} pieces of wall. Erase some first.")
                if abs(run) > width or abs(rise) > height:
                    raise LabError(f"A piece of wall must fit in the world, which is {width:g} by {height:g}.")
                state.walls = np.vstack([state.walls, [x % width, y % height, run, rise, radius]])
                if self._wall_map is not None:
                    surroundings.chart(state.walls, len(state.walls) - 1, self._wall_map)
            case EraseWalls(x=x, y=y, radius=radius):
                distances = np.empty(len(state.walls))
                surroundings.wall_distances(state.walls, x, y, width, height, distances)
                if (distances <= radius).any():
                    state.walls = state.walls[distances > radius]
                    self._wall_map = None

    def _offsets(self, points: Floats2, origin: Floats) -> Floats2:
        """The short way to each point."""
        half = np.array(self.world) / 2
        offsets: Floats2 = (points - origin + half) % self.world - half
        return offsets

    def bird_near(self, x: float, y: float, reach: float) -> int | None:
        distances = np.hypot(*self._offsets(self.state.birds[:, :2], np.array([x, y])).T)
        return int(distances.argmin()) if distances.min() <= reach else None

    def _in_image(self, place: Floats, lens: Lens, viewport: Viewport) -> Floats:
        middle = np.array([viewport.width / 2, viewport.height / 2])
        at: Floats = middle + self._offsets(place, np.array([lens.x, lens.y])) * lens.scale
        return at

    def _pointer(self, lens: Lens, viewport: Viewport) -> Point | None:
        place, (reach, sign) = self.state.pointer[:2], self.state.pointer[2:]
        if not sign:
            return None
        x, y = self._in_image(place, lens, viewport)
        return Point.model_construct(role="lure" if sign > 0 else "hawk", x=x, y=y, reach=reach * lens.scale)

    def _report(self, number: int, lens: Lens, viewport: Viewport) -> BirdReport:
        birds, rules = self.state.birds, self._rules()
        self._inspection.fly(birds, 0.0)
        urges, neighbours = np.empty((3, 2)), np.empty(rules.heeded, np.int64)
        count = steering.explain(self._inspection.tree, number, rules, urges, neighbours)
        place = self._in_image(birds[number, :2], lens, viewport)
        offsets = self._offsets(birds[neighbours[:count], :2], birds[number, :2])
        return BirdReport(number, place, float(birds[number, 2]), offsets, urges)

    def frame(self, viewport: FlockViewport) -> FlockFrame:
        birds, (width, height) = self.state.birds, self.world
        watched = viewport.watched if viewport.watched is not None and viewport.watched < len(birds) else None
        x, y = viewport.centre or (width / 2, height / 2)
        if viewport.follow and watched is not None:
            x, y = birds[watched, :2]
        bounds = Bounds(0.0, 0.0, width, height)
        camera = replace(viewport, centre=(x % width, y % height)).camera(bounds)
        lens = Lens(float(x % width), float(y % height), camera.scale, width, height)
        image = self._backdrop(viewport, lens)
        paint(image, viewport, camera, lens, birds, self.state.walls)
        report = None if watched is None else self._report(watched, lens, viewport)
        return FlockFrame(image, bounds, camera, report, self._pointer(lens, viewport))

    def _backdrop(self, viewport: FlockViewport, lens: Lens) -> Image:
        if not viewport.trails:
            self._trails = None
            return viewport.blank(viewport.palette.field)
        if self._trails is None or not self._trails.fits(viewport, lens, self.steps):
            self._trails = Trails(viewport.blank(viewport.palette.field), lens, viewport.palette, self.steps)
        self._trails.extend(self.state.birds, lens, self.steps, self.settings.speed)
        return self._trails.image.copy()
