"""The state of a user's model or optimiser: the arrays and numbers on `self`."""

import json
import math
import pickle
import random
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import combinations
from typing import Any

import numpy as np

from lab.core.arrays import Bytes
from lab.core.errors import LabError
from lab.core.state import Arrays

_KINDS = "biufcU"
_METHODS = frozenset({"setup", "step", "metrics", "picture", "click", "ask", "tell"})
_PLAIN = frozenset({bool, float, complex, str})


def _advice(name: str, value: object) -> str:
    if isinstance(value, np.random.Generator):
        return "Do not keep rng: each step is given its own."
    if isinstance(value, list | tuple | set | dict | range):
        return f"Keep it as a NumPy array. If it never changes, write {name} = ... above the methods."
    if isinstance(value, int):
        return "A whole number has to fit in 64 bits."
    return "Keep only NumPy arrays of numbers, single numbers and text on self."


def tidy(owner: object) -> None:
    """Refuse a state that cannot be saved, and give the rest the form in which a saved one comes back."""
    state = vars(owner)
    by_memory: dict[int, list[str]] = {}
    for name, value in state.items():
        kind = type(value)
        if name in _METHODS:
            raise LabError(f"self.{name} hides the method of that name. Call it something else.")
        if kind is np.ndarray and value.ndim and value.dtype.kind in _KINDS:
            by_memory.setdefault(id(value if value.base is None else value.base), []).append(name)
        elif isinstance(value, np.generic | np.ndarray) and not value.ndim and value.dtype.kind in _KINDS:
            state[name] = value.item()
        elif kind not in _PLAIN and not (kind is int and -(2**63) <= value < 2**63):
            what = "None" if value is None else f"of the type {kind.__name__}"
            what = f"an array of {value.dtype}" if kind is np.ndarray else what
            raise LabError(f"self.{name} is {what}, which cannot be saved or rewound. {_advice(name, value)}")
    for names in by_memory.values():
        for one, other in combinations(names, 2):
            if np.shares_memory(state[one], state[other]):
                raise LabError(
                    f"self.{one} and self.{other} share their numbers, which a saved run cannot keep. "
                    "Give one of them a .copy(), or make it a local variable."
                )
        for name in names:
            if not (state[name].flags.c_contiguous and state[name].flags.writeable):
                state[name] = state[name].copy()


def copy_out(owner: object) -> Arrays:
    return {name: np.array(value) for name, value in vars(owner).items()}


def copy_in(owner: object, arrays: Arrays) -> None:
    vars(owner).clear()
    vars(owner).update({name: array.copy() if array.ndim else array.item() for name, array in arrays.items()})


@contextmanager
def only_looking(owner: object, method: str) -> Iterator[None]:
    """How often a picture is drawn depends on the window, so drawing it must not change the run."""
    state = vars(owner)
    before = state.copy()
    arrays = [value for value in before.values() if type(value) is np.ndarray]
    for array in arrays:
        array.setflags(write=False)
    try:
        yield
        for name in state.keys() | before.keys():
            if state.get(name) is not before.get(name):
                raise LabError(f"{method} changed self.{name}. Only setup, step and click may change the state.")
    finally:
        state.clear()
        state.update(before)
        for array in arrays:
            array.setflags(write=True)


def shared_randomness() -> tuple[object, ...]:
    """It changes whenever something draws from `random` or from `np.random`."""
    _, key, position, *_ = np.random.get_state()
    return position, key[0], random.getstate()


def freeze_constants(kind: type) -> None:
    """An array above the methods looks like state through `self`, but all runs would share it, and none save it."""
    for base in kind.__mro__:
        for value in vars(base).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)


def shared_values(kind: type, module: Mapping[str, Any]) -> dict[str, int]:
    """A checksum of each variable of the class and of its module, by name."""
    variables = {**module, **{name: value for base in kind.__mro__ for name, value in vars(base).items()}}
    sums = {}
    for name, value in variables.items():
        if not name.startswith("__") and isinstance(value, np.ndarray | list | dict | set | int | float):
            with suppress(Exception):  # it may hold anything
                sums[name] = zlib.crc32(pickle.dumps(value))
    return sums


def packed(arrays: Arrays) -> Bytes:
    """Any state as one array, for an engine whose own state has a fixed form."""
    layout = [(name, array.dtype.str, array.shape) for name, array in sorted(arrays.items())]
    parts = [json.dumps(layout).encode(), b"\n", *(arrays[name].tobytes() for name, _, _ in layout)]
    return np.frombuffer(b"".join(parts), np.uint8).copy()


def unpacked(data: Bytes) -> Arrays:
    """Raises `ValueError` or `TypeError` for anything that `packed` did not make."""
    layout, _, numbers = data.tobytes().partition(b"\n")
    arrays: dict[str, Any] = {}
    start = 0
    for name, kind, shape in json.loads(layout):
        arrays[name] = np.frombuffer(numbers, np.dtype(kind), math.prod(shape), start).reshape(shape)
        start += arrays[name].nbytes
    return arrays
