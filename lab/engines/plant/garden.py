"""Evolving plants with any optimiser."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints
from lab.core.errors import LabError
from lab.core.state import stored_as, within
from lab.core.streams import generator
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.plant.growth import measure_all, scores
from lab.engines.plant.library import Dna
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.engines.plant.settings import GardenSettings
from lab.engines.protocols import Automatic, Exporting, Searching
from lab.formats.dna import format_dna
from lab.formats.files import write_text
from lab.formats.physics import GENES
from lab.search.methods import make_optimizer
from lab.search.optimizer import Population, chosen_stop_rules
from lab.search.space import Space
from lab.search.stopping import Patience, Progress, StopRule

# Scores are so rugged that a smaller population settles on the first hill that it finds.
_USUAL_POPULATION, _USUAL_PATIENCE, _SCORES_KEPT = 200, 150, 50_000
_USUAL_SOWING = {"author": 20_000, "living": 300}
_GAP, _CAPTION = 6, 18


@dataclass
class Champions:
    """Each plant that was the best so far, and the step that found it."""

    dna: Floats2
    scores: Floats
    steps: Ints


@dataclass
class GardenState:
    """`earlier` counts the evaluations outside the present search, which gained 1% `stall` steps ago, at `mark`."""

    search: Population
    champions: Champions
    earlier: int = 0
    mark: float = 0.0
    stall: int = field(default=0, metadata=stored_as("idle"))


class Bed(NamedTuple):
    """A plant in the picture: its corner and width in pixels. A past champion has the `step` that found it."""

    dna: Dna
    score: float
    left: int
    top: int
    width: int
    step: int = 0


@dataclass(frozen=True)
class GardenFrame:
    """The champion's bed is left empty, for the view to grow it in. Before the first step there is only a seed."""

    image: Image
    champion: Bed
    members: list[Bed]
    past: list[Bed]
    population: int
    settings: GardenSettings
    flat: bool


class Garden(Engine[GardenSettings, BoxViewport], Searching, Exporting, Automatic):
    """Search for the DNA of the greenest, tallest or thriftiest plant."""

    name = "garden"
    settings_type = GardenSettings
    viewport_type = BoxViewport
    maximises = True
    growing = ("champions.",)

    def __init__(self, settings: GardenSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        sized = settings.model_copy(update={"population": settings.population or _USUAL_POPULATION})
        self._optimizer = make_optimizer(settings.optimizer, Space(GENES, maximising=True, cost=1e6), sized, seed)
        # Optimisers start between -1 and 1, and DNA between 0 and 1. The book's GA scales genes, so it sees them bare.
        self._scale, self._middle = (1.0, 0.0) if settings.optimizer == "ga" else (0.5, 0.5)
        self._known: dict[bytes, float] = {}
        champions = Champions(np.empty((0, GENES)), np.empty(0), np.empty(0, np.int64))
        self.state: GardenState = GardenState(self._optimizer.blank(settings), champions)

    def _dna(self, vectors: Floats2) -> Floats2:
        return vectors * self._scale + self._middle

    def _costs(self, vectors: Floats2) -> Generator[None, None, Floats]:
        """Crossing close relatives often gives a plant that has been grown already."""
        keys, known, settings = [vector.tobytes() for vector in vectors], self._known, self.settings
        new = {key: index for index, key in enumerate(keys) if key not in known}
        measures = yield from measure_all(self._dna(vectors[list(new.values())]), settings.world, settings.cycles)
        known.update(zip(new, (-scores(measures, settings.goal)).tolist(), strict=True))
        if len(self._known) > _SCORES_KEPT:
            self._known = {}
        return np.array([known[key] for key in keys])

    def _sow(self) -> Generator[None, None, tuple[Population, int]]:
        """The start of the search, made of the best of many random seeds, and how many were scored for that."""
        search, count = (
            self._optimizer.blank(self.settings),
            self.settings.sowing or _USUAL_SOWING[self.settings.physics],
        )
        parts = [part for _, part in self._optimizer.parts(search)]
        size = sum(len(part.members) for part in parts)
        seeds = (generator(self.seed, self.steps).random((max(count, size), GENES)) - self._middle) / self._scale
        if count > size:
            seeds = seeds[np.argsort((yield from self._costs(seeds)), kind="stable")]
        for number, part in enumerate(parts):
            part.members = np.resize(seeds[number :: len(parts)], part.members.shape)
        return search, count * (count > size)

    def work(self) -> Slices:
        state, champions = self.state, self.state.champions
        search, earlier, mark = state.search, state.earlier, state.mark
        if not search.evaluations or Patience(self.settings.resow).is_spent(state.stall):
            search, sown = yield from self._sow()
            earlier, mark = earlier + state.search.evaluations + sown, 0.0
        search = yield from self._optimizer.advance(search, self.settings, self._costs)
        yield None
        if -search.best_score > champions.scores.max(initial=-1):
            champions.dna = np.concatenate([champions.dna, self._dna(search.best[None])])
            champions.scores = np.append(champions.scores, -search.best_score)
            champions.steps = np.append(champions.steps, self.steps + 1)
        has_gained = -search.best_score >= 1.01 * mark
        state.mark, state.stall = (-search.best_score, 0) if has_gained else (mark, state.stall + 1)
        state.search = search
        state.earlier = earlier

    def automatic(self) -> dict[str, int]:
        sowing = _USUAL_SOWING[self.settings.physics]
        return {"population": _USUAL_POPULATION, "patience": _USUAL_PATIENCE, "sowing": sowing}

    def is_sound(self) -> bool:
        champions = self.state.champions
        return (
            self._optimizer.is_sound(self.state.search)
            and len(champions.dna) == len(champions.scores) == len(champions.steps)
            and within(champions.dna, -1e200, 1e200)
            and within(champions.scores, 0, 1e4)
        )

    def progress(self) -> Progress:
        state = self.state
        best = float(state.champions.scores[-1]) if len(state.champions.scores) else math.nan
        stall = self.steps - int(state.champions.steps.max(initial=0))
        return Progress(best, state.earlier + state.search.evaluations, stall)

    def metrics(self) -> dict[str, float]:
        progress, search = self.progress(), self.state.search
        mean = -search.mean if search.evaluations else math.nan
        return {"best": progress.best, "mean": mean, "evaluations": progress.evaluations}

    def stop_rules(self) -> list[StopRule]:
        return chosen_stop_rules(self.settings, [self.state.search])

    def usual_stop_rules(self) -> list[StopRule]:
        return [Patience(self.settings.patience or _USUAL_PATIENCE)]

    def result(self) -> dict[str, Any]:
        found = self.state.champions.dna
        return {"dna": found[-1].tolist() if len(found) else None, "goal": self.settings.goal}

    def write(self, output: str, path: Path) -> None:
        if (dna := self.result()["dna"]) is None:
            raise LabError("There is no champion before the first step.")
        write_text(path, format_dna(dna) + "\n")

    def frame(self, viewport: BoxViewport) -> GardenFrame:
        gap, caption = round(_GAP * viewport.density), round(_CAPTION * viewport.density)
        large = max(min((viewport.height - 2 * gap - caption) // 2, viewport.width // 3), 0)
        left = large + 4 * gap
        # Two rows of members and one of past champions, each part under a title.
        small = max((2 * large - 4 * caption) // 6, 0)
        across = min((viewport.width - left) // (small + gap), 24) if small else 0
        small = max(min(small, (viewport.width - left) // max(across, 1) - gap), 0)

        def bed(dna: Floats, score: float, place: int, top: int, step: int = 0) -> Bed:
            row, column = divmod(place, across)
            corner = left + column * (small + gap), top + row * (2 * small + caption)
            return Bed(tuple(dna.tolist()), score, *corner, small, step)

        parts, champions = [part for _, part in self._optimizer.parts(self.state.search)], self.state.champions
        vectors, costs = (np.concatenate([getattr(part, name) for part in parts]) for name in ("members", "scores"))
        ranked, found = np.argsort(costs, kind="stable"), len(champions.scores)
        members = [
            bed(self._dna(vectors[index]), float(-costs[index]), place, gap + caption)
            for place, index in enumerate(ranked[_evenly(len(ranked), 2 * across * (found > 0))].tolist())
        ]
        top = gap + 4 * (caption + small)
        past = [
            bed(champions.dna[index], float(champions.scores[index]), place, top, int(champions.steps[index]))
            for place, index in enumerate(_evenly(found, across).tolist())
        ]
        image, settings = viewport.blank(viewport.palette.window), self.settings
        for each in members + past:
            drawn = portrait(
                each.dna, settings.world, settings.cycles, small, flat=viewport.flat, dark=viewport.palette.dark
            )
            image[each.top : each.top + 2 * small, each.left : each.left + small] = drawn
        best = tuple(champions.dna[-1].tolist()) if found else ()
        champion = Bed(best, self.progress().best, gap + gap // 2, gap, large)
        return GardenFrame(image, champion, members, past, len(costs), settings, viewport.flat)


def _evenly(count: int, most: int) -> Ints:
    """Up to `most` of the numbers below `count`, with the first and the last among them."""
    return np.rint(np.linspace(0, count - 1, min(count, most))).astype(np.int64)
