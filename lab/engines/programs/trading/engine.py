import re
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3
from lab.core.errors import LabError
from lab.core.settings import Settings, setting
from lab.core.state import stored_as, within
from lab.core.streams import generator, subkey
from lab.core.threads import finish, sliced
from lab.engines.contract import Engine
from lab.engines.inputs import Input
from lab.engines.programs import interpreter
from lab.engines.programs.common import Example, ProgramViewport, as_node, example
from lab.engines.programs.trading import market
from lab.engines.programs.trading.market import WARM_UP, Period
from lab.engines.protocols import Searching, TakingData
from lab.engines.tabular import Tabular
from lab.formats.formulas import Node
from lab.formats.held import HeldTable
from lab.formats.notations import s_expression
from lab.formats.options import AS_FOUND, PRICE_OPTIONS, ReadOptions
from lab.formats.prices import MAX_DAYS, PRICE_RANGE, read_days, read_market, spelt
from lab.search import trees
from lab.search.forest import Population, only, random_trees, varied
from lab.search.random_search import random_search_setting, redrawn
from lab.search.stopping import Progress, StopRule, When

_NODES, _DEPTH, _LEAST_TRAINING = 24, 3, 100
_LEAST_EVALUATION = 20
_FUNCTIONS = (interpreter.ADD, interpreter.SUBTRACT, interpreter.MULTIPLY, interpreter.IF, interpreter.IF_GREATER)
# Where the unchanged, the crossed, and those with new nodes and a new subtree end. The rest are new trees.
_SHARES = np.array([0.1, 0.6, 0.8, 0.9])
_BETWEEN_FILES = re.compile(r"(?:(?<=\.[a-zA-Z]{3})|(?<=\.[a-zA-Z]{4}))\+")


def price_files(name: str) -> list[Path]:
    """One, or three that are joined by +."""
    return [Path(each) for each in ([name] if Path(name).exists() else _BETWEEN_FILES.split(name))]


def check_days(days: int, evaluation_days: int) -> None:
    spare = days - 1 - WARM_UP - _LEAST_TRAINING
    if evaluation_days <= spare:
        return
    parts = f"{WARM_UP} to warm up, {_LEAST_TRAINING} to train on and {evaluation_days} to evaluate"
    advice = f"Lower Evaluation days to {spare:,} or fewer. Use --evaluation-days for that."
    if spare < _LEAST_EVALUATION:
        advice = f"Even the fewest Evaluation days need {WARM_UP + _LEAST_TRAINING + _LEAST_EVALUATION + 1}."
    needed = WARM_UP + _LEAST_TRAINING + evaluation_days
    raise LabError(f"There are {days:,} days of prices. More than {needed:,} are needed: {parts}. {advice}")


class TradingSettings(Settings):
    market: str = setting(
        "random",
        "Market",
        choices={"random": "Synthetic: pure chance", "trending": "Synthetic: with trends"},
        help="The built-in market, which is made up",
    )
    population: int = setting(1000, "Population", low=10, high=10_000, help="How many rules there are")
    generations: int = setting(40, "Generations", low=1, high=1000, live=True, help="The length of each run")
    runs: int = setting(5, "Runs", low=1, high=20, help="Each starts afresh, and all are shown")
    evaluation_days: int = setting(
        500, "Evaluation days", low=_LEAST_EVALUATION, high=2500, help="The last days, which no search sees"
    )
    cost: float = setting(0.001, "Trade cost", low=0, high=0.1, help="What each trade takes from the profit")
    strict: bool = setting(False, "Trade a day late", help="Act on a signal at the next close, not at the same one")
    first: str = setting("", "From", folded=True, help="The first date to use, such as 1983-04-04")
    last: str = setting("", "To", folded=True, help="The last date to use")
    market_number: int = setting(1, "Market number", low=0, high=10**6, folded=True, help="Which synthetic market")
    blind: bool = random_search_setting()


@dataclass(frozen=True)
class TradingViewport(ProgramViewport):
    """`run` counts from 1. By default it is the one under way or, at the end, the best in training."""

    run: int = 0


def after_costs(history: Floats2, cost: float) -> Floats:
    """The profit at each close of a `market.backtest`, less what the fitness charges for the trades so far."""
    return history[:, 0] - cost * history[:, 1]


@dataclass(frozen=True)
class Record:
    """One run's rule, and its `market.backtest` on each period. Evaluation waits until the run is over."""

    rule: Node
    fitness: float
    training: Floats2
    evaluation: Floats2 | None


@dataclass(frozen=True)
class TradingFrame:
    title: str
    cost: float
    is_dated: bool
    training: Period
    evaluation: Period
    records: list[Record]
    best: int
    shown: int
    example: Example | None
    asked: ProgramViewport


@dataclass
class TradingState:
    """`champions` has the best rule of each finished run."""

    population: Population = field(metadata=stored_as("stand"))
    champions: Floats3
    evaluations: int


class Trading(Engine[TradingSettings, TradingViewport], Tabular, TakingData, Searching):
    """Rules for when to be in the market, as Farnsworth evolved them. This is no investment advice."""

    name = "trading"
    settings_type = TradingSettings
    viewport_type = TradingViewport
    input_help = "daily prices (CSV or Excel), or PRICES+ADVANCING+DECLINING for three files"
    read_options = PRICE_OPTIONS
    maximises = True
    growing = ("champions",)

    @classmethod
    def read(cls, name: str, options: ReadOptions = AS_FOUND) -> Input:
        paths = price_files(name)
        whole = Path("+".join(str(path.absolute()) for path in paths))
        rows, notes = read_market(*paths, options=options)
        return Input(paths[0].name, {"market": rows}, path=whole, notes=notes, options=options)

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        rows, notes = read_market(HeldTable.of(data), options=options)
        return Input(HeldTable.name, {"market": rows}, notes=notes, options=options)

    @classmethod
    def accepts(cls, source: Input) -> bool:
        rows = source.arrays.get("market", np.empty(0))
        if rows.dtype != float or rows.shape[1:] != (3,) or not 0 < len(rows) <= MAX_DAYS:
            return False
        has_counts = within(np.nan_to_num(rows[:, 2]), -2e100, 2e100)
        return within(rows[:, 0], -719_162, 2_932_896) and within(rows[:, 1], *PRICE_RANGE) and has_counts

    def __init__(self, settings: TradingSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        rows = source.arrays["market"] if source else market.synthetic(settings.market, settings.market_number)
        for text, side in ((settings.first, 1), (settings.last, -1)):
            if text.strip() and not source:
                raise LabError("The synthetic market has no dates. Open a price file first.")
            rows = rows[side * rows[:, 0] >= side * read_days([text])[0]] if text.strip() else rows
        check_days(len(rows), settings.evaluation_days)
        terminals, self.training, self.evaluation = market.periods(rows, settings.evaluation_days)
        self._names = [*interpreter.SYMBOLS, *terminals]
        arities = interpreter.arities(len(terminals))
        variables, pool = np.arange(interpreter.FIRST_VARIABLE, len(arities)), generator(seed, 0).uniform(-1, 1, 1000)
        self._language = trees.Language(arities, np.array(_FUNCTIONS), variables, pool, _NODES, _DEPTH)
        population = finish(self._begin(subkey(seed, 0)))
        self.state: TradingState = TradingState(population, np.empty((0, 2, _NODES)), settings.population)

    def _scores(self, members: Floats3) -> Generator[None, None, Floats]:
        period, fitness, settings = self.training, np.empty(len(members)), self.settings
        given = members, period.columns, self._language.arities, period.moves, int(settings.strict), settings.cost
        yield from sliced(market.judge, len(members), 3 * len(period.moves), *given, fitness)
        return -fitness

    def _grown(self, count: int, key: int) -> Floats3:
        return random_trees(self._language, count, trees.GROW, (_DEPTH, _DEPTH), key)

    def _begin(self, key: int) -> Generator[None, None, Population]:
        members = self._grown(self.settings.population, key)
        return Population(members, (yield from self._scores(members)))

    def _bred(self, population: Population, key: int) -> Generator[None, None, Population]:
        """The worst quarter gives way to copies of the best. Then all but the best tenth are dealt to the operators."""
        order, rng, count = population.scores.argsort(kind="stable"), generator(key % 2**64), len(population.scores)
        edges = np.rint(_SHARES * count).astype(int)
        if self.settings.blind:
            fresh = self._grown(count - int(edges[0]), key)
            members, scores = yield from redrawn(population.trees, population.scores, fresh, self._scores)
            return Population(members, scores, generation=population.generation + 1)
        elites, others = np.split(np.append(order[: count - count // 4], order[: count // 4]), edges[:1])
        *groups, replaced = np.split(rng.permutation(others), edges[1:] - edges[0])
        children = [self._grown(len(replaced), ~key)]
        for group, kind in zip(groups, (trees.COPY, trees.NODE, trees.SUBTREE), strict=True):
            mates = rng.choice(elites, len(group)) if kind == trees.COPY else np.full(len(group), -1)
            births = np.column_stack([0 * group, group, mates])
            children.append(
                varied(population.trees, births, self._language, trees.Changes(only(kind)), subkey(key, kind))[0]
            )
        members = np.concatenate([population.trees[elites], *children])
        scores = yield from self._scores(members[len(elites) :])
        return Population(members, np.append(population.scores[elites], scores), generation=population.generation + 1)

    def work(self) -> Generator[None, None, None]:
        """A population whose run is over has generation -1."""
        state, key = self.state, subkey(self.seed, self.steps + 1)
        if self._is_over:
            yield
            return
        is_new = state.population.generation < 0
        population = yield from (self._begin(key) if is_new else self._bred(state.population, key))
        yield
        state.population = population
        state.evaluations += len(population.scores) - round(_SHARES[0] * len(population.scores)) * (not is_new)
        if population.generation >= self.settings.generations:
            state.champions = np.concatenate([state.champions, self._leader()])
            population.generation = -1

    def _leader(self) -> Floats3:
        """Of equally fit rules, the smallest."""
        population = self.state.population
        return population.trees[
            np.lexsort([trees.sizes(population.trees, self._language.arities), population.scores])[:1]
        ]

    @property
    def _is_over(self) -> bool:
        return len(self.state.champions) >= self.settings.runs

    def stop_rules(self) -> list[StopRule]:
        return [When(self._is_over, "Every run is over.")]

    def is_sound(self) -> bool:
        state = self.state
        has_rules = len(state.champions) + (state.population.generation >= 0) in range(1, self.settings.runs + 1)
        return (
            has_rules
            and state.population.is_sound(self._language)
            and trees.are_trees(state.champions, self._language.arities)
        )

    def progress(self) -> Progress:
        scores = np.append(finish(self._scores(self.state.champions)), self.state.population.scores)
        return Progress(-float(scores.min()), self.state.evaluations)

    def metrics(self) -> dict[str, float]:
        return {"best": -self.state.population.scores.min(), "median": -float(np.median(self.state.population.scores))}

    def _records(self) -> tuple[list[Record], int]:
        """Those of all runs, and which is the best in training."""
        state, arities, records = self.state, self._language.arities, list[Record]()
        for tree in (*state.champions, *self._leader()[: int(state.population.generation >= 0)]):
            trained, evaluated = (
                market.backtest(
                    interpreter.outputs(tree, each.columns, arities, False), each.moves, int(self.settings.strict)
                )
                for each in (self.training, self.evaluation)
            )
            fitness = float(after_costs(trained, self.settings.cost)[-1])
            is_over = len(records) < len(state.champions)
            records.append(
                Record(as_node(tree, self._names, arities), fitness, trained, evaluated if is_over else None)
            )
        return records, int(np.argmax([record.fitness for record in records]))

    def _title(self) -> str:
        name = self.source.name if self.source else "A synthetic market, made of random numbers"
        return name + (" (no advance and decline counts, so no MCCL)" if "MCCL" not in self._names else "")

    def result(self) -> dict[str, Any]:
        (records, best), runs = self._records(), []
        for record in records:
            runs.append(run := dict[str, Any](rule=s_expression(record.rule)))
            for name, history in (("training", record.training), ("evaluation", record.evaluation)):
                if history is not None:
                    run[f"{name}_profit_after_costs"] = float(after_costs(history, self.settings.cost)[-1])
                    run |= {f"{name}_profit": float(history[-1, 0]), f"{name}_trades": int(history[-1, 1])}
        found = runs[best] | {"market": self._title()}
        for name, period in (("training", self.training), ("evaluation", self.evaluation)):
            found[f"{name}_buy_and_hold_after_costs"] = float(period.held[-1] - 1 - self.settings.cost)
            found[f"{name}_buy_and_hold"] = float(period.held[-1] - 1)
            found[f"{name}_days"] = [spelt(day) if self.source else int(day) for day in period.days[[0, -1]]]
        return found | {"runs": runs}

    def frame(self, viewport: TradingViewport) -> TradingFrame:
        (records, best), population = self._records(), self.state.population
        shown = min(viewport.run, len(records)) - 1 if viewport.run > 0 else best if self._is_over else len(records) - 1
        act = example(viewport, population.trees, population.scores, self._language, self._names)
        return TradingFrame(
            self._title(),
            self.settings.cost,
            bool(self.source),
            self.training,
            self.evaluation,
            records,
            best,
            shown,
            act,
            viewport,
        )
