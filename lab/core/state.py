"""An engine's state is a dataclass of arrays, numbers, further such dataclasses and dicts of them."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def stored_as(name: str) -> dict[str, str]:
    """The metadata of a field whose array has another name in files, digests and `arrays()`."""
    return {"stored_as": name}


def _leaves(state: Any, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """The full name, owner and attribute name of each array or number."""
    for each in fields(state):
        value = getattr(state, each.name)
        name = prefix + each.metadata.get("stored_as", each.name)
        if isinstance(value, dict):
            for key, part in value.items():
                yield from _leaves(part, f"{prefix}{key}.")
        elif is_dataclass(value):
            yield from _leaves(value, f"{name}.")
        else:
            yield name, state, each.name


def as_arrays(state: object) -> Arrays:
    """The state by flat names. The arrays are not copies."""
    return {name: np.asarray(getattr(owner, attribute)) for name, owner, attribute in _leaves(state)}


def overwrite(state: object, arrays: Mapping[str, NDArray[Any]]) -> None:
    """The reverse of `as_arrays`. An array of unchanged shape is filled in place, as it may be a view."""
    for name, owner, attribute in _leaves(state):
        old, new = getattr(owner, attribute), arrays[name]
        if not isinstance(old, np.ndarray):
            setattr(owner, attribute, new.item())
        elif (old.shape, old.dtype) == (new.shape, new.dtype):
            old[...] = new
        else:
            setattr(owner, attribute, new.copy())


def digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    hashed = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name} {array.dtype.str} {array.shape}".encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()[:32]


def within(values: NDArray[Any] | float, low: float, high: float) -> bool:
    """False if any value is outside the range, or is NaN."""
    return not np.size(values) or bool(low <= np.min(values) and np.max(values) <= high)
