"""Hawks that hunt by themselves. They fly above the walls."""

import math
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats
from lab.core.machine.kernels import kernel
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.flock.surroundings import short_way
from lab.engines.flock.tree import Tree

_SHARPEST_TURN = 0.09
_TALONS = 6.0
_RESTING_STEPS = 70


@kernel
def _quarry(tree: Tree, x: float, y: float, east: float, south: float) -> int:
    """The slot of the nearest bird, where one straight behind counts as three times as far as one ahead."""
    best, least = 0, np.inf
    for slot in range(len(tree.slots)):
        dx, dy = short_way(tree.x[slot] - x, tree.width), short_way(tree.y[slot] - y, tree.height)
        effort = 2 * math.sqrt(dx * dx + dy * dy) - (dx * east + dy * south)
        if effort < least or (effort == least and tree.birds[slot] < tree.birds[best]):
            best, least = slot, effort
    return best


@dataclass
class Hawk:
    """After a catch it glides straight on for `resting` more steps."""

    x: float
    y: float
    heading: float
    resting: int = 0
    caught: int = 0

    @classmethod
    def released(cls, seed: int, number: int, world: tuple[float, float]) -> "Hawk":
        x, y, heading = (generator(seed, 1, number).random(3) * (*world, math.tau)).tolist()
        return cls(x, y, heading)

    def is_sound(self) -> bool:
        return within(np.array([self.x, self.y, self.heading, self.resting, self.caught]), 0, 1e18)

    def as_pointer(self, reach: float) -> Floats:
        """Birds flee from it as they do from the mouse."""
        return np.array([self.x, self.y, reach, -1.0])

    def hunt(self, tree: Tree, speed: float) -> int | None:
        """Fly one step. Returns the bird that it catches."""
        east, south = math.cos(self.heading), math.sin(self.heading)
        self.x = (self.x + speed * east) % tree.width
        self.y = (self.y + speed * south) % tree.height
        if self.resting:
            self.resting -= 1
            return None
        slot = _quarry(tree, self.x, self.y, east, south)
        dx = math.remainder(tree.x[slot] - self.x, tree.width)
        dy = math.remainder(tree.y[slot] - self.y, tree.height)
        if math.hypot(dx, dy) <= _TALONS:
            self.resting = _RESTING_STEPS
            self.caught += 1
            return int(tree.birds[slot])
        turn = math.remainder(math.atan2(dy, dx) - self.heading, math.tau)
        self.heading = (self.heading + min(max(turn, -_SHARPEST_TURN), _SHARPEST_TURN)) % math.tau
        return None
