from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lab.core.arrays import Floats2
from lab.core.errors import LabError
from lab.core.state import within
from lab.engines.contract import Engine
from lab.engines.data_sets import ReadingData
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.programs.formula.answer.formula import Formula, answers
from lab.engines.programs.formula.answer.verdict import Standing
from lab.engines.programs.formula.book import BookMethod, TreeState
from lab.engines.programs.formula.data import Data, built_in_table, table_of
from lab.engines.programs.formula.earlier import earlier_state, is_earlier
from lab.engines.programs.formula.fitted import FittedMethod, LawState
from lab.engines.programs.formula.frames import FormulaFrame, FormulaViewport, make_frame
from lab.engines.programs.formula.report import answer_of, report
from lab.engines.programs.formula.roles import NO_ERRORS, Roles, levels_of, roles_of
from lab.engines.programs.formula.settings import FormulaSettings
from lab.engines.protocols import Migrating, Predicting, Searching, Stored
from lab.engines.snapshots import Snapshot
from lab.formats.columns import Column, split_unit
from lab.formats.datasets import Table, read_like
from lab.formats.held import HeldTable
from lab.formats.notations import python
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.predictions import Predictions
from lab.search.stopping import Progress, StopRule

MAX_POINTS = 500
_BUILT_IN = ("pendulum", "gravity", "parabola", "half-square")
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
    """Score the user's own formula, and fit any constants that it names. With `adopt`, the search goes on from it."""

    text: str
    adopt: bool = False


class Formulas(Engine[FormulaSettings, FormulaViewport], ReadingData, Searching, Predicting, Migrating):
    """A formula that gives one column of a table from the others."""

    name = "formula"
    revision = 5
    settings_type = FormulaSettings
    viewport_type = FormulaViewport
    interventions = (AddPoint, ErasePoints, TryFormula)
    input_help = f"a table (CSV, TSV or Excel), or one of: {', '.join(_BUILT_IN)}"
    data_sets = _BUILT_IN
    make_data_set = staticmethod(built_in_table)
    growing = ("points", "typed", "recipes", "marks", "cells", "numbers")
    resizable = ("laws",)

    @classmethod
    def migrate(cls, stored: Stored, revision: int) -> Stored:
        """A table's columns keep the roles that they had."""
        if revision >= 4 or stored.source is None or not Table.fits(stored.source):
            return stored
        kept = stored.settings | ({"errors": NO_ERRORS} if revision < 2 else {})
        table, settings = Table.of(stored.source), FormulaSettings().changed(kept)
        before = roles_of(table, settings, as_before=True)
        with suppress(LabError):
            if roles_of(table, settings)[:3] == before[:3]:
                return replace(stored, settings=kept)
        roles = {
            "column": table.names[before.outcome],
            "inputs": ",".join('"' + table.names[column].replace('"', '""') + '"' for column in before.inputs),
            "errors": NO_ERRORS if before.errors is None else table.names[before.errors],
        }
        return replace(stored, settings=kept | roles)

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
        self._data_of = points.copy()
        self.data = self._data(points)
        if len(self.data.training) < 3:
            raise LabError("A formula needs at least 3 rows with no gaps.")
        self._method: Any = self._new_method(are_trees=self._is_book)
        self.state: TreeState | LawState = self._method.begin(points, settings)

    def _data(self, points: Floats2) -> Data:
        # With no point left, one at the origin stands in, so that there is something to score.
        table = table_of(["x", "y"], *(points if len(points) else np.zeros((1, 2))).T) if self._is_drawn else self.table
        return Data.of(table, self._roles, self.settings.held_out * (not self._is_drawn), self.seed)

    def _new_method(self, *, are_trees: bool, recipes: Floats2 | None = None) -> BookMethod | FittedMethod:
        if are_trees:
            return BookMethod(self.data, self.settings, self.seed)
        headings = [] if self._is_drawn else [split_unit(name)[0] for name in self.table.names]
        return FittedMethod(self.data, self.settings, self.seed, headings, recipes)

    def precheck(self, snapshot: Snapshot) -> None:
        """The state takes the form of the one that is coming."""
        if not self._is_book and is_earlier(snapshot.arrays) != isinstance(self.state, TreeState):
            points = self.state.points
            self.state = earlier_state(points, self.settings) if is_earlier(snapshot.arrays) else LawState.empty(points)

    def restore(self, snapshot: Snapshot) -> None:
        self.precheck(snapshot)
        super().restore(snapshot)

    def drop_caches(self) -> None:
        state, method = self.state, self._method
        is_same = np.array_equal(self._data_of, state.points)
        if not is_same:
            self._data_of = state.points.copy()
            self.data = self._data(state.points)
        if isinstance(state, TreeState):
            if not (is_same and isinstance(method, BookMethod)):
                self._method = self._new_method(are_trees=True)
        elif not (
            is_same and isinstance(method, FittedMethod) and np.array_equal(method.vocabulary.recipes, state.recipes)
        ):
            self._method = self._new_method(are_trees=False, recipes=state.recipes)

    def is_sound(self) -> bool:
        points = self.state.points
        is_drawing = len(points) <= MAX_POINTS * self._is_drawn and within(points, -1e6, 1e6)
        return bool(is_drawing and self._method.is_sound(self.state))

    def _up_to_date(self) -> tuple[Any, TreeState | LawState]:
        """The method and the state to go on with. A stored run of an earlier revision hands its formulas over."""
        old = self.state
        if self._is_book or isinstance(old, LawState):
            return self._method, old
        method = self._new_method(are_trees=False)
        assert isinstance(method, FittedMethod)
        state = method.begin(old.points, self.settings)
        state = method.adopted(state, [formula.tidy for formula in self._method.standing(old).front])
        if typed := self._method.typed(old):
            method.try_formula(state, python(typed.tidy), adopt=False)
        state.evaluations += old.evaluations
        state.nodes += old.nodes
        return method, state

    def work(self) -> Generator[None, None, None]:
        method, state = self._up_to_date()
        state = yield from method.advance(state, self.settings, self.steps)
        yield
        self._method = method
        self.state = state

    def react(self, intervention: Intervention) -> None:
        method, state = self._up_to_date()
        if isinstance(intervention, TryFormula):
            method.try_formula(state, intervention.text, adopt=intervention.adopt)
            self._method = method
            self.state = state
            return
        points = state.points
        if not self._is_drawn or (isinstance(intervention, AddPoint) and len(points) >= MAX_POINTS):
            raise LabError(f"Set Data to Your own points to draw, up to {MAX_POINTS} of them.")
        if isinstance(intervention, AddPoint):
            points = np.vstack([points, [intervention.x, intervention.y]])
        elif isinstance(intervention, ErasePoints):
            points = points[np.hypot(*(points - (intervention.x, intervention.y)).T) > intervention.radius]
        self._data_of = points.copy()
        self.data = self._data(points)
        self._method = self._new_method(are_trees=self._is_book)
        self.state = self._method.begin(points, self.settings, state)

    def progress(self) -> Progress:
        progress: Progress = self._method.progress(self.state)
        return progress

    def metrics(self) -> dict[str, float]:
        return {"best": self.progress().best, "nodes": self.state.nodes}

    def usual_stop_rules(self) -> list[StopRule]:
        return list(self._method.stop_rules(self.state))

    def _formulas(self) -> tuple[Standing, Formula | None]:
        return self._method.standing(self.state), self._method.typed(self.state)

    def notes(self) -> list[str]:
        return list(self._roles.notes) if self.source and not self.source.built_in else []

    def result(self) -> dict[str, Any]:
        return report(*self._formulas(), self.data)

    def predicts_from(self) -> tuple[str, list[Column]]:
        places = dict.fromkeys(each.place for each in (*self.data.variables, *self.data.groups))
        formula = python(answer_of(*self._formulas()).tidy, 5)
        return f"{self.data.outcome} = {formula}", [self.table.columns[place] for place in places]

    def predict(self, path: Path | HeldTable, options: ReadOptions = AS_FOUND) -> Predictions:
        table, lines = read_like(path, self.table, self._roles.outcome, options)
        formula, data = answer_of(*self._formulas()).tidy, self.data
        symbols = {node.symbol for node in formula.walk()}
        used = [each for each in (*data.variables, *data.groups) if each.name in symbols]
        values = {each.name: each.values_in(table) for each in used}
        said = answers(formula, values or {"": np.zeros(len(table))})
        for place in {each.place for each in used if each.level is not None}:
            # A formula knows nothing of a group that it has not seen.
            said[~np.isin(table.values[:, place], levels_of(self.table, place))] = np.nan
        return Predictions(
            {"line": list(map(str, lines))},
            self.table.names[self._roles.outcome],
            np.where(np.isfinite(said), said, np.nan).tolist(),
            table,
            list(dict.fromkeys(each.place for each in used)),
            notes=table.notes,
        )

    def frame(self, viewport: FormulaViewport) -> FormulaFrame:
        example = self._method.example(self.state, viewport)
        return make_frame(*self._formulas(), self.data, example, viewport, is_drawn=self._is_drawn)
