"""What users inherit from: `lab.Model` and `lab.Optimizer`, with `lab.setting`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.core.errors import LabError, unknown


@dataclass(eq=False)
class Declaration:
    """A setting in a user's class. On an instance it reads as its value."""

    default: Any
    label: str
    low: float | None
    high: float | None
    live: bool
    gene: bool
    help: str
    choices: Iterable[str] | None
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        limits = "" if self.low is None or self.high is None else f", from {self.low} to {self.high}"
        self.__doc__ = f"{self.help or self.label or name} (default {self.default!r}{limits})"

    def __get__(self, instance: "_Configured | None", owner: type) -> Any:
        return self if instance is None else getattr(instance, "_chosen", {}).get(self.name, self.default)

    def __set__(self, instance: object, value: object) -> NoReturn:
        raise LabError(f"{self.name} is a setting, so only its control changes it. Keep a copy under another name.")


def setting(
    default: Any,
    label: str = "",
    *,
    low: float | None = None,
    high: float | None = None,
    live: bool = False,
    gene: bool = False,
    help: str = "",
    choices: Iterable[str] | None = None,
) -> Any:
    """A number, truth value or text of a model. It gets a control in the window and a flag on the command line.

    A number runs from `low` to `high`; without them, from 0 to ten times its default. Text may have `choices`.
    A `live` setting changes while the model runs, and any other starts it again. A `gene` can be bred by clicking.
    """
    return Declaration(default, label, low, high, live, gene, help, choices)


def declarations(kind: type) -> dict[str, Declaration]:
    found = {name: getattr(kind, name) for base in reversed(kind.__mro__) for name in vars(base) if name[:2] != "__"}
    return {name: each for name, each in found.items() if isinstance(each, Declaration)}


class _Configured:
    # A slot keeps the settings out of `vars`, which is the state.
    __slots__ = ("_chosen",)
    _chosen: Mapping[str, Any]

    def __init__(self, **settings: Any) -> None:
        for name in settings:
            if name not in (known := declarations(type(self))):
                raise unknown("setting", name, known)
        self._chosen = getattr(self, "_chosen", {}) | settings


def choose(instance: _Configured, settings: Mapping[str, Any]) -> None:
    instance._chosen = settings


class Model(_Configured):
    """A simulation of your own. Its docstring is shown beside its picture.

    The arrays and numbers that you put on `self` are its state. Draw every random number from `rng`.
    Run it with `lab.start(YourModel)` or `nature-lab show your_file.py`.
    """

    def setup(self, rng: np.random.Generator) -> None:
        """Make the first state."""

    def step(self, rng: np.random.Generator) -> None:
        """Move the state on by one step."""
        raise LabError(f"{type(self).__name__} needs a method step(self, rng).")

    def metrics(self) -> Mapping[str, float]:
        """The numbers to plot, by name."""
        return {}

    def picture(self) -> Any:
        """A `lab.Grid`, `lab.Points` or `lab.Lines`, or a list of them from back to front."""
        return []

    def click(self, x: Any, y: Any) -> None:
        """Answer a click. On a grid, `x` is the column and `y` the row. It may take `rng` as a third argument."""


class Optimizer(_Configured):
    """A search method of your own. Each step asks it for points, scores them, and tells it the scores.

    The arrays and numbers that you put on `self` are its state. Draw every random number from `rng`.
    """

    def setup(self, rng: np.random.Generator, low: NDArray[np.float64], high: NDArray[np.float64]) -> None:
        """`low` and `high` have the bounds of each variable."""

    def ask(self, rng: np.random.Generator) -> ArrayLike:
        """The points to score next, a row each."""
        raise LabError(f"{type(self).__name__} needs a method ask(self, rng).")

    def tell(self, points: NDArray[np.float64], scores: NDArray[np.float64]) -> None:
        """The points as they were scored, which is within the bounds. Lower scores are better."""
