import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lab.core.arrays import Floats, Floats2, Floats3
from lab.core.errors import LabError
from lab.core.state import stored_as, within
from lab.core.streams import subkey
from lab.core.threads import finish, sliced
from lab.core.together import together
from lab.engines.contract import Engine
from lab.engines.data_sets import ReadingData
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.programs.common import as_tree, example
from lab.engines.programs.formula import fitting
from lab.engines.programs.formula.data import Data, built_in_table, make_language, table_of
from lab.engines.programs.formula.frames import TYPED, FormulaFrame, FormulaViewport, cell, draw_fit
from lab.engines.programs.formula.front import EXACT, Formula, Reader, answers, typed_formula
from lab.engines.programs.formula.roles import NO_ERRORS, Roles, roles_of
from lab.engines.programs.formula.settings import FormulaSettings
from lab.engines.programs.formula.terms import ISLANDS, Island, TermSearch
from lab.engines.protocols import Migrating, Predicting, Searching, Stored
from lab.formats.columns import Column
from lab.formats.datasets import Table, read_like
from lab.formats.held import HeldTable
from lab.formats.notations import python, s_expression
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.predictions import Predictions
from lab.search import trees
from lab.search.forest import Forest, Population
from lab.search.stopping import Patience, Progress, StopRule, When

MAX_POINTS = 500
_BUILT_IN = ("pendulum", "gravity", "parabola", "half-square")
_BOOK_EXACT, _PATIENCE, _SHORTENING = 1e-12, 500, 25
Place = Annotated[float, Field(ge=-1e6, le=1e6)]


class AddPoint(Intervention):
    x: Place
    y: Place

    @property
    def gesture(self) -> str:
        return "drawing"


class ErasePoints(Intervention):
    """Those within the radius; by default, all."""

    x: Place = 0.0
    y: Place = 0.0
    radius: Annotated[float, Field(ge=0)] = 1e9


class TryFormula(Intervention):
    """Score the user's own formula. With `adopt`, the search also goes on from it."""

    text: str
    adopt: bool = False


@dataclass
class FormulaState:
    """`front` has the best tree of each size, and `errors` their sums of squared residuals. `typed` may be empty."""

    points: Floats2
    populations: dict[str, Population]
    front: Floats3
    errors: Floats
    typed: Floats3
    evaluations: int = 0
    nodes: int = 0
    stall: int = field(default=0, metadata=stored_as("idle"))


class Formulas(Engine[FormulaSettings, FormulaViewport], ReadingData, Searching, Predicting, Migrating):
    """A formula that gives one column of a table from the others."""

    name = "formula"
    revision = 3
    settings_type = FormulaSettings
    viewport_type = FormulaViewport
    interventions = (AddPoint, ErasePoints, TryFormula)
    input_help = f"a table (CSV, TSV or Excel), or one of: {', '.join(_BUILT_IN)}"
    data_sets = _BUILT_IN
    make_data_set = staticmethod(built_in_table)
    growing = ("points", "typed")

    @classmethod
    def migrate(cls, stored: Stored, revision: int) -> Stored:
        """A table's columns keep the roles that they had."""
        if revision >= 2 or stored.source is None:
            return stored
        return replace(stored, settings=stored.settings | {"errors": NO_ERRORS})

    def __init__(self, settings: FormulaSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._is_drawn = source is None and settings.data == "drawn"
        self._is_book = settings.method == "book"
        points = (
            np.column_stack([x := np.linspace(-8, 8, 9), x * np.abs(x) / 9]) if self._is_drawn else np.empty((0, 2))
        )
        self.table = (
            Table.of(source.arrays) if source else built_in_table("parabola" if self._is_drawn else settings.data)
        )
        self._roles = Roles(1, [0]) if self._is_drawn else roles_of(self.table, settings)
        self._language = make_language(settings, len(self._roles.inputs), seed)
        self._survey(points)
        if len(self.data.training) < 3:
            raise LabError("A formula needs at least 3 rows with no gaps.")
        self.state: FormulaState = self._begun(points, np.empty((0, 2, settings.size_limit + fitting.TRIMMINGS)))

    def _survey(self, points: Floats2) -> None:
        # With no point left, one at the origin stands in, so that there is something to score.
        table = table_of(["x", "y"], *(points if len(points) else np.zeros((1, 2))).T) if self._is_drawn else self.table
        self.data = Data.of(table, self._roles, self.settings.held_out * (not self._is_drawn), self.seed)
        self._surveyed = points.copy()
        self._reader = Reader(self.data, protected=self._is_book)
        self._terms = TermSearch(self.data, self._language, self.settings.population)
        self._sample = self.data.sample(protected=True)

    def drop_caches(self) -> None:
        if not np.array_equal(self._surveyed, self.state.points):
            self._survey(self.state.points)

    def _begun(self, points: Floats2, typed: Floats3, evaluations: int = 0) -> FormulaState:
        width, names = typed.shape[2], ["book"] if self._is_book else [f"island{n + 1}" for n in range(ISLANDS)]
        front, errors = np.zeros((width + 1, 2, width)), np.full(width + 1, np.inf)
        rows = self.data.searched
        front[1, 1, 0] = self.data.mean(self.data.target[rows], rows)
        errors[1] = self.data.spread(rows) * len(rows)
        return finish(self._advanced(FormulaState(points, {}, front, errors, typed, evaluations), names))

    def is_sound(self) -> bool:
        state, arities = self.state, self._language.arities
        are_trees = trees.are_trees(np.concatenate([state.front, state.typed]), arities) and len(state.typed) < 2
        is_drawing = len(state.points) <= MAX_POINTS * self._is_drawn and within(state.points, -1e6, 1e6)
        is_graded = within(state.errors, 0, np.inf) and state.errors[1] < np.inf
        return (
            are_trees
            and is_drawing
            and is_graded
            and all(population.is_sound(self._language) for population in state.populations.values())
        )

    def _book_scores(self, members: Floats3) -> Generator[None, None, Floats]:
        errors, cost = np.empty(len(members)), 300 + 5 * len(self._sample.target)
        yield from sliced(fitting.judge, len(members), cost, self._sample, False, 0.0, 0, members, errors)
        return errors / self._divisor

    @property
    def _divisor(self) -> int:
        return 1 if self.settings.summed and self._is_book else len(self.data.searched)

    def _advanced(self, old: FormulaState, names: list[str]) -> Generator[None, None, FormulaState]:
        new, key = replace(old, front=old.front.copy(), errors=old.errors.copy()), subkey(self.seed, old.evaluations)
        if self._is_book:
            forest = Forest(self._language, self.settings, self._book_scores)
            population = yield from (
                forest.advance(old.populations["book"], key) if old.populations else forest.begin(key)
            )
            new.populations = {"book": population}
            new.evaluations = old.evaluations + forest.evaluations
            self._offer(new, population.trees, population.scores * self._divisor)
        else:
            if old.populations:  # so that the course does not depend on how evaluations are counted
                key = subkey(self.seed, (self.steps + 1) * sum(len(each.scores) for each in old.populations.values()))
            islands: list[Any] = [old.populations.get(name) for name in names]
            works = [
                self._terms.advance(number, island, self.settings.tuning, key) for number, island in enumerate(islands)
            ]
            outcomes = yield from together(works, self._terms.cost)
            for outer, (_, ripe) in zip(self._terms.outers, outcomes, strict=True):
                if len(ripe):
                    self._terms.harvest(outer, ripe, new.front, new.errors)
            new.populations = {name: island for name, (island, _) in zip(names, outcomes, strict=True)}
            new.evaluations += sum(island.newcomers for island, _ in outcomes)
        new.nodes += sum(
            int(trees.sizes(population.trees, self._language.arities).sum()) for population in new.populations.values()
        )
        floor = EXACT * self.data.variance * len(self.data.searched)
        before, after = (np.minimum.accumulate(np.maximum(each.errors[1:], floor)) for each in (old, new))
        new.stall = (
            0 if after[-1] < 0.99 * before[-1] or (after == floor).sum() > (before == floor).sum() else old.stall + 1
        )
        return new

    def _offer(self, state: FormulaState, members: Floats3, errors: Floats) -> None:
        sizes = trees.sizes(members, self._language.arities)
        for member in np.flatnonzero(errors < np.minimum.accumulate(state.errors)[sizes]).tolist():
            if errors[member] < state.errors[sizes[member]]:
                state.errors[sizes[member]], state.front[sizes[member]] = errors[member], 0
                state.front[sizes[member], :, : members.shape[2]] = members[member]

    def work(self) -> Generator[None, None, None]:
        state = yield from self._advanced(self.state, list(self.state.populations))
        yield
        self.state = state

    def react(self, intervention: Intervention) -> None:
        if isinstance(intervention, TryFormula):
            self._try(intervention)
            return
        points = self.state.points
        if not self._is_drawn or (isinstance(intervention, AddPoint) and len(points) >= MAX_POINTS):
            raise LabError(f"Set Data to Your own points to draw, up to {MAX_POINTS} of them.")
        if isinstance(intervention, AddPoint):
            points = np.vstack([points, [intervention.x, intervention.y]])
        elif isinstance(intervention, ErasePoints):
            points = points[np.hypot(*(points - (intervention.x, intervention.y)).T) > intervention.radius]
        self._survey(points)
        self.state = self._begun(points, self.state.typed, self.state.evaluations)

    def _try(self, wish: TryFormula) -> None:
        state, node = self.state, typed_formula(wish.text, self.data.names)
        typed = as_tree(node, self._reader.names, state.typed.shape[2])[None]
        if wish.adopt:
            tree, population = (
                as_tree(node, self._reader.names, self.settings.size_limit)[None],
                next(iter(state.populations.values())),
            )
            if isinstance(population, Island):
                finish(self._terms.adopt(population, tree))
                self._terms.harvest(fitting.PLAIN, tree, state.front, state.errors)
            else:
                worst, scores = population.scores.argmax(), finish(self._book_scores(tree))
                population.trees[worst], population.scores[worst] = tree[0], scores[0]
                self._offer(state, tree, scores * self._divisor)
        state.typed = typed
        state.stall = 0

    def progress(self) -> Progress:
        return Progress(float(self.state.errors.min()) / self._divisor, self.state.evaluations, self.state.stall)

    def metrics(self) -> dict[str, float]:
        return {"best": self.progress().best, "nodes": self.state.nodes}

    def usual_stop_rules(self) -> list[StopRule]:
        best = self.progress().best
        if self._is_book:
            return [When(best < _BOOK_EXACT), Patience(_PATIENCE)]
        return [Patience(_SHORTENING if best < 1e-12 * self.data.variance else _PATIENCE)]

    def _front(self) -> tuple[list[Formula], int]:
        errors = self.state.errors
        leading = np.flatnonzero(errors < np.minimum.accumulate(np.append(np.inf, errors[:-1])))
        front = self._reader.front([self.state.front[size] for size in leading])
        return front, len(front) - 1 if self._is_book else self._reader.recommended(front)

    def _describe(self, formula: Formula) -> dict[str, Any]:
        errors = {"r_squared": formula.error, "held_out_r_squared": formula.held_out_error}
        spreads = (
            self.data.variance,
            (self.data.spread(self.data.held_out) or 1) if len(self.data.held_out) else 1,
        )
        grades = {name: 1 - error / spread for (name, error), spread in zip(errors.items(), spreads, strict=True)}
        return {"formula": python(formula.written), "size": formula.size} | {
            name: each for name, each in grades.items() if math.isfinite(each)
        }

    def _weighting(self, formula: Formula) -> dict[str, Any]:
        data = self.data
        if self._roles.errors is None or data.errors is None:
            return {}
        chi_squared = formula.error * float((data.errors[data.training] ** -2.0).sum())
        described = {"errors": self.table.names[self._roles.errors]}
        return described | ({"chi_squared": chi_squared} if math.isfinite(chi_squared) else {})

    def notes(self) -> list[str]:
        return list(self._roles.notes) if self.source and not self.source.built_in else []

    def result(self) -> dict[str, Any]:
        front, recommended = self._front()
        return (
            self._describe(front[recommended])
            | self._weighting(front[recommended])
            | {
                "column": self.data.outcome,
                "rows": len(self.data.target),
                "evolved": s_expression(front[recommended].evolved),
                "front": [self._describe(formula) for formula in front],
            }
        )

    def predicts_from(self) -> tuple[str, list[Column]]:
        front, recommended = self._front()
        inputs = [self.table.columns[column] for column in self._roles.inputs]
        return f"{self.data.outcome} = {python(front[recommended].tidy, 5)}", inputs

    def predict(self, path: Path | HeldTable, options: ReadOptions = AS_FOUND) -> Predictions:
        (table, lines), (front, recommended) = read_like(path, self.table, self._roles.outcome, options), self._front()
        used = {node.symbol for node in front[recommended].tidy.walk()}
        pairs = zip(self.data.names, self._roles.inputs, strict=True)
        values = {name: table.usable(column) if name in used else table.values[:, column] for name, column in pairs}
        said = answers(front[recommended].tidy, values)
        return Predictions(
            {"line": list(map(str, lines))},
            self.table.names[self._roles.outcome],
            np.where(np.isfinite(said), said, np.nan).tolist(),
            table,
            [column for name, column in zip(self.data.names, self._roles.inputs, strict=True) if name in used],
            notes=table.notes,
        )

    def frame(self, viewport: FormulaViewport) -> FormulaFrame:
        (front, recommended), state, data = self._front(), self.state, self.data
        typed = self._reader.read(state.typed[0], is_typed=True) if len(state.typed) else None
        chosen = (
            min(front, key=lambda each: abs(each.size - viewport.size)) if viewport.size > 0 else front[recommended]
        )
        chosen, population = (
            typed if typed and viewport.size == TYPED else chosen,
            next(iter(state.populations.values())),
        )
        columns = self._roles.outcome, self._roles.inputs[0]
        return FormulaFrame(
            ("y", "x") if self._is_drawn else (self.table.names[columns[0]], self.table.names[columns[1]]),
            data.outcome,
            data.names,
            {name: cell(place) for name, place in zip(data.names, data.places, strict=True)},
            data.variance,
            self._is_drawn,
            front,
            recommended,
            typed,
            chosen,
            draw_fit(data, chosen, is_drawn=self._is_drawn),
            example(viewport, population.trees, population.scores, self._language, self._reader.names),
            viewport,
        )
