"""One tab: a canvas, a sidebar, a plot and a transport bar, wired to a worker."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QHBoxLayout, QLineEdit, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from lab.core.errors import LabError, LabWarning
from lab.core.settings import Settings
from lab.engines import engine_class
from lab.engines.contract import Adjust, Intervention
from lab.engines.presets import preset_settings
from lab.runs.setup import Setup
from lab.views.compiling import Kernels
from lab.views.tabs import VIEWS
from lab.views.widgets.canvas import Canvas
from lab.views.widgets.controls import fill
from lab.views.widgets.notices import Banner, Waiting
from lab.views.widgets.plot import Columns, LivePlot
from lab.views.widgets.sidebar import Sidebar
from lab.views.widgets.transport import Transport
from lab.views.worker import Worker


class Experiment(QWidget):
    def __init__(self, setup: Setup, kernels: Kernels) -> None:
        super().__init__()
        # The set-up on show, with live changes. A new one is only asked for; it counts once the worker has begun it.
        self.setup = setup
        self.steps = 0
        self.playing = True
        self._started_by_user = False
        self._kernels = kernels
        self.worker = Worker(setup)
        self.canvas: Canvas[Any] = resolve_name(VIEWS[setup.engine].canvas)()
        self.plot = LivePlot(self.canvas.chart) if self.canvas.chart else None
        self.sidebar, self.transport = Sidebar(setup), Transport()
        self.banner, self.waiting = Banner(self.canvas), Waiting(self.canvas)
        self._lay_out()
        self._connect()
        self.transport.set_rate(self.canvas.rate)
        self._show_setup()
        self.reset()

    def _lay_out(self) -> None:
        tools = fill(QHBoxLayout(), *self.canvas.tools(), margins=(10, 5, 10, 5))
        for index in range(tools.count()):
            item = tools.itemAt(index)
            if item and (tool := item.widget()) and tool.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored:
                tools.setStretch(index, 1)
        self.splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self.splitter.addWidget(self.canvas)
        self.splitter.setCollapsible(0, False)
        self.splitter.setStretchFactor(0, 1)
        if self.plot and self.canvas.chart:
            self.splitter.addWidget(self.plot)
            self.splitter.setSizes([self.canvas.minimumHeight(), self.canvas.chart.height])
        stage = fill(QVBoxLayout(), tools, self.splitter, self.transport, gap=0)
        stage.setStretch(1, 1)
        fill(QHBoxLayout(self), stage, self.sidebar, gap=0)
        self.setFocusProxy(self.canvas)

    def _connect(self) -> None:
        worker, canvas, transport = self.worker, self.canvas, self.transport
        worker.updated.connect(self._take_update)
        worker.began.connect(self._began)
        worker.adjusted.connect(self._adjusted)
        worker.stopped.connect(self._stopped)
        worker.failed.connect(self._failed)
        canvas.viewport_changed.connect(self._look)
        canvas.intervened.connect(self.intervene)
        canvas.asked.connect(self._ask)
        canvas.attempted.connect(self.attempt)
        canvas.noted.connect(self.banner.note)
        canvas.input_chosen.connect(self._use_input)
        canvas.spun_off.connect(self._pause)
        for source in (canvas, transport):
            source.play_toggled.connect(self.toggle_play)
            source.stepped.connect(self.step)
        transport.reset.connect(self.reset)
        transport.rate_changed.connect(self._set_rate)
        transport.seed_changed.connect(lambda seed: worker.begin(lambda setup: replace(setup, seed=seed)))
        self.sidebar.form.edited.connect(lambda name, value: self.attempt(lambda: self._edit(name, value)))
        self.sidebar.preset_chosen.connect(self._use_preset)
        self._kernels.advanced.connect(self._start_when_compiled)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something for the user, and show what it complains of."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", LabWarning)
            try:
                action()
            except LabError as error:
                self._failed(str(error))
                return
        for warning in caught:
            if warning.category is LabWarning:
                self.banner.note(str(warning.message))

    def begin(self, setup: Setup) -> None:
        self.worker.begin(lambda _: setup)

    def reset(self) -> None:
        self.worker.begin(lambda setup: setup)

    def intervene(self, intervention: Intervention) -> None:
        self.banner.clear_error()
        self.worker.apply(intervention)

    def set_playing(self, playing: bool) -> None:
        self.playing = playing
        self._drive()

    def toggle_play(self) -> None:
        self._started_by_user = True
        self.set_playing(not self.playing)

    def step(self) -> None:
        if self.playing:
            self.set_playing(False)
        else:
            self.worker.step_once()

    def shut_down(self) -> None:
        self.canvas.set_playing(False)
        self.worker.close()

    def _pause(self) -> None:
        self.set_playing(False)

    def _ask(self, question: Callable[..., Any], answer: Callable[[Any], object]) -> None:
        self.worker.ask(question, answer)

    def _set_rate(self, rate: float) -> None:
        self.worker.set_rate(rate)

    def _drive(self) -> None:
        """A hidden tab rests, unless it is a search that the user started."""
        carries_on = self._started_by_user and engine_class(self.setup.engine).is_search
        self.worker.play(self.playing and (self.isVisible() or carries_on))
        self.canvas.set_playing(self.playing and self.isVisible())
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

    def _edit(self, name: str, value: Any) -> None:
        settings = self.setup.settings.changed({name: value})
        if settings.declared()[name].live:
            self.intervene(Adjust(changes={name: getattr(settings, name)}))
        elif settings != self.setup.settings:
            self.worker.begin(lambda setup: replace(setup, settings=setup.settings.changed({name: value})))

    def _use_preset(self, name: str) -> None:
        settings = self.setup.settings.checked(preset_settings(self.setup.engine, name))
        self.worker.begin(lambda setup: replace(setup, settings=settings))

    def _use_input(self, path: Path | None) -> None:
        read = engine_class(self.setup.engine).read
        self.worker.begin(lambda setup: replace(setup, source=read(str(path)) if path else None))

    def _show_setup(self) -> None:
        self.sidebar.display(self.setup, self.canvas.replaced_by_input if self.setup.source else ())
        self.transport.show_seed(self.setup.seed)

    def _began(self, setup: Setup, ended: Columns | None) -> None:
        self.setup = setup
        if ended is not None:
            self._started_by_user = True
            self.banner.clear_error()
        self._show_setup()
        self.canvas.begin(setup)
        if self.plot:
            self.plot.next_run(ended)
        self._drive()

    def _adjusted(self, settings: Settings) -> None:
        self.setup = replace(self.setup, settings=settings)
        self._show_setup()

    def _stopped(self, message: str) -> None:
        self.set_playing(False)
        if message:
            self.banner.note(message)

    def _failed(self, message: str) -> None:
        self.banner.error(message)
        self._show_setup()

    def _take_update(self) -> None:
        if update := self.worker.take():
            self.steps = update.steps
            self.canvas.display(update.frame)
            if update.curves is not None:
                self.transport.show_steps(update.steps)
                if self.plot:
                    self.plot.display(update.curves)

    def showEvent(self, event: QShowEvent) -> None:
        self._kernels.request(self.setup.engine, urgent=True)
        self._start_when_compiled()
        self._drive()

    def hideEvent(self, event: QHideEvent) -> None:
        self._drive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the focused control had no use for."""
        key = event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(self.focusWidget(), QAbstractSpinBox | QLineEdit):
                self.canvas.setFocus()
            elif not event.isAutoRepeat():
                self.toggle_play()
        elif key == Qt.Key.Key_Space:
            self.step()
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.transport.change_speed(-1 if key == Qt.Key.Key_Minus else 1)
        elif key == Qt.Key.Key_Escape:
            self.banner.hide()
            self.canvas.setFocus()
        elif key in (Qt.Key.Key_F, Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight) and not self.canvas.hasFocus():
            self.canvas.keyPressEvent(event)
        else:
            event.ignore()
