"""A window's pages, each built at its first showing."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QChildEvent, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QHoverEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from lab.core.errors import LabError
from lab.engines import descriptor, descriptors, engine_class
from lab.engines.protocols import Searching
from lab.formats.recycling import restore
from lab.runs.own_code import code_in
from lab.runs.restarting import likeness, opening_setup
from lab.runs.setup import Setup
from lab.views.stage.compiling import Kernels
from lab.views.stage.pages import COMPARE, all_pages, siblings, title_of
from lab.views.stage.tab import Tab
from lab.views.stage.tab_controller import TabController
from lab.views.stage.workspace import Workspace, saved_engines
from lab.views.widgets.controls import menu_text
from lab.views.widgets.preferences import remember_file
from lab.views.widgets.theme import theme

if TYPE_CHECKING:
    from lab.views.tabs.compare.tab import CompareTab

_ROOM_FOR_TABS = 1100


class _Page(QWidget):
    """It has no layout, through which every change of a tab's label would have the whole window painted again."""

    _tab: QWidget | None = None

    def hold(self, tab: QWidget) -> None:
        self._tab = tab
        tab.setParent(self)
        tab.resize(self.size())
        theme.dress(tab)
        tab.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._tab:
            self._tab.resize(self.size())


class TabbedWindow(QMainWindow):
    """With `only`, it is a side window for one engine."""

    window_wanted = Signal(Workspace)
    page_shown = Signal(str)
    tab_built = Signal(Tab)
    # Something for the main window to do, in place of a side window.
    handed_over = Signal(object)

    def __init__(self, kernels: Kernels, workspace: Workspace, only: str | None) -> None:
        super().__init__()
        self.kernels = kernels
        self.workspace = workspace
        self.only = only
        self.built: dict[str, Tab] = {}
        self.compare: CompareTab | None = None
        self.pages: dict[str, _Page] = {}
        self.tabs = QTabWidget(documentMode=True, usesScrollButtons=True)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.tabBar().setExpanding(False)
        self.tabs.tabBar().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.tabs.tabBar().installEventFilter(self)
        theme.dress(self.tabs.tabBar())
        theme.on_magnify(self.tabs.tabBar(), self._fit_tabs)
        usual = [name for name, each in descriptors().items() if each.always_shown]
        for page in [only] if only else [*usual, COMPARE, *saved_engines(workspace.folder)]:
            if page in all_pages() and page not in self.pages:
                self._add_page(page)

    @property
    def current_engine(self) -> str:
        return list(self.pages)[self.tabs.currentIndex()]

    @property
    def current(self) -> Tab:
        return self.show_tab(self.current_engine)

    @property
    def front(self) -> "Tab | CompareTab":
        """`current`, or the Compare tab."""
        return self.show_page(self.current_engine)

    @property
    def control(self) -> "TabController | CompareTab":
        """What takes the commands that every page has."""
        return self.show_compare() if self.current_engine == COMPARE else self.current.control

    def show_page(self, page: str) -> "Tab | CompareTab":
        return self.show_compare() if page == COMPARE else self.show_tab(page)

    def show_compare(self, begin: Callable[["CompareTab"], object] | None = None) -> "CompareTab":
        """`begin` gives it something to do in place of its usual start."""
        from lab.views.tabs.compare.tab import CompareTab

        if self.compare is None:
            with suppress(LabError):  # its first write says what is wrong
                self.workspace.hold()
            self.compare = CompareTab(self.workspace.folder)
            self.compare.replay_wanted.connect(self._replay)
            self.compare.file_used.connect(remember_file)
            self.compare.file_used.connect(lambda: self.page_shown.emit(self.current_engine))
            self.pages[COMPARE].hold(self.compare)
        if begin:
            begin(self.compare)
        self._show(COMPARE, self.compare)
        return self.compare

    def _show(self, page: str, tab: QWidget) -> None:
        self.bring_forward(page)
        if not self.tabs.isHidden():  # a deck may be on show in their place
            tab.setFocus()
        self.page_shown.emit(page)

    def in_main_window(self, action: Callable[["TabbedWindow"], object]) -> None:
        if self.only:
            self.handed_over.emit(action)
            self.close()
        else:
            action(self)

    def take_over(self, action: Callable[["TabbedWindow"], object]) -> None:
        action(self)

    def compare_this(self) -> None:
        def carry(setup: Setup) -> None:
            self.in_main_window(lambda window: window.show_compare(lambda tab: tab.carry(setup)))

        self.current.player.ask(lambda session: likeness(session.run.present_setup(), session.run.handiwork()), carry)

    def _replay(self, setup: Setup, steps: int, digest: str) -> None:
        from lab.views.tabs.compare.replay import Replay

        Replay(self.show_tab(setup.engine), setup, steps, digest)

    def childEvent(self, event: QChildEvent) -> None:
        """The menu bar, docks and dialogs are each dressed as a whole, and the centre part by part."""
        if event.polished() and isinstance(child := event.child(), QWidget) and child is not self.centralWidget():
            theme.dress(child)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The pointer reaches a tab a moment before the click does, which is time enough to import its code."""
        if isinstance(event, QHoverEvent) and (index := self.tabs.tabBar().tabAt(event.position().toPoint())) >= 0:
            page = list(self.pages)[index]
            if page != COMPARE and page not in self.built:
                self.kernels.import_ahead(page)
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tabs()

    def _fit_tabs(self) -> None:
        """In a narrow window the tabs move closer together, and only then scroll."""
        bar = self.tabs.tabBar()
        role = "tight" if self.width() < theme.pixels(_ROOM_FOR_TABS) else ""
        if role != (bar.property("role") or ""):
            bar.setProperty("role", role)
            bar.setStyleSheet(bar.styleSheet())  # which makes Qt measure the tabs again

    def _add_page(self, engine: str) -> None:
        self.pages[engine] = _Page()
        self.tabs.setTabVisible(
            self.tabs.addTab(self.pages[engine], menu_text(title_of(engine))), engine == siblings(engine)[0]
        )

    def bring_forward(self, engine: str) -> None:
        """Of the pages that share a tab, only one is in the tab bar at a time."""
        self.tabs.setTabVisible(self.tabs.indexOf(self.pages[engine]), True)
        self.tabs.setCurrentWidget(self.pages[engine])
        for other in (self.pages.keys() & siblings(engine)) - {engine}:
            self.tabs.setTabVisible(self.tabs.indexOf(self.pages[other]), False)

    def show_tab(self, engine: str, setup: Setup | None = None) -> Tab:
        """Bring an engine's tab forward, and start `setup` there. A tab is built at its first showing."""
        if engine not in self.pages:
            self._add_page(engine)
        # The user's code may never return, and a tab needs one run that does.
        first = None if engine in self.built or (setup and code_in(setup)) else setup
        tab = self.built.get(engine) or self._build(first or opening_setup(engine))
        if setup and (tab.storage.has_work or not first):
            tab.control.start_on(setup)
            tab.control.set_playing(True)
        # A side window's first run is worth keeping only if it is a search, which the user waits for.
        if setup and (not self.only or issubclass(engine_class(engine), Searching)):
            tab.control.touched = True
        self._show(engine, tab)
        return tab

    def receive(self, engine: str, text: str) -> None:
        if self.only and engine != self.only:
            self.in_main_window(lambda window: window.receive(engine, text))
            return
        tab = self.show_tab(engine)
        if descriptor(engine).takes_text:
            tab.control.attempt(lambda: tab.canvas.paste(text))
        else:
            tab.control.touched = True

    def restore_preset(self, file: Path) -> None:
        restore(file)
        self.front.banner.hide()
        for tab in self.built.values():
            tab.sidebar.list_presets()

    def _build(self, setup: Setup) -> Tab:
        tab = self.built[setup.engine] = Tab(setup, self.kernels, self.workspace)
        tab.switch.chosen.connect(self.show_tab)
        tab.control.sent.connect(self.receive)
        tab.control.file_used.connect(remember_file)
        tab.preset_restored.connect(lambda file: tab.control.attempt(lambda: self.restore_preset(file)))
        self.tab_built.emit(tab)
        self.pages[setup.engine].hold(tab)
        return tab
