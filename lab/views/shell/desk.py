"""The program's windows, from the first to the last."""

import gc
import signal
import sys
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from lab.core.machine.compiling import Compiler
from lab.decks.deck import Opened
from lab.runs.saved import Saved
from lab.runs.setup import Setup
from lab.usercode.hosts import children
from lab.views.shell.application import Application
from lab.views.shell.memory import keep_memory_tidy
from lab.views.shell.menus import add_menus
from lab.views.shell.window import LabWindow
from lab.views.stage.compiling import Kernels
from lab.views.stage.pulse import Pulse
from lab.views.stage.workspace import Workspace, saved_engines
from lab.views.widgets.preferences import preferences
from lab.views.widgets.theme import theme


class Desk(QObject):
    def __init__(self, compiler: Compiler | None = None) -> None:
        super().__init__()
        keep_memory_tidy()
        children.in_use = True
        # Python would collect a closed window's objects on any thread, and Qt can deadlock when a worker destroys them.
        self._collector = GarbageCollector(interval=0.5)
        self._pulse = Pulse(self)
        self.kernels = Kernels(self, compiler or Compiler())
        self.windows: list[LabWindow] = []
        if isinstance(app := QApplication.instance(), Application):
            app.file_opened.connect(self._open_file)

    def _open_file(self, path: Path) -> None:
        if self.windows:
            self.windows[0].open(path)

    def open(self, workspace: Workspace, setup: Setup | None = None, *, side: bool = False) -> LabWindow:
        window = LabWindow(self.kernels, workspace, setup.engine if setup and side else None)
        add_menus(window)
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        window.window_wanted.connect(self.open)
        window.spun_off.connect(lambda setup: self._spin_off(window, setup))
        window.closed.connect(lambda: self.windows.remove(window))
        self.windows.append(window)
        if setup:
            window.show_tab(setup.engine, setup)
        else:
            window.show_page(window.current_engine)
        window.show()
        return window

    def _spin_off(self, opener: LabWindow, setup: Setup) -> None:
        """The opener's tab rests for as long as the side window is open."""
        side, tab = self.open(Workspace.new("side"), setup, side=True), opener.current
        opener.closed.connect(side.close)
        side.passed_on.connect(opener.open)
        side.passed_on.connect(opener.activateWindow)
        side.handed_over.connect(opener.take_over)
        side.closed.connect(tab.control.wake)
        tab.control.rest()

    def close(self) -> None:
        while dialog := QApplication.activeModalWidget() or QApplication.activePopupWidget():
            dialog.close()
        for window in self.windows.copy():
            window.asks_before_closing = False
            window.close()
        if self.windows:  # one was asking whether to close, and cannot until it has had its answer
            QTimer.singleShot(0, self, self.close)
        self.kernels.close()
        children.close()
        self._pulse.stop()
        self._collector.timer.stop()
        gc.enable()


def run_windows(
    app: QApplication,
    compiler: Compiler,
    file: Path | None,
    start: Setup | Saved | None,
    rate: float | None,
    fresh: bool,
    deck: Opened | None,
) -> int:
    # A worker running Python would otherwise hold up each click for 5 ms at every hand-over.
    # Windows waits in whole milliseconds, so less than one would make the waiting thread spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    theme.start(preferences().layout.dark)
    theme.magnify(preferences().text_size)
    desk = Desk(compiler)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, desk.close))
    window = desk.open(
        Workspace.new("scratch") if fresh else Workspace.resumed(), start if isinstance(start, Setup) else None
    )
    if isinstance(start, Saved):
        control = window.show_tab(start.timelines[0].setup.engine).control
        control.set_playing(False)
        control.do(lambda session: session.open(start), urgent=True)
    if rate:
        window.current.transport.set_rate(rate)
    if deck:
        window.lectern.present_opened(deck, file)
    elif file:
        window.open(file)
    elif not (start or preferences().was_offered_a_deck or saved_engines(window.workspace.folder)):
        window.offer_a_lesson()
    QTimer.singleShot(1000, desk, desk.kernels.request_all)
    try:
        return app.exec()
    finally:
        desk.close()
