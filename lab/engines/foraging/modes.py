"""The kinds of ants: their state, their step, and what becomes of them when the ground is painted."""

from dataclasses import dataclass, field

import numpy as np

from lab.core.arrays import Bytes2, Flags, Floats2, Floats3, Ints, Ints2
from lab.core.state import within
from lab.core.streams import generator, subkey
from lab.core.threads import spread
from lab.engines.foraging import colony, goal
from lab.engines.foraging.ground import COLUMNS, NEST, OPEN, WALL, lay_out
from lab.engines.foraging.settings import ForagingSettings
from lab.engines.foraging.shortest import path_of_squares, taut_path

CELLS = 12
_LEAVING_STEPS = 400
# The mean trip forgets a delivery after about this share of the colony has followed it, and no sooner than 20.
_TRIP_MEMORY = 0.05
_PATHS_KEPT = 30
# Past every seed that a user can give.
_RIVAL_SEED = 2**31
_LEAST_PHEROMONE = 1e-12


@dataclass
class Colony:
    """`trip` is the mean length of the latest trips home, in squares, and 0 before the first."""

    ground: Bytes2
    eaten: Ints2
    amounts: Floats3
    ages: Floats3
    places: Floats2
    headings: Floats2
    carrying: Flags
    walked: Ints
    scouting: Ints
    food: int = 0
    trip: float = 0.0

    @classmethod
    def new(cls, settings: ForagingSettings, seed: int) -> "Colony":
        return cls.founded(lay_out(settings.scene, seed, CELLS), settings.count, seed)

    @classmethod
    def founded(cls, ground: Bytes2, count: int, seed: int) -> "Colony":
        angles = generator(seed, 1).uniform(0, 2 * np.pi, count)
        headings = np.column_stack([np.cos(angles), np.sin(angles)])
        places = nest_centre(ground) + (CELLS / 2 - 1) * headings
        fields = np.zeros(ground.shape, np.int64), np.zeros((*ground.shape, 2)), np.zeros((*ground.shape, 2))
        waits = -(np.arange(count) * _LEAVING_STEPS // count)
        return cls(ground, *fields, places, headings, np.zeros(count, bool), waits, np.zeros(count, np.int64))

    @property
    def colonies(self) -> list["Colony"]:
        return [self]

    @property
    def world(self) -> colony.World:
        return colony.World(self.ground, self.eaten, self.amounts, self.ages)

    @property
    def ants(self) -> colony.Ants:
        return colony.Ants(self.places, self.headings, self.carrying, self.walked, self.scouting)

    def is_sound(self) -> bool:
        inside = within(self.places / self.ground.shape[::-1], 0, 1 - 1e-16)
        return (
            inside
            and within(np.hypot(*self.headings.T), 0.99, 1.01)
            and within(np.append(self.amounts, self.ages), 0, 1e18)
        )

    def step(self, settings: ForagingSettings, seed: int, step: int) -> None:
        world, ants = self.world, self.ants
        spread(colony.walk, range(len(self.places)), 90, world, ants, settings.wobble, seed, step)
        delivered, steps = colony.act(world, ants, settings.fading, settings.scouts, settings.endless, seed, step)
        if delivered:
            self.food += delivered
            weight = min(1.0, delivered / min(self.food, max(20, _TRIP_MEMORY * len(self.places))))
            self.trip += weight * (steps / delivered / CELLS - self.trip)

    def repaint(self, ground: Bytes2) -> None:
        """Ants under a new wall start again from the nest."""
        self.eaten[ground != self.ground] = 0
        self.amounts[ground == WALL] = 0
        self.ground = ground
        buried = ground[self.places[:, 1].astype(int), self.places[:, 0].astype(int)] == WALL
        self.places[buried], self.carrying[buried], self.walked[buried] = nest_centre(ground), False, 0

    def shortest(self) -> Floats2:
        return taut_path(self.ground) / CELLS

    def traffic(self, row: int, first: int, last: int) -> int:
        """How many ants are on a stretch of squares."""
        x, y = self.places.T / CELLS
        return int(np.count_nonzero((y >= row) & (y < row + 1) & (x >= first) & (x < last + 1)))


@dataclass
class Rivals(Colony):
    """A colony, and its mirror image across the ground. They share the walls and the food, but not their trails.

    Each has a `ground` of its own, on which the other's nest is open.
    """

    rival: Colony = field(kw_only=True)

    @classmethod
    def new(cls, settings: ForagingSettings, seed: int) -> "Rivals":
        ground, count = lay_out(settings.scene, seed, CELLS), -(-settings.count // 2)
        rival = Colony.founded(ground[:, ::-1].copy(), count, seed + _RIVAL_SEED)
        return cls(**vars(Colony.founded(ground, count, seed)), rival=rival)

    @property
    def colonies(self) -> list[Colony]:
        return [self, self.rival]

    def is_sound(self) -> bool:
        nests_fit = np.array_equal(self.rival.ground == NEST, self.ground[:, ::-1] == NEST)
        return super().is_sound() and self.rival.is_sound() and nests_fit and within(self.rival.ground, 0, NEST)

    def step(self, settings: ForagingSettings, seed: int, step: int) -> None:
        super().step(settings, seed, step)
        _share_food(self, self.rival)
        self.rival.step(settings.model_copy(update={"scouts": settings.rival_scouts}), seed + _RIVAL_SEED, step)
        _share_food(self.rival, self)

    def repaint(self, ground: Bytes2) -> None:
        is_theirs = self.rival.ground == NEST
        super().repaint(np.where(is_theirs, np.uint8(OPEN), ground))
        self.rival.repaint(np.where(is_theirs, np.uint8(NEST), np.where(ground == NEST, np.uint8(OPEN), ground)))


def _share_food(eater: Colony, other: Colony) -> None:
    other.eaten[:] = eater.eaten
    np.copyto(other.ground, eater.ground, where=(eater.ground != NEST) & (other.ground != NEST))


def nest_centre(ground: Bytes2) -> Floats2:
    centre: Floats2 = np.argwhere(ground == NEST).mean(axis=0)[::-1] + 0.5
    return centre


@dataclass
class Search:
    """`paths` are the first few ants' latest, and `best` the shortest since the ground last changed. -1 pads them."""

    ground: Bytes2
    pheromone: Floats3
    paths: Ints2
    best: Ints
    food: int = 0
    trip: float = 0.0

    @classmethod
    def new(cls, settings: ForagingSettings, seed: int) -> "Search":
        ground = lay_out(settings.scene, seed, 1)
        paths = np.full((min(settings.count, _PATHS_KEPT), ground.size), -1)
        return cls(ground, np.ones((*ground.shape, 4)), paths, paths[0].copy())

    def is_sound(self) -> bool:
        return within(self.pheromone, _LEAST_PHEROMONE, 1e40) and within(
            np.append(self.paths, self.best), -1, self.ground.size - 1
        )

    def weights(self, settings: ForagingSettings) -> Floats3:
        return goal.weigh(self.ground, self.pheromone, settings.alpha, settings.beta)

    def step(self, settings: ForagingSettings, seed: int, step: int) -> None:
        paths, lengths = np.empty((settings.count, self.ground.size), np.int64), np.empty(settings.count, np.int64)
        habits, laid = (
            goal.Habits(self.weights(settings), settings.wander, settings.deposit),
            np.zeros_like(self.pheromone),
        )
        goal.search(self.ground, habits, subkey(seed, step), laid, paths, lengths)
        self.pheromone = np.maximum(self.pheromone * (1 - settings.evaporation), _LEAST_PHEROMONE) + laid
        paths[np.arange(self.ground.size) >= (lengths + (lengths > 0))[:, None]] = -1
        self.paths = paths[:_PATHS_KEPT].copy()
        self.trip = float(lengths.mean())
        self.food += int(np.count_nonzero(lengths))
        if self.best[0] < 0 or lengths.min() < self.best_length:
            self.best = paths[lengths.argmin()].copy()

    @property
    def best_length(self) -> int:
        return max(int((self.best >= 0).sum()) - 1, 0)

    def repaint(self, ground: Bytes2) -> None:
        if (ground != self.ground).any():
            self.ground = ground
            self.paths[:] = -1
            self.best[:] = -1
            self.pheromone[(ground == WALL)[:, :, None] | (goal.weigh(ground, np.ones(4), 0, 0) == 0)] = (
                self.pheromone.min()
            )

    def shortest(self) -> Floats2:
        return path_of_squares(self.ground)

    def traffic(self, row: int, first: int, last: int) -> int:
        """How many of the paths cross the middle of a stretch of squares."""
        return int(np.count_nonzero(self.paths == row * COLUMNS + (first + last) // 2))
