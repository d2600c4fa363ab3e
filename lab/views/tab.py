"""One tab: a stage, a sidebar, a plot and a transport bar, wired to a worker."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.core.notes import taking_notes
from lab.engines import engine_class
from lab.engines.contract import Adjust, Intervention
from lab.runs.lab_file import read_lab
from lab.runs.run import Run
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.views import choices
from lab.views.compiling import Kernels
from lab.views.export.actions import Exports
from lab.views.keys import press
from lab.views.preferences import TabLayout
from lab.views.storage import Status, Storage
from lab.views.tabs import make_canvas
from lab.views.updates import Columns, Update, past_curves
from lab.views.widgets.controls import fill
from lab.views.widgets.notes import NotesButton
from lab.views.widgets.notices import Banner, Waiting
from lab.views.widgets.plot import LivePlot
from lab.views.widgets.sidebar import Sidebar
from lab.views.widgets.stage import Stage
from lab.views.widgets.switch import Switch
from lab.views.widgets.transport import Transport
from lab.views.worker import Command, Worker
from lab.views.workspace import Workspace

_FORKED_PLOT_HEIGHT = 130


class Tab(QWidget):
    file_used = Signal(Path)
    recovered = Signal()
    older_work_wanted = Signal()
    preset_restored = Signal(Path)

    def __init__(self, setup: Setup, kernels: Kernels, workspace: Workspace) -> None:
        """It starts on the work autosaved in `workspace` or, without any, on `setup`."""
        super().__init__()
        # As last reported by the worker, with live changes.
        self.setup = setup
        self.steps = 0
        self._origin: Setup | None = None
        self._view: dict[str, Any] | None = None
        self._caution = ""
        self._kernels = kernels
        self.worker = Worker(lambda: self.storage.recover() or Session(setup))
        self.storage: Storage = Storage(workspace, setup.engine, self.worker, self._status)
        self.playing = not self.storage.was_paused
        # Only a tab that the user has had a hand in is autosaved, or searches on while hidden.
        self.touched = self._resting = False
        self.canvas = make_canvas(setup.engine)
        self.stage, self.plot = Stage(self.canvas), LivePlot(self.canvas.chart)
        self.sidebar, self.transport = Sidebar(setup, self.canvas.panel()), Transport()
        self.banner, self.waiting = Banner(self.canvas), Waiting(self.stage, 0.45)
        self.notes, self._reading = NotesButton(), Waiting(self.stage, 0.45)
        self.exports = Exports(self)
        self._lay_out()
        self._connect()
        self._usual_rate = self.canvas.rate_for(setup)
        self.transport.set_rate(self._usual_rate)
        self._show_setup()

    def _lay_out(self) -> None:
        self._tools = QWidget()
        self._tucked_away: list[QWidget] = []
        self.switch = Switch(self.setup.engine)
        tools = fill(QHBoxLayout(self._tools), self.switch, *self.canvas.tools(), self.notes, margins=(10, 5, 10, 5))
        for index in range(tools.count()):
            item = tools.itemAt(index)
            if item and (tool := item.widget()) and tool.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored:
                tools.setStretch(index, 1)
        self.splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self.splitter.addWidget(self.stage)
        self.splitter.addWidget(self.plot)
        self.splitter.setCollapsible(0, False)
        self.splitter.setStretchFactor(0, 1)
        self._size_plot(self.canvas.chart.height)
        self._is_plot_dragged = False
        column = fill(QVBoxLayout(), self._tools, self.splitter, self.transport, gap=0)
        column.setStretch(1, 1)
        fill(QHBoxLayout(self), column, self.sidebar, gap=0)
        self.setFocusProxy(self.canvas)

    def _size_plot(self, height: int) -> None:
        whole = self.splitter.height() if self.isVisible() else 0
        self.splitter.setSizes([max(self.canvas.minimumHeight(), whole - height - 1), height])

    def _plot_dragged(self) -> None:
        self._is_plot_dragged = True

    def _share_with_plot(self, share: float, is_asked_for: bool) -> None:
        if is_asked_for or not self._is_plot_dragged:
            self._is_plot_dragged = False
            # Both stretch, so that the share holds when the window is resized.
            self.splitter.setStretchFactor(1, 1)
            self.splitter.setSizes([round(10_000 * (1 - share)), round(10_000 * share)])

    def _connect(self) -> None:
        worker, canvas, transport, forks = self.worker, self.canvas, self.transport, self.transport.forks
        worker.updated.connect(self._take_update)
        worker.stopped.connect(self._stopped)
        for source in (worker, self.storage):
            source.failed.connect(self._failed)
        worker.remarked.connect(self.banner.tell)
        self.storage.saved.connect(self._saved)
        self.storage.recovered.connect(self._recovered)
        self._kernels.advanced.connect(self._start_when_compiled)
        canvas.viewport_changed.connect(self._look)
        canvas.intervened.connect(self.intervene)
        canvas.asked.connect(self._ask)
        canvas.attempted.connect(self.attempt)
        canvas.undo_wanted.connect(self.undo)
        worker.toiling.connect(self._show_toil)
        canvas.noted.connect(self.banner.note)
        canvas.reading.connect(self._show_reading)
        self.notes.clicked.connect(lambda: self._ask(Run.notes, self.notes.open))
        canvas.input_chosen.connect(partial(choices.use_input, self))
        canvas.plot_room_wanted.connect(self._share_with_plot)
        self.splitter.splitterMoved.connect(self._plot_dragged)
        canvas.subject_changed.connect(self.plot.forget_runs)
        canvas.play_wanted.connect(lambda: self.set_playing(True))
        canvas.restarted.connect(partial(choices.restart, self))
        canvas.rest_wanted.connect(self.rest)
        canvas.begun.connect(self.begin)
        canvas.step_wanted.connect(self.go_to)
        canvas.pause_wanted.connect(lambda: self.set_playing(False))
        for control in (canvas, transport):
            control.play_toggled.connect(self.toggle_play)
            control.stepped.connect(self.step)
        transport.stepped_back.connect(self.step_back)
        transport.reset.connect(self.reset)
        transport.rate_changed.connect(lambda rate: worker.set_rate(rate))
        for box in (transport.seed, self.sidebar.form):
            box.refused.connect(self.banner.error)
        transport.seed_changed.connect(lambda seed: self.begin(lambda setup: replace(setup, seed=seed)))
        transport.timeline.sliderPressed.connect(lambda: self.set_playing(False))
        transport.timeline.sought.connect(lambda step: self._rewind(lambda session: session.seek(step)))
        forks.forked.connect(self.fork)
        forks.visited.connect(lambda fork: self._do(lambda session: session.go_to(fork), urgent=True))
        forks.compared.connect(lambda fork: self._do(lambda session: session.compare(fork)))
        forks.older_wanted.connect(self.older_work_wanted)
        self.stage.kept.connect(lambda left: self._do(lambda session: session.keep(left=left)))
        self.sidebar.form.edited.connect(lambda name, value: self.attempt(lambda: choices.edit(self, name, value)))
        self.sidebar.preset_chosen.connect(lambda name: self.attempt(lambda: choices.use_preset(self, name)))
        self.sidebar.attempted.connect(self.attempt)
        self.sidebar.preset_deleted.connect(self._preset_deleted)

    def layout_now(self) -> TabLayout:
        return TabLayout(
            plot_height=self.splitter.sizes()[1],
            unfolded=self.sidebar.form.fold.isChecked(),
            is_plot_dragged=self._is_plot_dragged,
        )

    def use_layout(self, layout: TabLayout) -> None:
        self._size_plot(min(max(layout.plot_height, 0), 2000))
        self._is_plot_dragged = layout.is_plot_dragged
        self.sidebar.form.fold.setChecked(layout.unfolded)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something for the user, and show what it complains of."""
        with taking_notes() as notes:
            try:
                action()
            except LabError as error:
                self._failed(str(error))
                return
        if notes:
            self.banner.note(" ".join(notes))

    def _do(self, command: Command, then: Callable[[Any], object] | None = None, *, urgent: bool = False) -> None:
        self.touched = True
        self.banner.clear_error()
        self.worker.do(command, then, urgent=urgent)

    def begin(self, change: Callable[[Setup], Setup], then: Callable[[], object] | None = None) -> None:
        """Start a new run from a change to the present set-up. If that fails, the old run goes on."""
        self.begin_after(lambda run: change(replace(run.present_setup(), source=run.engine.source_to_keep())), then)

    def begin_after(
        self, following: Callable[[Run], Setup], then: Callable[[], object] | None = None, *, edited: str = ""
    ) -> None:
        """`begin`, with a set-up made from the present run. `edited` names the setting that was changed."""

        def start(session: Session) -> tuple[Columns, bool]:
            old = session.run
            session.begin(following(old), old.engine.carries_over(edited) if edited else ())
            was_steered = any(entry.kind != Adjust.kind() for entry in old.timeline.journal)
            return past_curves(old), was_steered or old.setup.source not in (None, session.run.setup.source)

        def started(ended: tuple[Columns, bool]) -> None:
            self.plot.keep_run(ended[0])
            self.wake()
            # A run that starts at once, as from `nature-lab show`, must not hide what was recovered.
            is_unread = self.banner.isVisible() and self.banner.text.text() == self._caution
            self.banner.hide()
            if is_unread:
                self.banner.tell(f"{self._caution} That run is now under Forks.", ("Go back", self.undo))
            elif ended[1]:
                self.banner.note("This is a new run. The last one is kept under Forks.", ("Undo", self.undo))
            if then:
                then()

        self._do(start, started, urgent=True)

    def reset(self) -> None:
        self.begin(lambda setup: setup)

    def intervene(self, intervention: Intervention) -> None:
        self.touched = True
        self.banner.clear_error()
        self.worker.toil(lambda session: session.plan_and_apply(intervention))

    def set_playing(self, playing: bool) -> None:
        self.playing, self._resting = playing, False
        self._drive()

    def rest(self) -> None:
        """A pause that the user did not ask for, and that ends when its reason does."""
        if self.playing:
            self.set_playing(False)
            self._resting = True

    def wake(self) -> None:
        if self._resting:
            self.set_playing(True)

    def toggle_play(self) -> None:
        self.touched = True
        self.set_playing(not self.playing)

    def step(self) -> None:
        self.touched = True
        if self.playing:
            self.set_playing(False)
        else:
            self.worker.step_once()

    def step_back(self) -> None:
        self._rewind(lambda session: session.seek(session.goal - session.run.engine.stride))

    def go_to(self, step: int) -> None:
        self.touched = True
        self.banner.clear_error()
        self.set_playing(False)
        self.worker.go_to(step)

    def _rewind(self, command: Command) -> None:
        self.set_playing(False)
        self._do(command, urgent=True)

    def undo(self, kinds: tuple[str, ...] = ()) -> None:
        self._do(
            lambda session: session.undo(kinds), lambda action: self.banner.note(f"Undone: {action}."), urgent=True
        )

    def redo(self) -> None:
        self._do(Session.redo, lambda action: self.banner.note(f"Redone: {action}."), urgent=True)

    def fork(self) -> None:
        self._do(Session.fork)

    def close_fork(self) -> None:
        """Before work that has nothing to do with the run beside this one, which stays in the list of forks."""
        self._do(lambda session: session.keep(left=False), urgent=True)

    def open_saved(self, path: Path, *, is_users: bool = True) -> None:
        """A file that is not the user's is one of earlier runs, which Save must not write to."""

        def load(session: Session) -> int:
            session.open(read_lab(path))
            return session.run.timeline.bundle

        def opened(bundle: int) -> None:
            if is_users:
                self.storage.note_file(path, bundle)
                self.file_used.emit(path)
                self.banner.note(f"Opened {path.name}. It is paused where it was saved.")

        self.set_playing(False)
        self._do(load, opened, urgent=True)

    @property
    def file(self) -> Path | None:
        return self.storage.file

    def save(self, path: Path) -> None:
        self.storage.save(path)

    def _status(self) -> Status:
        return Status(None if self._view is None else self.canvas.view(), not self.playing, self.touched)

    def shut_down(self) -> None:
        """After its storage was suspended."""
        self.stage.set_playing(False)
        self.exports.close()
        self.storage.close()

    def _recovered(self, caution: str) -> None:
        self._caution = caution
        if caution:
            self.banner.tell(caution)
        else:
            self.recovered.emit()

    def _saved(self, path: Path, note: str) -> None:
        self.file_used.emit(path)
        self.banner.note(note)

    def _preset_deleted(self, title: str, file: Path) -> None:
        self.banner.tell(f"The preset {title} is deleted.", ("Undo", partial(self.preset_restored.emit, file)))

    def _ask(self, question: Callable[[Run], Any], answer: Callable[[Any], object]) -> None:
        self.worker.ask(lambda session: question(session.run), answer)

    def _drive(self) -> None:
        """A hidden tab rests, unless it is a search that the user started."""
        carries_on = self.touched and engine_class(self.setup.engine).is_search
        self.worker.play(self.playing and (self.isVisible() or carries_on))
        self.stage.set_playing(self.playing and self.isVisible())
        self.transport.show_playing(self.playing)
        self._look()

    def _look(self) -> None:
        self.worker.look(self.canvas.viewport() if self.isVisible() else None)

    def _start_when_compiled(self) -> None:
        if self.worker.isRunning() or self.worker.isFinished():
            return
        if progress := self._kernels.progress(self.setup.engine):
            self.waiting.report("Compiling for this computer. This happens only once.", *progress)
        else:
            self.waiting.hide()
            self.worker.start()

    def note_setup(self, setup: Setup) -> None:
        if setup != self.setup:
            self.setup = setup
            self._show_setup()

    def _show_setup(self) -> None:
        replaced = engine_class(self.setup.engine).replaced_by_input if self.setup.source else ()
        self.sidebar.display(self.setup, (*replaced, *self.canvas.idle_settings))
        self.transport.show_seed(self.setup.seed)

    def _show_toil(self, toiling: bool) -> None:
        if toiling:
            self.waiting.report("Trying out hidden candidates…", 0, 0)
        else:
            self.waiting.hide()

    def show_only_picture(self, only: bool) -> None:
        if only:
            self._tucked_away = [
                part for part in (self._tools, self.sidebar, self.plot, self.transport) if part.isVisible()
            ]
        for part in self._tucked_away:
            part.setVisible(not only)

    def _show_reading(self, message: str) -> None:
        if message:
            self.banner.clear_error()
            self._reading.report(message, 0, 0)
        else:
            self._reading.hide()

    def _show_notes(self, notes: list[str]) -> None:
        """New ones are also said over the picture, unless something else is being said."""
        if (new := self.notes.display(notes)) and not self.banner.isVisible():
            self.banner.note(new[0], ("All notes", self.notes.click) if len(notes) > 1 else None)

    def _stopped(self, message: str) -> None:
        self._ask(Run.notes, self._show_notes)
        if message:
            self.rest()
            self.banner.note(message)
        else:
            self.set_playing(False)

    def _failed(self, message: str) -> None:
        self.banner.error(message)
        self._show_setup()

    def _take_update(self) -> None:
        if update := self.worker.take():
            self._display(update)

    def _display(self, update: Update) -> None:
        self.steps, self.canvas.in_the_past = update.steps, update.in_the_past
        self.note_setup(update.setups[-1])
        if update.origin is not self._origin:
            self._origin = update.origin
            self.canvas.begin(update.origin)
            self._ask(Run.notes, self._show_notes)
            self.plot.use_chart(self.canvas.chart)
            was_usual, self._usual_rate = self.transport.rate == self._usual_rate, self.canvas.rate_for(update.origin)
            self.transport.set_rate(self._usual_rate if was_usual else self.transport.rate)
        if update.view is not self._view:
            self._view = update.view
            if update.view:
                self.canvas.show_view(update.view)
        self.storage.note_bundle(update.bundle)
        if len(update.frames) > 1 and not self.stage.forked and not self.splitter.sizes()[1]:
            self._size_plot(_FORKED_PLOT_HEIGHT)
        elif len(update.frames) == 1 and self.stage.forked and not self.canvas.chart.height:
            self._size_plot(0)
        idle_settings = self.canvas.idle_settings
        self.stage.display(update.frames, update.setups)
        if self.canvas.idle_settings != idle_settings:
            self._show_setup()
        if update.sheet:
            self.transport.display(update)
            self.plot.display(update.sheet)

    def showEvent(self, event: QShowEvent) -> None:
        self._kernels.request(self.setup.engine, urgent=True)
        self._start_when_compiled()
        self._drive()

    def hideEvent(self, event: QHideEvent) -> None:
        self._drive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        press(self, event)
