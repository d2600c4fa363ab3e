"""One running model. The user's code changes its state in place, and may fail or be stopped half way.

A copy before every step would be slow. So there is a backup now and then, and the moves since can be made again.
"""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from lab.core.errors import LabError, listing
from lab.core.state import Arrays
from lab.engines.inputs import Input
from lab.engines.model.examples import is_shipped
from lab.engines.model.reading import code_of
from lab.usercode.failures import StoppedError
from lab.usercode.hosts import Guest
from lab.usercode.layers import Layer
from lab.usercode.stepping import Move, Outcome, Stepper

T = TypeVar("T")
Mark = tuple[Arrays | None, list[Move], int, dict[str, float]]

# The metrics are a part of the state, so that a saved run has its result without its code.
_METRIC = "metric."
# An attribute called `steps` would be taken for the engine's own count.
_RENAMED = {"steps": "self.steps"}
# Moves go without a backup for this long, or for so many times what the last backup took.
_UNSAVED_SECONDS, _UNSAVED_BACKUPS = 0.05, 400


class Instance:
    def __init__(self, source: Input, setup: Move) -> None:
        """Nothing runs until it is needed."""
        self._source = source
        self._backup: Arrays | None = None
        self._moves = [setup]
        self._is_loaded = self._is_never_drawn = False
        self._unsaved_seconds = self._backup_seconds = 0.0
        self.metrics: dict[str, float] = {}
        self.notes: list[str] = []

    @property
    def has_code(self) -> bool:
        return self._source.built_in or self._source.code is not None

    @cached_property
    def _guest(self) -> Guest[Stepper]:
        code = code_of(self._source)
        return Guest(Stepper, code, is_trusted=is_shipped(code))

    def _load(self) -> None:
        if self._backup is not None:
            self._guest.call(Stepper.load, self._backup)
        for move in self._moves:
            if (outcome := self._guest.call(Stepper.make, move)) is None:
                raise LabError(f"The process that ran {self._source.name} was lost.")
            self._adopt(outcome)
        self._is_loaded = True

    def _ask(self, method: Callable[..., T | None], *arguments: object) -> T:
        answer = self._guest.call(method, *arguments) if self._is_loaded else None
        while answer is None:
            self._is_loaded = False
            self._load()
            answer = self._guest.call(method, *arguments)
        return answer

    def _adopt(self, outcome: Outcome) -> None:
        self.metrics = dict.fromkeys(self.metrics, math.nan) | outcome.metrics
        if outcome.note and outcome.note not in self.notes:
            self.notes.append(outcome.note)

    def start(self) -> None:
        self._load()
        self._back_up()

    def make(self, move: Move) -> None:
        """If it fails, the state is as it was."""
        began = perf_counter()
        outcome = self._ask(Stepper.make, move)
        if new := outcome.metrics.keys() - self.metrics.keys():
            self._is_loaded = False
            raise LabError(
                f"metrics must give the same names at every step, but {listing(sorted(new))} was not there at first. "
                "Give it as None until it has a value."
            )
        self._adopt(outcome)
        self._moves.append(move)
        self._unsaved_seconds += perf_counter() - began
        if self._unsaved_seconds > min(max(_UNSAVED_SECONDS, _UNSAVED_BACKUPS * self._backup_seconds), 2.0):
            self._back_up()

    def _back_up(self) -> None:
        began = perf_counter()
        self._backup = self._ask(Stepper.dump)
        self._moves = []
        self._backup_seconds = perf_counter() - began
        self._unsaved_seconds = 0.0

    def picture(self, settings: Mapping[str, Any]) -> list[Layer]:
        if self._is_never_drawn:
            return []
        try:
            return self._ask(Stepper.picture, settings)
        except StoppedError:  # or every change of the window's size would wait for it again
            self._is_never_drawn = True
            raise

    def mark(self) -> Mark:
        return self._backup, self._moves, len(self._moves), self.metrics

    def return_to(self, mark: Mark) -> None:
        """Take back the moves made since."""
        self._backup, moves, count, self.metrics = mark
        self._moves = moves[:count]
        self._is_loaded = False

    def arrays(self) -> Arrays:
        if self._moves and self.has_code:
            self._back_up()
        state = {_RENAMED.get(name, name): array for name, array in (self._backup or {}).items()}
        return state | {_METRIC + name: np.asarray(value) for name, value in self.metrics.items()}

    def restore(self, arrays: Arrays) -> None:
        """They are only read, and never changed."""
        own = {new: old for old, new in _RENAMED.items()}
        metrics = {name.removeprefix(_METRIC): arrays[name] for name in arrays if name.startswith(_METRIC)}
        if any(value.shape or value.dtype != float for value in metrics.values()):
            raise LabError("its state is damaged.")
        self._backup = {own.get(name, name): array for name, array in arrays.items() if not name.startswith(_METRIC)}
        # A file has them in another order than the model gives them.
        self.metrics = {name: float(metrics[name]) for name in [*self.metrics, *metrics] if name in metrics}
        self._moves = []
        self._is_loaded = False
