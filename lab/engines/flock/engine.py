import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.errors import LabError
from lab.core.machine.lanes import aligned_zeros, padded
from lab.core.state import within
from lab.core.streams import generator
from lab.core.threads import sliced, spread
from lab.engines.contract import Engine, Slices
from lab.engines.flock import shade, steering, surroundings
from lab.engines.flock.hawks import Hawk
from lab.engines.flock.neighbours import ORDER_NEIGHBOURS
from lab.engines.flock.painting import HUES, Lens, Trails, bird_colours, paint
from lab.engines.flock.settings import FlockSettings
from lab.engines.flock.tree import Tree, TreeBuilder
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.snapshots import Snapshot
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
    hawks: dict[str, Hawk] = field(default_factory=dict)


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
    """Why one bird turns in the next step. Its place is in the image, and angles are clockwise from its heading.

    `neighbours` has a row for each: its offset in world units, its heading, and 1 if it is of the other species.
    Each of the three rules pulls towards one of the `bearings`, or has NaN, and gives one of the `turns`.
    The fourth turn is what hawks, the lure, the roost and walls add.
    """

    number: int
    place: Floats
    heading: float
    neighbours: Floats2
    bearings: Floats
    turns: Floats


@dataclass(frozen=True)
class FlockFrame(Scene):
    """`pointer` is the hawk or lure, with its place and reach in the image. The places of `hawks` are there too."""

    watched: BirdReport | None
    pointer: Point | None
    hawks: list[Hawk]
    settings: FlockSettings


class _Survey:
    """Working memory for moving a flock and finding its neighbours."""

    def __init__(self, count: int, world: tuple[float, float]) -> None:
        self._world = world
        self._builder = TreeBuilder(count, *world)
        self.tree = self._builder.tree
        self._leaves = range(self._builder.leaves)
        self.flown = np.empty((count, 3))
        self.headings = aligned_zeros(padded(count))
        self._closest = aligned_zeros(padded(count) * ORDER_NEIGHBOURS).view(np.int64)

    def fly(self, birds: Floats2, speed: float) -> None:
        spread(steering.fly, self._leaves, 25, birds, speed, *self._world, self.flown)
        self._builder.build(self.flown)

    def steer(self, rules: steering.Rules) -> Slices:
        cost = 400 + rules.heeded * (40 + rules.heeded)
        return sliced(steering.steer, len(self._leaves), cost, self.tree, rules, self.headings, self._closest)

    def settle(self, species: int) -> dict[str, float]:
        """Put the new headings in `flown`, and measure the flock."""
        cosines, count = np.empty(len(self._leaves)), len(self.flown)
        spread(steering.settle, self._leaves, 50, self.tree, self.headings, self._closest, self.flown, cosines)
        pairs = count * min(ORDER_NEIGHBOURS, count - 1)
        sums = {"order": float(cosines.sum())}
        if species > 1:
            sums["kinship"] = steering.count_kin(self.tree, self._closest)
        return {name: total / pairs if pairs else 1.0 for name, total in sums.items()}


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
        elif settings.start == "cloud":
            radii, angles = np.sqrt(birds[:, 0] / width) / 4, birds[:, 1] / height * math.tau
            birds[:, :2] = (0.5 + np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])) * self.world
        self.state: FlockState = FlockState(birds, np.empty((0, surroundings.WALL_COLUMNS)), np.zeros(4))
        self._survey = _Survey(len(birds), self.world)
        self._species = 2 if settings.species == "two" else 1
        self.adjusted()
        self.drop_caches()

    def adjusted(self) -> None:
        hawks = self.state.hawks
        self.state.hawks = {
            f"hawk{number}": hawks.get(f"hawk{number}") or Hawk.released(self.seed, number, self.world)
            for number in range(self.settings.hawks)
        }

    def restore(self, snapshot: Snapshot) -> None:
        """The state has a part for each hawk, so their number comes first."""
        self.settings = snapshot.settings  # type: ignore[assignment]
        self.adjusted()
        super().restore(snapshot)

    def is_sound(self) -> bool:
        state = self.state
        limits = zip(state.birds.T, (*self.world, math.tau), strict=True)
        surroundings_fit = len(state.walls) <= MAX_WALLS and within(np.append(state.walls, state.pointer), -1e9, 1e9)
        hawks_fit = all(hawk.is_sound() for hawk in state.hawks.values())
        return surroundings_fit and hawks_fit and all(within(column, 0, limit) for column, limit in limits)

    def drop_caches(self) -> None:
        self._measures: dict[str, float] | None = None
        self._wall_map: surroundings.WallMap | None = None
        self._trails: Trails | None = None

    @cached_property
    def _inspection(self) -> _Survey:
        """A second survey, because a frame can be asked for in the middle of a step."""
        return _Survey(len(self.state.birds), self.world)

    def _rules(self) -> steering.Rules:
        chosen = self.settings
        heeded, sight = (chosen.attention, chosen.sight) if chosen.vision == "radius" else (chosen.neighbours, math.inf)
        weights = chosen.separation, chosen.alignment, chosen.cohesion
        return steering.Rules(*weights, heeded, sight, chosen.crowding, self._species, chosen.shyness)

    def work(self) -> Slices:
        state, survey, speed = self.state, self._survey, self.settings.speed
        survey.fly(state.birds, speed)
        yield None
        yield from survey.steer(self._rules())
        self._heed_surroundings(range(len(state.birds)), survey.tree, survey.headings)
        self._measures = survey.settle(self._species)
        state.birds, survey.flown = survey.flown, state.birds
        for hawk in state.hawks.values():
            if (caught := hawk.hunt(survey.tree, speed * self.settings.hawk_speed)) is not None:
                # Another takes its place, as far off as can be.
                state.birds[caught, :2] = (state.birds[caught, :2] + np.divide(self.world, 2)) % self.world
                self._measures = None

    def _heed_surroundings(self, slots: range, tree: Tree, headings: Floats) -> None:
        state, chosen = self.state, self.settings
        if chosen.roost:
            spread(surroundings.heed_roost, slots, 40, tree, headings, *self._roost(), chosen.roost)
        pointers = [hawk.as_pointer(chosen.alarm) for hawk in state.hawks.values() if chosen.alarm]
        for pointer in [*pointers, state.pointer] if state.pointer[3] else pointers:
            spread(surroundings.heed_pointer, slots, 5, tree, headings, pointer)
        if len(state.walls):
            spread(
                surroundings.avoid_walls, slots, 10, tree, headings, state.walls, self._charted_walls(), chosen.speed
            )

    def _roost(self) -> tuple[float, float]:
        """It drifts about the middle, or the flock would settle into a ring round it."""
        (width, height), flown = self.world, self.steps * self.settings.speed
        return width * (0.5 + 0.15 * math.sin(2.3 * flown / width)), height * (
            0.5 + 0.1 * math.sin(3.7 * flown / width)
        )

    def metrics(self) -> dict[str, float]:
        if self._measures is None:
            # A step with no speed and no turning finds the neighbours of the birds as they stand.
            self._survey.fly(self.state.birds, 0.0)
            for _ in self._survey.steer(steering.Rules(0.0, 0.0, 0.0, 1, 0.0, 0.0)):
                pass
            self._measures = self._survey.settle(self._species)
        return dict(self._measures)

    def result(self) -> dict[str, Any]:
        hawks = self.state.hawks.values()
        return self.metrics() | ({"caught": sum(hawk.caught for hawk in hawks)} if hawks else {})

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
        tree, headings, heading = self._inspection.tree, self._inspection.headings, float(birds[number, 2])
        self._inspection.fly(birds, self.settings.speed)
        urges, neighbours = np.empty((3, 2)), np.empty(rules.heeded, np.int64)
        neighbours = neighbours[: steering.explain(tree, number, rules, urges, neighbours)]
        bearings = np.array(
            [
                math.remainder(math.atan2(y, x) - heading, math.tau) if math.hypot(x, y) >= 1e-12 else math.nan
                for x, y in urges
            ]
        )
        turns = np.nan_to_num(bearings) * rules[:3]
        slot = int(tree.slots[number])
        headings[slot] = steered = (heading + turns.sum()) % math.tau
        self._heed_surroundings(range(slot, slot + 1), tree, headings)
        turns = np.append(turns, math.remainder(headings[slot] - steered, math.tau))
        offsets = self._offsets(birds[neighbours, :2], birds[number, :2])
        others = np.column_stack([offsets, birds[neighbours, 2], (neighbours - number) % self._species])
        return BirdReport(number, self._in_image(birds[number, :2], lens, viewport), heading, others, bearings, turns)

    def frame(self, viewport: FlockViewport) -> FlockFrame:
        birds, (width, height) = self.state.birds, self.world
        watched = viewport.watched if viewport.watched is not None and viewport.watched < len(birds) else None
        x, y = viewport.centre or (width / 2, height / 2)
        if viewport.follow and watched is not None:
            x, y = birds[watched, :2]
        bounds = Bounds(0.0, 0.0, width, height)
        camera = replace(viewport, centre=(x % width, y % height)).camera(bounds)
        lens = Lens(float(x % width), float(y % height), camera.scale, width, height)
        if self.settings.shade:
            colours, boldness = np.full(2 * HUES, shade.INK), 0.25
            image = shade.shaded_sky(viewport.width, viewport.height, birds, lens)
        else:
            colours, boldness = bird_colours(viewport.palette, self._species), 1.0
            image = self._backdrop(viewport, lens, colours)
        paint(image, viewport, camera, lens, birds, self.state.walls, colours, boldness)
        report = None if watched is None else self._report(watched, lens, viewport)
        hawks = [replace(hawk) for hawk in self.state.hawks.values()]
        for hawk in hawks:
            hawk.x, hawk.y = self._in_image(np.array([hawk.x, hawk.y]), lens, viewport).tolist()
        return FlockFrame(image, bounds, camera, report, self._pointer(lens, viewport), hawks, self.settings)

    def _backdrop(self, viewport: FlockViewport, lens: Lens, colours: Ints) -> Image:
        if not viewport.trails:
            self._trails = None
            return viewport.blank(viewport.palette.field)
        if self._trails is None or not self._trails.fits(viewport, lens, self.steps):
            self._trails = Trails(viewport.blank(viewport.palette.field), lens, viewport.palette, self.steps)
        self._trails.extend(self.state.birds, lens, self.steps, self.settings.speed, colours)
        return self._trails.image.copy()
