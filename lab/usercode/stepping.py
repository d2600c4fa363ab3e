"""Calling a user's model, and checking what it does. This runs where the user's code runs."""

import inspect
import io
import math
import re
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from difflib import get_close_matches
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from lab.core.errors import LabError, excerpt
from lab.core.state import Arrays, digest
from lab.usercode.bases import Model, choose
from lab.usercode.code import Code
from lab.usercode.contents import chosen_class
from lab.usercode.layers import Layer
from lab.usercode.state import copy_in, copy_out, freeze_constants, only_looking, shared_randomness, shared_values, tidy

MAX_METRICS = 50
_TAKEN = ("step", "steps", "seconds", "engine", "seed", "digest", "notes", "error")
# These steps are done twice, unless they are slow, to see that they come out the same.
_REPEATED_STEPS, _SLOW_SECONDS = (0, 1, 30), 0.25
_STRAY_DRAW = re.compile(rb"^[^#\n]*\b(random\.(?!Generator)\w+\(|default_rng\(\)|time\(\))", re.MULTILINE)


class Move(NamedTuple):
    """The set-up, which is step 0, a later step or a `click` after one. `key` decides its random numbers."""

    settings: Mapping[str, Any]
    key: tuple[int, ...]
    step: int
    click: tuple[float, float] | None = None


class Outcome(NamedTuple):
    metrics: dict[str, float]
    note: str


def stray_randomness(code: Code, method: str) -> str:
    """The note for a method that does not repeat."""
    found = _STRAY_DRAW.search(code.text)
    line = code.text.count(b"\n", 0, found.start()) + 1 if found else 0
    return (
        f"{code.name}'s {method} does not come out the same twice, so rewinding, forks and saved runs will differ. "
        "Draw every random number from rng, not from np.random or random, and keep all that changes on self."
    ) + (f" See line {line}." if line else "")


class Stepper:
    """Its methods give None while it holds no model, as at first and after a failure half way through a move."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._kind: type[Model] = chosen_class(code, "model")
        self._model: Model | None = None
        freeze_constants(self._kind)

    def _shared(self) -> dict[str, int]:
        # A notebook's variables are many and large, and change for other reasons.
        return shared_values(self._kind, self._code.defined() if self._code.path else {})

    def _misspelling(self) -> str:
        for method in ("setup", "metrics", "picture", "click"):
            if getattr(self._kind, method) is getattr(Model, method):
                for name in get_close_matches(method, vars(self._kind), 1, 0.8):
                    return f"{self._code.name} has a method {name}, which the lab never calls. Did you mean {method}?"
        return ""

    def _blank(self, settings: Mapping[str, Any]) -> Model:
        model = self._kind.__new__(self._kind)
        choose(model, settings)
        return model

    def load(self, state: Arrays) -> None:
        self._model = self._blank({})
        copy_in(self._model, state)

    def dump(self) -> Arrays | None:
        return None if self._model is None else copy_out(self._model)

    def make(self, move: Move) -> Outcome | None:
        is_setup = move.step == 0 and move.click is None
        model = self._blank({}) if is_setup else self._model
        if model is None:
            return None
        self._model = None
        is_checked = move.step in _REPEATED_STEPS
        before, shared = (copy_out(model), self._shared()) if is_checked else ({}, {})
        randomness, began = shared_randomness(), perf_counter()
        method = self._carry_out(model, move)
        is_quick, repeats = perf_counter() - began < _SLOW_SECONDS, shared_randomness() == randomness
        changed = [name for name, each in self._shared().items() if shared.get(name) != each] if is_checked else []
        if is_setup:  # so that it does not go on to change an array of its module's
            copy_in(model, copy_out(model))
        if is_checked and is_quick and repeats and not changed:
            copy_in(twin := self._blank({}), before)
            with redirect_stdout(io.StringIO()):
                self._carry_out(twin, move)
            repeats = digest(copy_out(twin)) == digest(copy_out(model))
        with only_looking(model, "metrics"):
            metrics = _checked_metrics(model.metrics())
        self._model = model
        if changed:
            note = (
                f"{self._code.name}'s {method} changes {changed[0]}, which is not on self, so rewinding, forks and "
                f"saved runs will differ. Make it in setup, as an array or a number called self.{changed[0]}."
            )
            return Outcome(metrics, note)
        return Outcome(
            metrics, stray_randomness(self._code, method) if not repeats else self._misspelling() if is_setup else ""
        )

    def _carry_out(self, model: Model, move: Move) -> str:
        choose(model, move.settings)
        seed, *path = move.key
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*path, move.step)))
        if move.click is not None:
            method = "click"
            takes_rng = len(inspect.signature(model.click).parameters) > 2
            _call(model.click, "x, y", *move.click, *([rng.spawn(1)[0]] if takes_rng else []))
        elif move.step:
            method = "step"
            _call(model.step, "rng", rng)
        else:
            method = "setup"
            _call(model.__init__, "")  # type: ignore[misc]
            _call(model.setup, "rng", rng)
        tidy(model)
        return method

    def picture(self, settings: Mapping[str, Any]) -> list[Layer] | None:
        if self._model is None:
            return None
        choose(self._model, settings)
        with only_looking(self._model, "picture"):
            drawn = self._model.picture()
        layers = list(drawn) if isinstance(drawn, list | tuple) else [drawn]
        for layer in layers:
            if not isinstance(layer, Layer):
                what = "nothing" if layer is None else f"something of the type {type(layer).__name__}"
                raise LabError(f"picture must return lab.Grid(...), lab.Points(...) or lab.Lines(...), not {what}.")
        return layers


def _call(method: Callable[..., object], wanted: str, *arguments: object) -> None:
    try:
        method(*arguments)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        heading = f"def {getattr(method, '__name__', 'step')}({', '.join(filter(None, ['self', wanted]))}):"
        raise LabError(f"{error}. Begin it with: {heading}") from None


def _checked_metrics(given: object) -> dict[str, float]:
    if not isinstance(given, Mapping) or len(given) > MAX_METRICS:
        raise LabError(f'metrics must return a dict of up to {MAX_METRICS} numbers, such as {{"trees": 0.4}}.')
    metrics = {}
    for name, value in given.items():
        if not isinstance(name, str) or not name or "." in name or "/" in name or name in _TAKEN:
            raise LabError(
                f"A metric cannot be called {excerpt(name)}. Give it a name with no . or /, that is not one of: "
                f"{', '.join(_TAKEN)}."
            )
        try:
            metrics[name] = math.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            raise LabError(f"The metric {excerpt(name)} must be one number, not {excerpt(value)}.") from None
    return metrics
