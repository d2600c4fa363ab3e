"""The main window: tabs, menus and opening files."""

import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QMessageBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from lab.core.errors import LabError
from lab.core.resources import resource_text
from lab.engines.presets import presets
from lab.runs.setup import Setup
from lab.views.compiling import Kernels
from lab.views.dialogs import choose_file
from lab.views.experiment import Experiment
from lab.views.tabs import VIEWS
from lab.views.theme import theme
from lab.views.widgets.controls import Button, fill

STANDING = [engine for engine, view in VIEWS.items() if view.standing]


def engine_for(path: Path) -> str:
    """The tab that opens a file. The book gives its rule files no suffix."""
    for engine, view in VIEWS.items():
        if (path.suffix.lower() or ".txt") in view.suffixes:
            return engine
    kinds = "; ".join(f"{view.files} ({', '.join(view.suffixes)})" for view in VIEWS.values() if view.files)
    raise LabError(f"No tab opens {path.name}. These can be opened: {kinds}.")


class LabWindow(QMainWindow):
    closed = Signal()

    def __init__(self, engines: Iterable[str] = STANDING, kernels: Kernels | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Nature Lab")
        self.setAcceptDrops(True)
        self.experiments: dict[str, Experiment] = {}
        self.spin_offs: list[LabWindow] = []
        self._pages: dict[str, QWidget] = {}
        self._kernels = kernels or Kernels(self)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.tabBar().setExpanding(False)
        self.setCentralWidget(self.tabs)
        for engine in engines:
            self._add_page(engine)
        self.tabs.currentChanged.connect(lambda index: self.show_tab(list(self._pages)[index]))
        self._add_menus()
        available = self.screen().availableGeometry().size()
        self.resize(min(1500, available.width()), min(900, available.height() - 30))

    @property
    def current(self) -> Experiment:
        return self.show_tab(list(self._pages)[self.tabs.currentIndex()])

    def _add_page(self, engine: str) -> None:
        page = self._pages[engine] = QWidget()
        self.tabs.addTab(page, VIEWS[engine].title)

    def show_tab(self, engine: str, setup: Setup | None = None) -> Experiment:
        """Bring an engine's tab forward. It is built now if this is its first showing."""
        if engine not in self._pages:
            self._add_page(engine)
        if engine not in self.experiments:
            setup = setup or Setup.checked(engine, preset=next(iter(presets(engine))))
            experiment = self.experiments[engine] = Experiment(setup, self._kernels)
            experiment.canvas.open_requested.connect(self._choose_file)
            experiment.canvas.spun_off.connect(self._spin_off)
            fill(QVBoxLayout(self._pages[engine]), experiment)
        elif setup:
            self.experiments[engine].begin(setup)
        self.tabs.setCurrentWidget(self._pages[engine])
        self.experiments[engine].setFocus()
        return self.experiments[engine]

    def open(self, path: Path) -> None:
        def in_its_tab() -> None:
            experiment = self.show_tab(engine_for(path))
            experiment.attempt(lambda: experiment.canvas.open(path))

        self.current.attempt(in_its_tab)

    def compile_ahead(self) -> None:
        for engine in VIEWS:
            self._kernels.request(engine, urgent=False)

    def _choose_file(self) -> None:
        kinds = {
            view.files: " ".join(f"*{suffix}" for suffix in view.suffixes) for view in VIEWS.values() if view.files
        }
        kinds = {"Everything that opens": " ".join(kinds.values()), **kinds, "All files": "*"}
        if path := choose_file(self, "Open", ";;".join(f"{name} ({patterns})" for name, patterns in kinds.items())):
            self.open(path)

    def _spin_off(self, setup: Setup) -> None:
        window = LabWindow([setup.engine], self._kernels)
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        window.setWindowTitle(f"{VIEWS[setup.engine].title} - Nature Lab")
        window.resize(window.size() * 0.92)
        window.show_tab(setup.engine, setup)
        window.closed.connect(lambda: self.spin_offs.remove(window))
        self.spin_offs.append(window)
        window.show()

    def _add_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str, action: Callable[[], object]) -> None:
            entry = menu.addAction(text)
            entry.setShortcut(QKeySequence(keys))
            entry.triggered.connect(lambda: action())

        menu = self.menuBar().addMenu("&File")
        add(menu, "&Open…", "Ctrl+O", self._choose_file)
        menu.addSeparator()
        add(menu, "&Close window", "Ctrl+Q", self.close)
        menu = self.menuBar().addMenu("&Edit")
        add(menu, "&Copy rule", "Ctrl+C", lambda: self.current.attempt(self.current.canvas.copy))
        add(menu, "&Paste rule", "Ctrl+V", self._paste)
        menu = self.menuBar().addMenu("&Run")
        add(menu, "&Play or pause\tEnter", "", lambda: self.current.toggle_play())
        add(menu, "&Step\tSpace", "", lambda: self.current.step())
        add(menu, "&Reset", "Ctrl+R", lambda: self.current.reset())
        add(menu, "&Faster\t+", "", lambda: self.current.transport.change_speed(1))
        add(menu, "S&lower\t-", "", lambda: self.current.transport.change_speed(-1))
        menu = self.menuBar().addMenu("&View")
        add(menu, "Light or dark &theme", "Ctrl+T", theme.toggle)
        add(
            menu,
            "&Full screen",
            "F11",
            lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
        )
        menu.addSeparator()
        for number, engine in enumerate(self._pages, 1):
            add(menu, VIEWS[engine].title, f"Ctrl+{number}", partial(self.show_tab, engine))
        menu = self.menuBar().addMenu("&Help")
        add(menu, "&Keys and mouse", "F1", self._show_keys)

        corner = QWidget()
        fill(
            QHBoxLayout(corner),
            Button("theme-light-dark", "Light or dark theme (Ctrl+T)", theme.toggle),
            margins=(0, 0, 10, 2),
        )
        self.tabs.setCornerWidget(corner)

    def _paste(self) -> None:
        text = QApplication.clipboard().text()
        if text.lstrip().startswith("[") and self.current.setup.engine != "universe":
            self.show_tab("multiverse")
        self.current.attempt(lambda: self.current.canvas.paste(text))

    def _show_keys(self) -> None:
        box = QMessageBox(self, text=resource_text("lessons/keys.md"), textFormat=Qt.TextFormat.MarkdownText)
        box.setWindowTitle("Keys and mouse")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        for window in self.spin_offs.copy():
            window.close()
        if self._kernels.parent() is self:
            self._kernels.close()
        for experiment in self.experiments.values():
            experiment.shut_down()
        self.closed.emit()


def open_window(app: QApplication, file: Path | None, setup: Setup | None, rate: float | None) -> int:
    # A worker running Python would otherwise hold up each click for 5 ms at every hand-over.
    sys.setswitchinterval(0.0005)
    theme.follow_system()
    window = LabWindow()
    experiment = window.show_tab(setup.engine if setup else STANDING[0], setup)
    if rate:
        experiment.transport.set_rate(rate)
    if file:
        window.open(file)
    window.show()
    QTimer.singleShot(1000, window, window.compile_ahead)

    def leave() -> None:
        while dialog := app.activeModalWidget() or app.activePopupWidget():
            dialog.close()
        window.close()
        app.quit()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, leave))
    # Python handles signals only while it is running, so an idle window has to call it now and then.
    heartbeat = QTimer(window, interval=50)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return app.exec()
