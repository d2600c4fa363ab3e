"""What every engine offers. `tests/test_contract.py` holds each one to it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_snake

from lab.core.errors import LabError, unknown
from lab.core.settings import Settings
from lab.core.state import Arrays, as_arrays, digest, overwrite
from lab.core.threads import finish
from lab.engines.viewport import Viewport
from lab.formats.options import AS_FOUND, ReadOptions
from lab.formats.predictions import Predictions

S = TypeVar("S", bound=Settings)
T = TypeVar("T")
V = TypeVar("V", bound=Viewport)

# A step pauses at each item. A name says who did the work since the last pause, so that racers are timed apart.
Slices = Iterator[str | None]
# Only an engine that leaps gets anywhere near this.
MAX_STEPS = 10**100


def as_racer(name: str, work: Generator[None, None, T]) -> Generator[str, None, T]:
    """Put sliced work on a racer's clock."""
    try:
        while True:
            next(work)
            yield name
    except StopIteration as end:
        result: T = end.value
    finally:
        work.close()
    yield name
    return result


class Intervention(BaseModel):
    """Something that the user does to a run, between two steps."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def kind(cls) -> str:
        """Its name in saved files and scripts, such as `draw_wall`."""
        return to_snake(cls.__name__)

    @property
    def gesture(self) -> str | None:
        """A quick succession with one gesture, such as a drag, is undone as a whole. "" joins whatever came before."""
        return None


class Adjust(Intervention):
    """Change live settings."""

    changes: dict[str, bool | int | float | str]

    @property
    def gesture(self) -> str:
        return " ".join(self.changes)


@dataclass(frozen=True, eq=False)
class Input:
    """The data that an engine works on. Neither `path`, where it was read from, nor the code `supplied` is saved.

    `comments` are its authors' own, and go into the files that are made from it. `notes` say what reading skipped or
    guessed, and `options` what the user settled.
    """

    name: str
    arrays: Arrays = field(repr=False)
    built_in: bool = False
    path: Path | None = None
    supplied: dict[str, Any] = field(default_factory=dict, repr=False)
    comments: str = field(default="", repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    options: ReadOptions = field(default=AS_FOUND, repr=False)

    @property
    def files(self) -> list[Path]:
        """`path` may join several whole paths by +, and end in the name of a function."""
        return [Path(each) for each in re.split(r"\+(?=/|\w:\\|\\\\)", str(self.path))] if self.path else []

    @cached_property
    def content(self) -> str:
        return digest(self.arrays)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Input) and (self.name, self.content) == (other.name, other.content))

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    arrays: Arrays

    @property
    def steps(self) -> int:
        return int(self.arrays["steps"])


@dataclass(frozen=True)
class Stored:
    """Parts of a saved run, as they were written. A set-up has no `state`, and a picture's label no `source` either."""

    settings: dict[str, Any]
    source: Arrays | None = None
    state: Arrays | None = None


@dataclass(frozen=True)
class Standing:
    """How far a search has come. Lower scores are better, unless the engine `maximises`."""

    score: float
    evaluations: int


class Engine(ABC, Generic[S, V]):
    """One experiment. Its course depends on its settings, seed, input and interventions, and on nothing else."""

    name: ClassVar[str]
    # Raised whenever the same set-up takes another course, or the state changes its form.
    revision: ClassVar[int] = 1
    settings_type: type[S]
    viewport_type: type[V]
    interventions: ClassVar[tuple[type[Intervention], ...]] = ()
    input_help: ClassVar[str] = ""
    # Settings that mean nothing once there is an input.
    replaced_by_input: ClassVar[tuple[str, ...]] = ()
    # Settings that speak of one input. They go back to their defaults with another, and stay out of pictures.
    tied_to_input: ClassVar[tuple[str, ...]] = ()
    # Whether a preset is itself something to work on, so that choosing one closes the input.
    presets_replace_input: ClassVar[bool] = False
    # Files that `write` can make: the command-line flag and its help.
    outputs: ClassVar[Mapping[str, str]] = {}

    is_search: ClassVar[bool] = False
    maximises: bool = False
    # When a run with no limits of its own ends: after so many steps, at a score, or when it `has_converged`.
    default_steps: ClassVar[int] = 1000
    default_target: float | None = None

    state: Any
    # How the names start of those arrays of the state whose number of rows can change.
    growing: ClassVar[tuple[str, ...]] = ()
    # The same for arrays that can change along every side. `is_sound` must check their shapes.
    elastic: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: S, seed: int, source: Input | None = None) -> None:
        self.settings = settings
        self.seed = seed
        self.source = source
        self.steps = 0

    @classmethod
    def read(cls, name: str) -> Input:
        """Load a file, or built-in data by its name."""
        raise LabError(f"{cls.name} takes no input file.")

    @classmethod
    def from_function(cls, function: Callable[..., Any]) -> Input:
        raise LabError(f"{cls.name} takes no function.")

    @classmethod
    def accepts(cls, source: Input) -> bool:
        """Whether input from a saved run is something that `read` could have given."""
        return False

    @classmethod
    def migrate(cls, stored: Stored, revision: int) -> Stored:
        """What an older `revision` saved, in today's form. A setting that it leaves out gets its default."""
        return stored

    @classmethod
    def saved_with(cls, source: Input | None) -> str:
        """What the user should know that a saved run holds, before handing it on."""
        return f"It includes all of {source.name}." if source and source.arrays and not source.built_in else ""

    @classmethod
    def check_output(cls, output: str, path: Path) -> None:
        """Refuse a name that `write` would, before the run and not after it."""
        return

    @classmethod
    def intervention(cls, kind: str, details: Mapping[str, object]) -> Intervention:
        kinds = {Adjust.kind(): Adjust} | {each.kind(): each for each in cls.interventions}
        if kind not in kinds:
            raise unknown(f"{cls.name} action", kind, kinds)
        try:
            return kinds[kind].model_validate(details)
        except ValidationError as failure:
            error = failure.errors()[0]
            raise LabError(f"{kind}, {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None

    @abstractmethod
    def is_sound(self) -> bool:
        """Whether a state from a saved run is one that can occur. Kernels do not check indices, so this must."""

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

    def notes(self) -> list[str]:
        """What the user should know of this run, in whole sentences. A last one that starts "Use --" names a flag."""
        return []

    def settings_after(self, name: str, value: object) -> S:
        """The settings for the new run that a change to one of them starts."""
        return self.settings.changed({name: value})

    def carries_over(self, name: str) -> tuple[type[Intervention], ...]:
        """The kinds of intervention, such as drawing, that are made again in the new run that a setting starts."""
        return ()

    def source_to_keep(self) -> Input | None:
        """The input for a new run after this one, with any changes that the user has made to it."""
        return self.source

    def settings_to_share(self) -> S:
        """The settings that start a new run most like this one, after the user has intervened in it."""
        return self.settings

    def standing(self) -> Standing | None:
        """None unless this is a search."""
        return None

    def ending(self) -> str:
        """Why the run is over whatever its limits, such as a stop rule that the user has set; or nothing."""
        return ""

    def predict(self, path: Path, options: ReadOptions = AS_FOUND) -> Predictions:
        """What a trained model says of each row of a table."""
        raise LabError(f"{self.name} trains no model, so it cannot predict.")

    def has_converged(self) -> bool:
        """Whether a run with no limits of its own should end here, by a rule of the method's."""
        return False

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        """Any long search that an intervention needs, in slices and changing nothing. What it returns is recorded."""
        yield from ()
        return intervention

    def adjusted(self) -> None:
        """Live settings have just changed."""
        return

    def react(self, intervention: Intervention) -> None:
        """Carry out one of `interventions`, or raise a `LabError` and change nothing."""
        raise NotImplementedError

    def write(self, output: str, path: Path) -> None:
        """Make one of `outputs`."""
        raise NotImplementedError

    def written_with(self, output: str) -> str:
        """What the user should know that one of `outputs` holds, before handing it on."""
        return ""

    def forget(self) -> None:
        """Drop whatever was derived from the state, which has just been replaced."""
        return

    @property
    def stride(self) -> int:
        """The steps between two frames of the window or of a recording."""
        return 1

    def leap(self, most: int) -> Generator[str | None, None, int]:
        """`work` for as many steps at once as suits the engine, from 1 to `most`. Returns how many."""
        yield from self.work()
        return 1

    def slices(self, most: int = 1) -> Slices:
        """One step or one leap. Dropping the iterator early leaves the engine where it was."""
        taken = yield from self.leap(most)
        self.steps += taken

    def apply(self, intervention: Intervention) -> Intervention:
        """Returns it as planned."""
        intervention = finish(self.plan(intervention))
        if isinstance(intervention, Adjust):
            settings = self.settings.changed(intervention.changes)
            for name in intervention.changes:
                if not settings.declared()[name].live:
                    raise LabError(f"{name} cannot change during a run. Start a new one.")
            self.settings = settings
            self.adjusted()
        elif isinstance(intervention, self.interventions):
            self.react(intervention)
        else:
            raise LabError(f"{type(intervention).__name__} does not apply to {self.name}.")
        return intervention

    def arrays(self) -> Arrays:
        """The whole state, by name. Later steps may overwrite these arrays."""
        return {"steps": np.asarray(self.steps if self.steps < 2**63 else str(self.steps)), **as_arrays(self.state)}

    def snapshot(self) -> Snapshot:
        return Snapshot(self.settings, {name: array.copy() for name, array in self.arrays().items()})

    def restore(self, snapshot: Snapshot) -> None:
        assert isinstance(snapshot.settings, self.settings_type)
        self.settings = snapshot.settings
        self.steps = snapshot.steps
        overwrite(self.state, snapshot.arrays)
        self.forget()

    def restore_saved(self, snapshot: Snapshot) -> None:
        """`restore` for a state from outside. If it is refused, this engine must not be used again."""

        def layout(arrays: Arrays) -> dict[str, object]:
            if arrays["steps"].dtype.kind == "U":  # too many for 64 bits
                arrays = arrays | {"steps": np.zeros_like(arrays["steps"], np.int64)}
            return {
                name: (a.dtype, a.ndim, name.startswith(self.elastic) or a.shape[name.startswith(self.growing) :])
                for name, a in arrays.items()
            }

        live = {name for name, setting in self.settings.declared().items() if setting.live}
        self.apply(Adjust(changes=snapshot.settings.model_dump(include=live)))
        # A growing array that the file has never heard of is empty.
        arrays = {name: a[:0] for name, a in self.arrays().items() if name.startswith(self.growing)} | snapshot.arrays
        if self.settings == snapshot.settings and layout(arrays) == layout(self.arrays()):
            snapshot.arrays.update(arrays)
            self.restore(snapshot)
            if self.is_sound():
                return
        raise LabError("its state does not fit its settings, so it is damaged.")

    def digest(self) -> str:
        return digest(self.arrays())


AnyEngine = Engine[Any, Any]
