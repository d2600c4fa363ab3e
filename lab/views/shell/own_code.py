"""The user's own code in a window: opening it, running it again when it is saved, and stopping it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QInputDialog

from lab.core.errors import LabError
from lab.engines import descriptor, engine_class
from lab.engines.inputs import Input
from lab.engines.model.examples import TEMPLATE
from lab.engines.protocols import Declaring
from lab.formats.options import without_flags
from lab.runs.own_code import MODEL, allow, allowed_for, carried_over, code_in, read_again, using, where_code_goes
from lab.runs.trying import tried
from lab.usercode.code import Code, MissingCodeError, split_name
from lab.usercode.contents import FORMS, Contents
from lab.usercode.hosts import Guest, children
from lab.views.shell.bar import Bar
from lab.views.shell.tabbed import TabbedWindow
from lab.views.stage.pages import COMPARE
from lab.views.stage.tab import Tab
from lab.views.tabs.model.files import PYTHON_FILES, open_in_editor, save_copy
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.dialogs import choose_file, choose_one
from lab.views.widgets.preferences import preferences, remember_file

_POLL_MILLISECONDS, _POLLS_BETWEEN_NOTES = 100, 10
# Code that has run for this long without a pause is offered to be stopped, and a saved edit stops it sooner.
_SLOW_SECONDS, _SUPERSEDED_SECONDS = 2.0, 0.2
_RUN_IT = "Run it"
_FOR_THE_LAB = re.compile(rb"^(import lab|from lab import)\b", re.MULTILINE)
Stamp = tuple[int, int] | None


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:  # an editor may remove the file for a moment
        return None
    return status.st_mtime_ns, status.st_size


def _stop(tab: Tab | None) -> None:
    if tab:  # a command to play may be waiting behind the stuck call, and would begin it again
        tab.control.set_playing(False)
    children.stop(_SLOW_SECONDS)


class _Watch:
    """Says once that a file has changed, when it has then stayed the same between two looks."""

    def __init__(self, path: Path, seen: Stamp) -> None:
        self.path = path
        self._seen = self._last = seen

    def has_changed(self) -> bool:
        now, last = _stamp(self.path), self._last
        self._last = now
        if now is None or now != last or now == self._seen:
            return False
        self._seen = now
        return True


class OwnCode(QObject):
    def __init__(self, window: TabbedWindow, presented: Callable[[], Tab | None]) -> None:
        """`presented` gives the scene of a deck, while one is shown in place of the tabs."""
        super().__init__(window)
        self._presented = presented
        self._window = window
        self.bar = Bar("note")
        self.jobs = BackgroundJobs(self)
        self.jobs.failed.connect(lambda message: self._window.front.banner.error(message))
        self._watches: dict[tuple[str, Path], _Watch] = {}
        self._polls = count()
        self._edited: set[Path] = set()
        # A file that has yet to open without an error, and how to try it again.
        self._pending: tuple[_Watch, Callable[[], object]] | None = None
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self.jobs.finish()

    def adopt(self, tab: Tab) -> None:
        tab.sidebar.form.code_wanted.connect(lambda name: tab.control.attempt(partial(self._choose_for, tab, name)))
        tab.worker.failed.connect(self._point_to_bar)
        if issubclass(engine_class(tab.engine), Declaring):
            tab.switch.chosen.connect(partial(self._carry, tab))

    def _point_to_bar(self, error: str) -> None:
        if self.bar.isVisible() and error == self.bar.text.text():
            self._window.front.banner.note(f"To go on, press “{self.bar.button.accessibleName()}” above.")

    def _carry(self, tab: Tab, engine: str) -> None:
        """Running and breeding are of the same model."""
        source, other = tab.control.setup.source, self._window.built[engine]
        if source != other.control.setup.source:
            settings = tab.control.setup.settings
            other.control.keep_side(False)
            other.control.begin(lambda setup: carried_over(replace(setup, settings=settings), source))

    def new_model(self) -> None:
        if path := save_copy(self._window, TEMPLATE.read_bytes(), "my_model.py"):
            self.open(path, then=lambda tab: tab.banner.tell(open_in_editor(path)))

    def open_any(self, path: Path) -> None:
        """A script that is not written for the lab may have been dropped by mistake."""
        if _FOR_THE_LAB.search(Code.of(str(path)).text) or self._ask_to_run(path):
            self.open(path)

    def _ask_to_run(self, path: Path, *otherwise: str) -> str:
        question = f"This runs the Python code in {path.absolute()}. Do you trust it?"
        return choose_one(self._window, question, [_RUN_IT, *otherwise], risky=True)

    def open(self, path: Path, role: str = "", then: Callable[[Tab], object] | None = None) -> None:
        """The user has named this file, so it is run. With a `role`, only such code is looked for in it."""

        def look_inside() -> None:
            code = Code.of(str(path))
            roles = Guest(Contents, code).call(Contents.roles)
            self.jobs.later(lambda: self._window.control.attempt(partial(self._route, code, roles, role, then)))

        self._pending = _Watch(path, _stamp(path)), partial(self.open, path, role, then)
        self.jobs.add(look_inside)

    def _choose_for(self, tab: Tab, setting: str) -> None:
        role = tab.control.setup.settings.declared()[setting].code
        tab.control.setup_changed.emit()  # the form goes back to what is running
        if path := choose_file(self._window, f"Choose the file with your {role}", PYTHON_FILES):
            self.open(path, "rival" if setting == "rival" else role)

    def _route(self, code: Code, roles: dict[str, str], wanted: str, then: Callable[[Tab], object] | None) -> None:
        assert code.path
        window, role = self._window, "optimiser" if wanted == "rival" else wanted
        # Beside a class, plain functions are most likely its helpers.
        fitting = [role] if role else ["model"] if "model" in roles.values() else list(FORMS)
        if role in ("objective", "constraint"):  # any function might be one
            roles = {name: role for name, each in roles.items() if each not in ("model", "optimiser")}
        found = {f"{name} ({each})": name for name, each in roles.items() if each in fitting}
        if not found:
            form = f"{role}, which is {FORMS[role]}" if role else "model, optimiser or operator. See File > New model"
            raise LabError(f"{code.path.name} has no {form}.")
        answer, is_chosen = next(iter(found)), True
        if len(found) > 1:
            question = "Which do you want to use?"
            answer, is_chosen = QInputDialog.getItem(window, code.path.name, question, list(found), editable=False)
        if not is_chosen:
            self._pending = None
            return
        path, role = code.path, roles[found[answer]]
        code = code.called(found[answer])
        if window.current_engine == COMPARE and role not in ("model", "objective", "constraint"):
            self._pending = None
            window.show_compare().add_code(code, role)
            return
        tab = window.show_tab(where_code_goes(role, window.current_engine))

        def opened() -> None:
            self._pending = None
            remember_file(path)
            tab.control.set_playing(True)
            if then:
                then(tab)

        self._watches.pop((tab.engine, path), None)
        self._edited.discard(path)
        tab.control.keep_side(False)
        tab.control.begin(lambda setup: tried(using(setup, code, wanted or role)), opened)

    def _poll(self) -> None:
        if self._pending and self._pending[0].has_changed():
            children.stop(_SUPERSEDED_SECONDS)
            self._pending[1]()
        slide = self._presented()
        tab = slide or self._window.built.get(self._window.current_engine)
        codes = code_in(tab.control.setup) if tab else {}
        for code in filter(None, codes.values()):
            allow(code)
        edited = {code.path for code in codes.values() if tab and code and not slide and self._is_edited(tab, code)}
        if tab and edited - {self._pending and self._pending[0].path}:
            self._reload(tab)
        if tab and codes and next(self._polls) % _POLLS_BETWEEN_NOTES == 0 and not children.busy(0.1):
            tab.read_notes()  # a step may have shown that the code does not repeat
        missing = [name for name, code in codes.items() if code is None]
        if busy := children.busy(_SLOW_SECONDS):
            message = f"Your code {busy[0].title} has been busy for {busy[0].seconds:.0f} seconds."
            self.bar.offer(message, "Stop it", partial(_stop, tab))
        elif slide and (allowed := allowed_for(slide.control.setup)):
            slide.control.do(lambda session: session.supply(allowed[0]))
        elif tab and missing:
            self._ask_for(tab, missing[0])
        else:
            self.bar.hide()
        if tab and not slide and tab.engine == MODEL:
            self._name_tab(tab.control.setup.source)

    def _name_tab(self, source: Input | None) -> None:
        tabs = self._window.tabs
        is_own = source is not None and not source.built_in
        title = source.name.rpartition(":")[2][:20] if source and is_own else descriptor(MODEL).tab
        if tabs.tabText(tabs.currentIndex()) != title:
            tabs.setTabText(tabs.currentIndex(), title.replace("&", ""))

    def _is_edited(self, tab: Tab, code: Code) -> bool:
        if code.path is None:
            return False
        watch = self._watches.setdefault((tab.engine, code.path), _Watch(code.path, None))
        if not watch.has_changed():
            return False
        if code.path not in self._edited:
            with suppress(OSError):
                if code.path.read_bytes() == code.text:
                    return False
        # From now on every save counts, also one that takes a failed edit back.
        self._edited.add(code.path)
        return True

    def _reload(self, tab: Tab) -> None:
        def reloaded() -> None:
            tab.control.set_playing(True)
            tab.banner.note("Reloaded.")

        children.stop(_SUPERSEDED_SECONDS)
        tab.control.begin(lambda setup: tried(read_again(setup)), reloaded)

    def _ask_for(self, tab: Tab, name: str) -> None:
        file = Path(split_name(name)[0]).name if split_name(name)[1] else ""
        message = without_flags(str(MissingCodeError.of(name)))
        self.bar.offer(
            message,
            f"Run {file}…" if file else "Choose its file…",
            lambda: tab.control.attempt(partial(self._confirm, tab, name, file)),
        )

    def _confirm(self, tab: Tab, name: str, file: str) -> None:
        """The user sees the whole path of a file that lies beside the run, or that they have opened before."""
        recent = [Path(each) for each in preferences().recent]
        near = [
            *([tab.file.with_name(file)] if tab.file and file else []),
            *(each for each in recent if each.name == file),
        ]
        path = next((each for each in near if each.is_file()), None)
        if path:
            if not (answer := self._ask_to_run(path, "Choose another…")):
                return
            path = path if answer == _RUN_IT else None
        if path := path or choose_file(self._window, f"Choose the file with {name}", PYTHON_FILES):
            code = Code.of(str(path)).called(name.rpartition(":")[2])
            remember_file(path)
            tab.control.do(lambda session: session.supply(code))
