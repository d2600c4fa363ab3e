from collections.abc import Generator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lab.core.arrays import Flags, Floats, Floats2, Floats3, Ints2
from lab.core.errors import LabError
from lab.core.settings import setting
from lab.core.state import stored_as
from lab.core.streams import subkey
from lab.core.threads import finish, sliced
from lab.engines.contract import Engine
from lab.engines.interventions import Intervention
from lab.engines.programs.common import Example, ProgramViewport, as_node, as_tree, example
from lab.engines.programs.trail import walking
from lab.engines.programs.trail.walking import ARITIES, SIDE, SYMBOLS
from lab.engines.protocols import Searching
from lab.formats.formulas import Node
from lab.formats.notations import parse_s_expression, s_expression
from lab.search import trees
from lab.search.forest import Forest, Population, TreeSettings
from lab.search.stopping import Progress, StopRule, Target

KOZA = """(if_food_ahead move (do3 left (do2 (if_food_ahead move right) (do2 right (do2 left right)))
(do2 (if_food_ahead move left) move)))"""
_UNSEEN_TRAILS = 10
_unseen = lru_cache(2 * _UNSEEN_TRAILS)(walking.random_trail)
Side = Annotated[int, Field(ge=0, lt=SIDE)]


class TrailSettings(TreeSettings):
    moves: int = setting(600, "Moves", low=1, high=5000, help="The ant's steps; a turn is one too")
    restart: int = setting(
        50, "Restart after", low=0, high=1000, zero_means="never", live=True, help="Generations before new random trees"
    )
    program: str = setting("", "Start with", folded=True, help="An s-expression, or koza, to put among the first trees")
    population: int = TreeSettings.like("population", default=500)
    size_limit: int = TreeSettings.like("size_limit", default=100)
    rounds: int = TreeSettings.like("rounds", default=6)
    crossover: float = TreeSettings.like("crossover", default=0.9)
    mutant: str = TreeSettings.like("mutant", default="copy")
    afterwards: float = TreeSettings.like("afterwards", default=0.05)
    mutation_depth: int = TreeSettings.like("mutation_depth", default=4)
    most_depth: int = TreeSettings.like("most_depth", default=6)


class SetFood(Intervention):
    row: Side
    column: Side
    food: bool = True

    @property
    def gesture(self) -> str:
        return "food"


class TryProgram(Intervention):
    """The user's own ant becomes the champion, and joins the population."""

    text: str


@dataclass(frozen=True)
class TrailViewport(ProgramViewport):
    """`unseen` is the number of a random trail to walk in place of the real one, or 0. `move` is how far it has got."""

    unseen: int = 0
    move: int = 0


@dataclass(frozen=True)
class TrailFrame:
    """`steps` are those of `walking.walk`."""

    food: Flags
    program: Node
    steps: Ints2
    move: int
    attempt: int
    example: Example | None
    asked: ProgramViewport


@dataclass
class TrailState:
    food: Flags
    population: Population = field(metadata=stored_as("stand"))
    champion: Floats2
    eaten: int = 0
    evaluations: int = 0
    restarts: int = 0


def read_program(text: str, width: int) -> Floats2:
    arities = dict(zip(SYMBOLS[1:], ARITIES[1:].tolist(), strict=True))
    return as_tree(parse_s_expression(KOZA if text.strip().lower() == "koza" else text, arities), SYMBOLS, width)


class Trail(Engine[TrailSettings, TrailViewport], Searching):
    """A program that steers an ant along the Santa Fe trail."""

    name = "trail"
    settings_type = TrailSettings
    viewport_type = TrailViewport
    interventions = (SetFood, TryProgram)
    maximises = True

    def __init__(self, settings: TrailSettings, seed: int, source: None = None) -> None:
        super().__init__(settings, seed, source)
        limits = settings.size_limit, settings.depth_limit or 999
        self._language = trees.Language(
            ARITIES, np.arange(1, 4), np.arange(4, 7), np.empty(0), *limits, settings.uniform
        )
        food = walking.santa_fe()
        population = finish(self._forest(food).begin(subkey(seed, 0)))
        self.state: TrailState = TrailState(food, population, population.trees[0].copy(), -1, len(population.scores))
        if settings.program.strip():
            self.react(TryProgram(text=settings.program))
        else:
            self._crown()

    def _scores(self, members: Floats3, food: Flags) -> Generator[None, None, Floats]:
        eaten, moves = np.empty(len(members)), self.settings.moves
        yield from sliced(walking.judge, len(members), 500 + 2 * moves, members, food, moves, eaten)
        return -eaten

    def _forest(self, food: Flags) -> Forest:
        return Forest(self._language, self.settings, lambda members: self._scores(members, food), maximising=True)

    def _crown(self) -> None:
        state, best = self.state, self.state.population.scores.argmin()
        if -state.population.scores[best] > state.eaten:
            state.champion = state.population.trees[best].copy()
            state.eaten = int(-state.population.scores[best])

    def work(self) -> Generator[None, None, None]:
        state, forest, key = self.state, self._forest(self.state.food), subkey(self.seed, self.steps + 1)
        is_over = 0 < self.settings.restart <= state.population.generation
        population = yield from (forest.begin(key) if is_over else forest.advance(state.population, key))
        yield
        state.population = population
        state.restarts = state.restarts + is_over
        state.evaluations += forest.evaluations
        self._crown()

    def react(self, intervention: Intervention) -> None:
        state = self.state
        if isinstance(intervention, TryProgram):
            state.champion = read_program(intervention.text, self.settings.size_limit)
            state.population.trees[state.population.scores.argmax()] = state.champion
        elif isinstance(intervention, SetFood):
            if not (cell := intervention.row * SIDE + intervention.column):
                raise LabError("The ant starts there, so it holds no food.")
            state.food[cell] = intervention.food
        state.population.scores = finish(self._scores(state.population.trees, state.food))
        state.eaten = int(self._walk(state.food)[-1, 2])

    def is_sound(self) -> bool:
        state, members = self.state, np.concatenate([self.state.population.trees, self.state.champion[None]])
        # Symbol 0 is a constant, of which an ant has none.
        return (
            state.population.is_sound(self._language)
            and trees.are_trees(members, ARITIES)
            and bool(((members[:, 0] > 0).sum(axis=1) == trees.sizes(members, ARITIES)).all())
            and not state.food[0]
        )

    def _walk(self, food: Flags) -> Ints2:
        return walking.walk(self.state.champion, food, self.settings.moves)

    def progress(self) -> Progress:
        return Progress(self.state.eaten, self.state.evaluations)

    def usual_stop_rules(self) -> list[StopRule]:
        return [Target(int(self.state.food.sum()), maximises=True)]

    def metrics(self) -> dict[str, float]:
        eaten = -self.state.population.scores.clip(max=0)
        return {"eaten": self.state.eaten, "best": eaten.max(), "mean": eaten.mean()}

    def result(self) -> dict[str, Any]:
        state, trails = self.state, [_unseen(number + 1) for number in range(_UNSEEN_TRAILS)]
        return {
            "eaten": state.eaten,
            "pellets": int(state.food.sum()),
            "program": s_expression(as_node(state.champion, SYMBOLS, ARITIES)),
            "moves_used": len(self._walk(state.food)) - 1,
            "restarts": state.restarts,
            "unseen_share": float(np.mean([self._walk(food)[-1, 2] / food.sum() for food in trails])),
        }

    def frame(self, viewport: TrailViewport) -> TrailFrame:
        state = self.state
        food = (_unseen(viewport.unseen) if viewport.unseen else state.food).copy()
        shown = example(viewport, state.population.trees, state.population.scores, self._language, SYMBOLS)
        program, steps = as_node(state.champion, SYMBOLS, ARITIES), self._walk(food)
        return TrailFrame(food, program, steps, min(viewport.move, len(steps) - 1), state.restarts + 1, shown, viewport)
