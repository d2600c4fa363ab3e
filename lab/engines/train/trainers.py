"""A trainer: one method at work on one split of the rows, with early stopping."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.errors import LabError
from lab.core.state import as_arrays, stored_as
from lab.core.streams import subkey
from lab.core.threads import finish
from lab.engines.train import network
from lab.engines.train.growing import Grower, Growth, Recipe
from lab.engines.train.preparation import Preparation
from lab.engines.train.probabilities import Calibration, named_classes
from lab.engines.train.settings import TrainSettings
from lab.engines.train.splits import Split
from lab.engines.train.task import Task
from lab.search.methods import make_optimizer
from lab.search.optimizer import Optimizer, Population, chosen_stop_rules
from lab.search.own import OwnState
from lab.search.space import Space
from lab.search.stopping import Patience, why_stop

USUAL_UNITS, PATIENCE, MOST_ITERATIONS = 5, 100, 1000
_SEARCHED_UNITS, _SEARCH_REPEATS = range(1, 11), 3
# A larger network is kept unless it does clearly worse: smoothing already guards it, and a few rows judge noisily.
_TOLERANCE, _NOISE = 1.1, 3.0
# Boosting has no such guard. It goes on while it is within the noise of the best, and for a few steps without a better.
_BOOSTING_NOISE, _BOOSTING_PATIENCE = 0.4, 4
_CALIBRATING_ROWS, _SWARM = 20_000, 30


@dataclass
class Attempt:
    """`kept` is the network that did best on the validation rows, and `validation` is how the latest does on them.

    `sizes` has the units, training score and validation score of each network that least squares has grown.
    """

    search: Population
    kept: Floats
    kept_score: float = math.inf
    validation: float = math.inf
    stall: int = field(default=0, metadata=stored_as("idle"))
    done: bool = False
    sizes: Floats2 = field(default_factory=lambda: np.empty((0, 3)))

    @property
    def unseen(self) -> Floats2:
        """The outputs for the validation rows from before they taught the kept network. Empty if they have not."""
        return self.search.members if isinstance(self.search, Growth) else np.empty((0, 0))


class Trainer:
    """It has one attempt or, in a search for the number of units, thirty."""

    def __init__(self, name: str, method: str, task: Task, split: Split, settings: TrainSettings, seed: int) -> None:
        self.name = name
        self.method = method
        self.split = split
        self._settings = settings
        self._seed = seed
        self.preparation = Preparation(task, split.known, settings, split.unlocked)
        self.inputs = self.preparation.inputs
        self.outputs = self.preparation.outcome.outputs
        self._calibration: tuple[bytes, Calibration] | None = None
        self._graded: tuple[bytes, Floats2] | None = None
        self._misses = settings.objective == "misses" and method != "grow"
        if self._misses and len(task.classes) != 2:
            raise LabError("The share wrong can be the score only with two classes.")
        counts = {name: settings.units or USUAL_UNITS}
        if settings.search_units and method != "grow":
            if not len(split.stop):
                raise LabError("A search for the number of units needs held-out rows.")
            counts = {
                f"{name}.{units}-{repeat}": units for units in _SEARCHED_UNITS for repeat in range(_SEARCH_REPEATS)
            }
        self._searches: dict[str, Optimizer[Any]] = {}
        for index, (attempt, units) in enumerate(counts.items() if method != "grow" else ()):
            shape = network.Shape(self.inputs, units, self.outputs)
            space = Space(shape.parameters, cost=network.cost(shape, len(split.fit)))
            self._searches[attempt] = make_optimizer(method, space, settings, subkey(seed, index) if index else seed)
        self.attempts = list(counts)

    def rows(self, rows: Ints) -> Floats2:
        return self.preparation.normalised(self.preparation.features_of(rows))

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
        preparation, settings = self.preparation, self._settings
        recipe = Recipe(
            preparation.are_flags,
            preparation.are_trends,
            settings.units,
            settings.smoothing,
            is_validated=len(self.split.stop) > 0,
            seed=self._seed % 2**64,
        )
        return Grower(self.rows(self.split.fit), preparation.targets(self.split.fit), recipe)

    def shape(self, parameters: int) -> network.Shape:
        return network.Shape.fitting(self.inputs, parameters, self.outputs)

    def blank(self, name: str) -> Attempt:
        if self.method == "grow":
            search: Population = Growth(best=np.zeros(network.Shape(self.inputs, 1, self.outputs).parameters))
        else:
            search = self._searches[name].blank(self._settings)
        return Attempt(search, search.best.copy())

    @property
    def populations(self) -> list[int]:
        return [search.size for search in self._searches.values()]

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
        new = replace(attempt, search=search, stall=attempt.stall + 1)
        if search.best_score < attempt.search.best_score:
            new.validation = yield from self._validate(search)
            if new.validation < attempt.kept_score:
                new.kept = search.best.copy()
                new.kept_score = new.validation
                new.stall = 0
        # A user's optimiser may ask for one point a step, and is owed as many evaluations as a swarm.
        steps = math.ceil(_SWARM / len(search.members)) if isinstance(search, OwnState) else 1
        is_spent = Patience(settings.patience or PATIENCE * steps).is_spent(new.stall)
        is_spent |= search.iterations >= MOST_ITERATIONS * steps
        is_stopped = bool(why_stop(chosen_stop_rules(settings, [search]), search.progress))
        new.done = is_stopped or (is_spent and len(self.split.stop) > 0)
        return new

    def _validate(self, search: Population) -> Generator[None, None, float]:
        """With no rows held out, the trainer's own judgement has to do."""
        if not len(self.split.stop):
            return search.mean if isinstance(search, Growth) else search.best_score
        score = float((yield from self._score(self._stopping, search.best[None]))[0])
        return score if score < math.inf else math.inf

    def _is_clearly_better(self, vector: Floats, rival: Floats) -> Generator[None, None, bool]:
        """By a standard error of the difference between their squared errors on the validation rows."""
        rows = self.rows(self.split.stop)
        targets = self.preparation.targets(self.split.stop).T
        errors = []
        for each in (vector, rival):
            outputs = yield from network.respond_in_slices(self.shape(len(each)), each, rows)
            errors.append(((outputs - targets) ** 2).sum(axis=0))
        gains = errors[1] - errors[0]
        return bool(gains.mean() > gains.std() / math.sqrt(len(gains)))

    def _grow(self, attempt: Attempt, old: Growth) -> Generator[None, None, Attempt]:
        grower, settings, stop = self._grower, self._settings, self.split.stop
        growth = yield from grower.advance(old)
        validation = yield from self._validate(growth)
        sizes = np.vstack([attempt.sizes, [self.shape(len(growth.best)).units, growth.best_score, validation]])
        done = growth.iterations >= grower.last_step
        new = replace(attempt, search=growth, validation=validation, sizes=sizes, done=done, stall=attempt.stall + 1)
        is_guarded = settings.smoothing and len(stop) > 0
        if grower.is_boosting(growth.iterations):
            scores = sizes[min(len(grower.sizes), len(sizes) - 1) :, 2]
            is_kept = validation <= (1 + _BOOSTING_NOISE / math.sqrt(len(stop))) * min(scores.min(), attempt.kept_score)
            new.done |= not is_kept or len(scores) - 1 - int(scores.argmin()) >= _BOOSTING_PATIENCE
            has_proved_itself = grower.is_boosting(old.iterations - attempt.stall)
            if is_kept and not has_proved_itself:
                is_kept = yield from self._is_clearly_better(growth.best, attempt.kept)
        else:
            tolerance = _TOLERANCE + _NOISE / math.sqrt(len(stop)) if is_guarded else 1.0
            is_kept = settings.units > 0 or validation <= tolerance * sizes[:, 2].min()
        if is_kept:
            new.kept = growth.best.copy()
            new.kept_score = validation
            new.stall = 0
        # In the book's protocol the validation rows also grade, so they must not teach.
        if new.done and is_guarded and stop is not self.split.locked:
            rows, step = self.rows(stop), min(max(growth.iterations - new.stall, 0), grower.last_step)
            growth.members = yield from network.respond_in_slices(self.shape(len(new.kept)), new.kept, rows)
            new.kept = yield from grower.refit(new.kept, step, rows, self.preparation.targets(stop))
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

    @property
    def graded(self) -> Ints:
        """The rows that say most fairly how good its network is."""
        return next(rows for rows in (self.split.locked, self.split.stop, self.split.fit) if len(rows))

    def outputs_for(self, attempt: Attempt, rows: Ints, places: Ints | slice = slice(None)) -> Floats2:
        """For some of the split's own `rows`. A validation row gets the answer from before it taught the network."""
        if rows is self.split.stop and attempt.unseen.size:
            return attempt.unseen[:, places].copy()
        shape = self.shape(len(attempt.kept))
        return finish(network.respond_in_slices(shape, attempt.kept, self.rows(rows[places])))

    def graded_outputs(self, attempt: Attempt) -> Floats2:
        if self._graded is None or self._graded[0] != attempt.kept.tobytes():
            self._graded = attempt.kept.tobytes(), self.outputs_for(attempt, self.graded)
        return self._graded[1]

    def calibration(self, attempt: Attempt) -> Calibration:
        """Fitted to the validation rows, if there are any."""
        if self._calibration is None or self._calibration[0] != attempt.kept.tobytes():
            rows = self.split.stop if len(self.split.stop) else self.split.fit
            places = slice(None, None, 1 + len(rows) // _CALIBRATING_ROWS)
            shares = self.preparation.outcome.shares(self.outputs_for(attempt, rows, places))
            answers = self.preparation.task.answers[rows[places]].astype(int)
            self._calibration = attempt.kept.tobytes(), Calibration.fitted(shares, answers)
        return self._calibration[1]

    def probabilities(self, attempt: Attempt, outputs: Floats2) -> Floats2:
        return self.calibration(attempt)(self.preparation.outcome.shares(outputs))

    def answers(self, attempt: Attempt, outputs: Floats2, weights: list[float]) -> Floats:
        if weights:
            return named_classes(self.probabilities(attempt, outputs), weights)
        return self.preparation.outcome.answers(outputs)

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
            has_outputs = attempt.unseen.shape in ((0, 0), (self.outputs, len(self.split.stop)))
            is_finite = bool(np.isfinite(attempt.unseen).all())
            return has_outputs and is_finite and attempt.sizes.shape[1] == 3 and growth.iterations >= 0
        is_own = isinstance(attempt.search, OwnState) and attempt.kept.shape == blank.kept.shape
        return (is_own or shapes(attempt) == shapes(blank)) and self._searches[name].is_sound(attempt.search)


def shapes(attempt: Attempt) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in as_arrays(attempt).items()}
