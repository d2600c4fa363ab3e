"""What a view can ask of its tab."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.runs.restarting import Change
from lab.runs.setup import Setup

E = TypeVar("E")
T = TypeVar("T")


def with_settings(settings: Mapping[str, object], setup: Setup) -> Setup:
    return replace(setup, settings=setup.settings.changed(settings))


class Controller(Generic[E]):
    """`E` is the engine. This one does nothing, which suits a canvas that only draws; a tab has a `TabController`."""

    def look(self) -> None:
        """Have a new frame made, as the canvas now wants it."""

    def intervene(self, intervention: Intervention) -> None: ...

    def ask(self, question: Callable[[E], T], answer: Callable[[T], object]) -> None:
        """The question is put on the run's thread, between two steps, and must change nothing."""

    def begin(self, change: Change, then: Callable[[], object] | None = None) -> None:
        """Start a new run. If that fails, the old one goes on."""

    def restart(self, settings: Mapping[str, object], first: Intervention | None = None) -> None:
        """`begin` with other settings and, if given, an intervention."""
        then = partial(self.intervene, first) if first else None
        self.begin(partial(with_settings, settings), then)

    def use_input(self, chosen: Path | Input | None) -> None: ...

    def set_playing(self, playing: bool) -> None: ...

    def is_at_full_speed(self) -> bool:
        return False

    def rest(self) -> None:
        """A pause that the user did not ask for, and that the next new run ends."""

    def step(self) -> None: ...

    def go_to(self, step: int) -> None: ...

    def undo(self, kinds: tuple[str, ...] = ()) -> None:
        """Back to the moment before the last action, or the last of some kinds."""

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something for the user, and show what it complains of."""

    def note(self, message: str) -> None: ...

    def refuse(self, message: str) -> None: ...

    def show_busy(self, message: str, cancel: Callable[[], object] | None = None) -> None:
        """What is being waited for or, when that is over, nothing."""

    def choose_file(self) -> None:
        """As File > Open does."""

    def spin_off(self, setup: Setup) -> None:
        """Open a run in a window of its own."""

    def send(self, engine: str, text: str = "") -> None:
        """Bring another tab forward, and paste there."""

    def fill_screen(self) -> None: ...
