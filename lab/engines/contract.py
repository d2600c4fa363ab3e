"""The core of every engine. `protocols.py` has the optional parts, and `tests/test_contract.py` holds each to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

from lab.core.settings import Settings
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.snapshots import Restorable
from lab.engines.viewport import Viewport

S = TypeVar("S", bound=Settings)
V = TypeVar("V", bound=Viewport)

# A step pauses at each item. A name says who did the work since the last pause, so that racers are timed apart.
Slices = Iterator[str | None]
# Only an engine that leaps gets anywhere near this.
MAX_STEPS = 10**100


class Engine(Restorable, ABC, Generic[S, V]):
    """One experiment. Its course depends on its settings, seed, input and interventions, and on nothing else."""

    name: ClassVar[str]
    # Raised whenever the same set-up takes another course, or the state changes its form.
    revision: ClassVar[int] = 1
    settings_type: type[S]
    viewport_type: type[V]
    interventions: ClassVar[tuple[type[Intervention], ...]] = ()

    def __init__(self, settings: S, seed: int, source: Input | None = None) -> None:
        self.settings: S = settings
        self.seed = seed
        self.source = source
        self.steps = 0

    @abstractmethod
    def work(self) -> Slices:
        """Compute one step, yielding between slices. The state may change only after the last yield."""

    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """The numbers to plot, under the same names at every step."""

    @abstractmethod
    def frame(self, viewport: V) -> Any:
        """What a view needs. It shares no memory with the state, and making it changes nothing."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether a state from a saved run is one that can occur. Kernels do not check indices, so this must."""

    def result(self) -> dict[str, Any]:
        """The outcome, as JSON values."""
        return dict(self.metrics())

    def notes(self) -> list[str]:
        """What the user should know of this run, in whole sentences. A last one that starts "Use --" names a flag."""
        return []

    def react(self, intervention: Intervention) -> None:
        """Carry out one of `interventions`, or raise a `LabError` and change nothing."""
        raise NotImplementedError

    def adjusted(self) -> None:
        """Live settings have just changed."""


AnyEngine = Engine[Any, Any]
