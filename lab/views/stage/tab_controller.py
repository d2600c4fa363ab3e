"""Carries out what the user does in a tab: it commands the player, and says what came of it."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lab.charts.curves import Columns
from lab.core.errors import LabError, explain
from lab.core.notes import taking_notes
from lab.engines.driving import stride_of
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust, Intervention
from lab.engines.presets import presets
from lab.engines.protocols import Handiwork
from lab.runs.player import Player
from lab.runs.restarting import Change, EditSetting, UseInput, is_as_opened, restart
from lab.runs.session import Session
from lab.runs.setup import Setup, read_input
from lab.runs.updates import past_curves
from lab.views.stage.controller import Controller, T
from lab.views.widgets.notices import Banner, Waiting


class TabController(QObject, Controller[Any]):
    # For the tab.
    look_wanted = Signal()
    playing_changed = Signal()
    setup_changed = Signal()
    run_ended = Signal(object)
    # What is being waited for or, when that is over, nothing.
    loading = Signal(str)
    # For the window.
    file_used = Signal(Path)
    file_wanted = Signal()
    spun_off = Signal(Setup)
    sent = Signal(str, str)
    screen_wanted = Signal()

    def __init__(self, setup: Setup, player: Player, banner: Banner, waiting: Waiting, *, playing: bool) -> None:
        super().__init__()
        self._player = player
        self._banner = banner
        self._waiting = waiting
        # As last reported by the player, with live changes.
        self.setup = setup
        self.playing = playing
        # Only a tab that the user has had a hand in is autosaved, or searches on while hidden.
        self.touched = False
        # What was said of recovered work.
        self.caution = ""
        self._is_resting = False

    def look(self) -> None:
        self.look_wanted.emit()

    def attempt(self, action: Callable[[], object]) -> None:
        with taking_notes() as notes:
            try:
                action()
            except (LabError, MemoryError) as error:
                self.refuse(explain(error))
                return
        if notes:
            self.note(" ".join(notes))

    def note(self, message: str) -> None:
        self._banner.note(message)

    def refuse(self, message: str) -> None:
        self.loading.emit("")
        self._banner.error(message)
        self.setup_changed.emit()  # the form may show what was refused

    def show_busy(self, message: str, cancel: Callable[[], object] | None = None) -> None:
        if message:
            self._banner.clear_error()
            self._waiting.offer_cancel(cancel)
            self._waiting.report(message, 0, 0)
        else:
            self._waiting.hide()

    def stop_waiting(self) -> None:
        self._waiting.cancel()

    def choose_file(self) -> None:
        self.file_wanted.emit()

    def spin_off(self, setup: Setup) -> None:
        self.spun_off.emit(setup)

    def send(self, engine: str, text: str = "") -> None:
        self.sent.emit(engine, text)

    def fill_screen(self) -> None:
        self.screen_wanted.emit()

    def note_setup(self, setup: Setup) -> None:
        if setup != self.setup:
            self.setup = setup
            self.setup_changed.emit()

    def _touch(self) -> None:
        self.touched = True
        self._banner.clear_error()

    def do(
        self, command: Callable[[Session], T], then: Callable[[T], object] | None = None, *, urgent: bool = False
    ) -> None:
        self._touch()
        self._player.do(command, then, urgent=urgent)

    def ask(self, question: Callable[[Any], T], answer: Callable[[T], object]) -> None:
        self._player.ask(lambda session: question(session.run.engine), answer)

    def intervene(self, intervention: Intervention) -> None:
        self._touch()
        self._player.run_sliced(lambda session: session.plan_and_apply(intervention))

    def begin(self, change: Change, then: Callable[[], object] | None = None) -> None:
        def start(session: Session) -> tuple[Columns, bool]:
            old = session.run
            session.begin(*restart(old.present_setup(), old.handiwork(), change))
            was_steered = any(entry.kind != Adjust.kind() for entry in old.timeline.journal)
            return past_curves(old), was_steered or old.setup.source not in (None, session.run.setup.source)

        def started(ended: tuple[Columns, bool]) -> None:
            curves, was_own = ended
            self.loading.emit("")
            self.run_ended.emit(curves)
            self.wake()
            # A run that starts at once, as from `nature-lab show`, must not hide what was recovered.
            is_unread = self._banner.isVisible() and self._banner.text.text() == self.caution
            self._banner.hide()
            if is_unread:
                self._banner.tell(f"{self.caution} That run is now under Forks.", ("Go back", self.undo))
            elif was_own:
                self._banner.note("This is a new run. The last one is kept under Forks.", ("Undo", self.undo))
            if then:
                then()

        self.loading.emit("Starting a new run…")
        self.do(start, started, urgent=True)

    def start_on(self, setup: Setup, then: Callable[[], object] | None = None) -> None:
        """`begin` something that has nothing to do with the run beside, which stays in the list of forks."""
        self.keep_side(False)
        self.begin(lambda _: setup, then)

    def reset(self) -> None:
        self.begin(lambda setup: setup)

    def edit(self, name: str, value: object) -> None:
        settings = self.setup.settings
        if name not in settings.declared():  # the model has just been edited
            return
        if settings.declared()[name].live:
            self.intervene(Adjust(changes={name: getattr(settings.changed({name: value}), name)}))
        elif value != getattr(settings, name):
            self.begin(EditSetting(name, value))
        # A frame may never show this edit, if it is rewound at once, and the form would then keep it.
        self._player.ask(lambda session: session.run.present_setup(), self.note_setup)

    def use_preset(self, name: str) -> None:
        preset, source = presets(self.setup.engine)[name], self.setup.source
        note = None
        if source and preset.own_input:
            note = partial(self._banner.note, f"This preset has put {source.name} aside.", ("Undo", self.undo))
        self.begin(preset, note)

    def use_input(self, chosen: Path | Input | None) -> None:
        def following(setup: Setup) -> Setup:
            source = read_input(setup.engine, chosen) if isinstance(chosen, Path) else chosen
            return restart(setup, Handiwork(), UseInput(source, afresh)).setup

        path = chosen.path if isinstance(chosen, Input) else chosen
        afresh = path is not None and is_as_opened(self.setup)
        self.keep_side(False)
        self.begin(following, partial(self.file_used.emit, path) if path else None)

    def set_playing(self, playing: bool) -> None:
        self.playing = playing
        self._is_resting = False
        self.playing_changed.emit()

    def is_at_full_speed(self) -> bool:
        return self._player.rate == math.inf

    def rest(self) -> None:
        if self.playing:
            self.set_playing(False)
            self._is_resting = True

    def wake(self) -> None:
        if self._is_resting:
            self.set_playing(True)

    def toggle_play(self) -> None:
        self.touched = True
        self.set_playing(not self.playing)

    def step(self) -> None:
        self.touched = True
        if self.playing:
            self.set_playing(False)
        else:
            self._player.step_once()

    def step_back(self) -> None:
        self.set_playing(False)
        self.do(lambda session: session.seek(session.goal - stride_of(session.run.engine)), urgent=True)

    def go_to(self, step: int) -> None:
        self._touch()
        self.set_playing(False)
        self._player.go_to(step)

    def undo(self, kinds: tuple[str, ...] = ()) -> None:
        self.do(lambda session: session.undo(kinds), lambda action: self.note(f"Undone: {action}."), urgent=True)

    def redo(self) -> None:
        self.do(Session.redo, lambda action: self.note(f"Redone: {action}."), urgent=True)

    def fork(self) -> None:
        self.do(Session.fork)

    def keep_side(self, left: bool) -> None:
        self.do(lambda session: session.keep(left=left), urgent=True)
