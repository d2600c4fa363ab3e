"""One tab: a stage, a sidebar, a plot and a transport bar, which show what its player reports."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from time import thread_time
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QHBoxLayout, QLineEdit, QSplitter, QVBoxLayout, QWidget

from lab.core.counts import short_count
from lab.core.errors import explain
from lab.engines import descriptor, engine_class
from lab.engines.protocols import Searching
from lab.engines.viewport import Viewport
from lab.runs.lab_file import read_lab
from lab.runs.restarting import opening_setup
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.updates import Update
from lab.views.stage.canvas import make_canvas
from lab.views.stage.compiling import Kernels
from lab.views.stage.export.actions import Exports
from lab.views.stage.plot import LivePlot
from lab.views.stage.sidebar import Sidebar
from lab.views.stage.stage import Stage
from lab.views.stage.storage import Status, Storage
from lab.views.stage.switch import Switch
from lab.views.stage.tab_controller import TabController
from lab.views.stage.tool_strip import ToolStrip
from lab.views.stage.transport import Transport
from lab.views.stage.worker import Worker
from lab.views.stage.workspace import Workspace
from lab.views.widgets.controls import fill
from lab.views.widgets.notes import NotesButton
from lab.views.widgets.notices import Banner, Loading, Waiting
from lab.views.widgets.preferences import TabLayout
from lab.views.widgets.theme import theme

_FORKED_PLOT_HEIGHT = 130
_NOTE_CHECK_MILLISECONDS = 1000


class Tab(QWidget):
    recovered = Signal()
    preset_restored = Signal(Path)

    def __init__(self, setup: Setup, kernels: Kernels, workspace: Workspace) -> None:
        """It starts on the work autosaved in `workspace` or, without any, on `setup`."""
        super().__init__()
        self.engine = setup.engine
        self.steps = 0
        self._time_used = thread_time()
        self._origin: Setup | None = None
        self._view: dict[str, Any] | None = None
        self._viewport: Viewport | None = None
        self._kernels = kernels
        self.worker = Worker(lambda: self.first_session(setup))
        self.player = self.worker.player
        self.storage: Storage = Storage(workspace, setup.engine, self.worker, self._status)
        self.banner = Banner()
        self.waiting = Waiting(0.45)
        self.control = TabController(setup, self.player, self.banner, self.waiting, playing=not self.storage.was_paused)
        self.control.setParent(self)  # or what is connected to it would keep a closed window in memory
        self.canvas = make_canvas(setup.engine, self.control)
        self.stage = Stage(self.canvas, setup.engine)
        self.banner.float_over(self.canvas, self.canvas.footer)
        self.waiting.float_over(self.stage)
        self.compiling = Waiting(0.45).float_over(self.stage)
        self.loading = Loading().float_over(self.stage)
        self.replaying = Waiting(0.0).float_over(self.stage)
        self.plot = LivePlot(self.canvas.plot)
        self.sidebar = Sidebar(setup, self.canvas.panel())
        self.transport = Transport()
        self.notes = NotesButton()
        self.exports = Exports(self.control, self.player, self.stage, self.plot)
        self._lay_out()
        self._connect()
        self._usual_rate = self.canvas.rate_for(setup)
        self.transport.set_rate(self._usual_rate)
        self._show_setup()

    def first_session(self, setup: Setup) -> Session:
        """On the worker's thread. Without a session, the tab could obey no command ever again."""
        # Outside the `try`, or a new run would be autosaved over work that there was no memory to reopen.
        if recovered := self.storage.recover():
            return recovered
        try:
            return Session(setup)
        except Exception as error:
            self.worker.failed.emit(explain(error))
            return Session(opening_setup(setup.engine))

    def _lay_out(self) -> None:
        self.switch = Switch(self.engine)
        self._tools = ToolStrip(self.switch, *self.canvas.tools(), self.notes)
        self._tucked_away: list[QWidget] = []
        self.splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self.splitter.addWidget(self.stage)
        self.splitter.addWidget(self.plot)
        self.splitter.setCollapsible(0, False)
        self.splitter.setStretchFactor(0, 1)
        self._is_plot_dragged = False
        theme.on_magnify(self, self._fit)
        self._size_plot(self.canvas.plot.height)
        column = fill(QVBoxLayout(), self._tools, self.splitter, self.transport, gap=0)
        column.setStretch(1, 1)
        fill(QHBoxLayout(self), column, self.sidebar, gap=0).setSizeConstraint(
            QHBoxLayout.SizeConstraint.SetNoConstraint
        )
        self.setFocusProxy(self.canvas)

    def _size_plot(self, height: int) -> None:
        """In a low window it gets less, unless the user has sized it."""
        self._plot_height = height
        whole = self.splitter.height() if self.isVisible() else 0
        if not self._is_plot_dragged:
            height = min(
                theme.pixels(height), max(round(0.42 * (self.height() - theme.pixels(150))), self.plot.minimumHeight())
            )
        self.splitter.setSizes([max(self.canvas.minimumHeight(), whole - height - 1), height])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.sidebar.fit_into(self, self.banner.note)
        if not (self._is_plot_dragged or self.canvas.plot_share):
            self._size_plot(self._plot_height)

    def _plot_dragged(self) -> None:
        self._is_plot_dragged = True

    def _share_with_plot(self, share: float, is_asked_for: bool) -> None:
        if is_asked_for or not self._is_plot_dragged:
            self._is_plot_dragged = False
            # Both stretch, so that the share holds when the window is resized.
            self.splitter.setStretchFactor(1, 1)
            self.splitter.setSizes([round(10_000 * (1 - share)), round(10_000 * share)])

    def _connect(self) -> None:
        control, worker, transport, forks = self.control, self.worker, self.transport, self.transport.forks
        worker.updated.connect(self._take_update)
        worker.stopped.connect(self._stopped)
        worker.remarked.connect(self.banner.tell)
        worker.planning.connect(self._show_planning)
        for source in (worker, self.storage):
            source.failed.connect(control.refuse)
        self.storage.saved.connect(self._saved)
        self.storage.recovered.connect(self._recovered)
        self._kernels.advanced.connect(self._start_when_compiled)
        control.loading.connect(self.loading.expect)
        control.look_wanted.connect(self._look)
        control.playing_changed.connect(self._drive)
        control.setup_changed.connect(self._show_setup)
        control.run_ended.connect(self.plot.keep_run)
        self.plot.detail_changed.connect(self._look)
        self.notes.clicked.connect(lambda: self.player.ask(lambda session: session.run.notes(), self._open_notes))
        self.splitter.splitterMoved.connect(self._plot_dragged)
        transport.play.clicked.connect(control.toggle_play)
        transport.step.clicked.connect(control.step)
        transport.back.clicked.connect(control.step_back)
        transport.restart.clicked.connect(control.reset)
        transport.rate_changed.connect(lambda rate: self.player.set_rate(rate))
        for box in (transport.seed, self.sidebar.form):
            box.refused.connect(self.banner.error)
        transport.seed_changed.connect(lambda seed: control.begin(lambda setup: replace(setup, seed=seed)))
        transport.timeline.sliderPressed.connect(lambda: control.set_playing(False))
        transport.timeline.sought.connect(control.go_to)
        forks.forked.connect(control.fork)
        forks.visited.connect(lambda fork: control.do(lambda session: session.go_to(fork), urgent=True))
        forks.compared.connect(lambda fork: control.do(lambda session: session.compare(fork)))
        self.stage.kept.connect(control.keep_side)
        self.sidebar.form.edited.connect(lambda name, value: control.attempt(lambda: control.edit(name, value)))
        self.sidebar.preset_chosen.connect(lambda name: control.attempt(lambda: control.use_preset(name)))
        self.sidebar.attempted.connect(control.attempt)
        self.sidebar.preset_deleted.connect(self._preset_deleted)

    def layout_now(self) -> TabLayout:
        return TabLayout(
            plot_height=self.splitter.sizes()[1] if self._is_plot_dragged else self._plot_height,
            unfolded=self.sidebar.form.fold.isChecked(),
            is_plot_dragged=self._is_plot_dragged,
        )

    def use_layout(self, layout: TabLayout) -> None:
        self._is_plot_dragged = layout.is_plot_dragged
        self._size_plot(min(max(layout.plot_height, 0), 2000))
        self.sidebar.form.fold.setChecked(layout.unfolded)

    def open_saved(self, path: Path, *, is_users: bool = True) -> None:
        """A file that is not the user's is one of earlier runs, which Save must not write to."""

        def load(session: Session) -> int:
            session.open(read_lab(path))
            return session.run.timeline.bundle

        def opened(bundle: int) -> None:
            self.loading.expect("")
            if is_users:
                self.storage.note_file(path, bundle)
                self.control.file_used.emit(path)
                self.banner.note(f"Opened {path.name}. It is paused where it was saved.")

        self.control.set_playing(False)
        self.loading.expect(f"Opening {path.name}…")
        self.control.do(load, opened, urgent=True)

    @property
    def file(self) -> Path | None:
        return self.storage.file

    def save(self, path: Path) -> None:
        self.storage.save(path)

    def _status(self) -> Status:
        return Status(
            None if self._view is None else self.canvas.view(), not self.control.playing, self.control.touched
        )

    def shut_down(self) -> None:
        """After its storage was suspended."""
        self.stage.set_playing(False)
        self.exports.close()
        self.storage.close()

    def _recovered(self, caution: str) -> None:
        self.control.caution = caution
        if caution:
            self.banner.tell(caution)
        else:
            self.recovered.emit()

    def _saved(self, path: Path, note: str) -> None:
        self.control.file_used.emit(path)
        self.banner.note(note)

    def _preset_deleted(self, title: str, file: Path) -> None:
        self.banner.tell(f"The preset {title} is deleted.", ("Undo", partial(self.preset_restored.emit, file)))

    @property
    def _is_on_show(self) -> bool:
        return self.isVisible() and not self.window().isMinimized()

    def _drive(self) -> None:
        """A hidden or minimised tab rests, unless it is a search that the user started."""
        carries_on = self.control.touched and issubclass(engine_class(self.engine), Searching)
        self.player.play(self.control.playing and (self._is_on_show or carries_on))
        self.stage.set_playing(self.control.playing and self._is_on_show)
        self.transport.show_playing(self.control.playing)
        self._look()

    def _look(self) -> None:
        self._viewport = self.canvas.request() if self._is_on_show else None
        self.player.look(self._viewport, self.plot.points)

    def _start_when_compiled(self) -> None:
        """Later, the run may have to wait for a kernel that it did not start with."""
        has_started = self.worker.isRunning() or self.worker.isFinished()
        is_held_up = not has_started or self._kernels.is_awaited(self.engine)
        if is_held_up and (progress := self._kernels.progress(self.engine, only_first=not has_started)):
            self.compiling.report("Compiling for this computer. This happens only once.", *progress)
            return
        self.compiling.hide()
        if not has_started:
            self.loading.expect("Loading…")
            self.player.ask(lambda _: "", self.loading.expect)
            self.worker.start()

    def _show_setup(self) -> None:
        source = self.control.setup.source
        replaced = descriptor(self.engine).restarts.replaced_by(source.name) if source else ()
        self.sidebar.display(self.control.setup, (*replaced, *self.canvas.idle_settings))
        self.transport.show_seed(self.control.setup.seed)

    def _show_planning(self, planning: bool) -> None:
        self.control.show_busy("Trying out hidden candidates…" if planning else "")

    def show_only_picture(self, only: bool) -> None:
        if only:
            self._tucked_away = [
                part for part in (self._tools, self.sidebar, self.plot, self.transport) if part.isVisible()
            ]
        for part in self._tucked_away:
            part.setVisible(not only)

    def read_notes(self) -> None:
        self.player.ask(lambda session: session.run.notes(), self._show_notes)

    def _show_notes(self, notes: list[str]) -> None:
        """New ones are also said over the picture, unless something else is being said."""
        if (new := self.notes.display(notes)) and not self.banner.isVisible():
            self.banner.note(new[0], ("All notes", self.notes.click) if len(notes) > 1 else None)
            self._check_note(new[0], notes)

    def _check_note(self, said: str, notes: list[str]) -> None:
        """It may stop being true while it is on show, as when a first feasible point is found."""

        def ask_again() -> None:
            self.player.ask(lambda session: session.run.notes(), partial(self._check_note, said))

        if self.banner.isHidden() or self.banner.text.text() != said:
            return
        self.notes.display(notes)
        if said in self.notes.notes:
            QTimer.singleShot(_NOTE_CHECK_MILLISECONDS, self, ask_again)
        else:
            self.banner.hide()

    def _open_notes(self, notes: list[str]) -> None:
        self.notes.open(notes)
        if not notes:
            self.banner.note("Those notes no longer apply.")

    def _stopped(self, message: str) -> None:
        self.read_notes()
        if message:
            self.control.rest()
            self.banner.note(message)
        elif self.control.playing:  # pausing asks for a frame, which may be the very thing that failed
            self.control.set_playing(False)

    def _take_update(self) -> None:
        before, self._time_used = self._time_used, thread_time()
        if update := self.player.take(self._time_used - before):
            self._display(update)

    def _begin(self, origin: Setup) -> None:
        subject = self.canvas.subject
        self._origin = origin
        self.canvas.begin(origin)
        self.canvas.show_all()
        self.read_notes()
        if self.canvas.subject != subject:
            self.plot.forget_runs()
        was_usual = self.transport.rate == self._usual_rate
        self._usual_rate = self.canvas.rate_for(origin)
        self.transport.set_rate(self._usual_rate if was_usual else self.transport.rate)

    def _display(self, update: Update) -> None:
        canvas = self.canvas
        self.steps = update.steps
        canvas.in_the_past = update.in_the_past
        self.control.note_setup(update.setups[-1])
        is_new = update.origin is not self._origin
        if is_new:
            self._begin(update.origin)
        if update.view is not self._view:
            self._view = update.view
            if update.view:
                canvas.show_view(update.view)
        self.sidebar.form.show_automatic(update.automatic)
        self.storage.note_bundle(update.bundle)
        self._show_replay(update)
        self._make_room_for_plot(will_be_forked=len(update.frames) > 1)
        idle_settings, share = canvas.idle_settings, canvas.plot_share
        self.stage.display(update.frames, update.setups, is_as_asked=is_new or update.viewport == self._viewport)
        self.plot.use_plot(canvas.plot)
        self.sidebar.explain(canvas.explanation)
        if canvas.idle_settings != idle_settings:
            self._show_setup()
        if canvas.plot_share and canvas.plot_share != share:
            self._share_with_plot(*canvas.plot_share)
        if update.traces:
            self.transport.display(update)
            self.plot.display(update.traces)

    def _make_room_for_plot(self, *, will_be_forked: bool) -> None:
        """A fork has a plot even in a tab that usually has none."""
        if will_be_forked and not self.stage.forked and not self.splitter.sizes()[1]:
            self._size_plot(_FORKED_PLOT_HEIGHT)
        elif not will_be_forked and self.stage.forked and not self.canvas.plot.height:
            self._size_plot(0)

    def _show_replay(self, update: Update) -> None:
        if update.checked_to is None and update.steps >= update.goal:
            self.replaying.hide()
            return
        doing = "Replaying" if update.checked_to is None else "Checking the saved run, up"
        reached = update.steps if update.checked_to is None else update.checked_to
        message = f"{doing} to step {short_count(update.goal)}…"
        self.replaying.report(message, min(1000 * reached // max(update.goal, 1), 1000), 1000)

    def showEvent(self, event: QShowEvent) -> None:
        self._kernels.request(self.engine, urgent=True)
        self._start_when_compiled()
        self._drive()

    def hideEvent(self, event: QHideEvent) -> None:
        self._drive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys that are the same in every tab, if the focused control had no use for them."""
        key = event.key()
        has_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(self.focusWidget(), QAbstractSpinBox | QLineEdit):
                self.canvas.setFocus()
            elif not event.isAutoRepeat():
                self.control.toggle_play()
        elif key == Qt.Key.Key_Space:
            self.control.step()
        elif key == Qt.Key.Key_B and not has_control:
            self.control.step_back()
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus) and not has_control:
            self.transport.change_speed(-1 if key == Qt.Key.Key_Minus else 1)
        elif key == Qt.Key.Key_Escape:
            if self.canvas.hasFocus():
                self.canvas.escape()
            self.control.stop_waiting()
            self.banner.hide()
            self.canvas.setFocus()
            event.ignore()  # the window may be showing only the picture
        elif key in (Qt.Key.Key_F, Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight) and not self.canvas.hasFocus():
            self.canvas.keyPressEvent(event)
        else:
            event.ignore()
