"""The Experiments menu: a preset for each of the books' topics, and a search of all lessons, presets and studies."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QWidget, QWidgetAction

from lab.core.errors import LabError
from lab.core.resources import resource_text
from lab.decks.library import SHIPPED, shipped_deck
from lab.engines import descriptor, descriptors
from lab.engines.model.description import Description
from lab.engines.model.examples import named_models, title_of_model
from lab.engines.model.reading import named_input
from lab.engines.presets import built_in_presets
from lab.runs.own_code import MODEL
from lab.views.shell.reading import TITLES
from lab.views.widgets.controls import describe, fill, menu_text

_MOST_FOUND = 16


class Topic(NamedTuple):
    """`kind` is an engine, "deck", "example", "study" or "page"."""

    kind: str
    name: str
    title: str
    place: str
    note: str = ""


def chapters() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(resource_text("experiments.toml"))


def subjects() -> dict[str, list[str]]:
    return tomllib.loads(resource_text("subjects.toml"))


def topics() -> dict[str, Topic]:
    from lab.studies.plan import shipped_studies

    found = [Topic("deck", name, shipped_deck(name).title, "Lesson", shipped_deck(name).note) for name in SHIPPED]
    found.append(Topic("page", "genetics", TITLES["genetics"], ""))
    for engine, described in descriptors().items():
        presets = {} if described.tab == descriptor(MODEL).tab else built_in_presets(engine)
        found += [Topic(engine, name, each.title, described.title, each.note) for name, each in presets.items()]
    for name in named_models():
        with suppress(LabError):  # another package's may be broken
            about = Description.of(named_input(name).arrays).explanation.partition("\n")[0]
            found.append(Topic("example", name, title_of_model(name), "Models", about))
    found += [Topic("study", name, plan.title, "Compare", plan.note) for name, plan in shipped_studies().items()]
    return {f"{topic.kind} {topic.name}": topic for topic in found}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())


def _count_found(words: list[str], text: str) -> int:
    """Only at the start of a word, or `ant` would find every plant."""
    spaced = " " + " ".join(_words(text))
    return sum(f" {word}" in spaced for word in words)


def search(text: str) -> list[Topic]:
    """Those with every word somewhere; first those that have them in the title."""
    words, known = _words(text), topics()
    about = {key: f"{key} {topic.place} {topic.note}" for key, topic in known.items()}
    for book, contents in chapters().items():
        for chapter, keys in contents.items():
            about |= {key: f"{about[key]} {book.partition(':')[0]} chapter {chapter}" for key in keys}
    for subject, keys in subjects().items():
        about |= {key: f"{about[key]} {subject}" for key in keys}
    found = [
        topic
        for key, topic in known.items()
        if words and _count_found(words, f"{topic.title} {about[key]}") == len(words)
    ]
    return sorted(found, key=lambda topic: -_count_found(words, topic.title))


class _Box(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # the menu must not have it too
            self.returnPressed.emit()
        else:
            super().keyPressEvent(event)


class ExperimentsMenu(QMenu):
    """It is filled when first opened, which keeps that out of the window's start."""

    def __init__(self, parent: QWidget, choose: Callable[[Topic], object]) -> None:
        super().__init__("Experi&ments", parent, toolTipsVisible=True)
        self._choose = choose
        self._chapters = list[QAction]()
        self._found = list[QAction]()
        self.box = _Box(placeholderText="Search")
        self.box.setMinimumWidth(300)
        describe(self.box, "Search every lesson, preset and study")
        self._holder = QWidgetAction(self)
        fill(QHBoxLayout(frame := QWidget()), self.box, margins=(6, 4, 6, 6))
        frame.setFocusProxy(self.box)
        frame.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._holder.setDefaultWidget(frame)
        self.addAction(self._holder)
        self.box.textChanged.connect(self._show_found)
        self.box.returnPressed.connect(self._take_first)
        self.aboutToShow.connect(self._prepare)

    def _prepare(self) -> None:
        known = {} if self._chapters else topics()
        for book, contents in chapters().items() if known else ():
            self._chapters += [self.addSeparator(), self.addAction(book)]
            self._chapters[-1].setEnabled(False)
            for chapter, keys in contents.items():
                (menu := self.addMenu(chapter)).setToolTipsVisible(True)
                self._chapters.append(menu.menuAction())
                for key in keys:
                    self._add(menu, known[key])
        if known:
            self._chapters.append(self.addSeparator())
            (menu := self.addMenu("Models to read and copy")).setToolTipsVisible(True)
            self._chapters.append(menu.menuAction())
            for topic in known.values():
                if topic.kind == "example":
                    self._add(menu, topic)
        self.box.clear()
        self.box.setFocus()

    def _add(self, menu: QMenu, topic: Topic) -> QAction:
        action = menu.addAction(f"{menu_text(topic.title)}\t{topic.place}")
        action.setToolTip(topic.note)
        action.triggered.connect(lambda: self._choose(topic))
        return action

    def _show_found(self, text: str) -> None:
        for action in self._found:
            self.removeAction(action)
            action.deleteLater()
        is_searching = bool(text.strip())
        found = search(text) if is_searching else []
        self._found = [self._add(self, topic) for topic in found[:_MOST_FOUND]]
        if is_searching and not 0 < len(found) <= _MOST_FOUND:
            self._found.append(
                self.addAction(f"{len(found) - _MOST_FOUND} more: add a word" if found else "Nothing matches")
            )
            self._found[-1].setEnabled(False)
        if is_searching:
            # So that Down goes straight to the first.
            self.setActiveAction(self._holder)
        for action in self._chapters:
            action.setVisible(not is_searching)

    def _take_first(self) -> None:
        if self._found and self._found[0].isEnabled():
            self.close()
            self._found[0].trigger()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Typing searches, wherever the pointer has taken the focus."""
        if (event.text() and event.text().isprintable()) or event.key() == Qt.Key.Key_Backspace:
            self.setActiveAction(self._holder)
            self.box.setFocus()
            self.box.deselect()
            self.box.keyPressEvent(event)
        else:
            super().keyPressEvent(event)
