"""A window: its tabs, its title, and closing it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMenu, QMessageBox, QVBoxLayout, QWidget

from lab.decks.deck_file import SUFFIX
from lab.engines import descriptor, descriptors
from lab.runs.own_code import MODEL
from lab.runs.setup import Setup
from lab.usercode.code import names_code
from lab.usercode.hosts import children
from lab.views.shell.decks.lectern import Lectern
from lab.views.shell.earlier import EarlierWork
from lab.views.shell.experiments import Topic
from lab.views.shell.opening import file_kinds, open_file
from lab.views.shell.own_code import OwnCode
from lab.views.shell.reading import show_reading
from lab.views.shell.tabbed import TabbedWindow
from lab.views.shell.unsaved import UnsavedBar, choose_refuge, may_close
from lab.views.stage.compiling import Kernels
from lab.views.stage.pages import COMPARE, all_pages, title_of
from lab.views.stage.tab import Tab
from lab.views.stage.workspace import Workspace, earlier_sessions, saved_engines
from lab.views.widgets.controls import Button, fill, menu_button, menu_text
from lab.views.widgets.dialogs import choose_file, choose_new_file
from lab.views.widgets.preferences import Layout, changing_preferences, preferences
from lab.views.widgets.theme import theme

# A screen of 1366 x 768 at 150% has 910 x 512, less the title bar and the task bar.
_LEAST_SIZE = QSize(900, 440)
# Closing waits this long for the user's code.
_CLOSING_SECONDS = 1.5


class LabWindow(TabbedWindow):
    """A side window leaves the remembered layout alone."""

    closed = Signal()
    spun_off = Signal(Setup)
    passed_on = Signal(Path)

    def __init__(self, kernels: Kernels, workspace: Workspace, only: str | None = None) -> None:
        super().__init__(kernels, workspace, only)
        self.setAcceptDrops(True)
        self.asks_before_closing = True
        self._welcomed = self._is_closed = False
        self._only_picture_in: Tab | None = None
        self._layout = preferences().layout
        self.own_code = OwnCode(self, lambda: self.lectern.presenter.slide if self.lectern.presenter else None)
        self.tab_built.connect(self._adopt)
        self.page_shown.connect(self._show_title)
        self.unsaved = UnsavedBar(self._save_elsewhere)
        self.setCentralWidget(centre := QWidget())
        self._column = fill(QVBoxLayout(centre), self.unsaved, self.own_code.bar, self.tabs, gap=0)
        self._column.setStretch(2, 1)
        self.lectern = Lectern(self)
        self.lectern.presenting.connect(self._present)
        self._was_full_screen = False
        with_work = [engine for engine in saved_engines(workspace.folder) if engine in self.pages]
        first = with_work[0] if with_work and self._layout.tab not in with_work else self._layout.tab
        if first in self.pages:
            self.bring_forward(first)
        self.tabs.currentChanged.connect(lambda: self.front)
        corner = QWidget()
        switch = Button("theme-light-dark", "Light or dark theme (Ctrl+T)", theme.toggle)
        tip = "Study this set-up over many seeds, beside others (Ctrl+M)"
        self.compare_button = Button("scale-balance", tip, self.compare_this, text="Compare this")
        self.page_shown.connect(lambda page: self.compare_button.setEnabled(page != COMPARE))
        self.all_tabs = menu_button(
            "chevron-down", "", "Every tab, also those that the bar has no room for", self._list_pages
        )
        self.tabs.setCornerWidget(self.all_tabs)
        fill(QHBoxLayout(corner), self.compare_button, switch, margins=(0, 1, 6, 0))
        self.menuBar().setCornerWidget(corner)
        self._corner = corner  # the menu bar does not keep it alive
        theme.keep_sized(corner, lambda: corner.setMinimumWidth(corner.sizeHint().width() + 4))
        theme.dress(self.unsaved, self.own_code.bar, self.all_tabs)
        self.setMinimumSize(_LEAST_SIZE)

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

    def open_topic(self, topic: Topic) -> None:
        if topic.kind == "page":
            show_reading(self, topic.name)
        elif topic.kind == "deck":
            self.with_decks(lambda lectern: lectern.present_shipped(topic.name))
        elif topic.kind == "example":
            self.in_main_window(lambda window: window.show_tab(MODEL, Setup.checked(MODEL, topic.name)))
        elif topic.kind == "study":
            self.in_main_window(lambda window: window.show_compare(lambda tab: tab.run_shipped(topic.name)))
        else:
            self.in_main_window(
                lambda window: window.show_tab(topic.kind, Setup.checked(topic.kind, preset=topic.name))
            )

    def with_decks(self, action: Callable[[Lectern], object]) -> None:
        """A side window has none of its own."""

        def act(window: TabbedWindow) -> None:
            assert isinstance(window, LabWindow)
            window.control.attempt(lambda: action(window.lectern))

        if self.only:
            self.handed_over.emit(act)
        else:
            act(self)

    def offer_a_lesson(self) -> None:
        with changing_preferences() as chosen:
            chosen.was_offered_a_deck = True

        def begin() -> None:
            banner.hide()
            self.with_decks(lambda lectern: lectern.present_shipped("emergence"))

        banner = self.front.banner
        banner.tell("New here? Try a ten-minute lesson on emergence. The Deck menu has more.", ("Start", begin))

    def _present(self, presenter: QWidget | None) -> None:
        if presenter:
            if self._only_picture_in:  # leaving that later would bring back the menus, whose keys clash with the deck's
                self._show_only_picture(False)
            self._was_full_screen = self.isFullScreen()
            self._column.addWidget(presenter, 1)
        for part in (self.menuBar(), self.tabs):
            part.setVisible(presenter is None)
        self._fill_screen(presenter is not None or self._was_full_screen)
        if presenter is None:
            self.front.setFocus()

    def _fill_screen(self, fills: bool) -> None:
        state, full = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full if fills else state & ~full)

    def _list_pages(self, menu: QMenu) -> None:
        for page in [self.only] if self.only else all_pages():
            menu.addAction(
                menu_text(descriptor(page).title if page != COMPARE else title_of(page)), partial(self.show_page, page)
            )

    def _adopt(self, tab: Tab) -> None:
        self.own_code.adopt(tab)
        tab.control.file_wanted.connect(self.choose_file)
        tab.control.spun_off.connect(self.spun_off)
        tab.control.screen_wanted.connect(lambda: self._show_only_picture(True))
        tab.recovered.connect(self._welcome_back)
        tab.storage.changed.connect(self._show_title)
        tab.transport.forks.older_wanted.connect(self.show_earlier_work)
        if layout := self._layout.tabs.get(tab.engine):
            tab.use_layout(layout)

    def _show_title(self) -> None:
        tab = self.compare if self.current_engine == COMPARE else self.built.get(self.current_engine)
        subject = tab.file.name if tab and tab.file else title_of(self.only) if self.only else ""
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

        self.control.attempt(save)

    def _welcome_back(self) -> None:
        if not self._welcomed and not any(tab.control.touched for tab in self.built.values()):
            more = " More is under File > Earlier sessions." if earlier_sessions() else ""
            self.front.banner.note(f"Your work is back as you left it.{more}", ("Start fresh", self.start_fresh))
        self._welcomed = True

    def open(self, path: Path) -> None:
        if self.only and not descriptor(self.only).files.claims(path):
            self.passed_on.emit(path)
            return
        self.lectern.stop_presenting()
        if path.suffix.lower() == SUFFIX:
            self.control.attempt(lambda: self.lectern.open(path))
        elif names_code(path.name):
            self.control.attempt(lambda: self.own_code.open_any(path))
        else:
            self.control.attempt(lambda: open_file(self, path))

    def choose_file(self) -> None:
        if path := choose_file(self, "Open", file_kinds()):
            self.open(path)

    def save(self, *, elsewhere: bool = False) -> None:
        if self.lectern.has_focus:
            self.lectern.save(elsewhere=elsewhere)
            return
        tab, is_study = self.front, self.current_engine == COMPARE
        suggestion = tab.file.name if tab.file else "study.toml" if is_study else f"{self.current_engine}.lab"
        kinds = "Studies (*.toml)" if is_study else "Saved runs (*.lab)"
        path = tab.file if tab.file and not elsewhere else choose_new_file(self, "Save", suggestion, kinds)
        if path:
            tab.save(path)

    def paste(self) -> None:
        takers = [name for name, each in descriptors().items() if each.takes_stray_text]
        engine = self.current_engine if descriptor(self.current_engine).takes_text else takers[0]
        self.receive(engine, QApplication.clipboard().text())

    def _show_only_picture(self, only: bool) -> None:
        tab = self._only_picture_in or self.current
        self._only_picture_in = tab if only else None
        tab.show_only_picture(only)
        for bar in (self.menuBar(), self.tabs.tabBar(), self.all_tabs):
            bar.setVisible(not only)
        self._fill_screen(only)
        if only:
            tab.banner.note("Esc comes back.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._only_picture_in and event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_F11):
            self._show_only_picture(False)
        elif event.key() == Qt.Key.Key_Escape:
            self._fill_screen(False)

    def size_text(self, notches: int) -> None:
        """With 0, as it was at first."""
        if notches:
            theme.magnify_by(notches)
        else:
            theme.magnify(1)
        with changing_preferences() as chosen:
            chosen.text_size = theme.magnification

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
            engine: tab.layout_now()
            for engine, tab in self.built.items()
            if tab.canvas.frame is not None and not tab.stage.forked
        }
        layout = Layout(
            dark=theme.palette.dark if theme.was_chosen else self._layout.dark,
            geometry=bytes(self.saveGeometry().toBase64().data()).decode(),
            tab=self.current_engine,
            tabs=self._layout.tabs | shown,
        )
        if layout != self._layout and not (self.only or self.lectern.presenter):
            self._layout = layout
            with changing_preferences() as chosen:
                chosen.layout = layout

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open(Path(url.toLocalFile()))

    def is_held_up(self) -> bool:
        """By what cannot be cut short, and would freeze a window that waited for it while closing."""
        if self.lectern.document.hurry():
            self.front.banner.note("The window closes as soon as the deck is safe.")
            return True
        return self.kernels.is_awaited()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        if self.asks_before_closing and self.is_held_up():
            event.ignore()
            QTimer.singleShot(50, self, self.close)
        elif self._suspend():
            self._shut_down()
        else:
            event.ignore()

    def _suspend(self) -> bool:
        """Stop and autosave every tab, unless that would lose something and the user thinks better of it."""
        self.lectern.stop_presenting()
        is_exporting = self.lectern.is_exporting or any(tab.exports.running for tab in self.built.values())
        if self.asks_before_closing and is_exporting:
            question = "An export is still being written. Close anyway, and lose it?"
            yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
            if QMessageBox.question(self, "Nature Lab", question, yes | no, no) != yes:
                return False
        if not self.lectern.may_close(asks=self.asks_before_closing):
            return False
        tabs = list(self.built.values())
        with children.impatient(_CLOSING_SECONDS):
            for tab in tabs:
                tab.storage.suspend()
        if self.asks_before_closing and not may_close(self, tabs):
            for tab in tabs:
                tab.storage.resume()
            self.kernels.advanced.emit()  # a tab's kernels may have become ready meanwhile
            return False
        return True

    def _shut_down(self) -> None:
        self._is_closed = True
        self._layout_timer.stop()
        self._remember_layout()
        with children.impatient(_CLOSING_SECONDS):
            self.lectern.shut_down()
            self.own_code.close()
            for tab in self.built.values():
                tab.shut_down()
            if self.compare:
                self.compare.shut_down()
        self.workspace.close()
        self.closed.emit()
