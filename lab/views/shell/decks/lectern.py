"""All that a window does with decks."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from lab.core.errors import LabError
from lab.core.threads import using_threads
from lab.decks.deck import FASTEST, MAX_SCENES, MAX_TITLE, PLOT, Deck, Opened, Scene
from lab.decks.deck_file import SUFFIX, read_deck
from lab.decks.library import draft_title, drafts, shipped_deck
from lab.decks.staging import changed_settings, freeze, packed, prepare, still_to_come
from lab.engines import descriptor
from lab.runs.saved import Saved
from lab.runs.session import Session
from lab.views.shell.decks.document import Document
from lab.views.shell.decks.panel import DeckPanel
from lab.views.shell.decks.presenter import Presenter, magnification_for
from lab.views.shell.decks.recording import write_page
from lab.views.shell.decks.slide import controls_of, named_tools
from lab.views.shell.tabbed import TabbedWindow
from lab.views.stage.pages import COMPARE
from lab.views.stage.tab import Tab
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.dialogs import choose_new_file, choose_one
from lab.views.widgets.notices import Waiting
from lab.views.widgets.preferences import remember_file
from lab.views.widgets.theme import theme

_FIRST_SETTINGS = 2


def _is_wanted(tool: QWidget) -> bool:
    """A tab's main button, or a tool that the user has taken in hand."""
    if isinstance(tool, QAbstractButton) and tool.group():
        return tool.isChecked() and tool is not tool.group().buttons()[0]
    return bool(tool.property("role") == "primary")


def _sketch(tab: Tab) -> Scene:
    """A scene of the tab, but for what only the run's thread knows."""
    tools = [name for name, tool in named_tools(tab.canvas).items() if _is_wanted(tool)]
    title = tab.sidebar.preset.currentText() or descriptor(tab.engine).title
    return Scene(
        title=title[:MAX_TITLE],
        engine=tab.engine,
        controls=[*tools, PLOT] if tab.splitter.sizes()[1] else tools,
        rate=min(tab.transport.rate, FASTEST),
        on_offer=controls_of(tab.canvas, tab.sidebar.form.applicable(), has_panel=tab.sidebar.panel is not None),
    )


class Lectern(QObject):
    # The presenter to show in place of the tabs or, when that is over, None.
    presenting = Signal(object)

    def __init__(self, window: TabbedWindow) -> None:
        super().__init__(window)
        self._window = window
        self.presenter: Presenter | None = None
        self.document = Document(self)
        self.document.failed.connect(self._refuse)
        self.document.saved.connect(self._saved)
        self._has_begun = False
        self._being_read = 0
        self._text_size = 1.0
        self._exports = BackgroundJobs(self)
        self._exports.progressed.connect(self._show_progress)
        self._exports.finished.connect(self._exported)
        self._exports.failed.connect(partial(self._exported, is_error=True))
        self._visits = BackgroundJobs(self)
        self._visits.failed.connect(self._refuse)
        self._page: Path | None = None

    @cached_property
    def panel(self) -> DeckPanel:
        def attempt(action: Callable[[], object]) -> None:
            self._window.control.attempt(action)

        panel = DeckPanel(self.document)
        panel.add_wanted.connect(lambda: attempt(self.add))
        panel.retake_wanted.connect(lambda row: attempt(partial(self.retake, row)))
        panel.visit_wanted.connect(lambda row: attempt(partial(self.visit, row)))
        panel.present_wanted.connect(lambda row: attempt(partial(self.present, row)))
        panel.save_wanted.connect(lambda: attempt(self.save))
        panel.page_wanted.connect(lambda: attempt(self.export))
        self._window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, panel)
        theme.keep_sized(
            panel, lambda: self._window.resizeDocks([panel], [theme.pixels(290)], Qt.Orientation.Horizontal)
        )
        return panel

    @property
    def has_panel_open(self) -> bool:
        return "panel" in vars(self) and self.panel.isVisible()

    @property
    def has_focus(self) -> bool:
        return self.has_panel_open and self.panel.isAncestorOf(QApplication.focusWidget() or self._window)

    @cached_property
    def progress(self) -> Waiting:
        return Waiting(0.8, cancel=self._exports.cancel).float_over(self._window.tabs)

    def _refuse(self, message: str) -> None:
        self._window.front.banner.error(message)

    def _resume(self) -> None:
        """The first use of a deck in a window goes on with the latest draft."""
        if not (self._has_begun or self._being_read):
            self._has_begun = True
            for file in drafts()[:1]:
                self.open_draft(file)

    def show(self) -> None:
        self._resume()
        self.panel.show()

    def _leave_deck(self, then: Callable[[], object]) -> None:
        """The deck that was open stays among the drafts, unless it is saved."""
        self._has_begun = True
        self.document.when_kept(partial(self._window.control.attempt, then))

    def _use(self, opened: Opened, file: Path | None = None, draft: Path | None = None) -> None:
        """A damaged file is never written over: what is lost of it may yet be mended."""
        if opened.damage:
            file = draft = None
        self.document.replace(opened.deck, file, draft=draft)
        self.panel.scenes.setCurrentRow(len(opened.deck.scenes) - 1 if draft else 0)  # where the work left off
        self.panel.show()
        if opened.damage:
            self._refuse(opened.damage)

    def new(self) -> None:
        self._leave_deck(partial(self._use, Opened(Deck())))

    def _read(self, path: Path, name: str, then: Callable[[Opened], object]) -> None:
        """Checking a deck of large runs takes seconds, so it is read off the GUI thread."""

        def end() -> None:
            self._being_read -= 1
            if banner.text.text() == note:
                banner.hide()

        def read() -> Callable[[], object]:
            try:
                return partial(then, read_deck(path))
            finally:
                self.document.jobs.later(end)

        banner, note = self._window.front.banner, f"Opening {name}…"
        banner.note(note)
        self._being_read += 1
        self.document.in_background(read)

    def open(self, path: Path) -> None:
        def arrive(opened: Opened) -> None:
            remember_file(path)
            self.stop_presenting()
            self._leave_deck(partial(self._use, opened, path))

        self._read(path, path.name, arrive)

    def open_draft(self, file: Path) -> None:
        def arrive(left: Deck, opened: Opened) -> None:
            if self.document.deck is left:
                self._use(opened, draft=file)
            else:  # it was edited meanwhile, and that has to be kept first
                self.open_draft(file)

        def read() -> None:
            if file.exists():  # otherwise it was that of the open deck, under an earlier title
                self._read(file, draft_title(file), partial(arrive, self.document.deck))

        self._leave_deck(read)

    def present_shipped(self, name: str) -> None:
        self.present_opened(Opened(shipped_deck(name)))

    def present_opened(self, opened: Opened, file: Path | None = None) -> None:
        def present() -> None:
            self._use(opened, file)
            self.present(0)
            if opened.damage and self.presenter:
                self.presenter.banner.error(opened.damage)

        self._leave_deck(present)

    def _front_tab(self, window: TabbedWindow) -> Tab:
        if window.current_engine == COMPARE:
            raise LabError("A scene shows one run. Click a run in the study to replay it in its tab, and add that.")
        return window.current

    def add(self, window: TabbedWindow | None = None) -> None:
        """Of the tab in front, in this window or in a side window."""
        tab = self._front_tab(window or self._window)
        self.show()
        self._take(tab, self._insert)

    def _insert(self, scene: Scene) -> None:
        deck, row = self.document.deck, self.panel.row + 1
        if len(deck.scenes) >= MAX_SCENES:
            self._refuse(f"A deck has room for {MAX_SCENES} scenes.")
            return
        self.document.edit(deck.spliced(row, row, scene))
        self.panel.scenes.setCurrentRow(row)
        self.panel.title.setFocus()
        self.panel.title.selectAll()

    def retake(self, row: int) -> None:
        old = self.document.deck.scenes[row]

        def put_in_place(scene: Scene) -> None:
            # It may have been moved or reworded meanwhile.
            for number, each in enumerate(self.document.deck.scenes):
                if each.run is old.run and each.recipe is old.recipe:
                    kept = {"title", "question", "answer", "playing"} | (
                        {"controls"} if each.engine == scene.engine else set()
                    )
                    new = scene.changed(**each.model_dump(include=kept))
                    self.document.edit(self.document.deck.spliced(number, number + 1, new))
                    self._window.front.banner.note(f"Scene {number + 1} is retaken.", ("Undo", self.panel.undo.click))
                    return

        self._take(self._front_tab(self._window), put_in_place)

    def _take(self, tab: Tab, then: Callable[[Scene], object]) -> None:
        sketch, view = _sketch(tab), tab.canvas.view()

        def capture(session: Session) -> None:
            saved, declared = freeze(session, view), session.run.engine.settings.declared()
            settings = (
                changed_settings(session)
                or [name for name in sketch.on_offer if name in declared and declared[name].live][:1]
            )
            scene = sketch.changed(
                controls=[*settings[:_FIRST_SETTINGS], *sketch.controls],
                demonstration=still_to_come(session),
                holds=" ".join(dict.fromkeys(filter(None, (run.setup.saved_with() for run in session.runs)))),
            )
            self.document.in_background(lambda: partial(then, scene.changed(run=packed(saved))))

        tab.player.ask(capture)

    def visit(self, row: int) -> None:
        scene = self.document.deck.scenes[row]
        tab = self._window.show_tab(scene.engine)
        tab.control.set_playing(False)
        tab.loading.expect("Loading the scene…")
        if scene.rate:
            tab.transport.set_rate(scene.rate)

        def show(saved: Saved) -> None:
            tab.control.do(lambda session: session.open(saved), urgent=True)

        def stage() -> None:
            """A recipe may run for many seconds, in which the tab must still answer."""
            try:
                self._visits.later(partial(show, prepare(scene, partial(self._visits.carry_on, 0))))
            finally:
                self._visits.later(partial(tab.loading.expect, ""))

        self._visits.add(stage)

    def _with_deck(self, use: Callable[[Deck], object]) -> None:
        """Once any deck that is being read has arrived."""
        self._resume()
        if self._being_read:
            self.document.in_background(lambda: partial(self._window.control.attempt, partial(self._with_deck, use)))
        elif self.document.deck.scenes:
            use(self.document.deck)
        else:
            self.panel.show()
            raise LabError("The deck has no scenes yet. Add this one, or choose a lesson from the Deck menu.")

    def present(self, row: int | None = None) -> None:
        """By default from the selected scene."""
        self._with_deck(partial(self._present, row))

    def _present(self, row: int | None, deck: Deck) -> None:
        self.stop_presenting()
        self._text_size = theme.magnification
        self.panel.hide()
        theme.magnify(max(magnification_for(self._window), theme.magnification))
        self.presenter = Presenter(deck, self._window.kernels, self.panel.row if row is None else row)
        self.presenter.left.connect(self.stop_presenting)
        self.presenting.emit(self.presenter)

    def stop_presenting(self) -> None:
        if presenter := self.presenter:
            self.presenter = None
            presenter.shut_down()
            theme.magnify(self._text_size)
            self.panel.scenes.setCurrentRow(presenter.index)
            self.panel.show()
            self.presenting.emit(None)

    def _suggestion(self, suffix: str) -> str:
        words = "".join(letter if letter.isalnum() else " " for letter in self.document.deck.title.lower()).split()
        return (self.document.file.stem if self.document.file else "-".join(words[:6]) or "lesson") + suffix

    def save(self, *, elsewhere: bool = False) -> None:
        self._with_deck(lambda _: self._save(elsewhere=elsewhere))

    def _save(self, *, elsewhere: bool) -> None:
        path = None if elsewhere else self.document.file
        if path := path or choose_new_file(
            self._window, "Save the deck", self._suggestion(SUFFIX), f"Decks (*{SUFFIX})"
        ):
            self.document.save(path)

    def _saved(self, path: Path) -> None:
        remember_file(path)
        self._window.front.banner.note(f"Saved {path.name}. {self.document.deck.holds}".strip())

    def export(self) -> None:
        self._with_deck(self._export)

    def _export(self, deck: Deck) -> None:
        jobs = self._exports
        if self._page:
            raise LabError("A page is still being written. Wait for it, or cancel it.")
        path = choose_new_file(self._window, "Export a web page", self._suggestion(".html"), "Web pages (*.html)")
        if path is None:
            return

        def write() -> str:
            with using_threads(1):
                notes = write_page(path, deck, jobs.carry_on, jobs.on_gui_thread, jobs.later)
            return " ".join([f"Saved {path.name}.", *notes])

        self._page = path
        self._show_progress(0)
        jobs.allow()
        jobs.add(write)

    def _show_progress(self, progress: float) -> None:
        if self._page:
            self.progress.report(f"Writing {self._page.name}", round(1000 * progress), 1000)

    def _exported(self, message: str, *, is_error: bool = False) -> None:
        self._page = None
        self.progress.hide()
        banner = self._window.front.banner
        (banner.error if is_error else banner.tell)(message)

    @property
    def is_exporting(self) -> bool:
        return self._page is not None

    def may_close(self, *, asks: bool) -> bool:
        """Keeps the draft, or else asks whether to do without."""
        try:
            self.document.flush()
        except LabError as error:
            return not asks or bool(choose_one(self._window, str(error), ["Close, and lose it"], risky=True))
        return True

    def shut_down(self) -> None:
        self.document.jobs.blockSignals(True)  # no deck opens in a closed window
        # The job's last call still comes through, and deletes its canvases.
        for signal in (self._exports.progressed, self._exports.finished, self._exports.failed):
            signal.disconnect()
        self._visits.blockSignals(True)
        for jobs in (self._exports, self._visits):
            jobs.cancel()
            jobs.finish()
