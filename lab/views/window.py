"""A window: its tabs, its title, and closing it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMainWindow, QMessageBox, QTabWidget, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.presets import built_in_presets
from lab.formats.recycling import restore
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.compiling import Kernels
from lab.views.dialogs import choose_file, choose_new_file
from lab.views.earlier import EarlierWork
from lab.views.experiments import Topic
from lab.views.menus import add_menus
from lab.views.opening import file_kinds, open_file
from lab.views.preferences import Layout, changing_preferences, preferences, remember_file
from lab.views.reading import show_reading
from lab.views.tab import Tab
from lab.views.tabs import COMPARE, VIEWS, siblings, title_of
from lab.views.theme import theme
from lab.views.unsaved import UnsavedBar, choose_refuge, may_close
from lab.views.widgets.controls import Button, fill
from lab.views.workspace import Workspace, earlier_sessions, saved_engines

if TYPE_CHECKING:
    from lab.studies.plan import Plan
    from lab.views.compare.tab import CompareTab

STANDING = [engine for engine, view in VIEWS.items() if view.standing]


class LabWindow(QMainWindow):
    """With `only`, it is a side window for one engine, which leaves the remembered layout alone."""

    closed = Signal()
    window_wanted = Signal(Workspace)
    spun_off = Signal(Setup)
    passed_on = Signal(Path)
    # Something for the main window to do, in place of a side window.
    handed_over = Signal(object)
    page_shown = Signal(str)

    def __init__(self, kernels: Kernels, workspace: Workspace, only: str | None = None) -> None:
        super().__init__()
        self._welcomed = False
        self.setAcceptDrops(True)
        self.built: dict[str, Tab] = {}
        self.compare: CompareTab | None = None
        self._pages: dict[str, QWidget] = {}
        self._kernels, self.workspace, self._only = kernels, workspace, only
        self._is_closed, self.asks_before_closing = False, True
        self._only_picture_in: Tab | None = None
        self._layout = preferences().layout
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.tabBar().setExpanding(False)
        self.unsaved = UnsavedBar(self._save_elsewhere)
        self.setCentralWidget(centre := QWidget())
        fill(QVBoxLayout(centre), self.unsaved, self.tabs, gap=0).setStretch(1, 1)
        for engine in [only] if only else [*STANDING, COMPARE, *saved_engines(workspace.folder)]:
            if engine in (*VIEWS, COMPARE) and engine not in self._pages:
                self._add_page(engine)
        with_work = [engine for engine in saved_engines(workspace.folder) if engine in self._pages]
        first = with_work[0] if with_work and self._layout.tab not in with_work else self._layout.tab
        if first in self._pages:
            self._bring_forward(first)
        self.tabs.currentChanged.connect(lambda: self.front)
        add_menus(self, [engine for engine in self._pages if engine == siblings(engine)[0]])
        corner = QWidget()
        switch = Button("theme-light-dark", "Light or dark theme (Ctrl+T)", theme.toggle)
        tip = "Study this set-up over many seeds, beside others (Ctrl+M)"
        self.compare_button = Button("scale-balance", tip, self.compare_this, text="Compare this")
        self.page_shown.connect(lambda page: self.compare_button.setEnabled(page != COMPARE))
        fill(QHBoxLayout(corner), self.compare_button, switch, margins=(0, 0, 10, 2))
        self.tabs.setCornerWidget(corner)

        available = self.screen().availableGeometry().size()
        self.resize(min(1500, available.width()), min(900, available.height() - 30))
        if only:
            self.resize(self.size() * 0.92)
            self.move(self.screen().availableGeometry().center() - self.rect().center() - QPoint(0, 12))
        else:
            self.restoreGeometry(QByteArray.fromBase64(self._layout.geometry.encode()))
        self._layout_timer = QTimer(self, interval=3000)
        self._layout_timer.timeout.connect(self._remember_layout)
        self._layout_timer.start()

    @property
    def current_engine(self) -> str:
        return list(self._pages)[self.tabs.currentIndex()]

    @property
    def current(self) -> Tab:
        return self.show_tab(self.current_engine)

    @property
    def front(self) -> "Tab | CompareTab":
        """`current`, or the Compare tab."""
        return self.show_page(self.current_engine)

    def show_page(self, page: str) -> "Tab | CompareTab":
        return self.show_compare() if page == COMPARE else self.show_tab(page)

    def show_compare(self, begin: Callable[["CompareTab"], object] | None = None) -> "CompareTab":
        """`begin` gives it something to do in place of its usual start."""
        from lab.views.compare.tab import CompareTab

        if self.compare is None:
            with suppress(LabError):  # its first write says what is wrong
                self.workspace.hold()
            self.compare = CompareTab(self.workspace.folder)
            self.compare.replay_wanted.connect(self._replay)
            self.compare.file_used.connect(remember_file)
            self.compare.file_used.connect(self._show_title)
            fill(QVBoxLayout(self._pages[COMPARE]), self.compare)
        if begin:
            begin(self.compare)
        self._show(COMPARE, self.compare)
        return self.compare

    def _show(self, page: str, tab: QWidget) -> None:
        self._bring_forward(page)
        tab.setFocus()
        self._show_title()
        self.page_shown.emit(page)

    def _in_main_window(self, action: Callable[["LabWindow"], object]) -> None:
        if self._only:
            self.handed_over.emit(action)
            self.close()
        else:
            action(self)

    def take_over(self, action: Callable[["LabWindow"], object]) -> None:
        action(self)

    def compare_this(self) -> None:
        def carry(setup: Setup) -> None:
            self._in_main_window(lambda window: window.show_compare(lambda tab: tab.carry(setup)))

        def present(run: Run) -> Setup:
            return replace(run.setup, settings=run.engine.settings_to_share(), source=run.engine.source_to_keep())

        self.current.worker.ask(lambda session: present(session.run), carry)

    def _replay(self, setup: Setup, steps: int, digest: str) -> None:
        from lab.views.compare.replay import Replay

        Replay(self.show_tab(setup.engine), setup, steps, digest)

    def open_topic(self, topic: Topic) -> None:
        if topic.kind == "page":
            show_reading(self, topic.name)
        elif topic.kind == "study":
            self._in_main_window(lambda window: window.show_compare(lambda tab: tab.run_shipped(topic.name)))
        else:
            self._in_main_window(
                lambda window: window.show_tab(topic.kind, Setup.checked(topic.kind, preset=topic.name))
            )

    def _add_page(self, engine: str) -> None:
        self._pages[engine] = QWidget()
        self.tabs.setTabVisible(self.tabs.addTab(self._pages[engine], title_of(engine)), engine == siblings(engine)[0])

    def _bring_forward(self, engine: str) -> None:
        """Of the pages that share a tab, only one is in the tab bar at a time."""
        self.tabs.setTabVisible(self.tabs.indexOf(self._pages[engine]), True)
        self.tabs.setCurrentWidget(self._pages[engine])
        for other in (self._pages.keys() & siblings(engine)) - {engine}:
            self.tabs.setTabVisible(self.tabs.indexOf(self._pages[other]), False)

    def show_tab(self, engine: str, setup: Setup | None = None) -> Tab:
        """Bring an engine's tab forward, and start `setup` there. A tab is built at its first showing."""
        if engine not in self._pages:
            self._add_page(engine)
        is_new = engine not in self.built
        tab = (
            self._build(setup or Setup.checked(engine, preset=next(iter(built_in_presets(engine)))))
            if is_new
            else self.built[engine]
        )
        if setup and (tab.storage.has_work or not is_new):
            tab.close_fork()
            tab.begin(lambda _: setup)
            tab.set_playing(True)
        # A side window's first run is worth keeping only if it is a search, which the user waits for.
        if setup and (not self._only or engine_class(engine).is_search):
            tab.touched = True
        self._show(engine, tab)
        return tab

    def _build(self, setup: Setup) -> Tab:
        tab = self.built[setup.engine] = Tab(setup, self._kernels, self.workspace)
        tab.canvas.open_requested.connect(self.choose_file)
        tab.switch.chosen.connect(self.show_tab)
        tab.canvas.spun_off.connect(self.spun_off)
        tab.canvas.sent.connect(self.receive)
        tab.canvas.screen_wanted.connect(lambda: self._show_only_picture(True))
        tab.file_used.connect(remember_file)
        tab.recovered.connect(self._welcome_back)
        tab.storage.changed.connect(self._show_title)
        tab.older_work_wanted.connect(self.show_earlier_work)
        tab.preset_restored.connect(lambda file: tab.attempt(lambda: self.restore_preset(file)))
        if layout := self._layout.tabs.get(setup.engine):
            tab.use_layout(layout)
        fill(QVBoxLayout(self._pages[setup.engine]), tab)
        return tab

    def _show_title(self) -> None:
        tab = self.compare if self.current_engine == COMPARE else self.built.get(self.current_engine)
        subject = tab.file.name if tab and tab.file else VIEWS[self._only].title if self._only else ""
        title = f"{subject} - Nature Lab" if subject else "Nature Lab"
        self.setWindowTitle(f"{title} (not saved)" if self._failing else title)
        self.unsaved.display(self._failing)

    @property
    def _failing(self) -> list[Tab]:
        return [tab for tab in self.built.values() if tab.storage.problem]

    def _save_elsewhere(self) -> None:
        def save() -> None:
            for tab in self._failing:
                if not (path := choose_refuge(self, tab)):
                    return
                tab.storage.save(path, everything=True)

        self.front.attempt(save)

    def _welcome_back(self) -> None:
        if not self._welcomed and not any(tab.touched for tab in self.built.values()):
            more = " More is under File > Earlier sessions." * bool(earlier_sessions())
            self.front.banner.note(f"Your work is back as you left it.{more}", ("Start fresh", self.start_fresh))
        self._welcomed = True

    def open(self, path: Path) -> None:
        if self._only and path.suffix.lower() not in VIEWS[self._only].suffixes:
            self.passed_on.emit(path)
        else:
            self.front.attempt(lambda: open_file(self, path))

    def choose_file(self) -> None:
        if path := choose_file(self, "Open", file_kinds()):
            self.open(path)

    def save(self, *, elsewhere: bool = False) -> None:
        tab, is_study = self.front, self.current_engine == COMPARE
        suggestion = tab.file.name if tab.file else "study.toml" if is_study else f"{self.current_engine}.lab"
        kinds = "Studies (*.toml)" if is_study else "Saved runs (*.lab)"
        path = tab.file if tab.file and not elsewhere else choose_new_file(self, "Save", suggestion, kinds)
        if path:
            tab.save(path)

    def paste(self) -> None:
        """A tab that takes no text hands it to the multiverse."""
        self.receive(
            self.current_engine if VIEWS[self.current_engine].takes_text else "multiverse",
            QApplication.clipboard().text(),
        )

    def receive(self, engine: str, text: str) -> None:
        if self._only and engine != self._only:
            self._in_main_window(lambda window: window.receive(engine, text))
            return
        tab = self.show_tab(engine)
        if VIEWS[engine].takes_text:
            tab.attempt(lambda: tab.canvas.paste(text))
        else:
            tab.touched = True

    def _show_only_picture(self, only: bool) -> None:
        tab = self._only_picture_in or self.current
        self._only_picture_in = tab if only else None
        tab.show_only_picture(only)
        for bar in (self.menuBar(), self.tabs.tabBar(), self.tabs.cornerWidget()):
            bar.setVisible(not only)
        state = self.windowState()
        self.setWindowState(
            state | Qt.WindowState.WindowFullScreen if only else state & ~Qt.WindowState.WindowFullScreen
        )
        if only:
            tab.banner.note("Esc comes back.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._only_picture_in and event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_F11):
            self._show_only_picture(False)

    def open_session(self, folder: Path) -> None:
        self.window_wanted.emit(Workspace.resumed(folder))

    def open_earlier_run(self, engine: str, file: Path) -> None:
        self.show_tab(engine).open_saved(file, is_users=False)

    def open_earlier_study(self, plan: "Plan") -> None:
        self.show_compare(lambda tab: tab.use(lambda: plan))

    def restore_preset(self, file: Path) -> None:
        restore(file)
        self.front.banner.hide()
        for tab in self.built.values():
            tab.sidebar.list_presets()

    def show_earlier_work(self) -> None:
        EarlierWork(self).open()

    def start_fresh(self) -> None:
        """A new window takes this one's place, and this work goes to the earlier sessions."""
        if self._suspend():
            self.workspace.kind = "aside"
            self._remember_layout()
            self.window_wanted.emit(Workspace.new())
            self._shut_down()
            self.close()

    def _remember_layout(self) -> None:
        shown = {
            engine: tab.layout_now() for engine, tab in self.built.items() if tab.canvas.frame and not tab.stage.forked
        }
        layout = Layout(
            dark=theme.palette.dark if theme.was_chosen else self._layout.dark,
            geometry=bytes(self.saveGeometry().toBase64().data()).decode(),
            tab=self.current_engine,
            tabs=self._layout.tabs | shown,
        )
        if layout != self._layout and not self._only:
            self._layout = layout
            with changing_preferences() as chosen:
                chosen.layout = layout

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        if self._suspend():
            self._shut_down()
        else:
            event.ignore()

    def _suspend(self) -> bool:
        """Stop and autosave every tab, unless that would lose something and the user thinks better of it."""
        if self.asks_before_closing and any(tab.exports.running for tab in self.built.values()):
            question = "An export is still being written. Close anyway, and lose it?"
            yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
            if QMessageBox.question(self, "Nature Lab", question, yes | no, no) != yes:
                return False
        tabs = list(self.built.values())
        for tab in tabs:
            tab.storage.suspend()
        if self.asks_before_closing and not may_close(self, tabs):
            for tab in tabs:
                tab.storage.resume()
            self._kernels.advanced.emit()  # a tab's kernels may have become ready meanwhile
            return False
        return True

    def _shut_down(self) -> None:
        self._is_closed = True
        self._layout_timer.stop()
        self._remember_layout()
        for tab in self.built.values():
            tab.shut_down()
        if self.compare:
            self.compare.shut_down()
        self.workspace.close()
        self.closed.emit()
