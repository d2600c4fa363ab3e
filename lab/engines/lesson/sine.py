"""Neapolitan's first example: the x from 0 to 255, as eight bits, with the greatest sin(πx / 256)."""

from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.state import within
from lab.core.streams import generator, subkey
from lab.engines.lesson.settings import LessonSettings
from lab.search import variation
from lab.search.generations import Breeding, plan
from lab.search.selection import ROULETTE, Mating, Selection

SIZE, TARGET = 8, 0.999
# A generation's steps: the wheel, a spin for each member, a crossing for each pair, and the flips.
FIRST_SPIN, FIRST_CROSSING, FLIPS, PHASES = 1, 1 + SIZE, 1 + SIZE + SIZE // 2, 2 + SIZE + SIZE // 2
_BREEDING = Breeding(Selection(ROULETTE, maximising=True), Mating(1.0, redraws=0), 0)
_BITS = np.full(SIZE, -2)


def numbers(members: Floats2) -> Ints:
    values: Ints = (members > 0) @ 2 ** np.arange(SIZE)[::-1]
    return values


def fitness(members: Floats2) -> Floats:
    return np.sin(np.pi * numbers(members) / 256)


@dataclass(frozen=True)
class SineFrame:
    """The whole generation, of which `phase` says how much has happened. Bits are -1 and 1."""

    generation: int
    phase: int
    members: Floats2
    picks: Ints
    cuts: Ints2
    crossed: Floats2
    children: Floats2


@dataclass
class Sine:
    members: Floats2
    generation: int = 0
    phase: int = 0

    @classmethod
    def new(cls, settings: LessonSettings, seed: int) -> "Sine":
        return cls(generator(seed, 4).choice([-1.0, 1.0], (SIZE, SIZE)))

    def is_sound(self) -> bool:
        return bool((abs(self.members) == 1).all()) and within(self.phase, 0, PHASES - 1) and self.generation >= 0

    def frame(self, settings: LessonSettings, seed: int) -> SineFrame:
        key = subkey(seed, self.generation)
        births, cuts = plan(-fitness(self.members), SIZE, _BREEDING, key), np.empty((SIZE, 2), np.int64)
        crossed, children = np.empty((2, SIZE, SIZE))
        for chance, born in ((0.0, crossed), (settings.flip, children)):
            operators = variation.Operators(variation.WRAP, 0, variation.SOME, 0.0, chance, always=True)
            variation.vary(0, SIZE, self.members, births, operators, _BITS, ~key, born, cuts)
        return SineFrame(self.generation, self.phase, self.members.copy(), births[:, 1], cuts, crossed, children)

    def step(self, settings: LessonSettings, seed: int, step: int) -> None:
        if self.phase == FLIPS:
            self.members = self.frame(settings, seed).children.copy()
            self.generation = self.generation + 1
        self.phase = (self.phase + 1) % PHASES

    def metrics(self) -> dict[str, float]:
        scores = fitness(self.members)
        return {"best": float(scores.max()), "mean": float(scores.mean()), "generation": self.generation}
