"""While autosave fails: the bar that says so, and the question before closing."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from lab.core.errors import LabError
from lab.engines import descriptor
from lab.views.shell.bar import Bar
from lab.views.stage.tab import Tab
from lab.views.widgets.dialogs import choose_new_file, choose_one

_SAVE, _LOSE = "Save elsewhere…", "Close and lose it"


def _titles(tabs: list[Tab]) -> str:
    return ", ".join(descriptor(tab.engine).title for tab in tabs)


def _cause(problem: str) -> str:
    """Without the path of the autosave, which the user never chose."""
    return problem.rpartition(": ")[2]


def choose_refuge(parent: QWidget, tab: Tab) -> Path | None:
    title = f"Save {descriptor(tab.engine).title}, with its earlier runs"
    return choose_new_file(parent, title, f"{tab.engine}.lab", "Saved runs (*.lab)")


class UnsavedBar(Bar):
    """It cannot be closed, and goes when autosave works again."""

    def __init__(self, save: Callable[[], object]) -> None:
        super().__init__("alarm", "Save these tabs, with their earlier runs, on another disk")
        self._save = save

    def display(self, failing: list[Tab]) -> None:
        if not failing:
            self.hide()
            return
        cause = _cause(failing[0].storage.problem)
        message = f"Your work in {_titles(failing)} is not being autosaved. {cause[0].upper()}{cause[1:]}"
        self.offer(message, _SAVE, self._save)


def may_close(window: QWidget, suspended: list[Tab]) -> bool:
    """Ask, for as long as closing would lose something."""
    complaint = ""
    while unsaved := [tab for tab in suspended if tab.storage.would_lose]:
        cause = complaint or _cause(unsaved[0].storage.problem)
        question = f"Your latest work in {_titles(unsaved)} is not saved.\n\n{cause}"
        answer = choose_one(window, question, [_SAVE, _LOSE], risky=True)
        if answer != _SAVE:
            return answer == _LOSE
        try:
            for tab in unsaved:
                if not (path := choose_refuge(window, tab)):
                    break
                tab.storage.rescue(path)
        except LabError as error:
            complaint = str(error)
    return True
