"""What every engine offers. `tests/test_contract.py` holds each one to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.core.state import Arrays, as_arrays, digest, overwrite
from lab.engines.viewport import Viewport

S = TypeVar("S", bound=Settings)
V = TypeVar("V", bound=Viewport)

# A step pauses at each item. A name says who did the work since the last pause, so that racers are timed apart.
Slices = Iterator[str | None]


class Intervention(BaseModel):
    """Something that the user does to a run, between two steps."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Adjust(Intervention):
    """Change live settings."""

    changes: dict[str, bool | int | float | str]


@dataclass(frozen=True)
class Input:
    """The data that an engine works on, free of the file that it came from."""

    name: str
    arrays: Arrays = field(repr=False)


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    arrays: Arrays


@dataclass(frozen=True)
class Standing:
    """How far a search has come. Lower scores are better."""

    score: float
    evaluations: int
    improved_at: int


class Engine(ABC, Generic[S, V]):
    """One experiment. Its course depends on its settings, seed, input and interventions, and on nothing else."""

    name: ClassVar[str]
    settings_type: type[S]
    viewport_type: type[V]
    interventions: ClassVar[tuple[type[Intervention], ...]] = ()
    input_help: ClassVar[str] = ""
    # Files that `write` can make: the command-line flag and its help.
    outputs: ClassVar[Mapping[str, str]] = {}

    is_search: ClassVar[bool] = False
    # When a run with no limits of its own ends: after so many steps, at a score, or after so many steps with no gain.
    default_steps: ClassVar[int] = 1000
    default_target: ClassVar[float | None] = None
    default_patience: ClassVar[int | None] = None

    state: Any

    def __init__(self, settings: S, seed: int, source: Input | None = None) -> None:
        self.settings = settings
        self.seed = seed
        self.source = source
        self.steps = 0

    @classmethod
    def read(cls, name: str) -> Input:
        """Load a file, or built-in data by its name."""
        raise LabError(f"{cls.name} takes no input file.")

    @abstractmethod
    def work(self) -> Slices:
        """Compute one step, yielding between slices. The state may change only after the last yield."""

    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """The numbers to plot, under the same names at every step."""

    @abstractmethod
    def frame(self, viewport: V) -> Any:
        """What a view needs. It shares no memory with the state, and making it changes nothing."""

    def result(self) -> dict[str, Any]:
        """The outcome, as JSON values."""
        return dict(self.metrics())

    def standing(self) -> Standing | None:
        """None unless this is a search."""
        return None

    def react(self, intervention: Intervention) -> None:
        """Carry out one of `interventions`, or raise a `LabError` and change nothing."""
        raise NotImplementedError

    def write(self, output: str, path: Path) -> None:
        """Make one of `outputs`."""
        raise NotImplementedError

    def forget(self) -> None:
        """Drop whatever was derived from the state, which has just been replaced."""
        return

    def slices(self) -> Slices:
        """One step. Dropping the iterator early leaves the engine at the last whole step."""
        yield from self.work()
        self.steps += 1

    def apply(self, intervention: Intervention) -> None:
        if isinstance(intervention, Adjust):
            settings = self.settings.changed(intervention.changes)
            for name in intervention.changes:
                if not settings.declared()[name].live:
                    raise LabError(f"{name} cannot change during a run. Start a new one.")
            self.settings = settings
        elif isinstance(intervention, self.interventions):
            self.react(intervention)
        else:
            raise LabError(f"{type(intervention).__name__} does not apply to {self.name}.")

    def arrays(self) -> Arrays:
        """The whole state, by name. Later steps may overwrite these arrays."""
        return {"steps": np.asarray(self.steps), **as_arrays(self.state)}

    def snapshot(self) -> Snapshot:
        return Snapshot(self.settings, {name: array.copy() for name, array in self.arrays().items()})

    def restore(self, snapshot: Snapshot) -> None:
        assert isinstance(snapshot.settings, self.settings_type)
        self.settings = snapshot.settings
        self.steps = int(snapshot.arrays["steps"])
        overwrite(self.state, snapshot.arrays)
        self.forget()

    def digest(self) -> str:
        return digest(self.arrays())


AnyEngine = Engine[Any, Any]
