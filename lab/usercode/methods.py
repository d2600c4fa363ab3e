"""Calling a user's optimiser or operator, and checking what it returns. This runs where the user's code runs."""

import inspect
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Bytes, Floats, Floats2, Ints
from lab.core.errors import LabError, excerpt
from lab.usercode.bases import Optimizer, declarations
from lab.usercode.code import Code
from lab.usercode.contents import FORMS, chosen, chosen_class
from lab.usercode.state import copy_in, copy_out, freeze_constants, packed, shared_randomness, tidy, unpacked
from lab.usercode.stepping import stray_randomness

MAX_ASKED = 10_000_000


def _numbers(answer: object, who: str, wanted: str) -> NDArray[np.float64]:
    if answer is None:
        raise LabError(f"{who} returned nothing. It must return {wanted}.")
    try:
        numbers = np.array(answer, float)
    except (TypeError, ValueError, OverflowError):
        raise LabError(f"{who} must return {wanted}, not {excerpt(answer)}.") from None
    if not np.isfinite(numbers).all():
        raise LabError(f"{who} returned {numbers[~np.isfinite(numbers)][0]} among {wanted}. All must be finite.")
    return numbers


class Asked(NamedTuple):
    points: Floats2
    memory: Bytes
    note: str


class Searcher:
    """It keeps nothing between calls: the optimiser's `memory` comes and goes, so a round can be dropped."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._kind: type[Optimizer] = chosen_class(code, "optimiser")
        for name, declared in declarations(self._kind).items():
            raise LabError(f"Only a model has settings. In {code.name}, write {name} = {declared.default!r}.")
        freeze_constants(self._kind)

    def _with(self, memory: Bytes) -> Optimizer:
        optimizer = self._kind.__new__(self._kind)
        copy_in(optimizer, unpacked(memory))
        return optimizer

    def _memory_of(self, optimizer: Optimizer) -> Bytes:
        tidy(optimizer)
        return packed(copy_out(optimizer))

    def ask(self, memory: Bytes, key: int, low: Floats, high: Floats) -> Asked:
        """With no memory, it is set up first."""
        rng, randomness = np.random.default_rng(key), shared_randomness()
        optimizer = self._with(memory) if len(memory) else self._kind()
        if not len(memory):
            optimizer.setup(rng, low.copy(), high.copy())
        who, wanted = f"{self._code.name}'s ask", "the points to score"
        points = _numbers(optimizer.ask(rng), who, wanted)
        if points.ndim == 1 and len(low) in (1, len(points)):
            points = points.reshape(-1, len(low))
        if points.ndim != 2 or points.shape[1] != len(low) or not 0 < points.size <= MAX_ASKED:
            raise LabError(
                f"{who} returned the shape {points.shape}. It must return one or more rows of {len(low):,} numbers, "
                f"one for each variable, and up to {MAX_ASKED:,} numbers in all."
            )
        note = "" if shared_randomness() == randomness else stray_randomness(self._code, "ask")
        return Asked(points, self._memory_of(optimizer), note)

    def tell(self, memory: Bytes, points: Floats2, scores: Floats) -> Bytes:
        optimizer = self._with(memory)
        optimizer.tell(points, scores)
        return self._memory_of(optimizer)


class Operator:
    """It is called for a whole generation at once."""

    def __init__(self, code: Code) -> None:
        self._code = code

    def _function(self, role: str, count: int) -> Any:
        function = chosen(self._code, role)
        try:
            inspect.signature(function).bind(*range(count))
        except TypeError:
            raise LabError(f"{self._code.title} is no {role}, which is {FORMS[role]}.") from None
        return function

    def vary(self, parents: list[NDArray[Any]], key: int) -> tuple[NDArray[Any], str]:
        """A child for each row, of two parents or of one, and a note. Whole numbers are orders of cities."""
        role = "crossover" if len(parents) == 2 else "mutation"
        function, rng = self._function(role, len(parents) + 1), np.random.default_rng(key)
        who, wanted = f"Your {role} {self._code.name}", "the child's genes"
        children, randomness = np.empty(parents[0].shape), shared_randomness()
        for row in range(len(children)):
            child = _numbers(function(*(parent[row].copy() for parent in parents), rng), who, wanted)
            if child.shape != children.shape[1:]:
                has = "two children" if child.shape[:-1] == (2,) else f"a child of the shape {child.shape}"
                raise LabError(f"{who} returned {has}. It must return one, with {len(children[row]):,} genes.")
            children[row] = child
        if parents[0].dtype.kind != "f":
            _check_orders(children, who)
        return children, self._note(randomness, role)

    def select(self, scores: Floats, count: int, key: int) -> tuple[Ints, str]:
        who, randomness = f"Your selection {self._code.name}", shared_randomness()
        answer = self._function("selection", 3)(scores.copy(), count, np.random.default_rng(key))
        picks = _numbers(answer, who, "the indices of the parents")
        if picks.shape != (count,):
            raise LabError(f"{who} returned {picks.size:,} indices, but count is {count:,}. One may be picked again.")
        for pick in picks[(picks % 1 != 0) | (picks < 0) | (picks >= len(scores))][:1]:
            raise LabError(f"{who} picked {pick:g}. An index is a whole number from 0 to {len(scores) - 1:,}.")
        return picks.astype(np.int64), self._note(randomness, "selection")

    def _note(self, randomness: object, role: str) -> str:
        return "" if shared_randomness() == randomness else stray_randomness(self._code, role)


def _check_orders(children: Floats2, who: str) -> None:
    cities = np.arange(children.shape[1])
    for child in children[(np.sort(children, axis=1) != cities).any(axis=1)][:1]:
        for stranger in np.setdiff1d(child, cities)[:1]:
            raise LabError(f"{who}: the child visits {stranger:g}, but the cities are 0 to {len(cities) - 1:,}.")
        visits = np.bincount(child.astype(int), minlength=len(cities))
        times = "twice" if visits.max() == 2 else f"{visits.max():,} times"
        raise LabError(
            f"{who}: the child visits city {visits.argmax()} {times}, and never city {visits.argmin()}. "
            "A route must have each city once."
        )
