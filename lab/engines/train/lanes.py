"""One trainer at work on one split of the rows, with early stopping."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError
from lab.core.state import as_arrays
from lab.core.streams import generator, subkey
from lab.engines.train import network
from lab.engines.train.growing import Grower, Growth
from lab.engines.train.preparation import Preparation
from lab.engines.train.settings import TrainSettings
from lab.engines.train.splits import Split
from lab.engines.train.task import Task
from lab.search.methods import make_optimizer
from lab.search.optimizer import Optimizer, Population, reason_to_end
from lab.search.space import Space

USUAL_UNITS, PATIENCE, MOST_ITERATIONS = 5, 100, 1000
_SEARCHED_UNITS, _SEARCH_REPEATS = range(1, 11), 3
# A larger network is kept unless it does clearly worse: smoothing already guards it, and a few rows judge noisily.
_TOLERANCE = 1.1


@dataclass
class Attempt:
    """`kept` is the network that did best on the validation rows, and `validation` is how the latest does on them.

    `sizes` has the units, training score and validation score of each network that least squares has grown.
    """

    search: Population
    kept: Floats
    kept_score: float = math.inf
    validation: float = math.inf
    idle: int = 0
    done: bool = False
    sizes: Floats2 = field(default_factory=lambda: np.empty((0, 3)))


class Lane:
    """It has one attempt or, in a search for the number of units, thirty."""

    def __init__(self, name: str, trainer: str, task: Task, split: Split, settings: TrainSettings, seed: int) -> None:
        self.name, self.trainer, self.split, self._settings, self._seed = name, trainer, split, settings, seed
        self.preparation = Preparation(task, split.known, settings)
        self.inputs, self.outputs = len(self.preparation.low), self.preparation.targets(split.fit[:1]).shape[1]
        self._misses = settings.objective == "misses" and trainer != "grow"
        if self._misses and len(task.classes) != 2:
            raise LabError("The share wrong can be the score only with two classes.")
        counts = {name: settings.units or USUAL_UNITS}
        if settings.search_units and trainer != "grow":
            if not len(split.stop):
                raise LabError("A search for the number of units needs held-out rows.")
            counts = {
                f"{name}.{units}-{repeat}": units for units in _SEARCHED_UNITS for repeat in range(_SEARCH_REPEATS)
            }
        self._searches: dict[str, Optimizer[Any]] = {}
        for index, (attempt, units) in enumerate(counts.items() if trainer != "grow" else ()):
            shape = network.Shape(self.inputs, units, self.outputs)
            space = Space(shape.parameters, cost=network.cost(shape, len(split.fit)))
            self._searches[attempt] = make_optimizer(trainer, space, settings, subkey(seed, index) if index else seed)
        self.attempts = list(counts)

    def rows(self, rows: Ints) -> Floats2:
        table = self.preparation.task.table
        return self.preparation.normalised(self.preparation.features(replace(table, values=table.values[rows])))

    def _examples(self, rows: Ints) -> network.Examples:
        blocks = network.blocked(self.rows(rows)), network.blocked(self.preparation.targets(rows))
        return network.Examples(*blocks, len(rows), self._misses)

    @cached_property
    def _fitting(self) -> network.Examples:
        return self._examples(self.split.fit)

    @cached_property
    def _stopping(self) -> network.Examples:
        return self._examples(self.split.stop)

    @cached_property
    def _grower(self) -> Grower:
        rows, targets, settings = self.rows(self.split.fit), self.preparation.targets(self.split.fit), self._settings
        return Grower(
            rows,
            targets,
            self.preparation.are_flags,
            settings.units,
            generator(self._seed % 2**64, 2),
            smoothing=settings.smoothing,
        )

    def shape(self, parameters: int) -> network.Shape:
        return network.Shape(
            self.inputs, (parameters - self.outputs) // (2 * self.inputs + 1 + self.outputs), self.outputs
        )

    def blank(self, name: str) -> Attempt:
        if self.trainer == "grow":
            search: Population = Growth(best=np.zeros(network.Shape(self.inputs, 1, self.outputs).parameters))
        else:
            search = self._searches[name].blank(self._settings)
        return Attempt(search, search.best.copy())

    def cost(self, name: str) -> float:
        """Of a step, roughly, in nanoseconds."""
        search = self._searches.get(name)
        return search.size * search.space.cost if search else 2000.0 * len(self.split.fit)

    def _score(self, examples: network.Examples, vectors: Floats2) -> Generator[None, None, Floats]:
        yield from network.score(self.shape(vectors.shape[1]), vectors, examples, scores := np.empty(len(vectors)))
        return scores

    def advance(self, name: str, attempt: Attempt, settings: TrainSettings) -> Generator[None, None, Attempt]:
        if attempt.done:
            return attempt
        if isinstance(attempt.search, Growth):
            return (yield from self._grow(attempt, attempt.search))
        search = yield from self._searches[name].advance(attempt.search, settings, partial(self._score, self._fitting))
        new = replace(attempt, search=search, idle=attempt.idle + 1)
        if search.best_score < attempt.search.best_score:
            new.validation = yield from self._validate(search)
            if new.validation < attempt.kept_score:
                new.kept, new.kept_score, new.idle = search.best.copy(), new.validation, 0
        is_spent = new.idle >= (settings.patience or PATIENCE) or search.iterations >= MOST_ITERATIONS
        new.done = bool(reason_to_end(search, settings)) or (is_spent and len(self.split.stop) > 0)
        return new

    def _validate(self, search: Population) -> Generator[None, None, float]:
        """With no rows held out, the trainer's own judgement has to do."""
        if not len(self.split.stop):
            return search.mean if isinstance(search, Growth) else search.best_score
        score = float((yield from self._score(self._stopping, search.best[None]))[0])
        return score if score < math.inf else math.inf

    def _grow(self, attempt: Attempt, old: Growth) -> Generator[None, None, Attempt]:
        growth, grower, settings = (yield from self._grower.advance(old)), self._grower, self._settings
        validation, units = (yield from self._validate(growth)), self.shape(len(growth.best)).units
        sizes = np.vstack([attempt.sizes, [units, growth.best_score, validation]])
        new = replace(attempt, search=growth, validation=validation, sizes=sizes, done=units == grower.sizes[-1])
        is_guarded = settings.smoothing and len(self.split.stop) > 0
        if settings.units or validation <= sizes[:, 2].min() * (_TOLERANCE if is_guarded else 1):
            new.kept, new.kept_score = growth.best.copy(), validation
        # In the book's protocol the validation rows also grade, so they must not teach.
        if new.done and is_guarded and self.split.stop is not self.split.locked:
            stop = self.split.stop
            new.kept = yield from grower.refit(new.kept, self.rows(stop), self.preparation.targets(stop))
        return new

    def by_units(self, attempts: dict[str, Attempt]) -> Floats2:
        """Units, training score and validation score, for each size that has been tried."""
        own = [attempts[name] for name in self.attempts]
        if len(own) == 1:
            return own[0].sizes.copy()
        scores = np.array([(each.search.best_score, each.kept_score) for each in own])
        return np.column_stack([_SEARCHED_UNITS, scores.reshape(-1, _SEARCH_REPEATS, 2).mean(axis=1)])

    def chosen(self, attempts: dict[str, Attempt]) -> Attempt:
        """Ties go to fewer units."""
        if len(self.attempts) == 1:
            return attempts[self.name]
        first = int(self.by_units(attempts)[:, 2].argmin()) * _SEARCH_REPEATS
        return min(
            (attempts[name] for name in self.attempts[first : first + _SEARCH_REPEATS]),
            key=lambda each: each.kept_score,
        )

    def respond(self, vector: Floats, rows: Floats2) -> Floats2:
        return network.respond(self.shape(len(vector)), vector, network.blocked(rows), len(rows))

    def predict(self, vector: Floats, rows: Ints) -> Floats:
        return self.preparation.answers(self.respond(vector, self.rows(rows)))

    def grade(self, vector: Floats, rows: Ints) -> float:
        return self.preparation.task.grade(self.predict(vector, rows), rows)

    def baseline(self, rows: Ints) -> float:
        """The grade of always answering with the fitting rows' commonest class, or their mean."""
        task, answers = self.preparation.task, self.preparation.task.answers[self.split.fit]
        return task.grade(
            np.full(len(rows), np.bincount(answers.astype(int)).argmax() if task.classes else answers.mean()), rows
        )

    def is_sound(self, name: str, attempt: Attempt, blank: Attempt) -> bool:
        vectors = (attempt.kept, attempt.search.best)
        if not all(
            len(v) > self.outputs and self.shape(len(v)).parameters == len(v) and np.isfinite(v).all() for v in vectors
        ):
            return False
        if isinstance(growth := attempt.search, Growth):
            fits = self.shape(len(attempt.kept)).units <= len(self.split.fit) and attempt.sizes.shape[1] == 3
            return fits and growth.iterations >= 0
        return shapes(attempt) == shapes(blank) and self._searches[name].is_sound(attempt.search)


def shapes(attempt: Attempt) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in as_arrays(attempt).items()}
