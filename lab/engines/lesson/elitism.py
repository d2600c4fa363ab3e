"""One small population, bred twice: with elites and without."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3
from lab.core.state import within
from lab.core.threads import finish
from lab.engines.lesson.settings import LessonSettings
from lab.search.genetic import Genetic, Genomes
from lab.search.settings import SearchSettings
from lab.search.space import Space

SIDES = ("with", "without")
_SIZE, _REMEMBERED = 20, 40
_SPACE = Space(8, bounded=True)


def _distance(vectors: Floats2) -> Generator[None, None, Floats]:
    yield
    lengths: Floats = np.linalg.norm(vectors - 0.4, axis=1)
    return lengths


@dataclass(frozen=True)
class ElitismFrame:
    """`history` is [side][generation][member], best first, for the latest generations."""

    history: Floats3
    generation: int
    elites: int


@dataclass
class Elitism:
    sides: dict[str, Genomes]
    history: Floats3

    @classmethod
    def new(cls, settings: LessonSettings, seed: int) -> "Elitism":
        sides = {side: Genetic(_SPACE, _SIZE, seed).blank(SearchSettings()) for side in SIDES}
        (lesson := cls(sides, np.zeros((len(SIDES), _REMEMBERED, _SIZE)))).step(settings, seed, -1)
        return lesson

    def is_sound(self) -> bool:
        return within(self.history, 0, 9) and all(
            Genetic(_SPACE, _SIZE, 0).is_sound(side) for side in self.sides.values()
        )

    def step(self, settings: LessonSettings, seed: int, step: int) -> None:
        self.history = np.roll(self.history, -1, axis=1)
        for index, (side, elites) in enumerate(zip(SIDES, (settings.elitism, 0), strict=True)):
            tuning = SearchSettings(
                elitism=elites, rounds=1, crossover=0.3, mutant="normal", mutation=settings.mutation
            )
            self.sides[side] = finish(Genetic(_SPACE, _SIZE, seed).advance(self.sides[side], tuning, _distance))
            self.history[index, -1] = np.sort(self.sides[side].scores)

    def frame(self, settings: LessonSettings, seed: int) -> ElitismFrame:
        generation = self.sides["with"].iterations
        return ElitismFrame(self.history[:, -min(generation + 1, _REMEMBERED) :].copy(), generation, settings.elitism)

    def metrics(self) -> dict[str, float]:
        return dict(zip(SIDES, self.history[:, -1, 0].tolist(), strict=True))
