"""The panel in which a deck's scenes are ordered and worded."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDockWidget,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from lab.core.errors import LabError
from lab.decks.deck import MAX_TITLE, MAX_WORDS, TOOL, Scene
from lab.engines import engine_class
from lab.engines.protocols import settings_type_of
from lab.views.shell.decks.document import Document
from lab.views.shell.decks.slide import controls_of
from lab.views.stage.canvas import make_canvas
from lab.views.widgets.controls import Button, describe, fill, label, menu_button, menu_text
from lab.views.widgets.theme import theme


@cache
def _usual_controls(engine: str) -> dict[str, str]:
    canvas = make_canvas(engine)
    canvas.deleteLater()
    settings = settings_type_of(engine_class(engine)).declared().values()
    return controls_of(canvas, settings, has_panel=canvas.panel() is not None)


def _on_offer(scene: Scene) -> dict[str, str]:
    offered = scene.on_offer
    with suppress(LabError):  # its experiment is not installed
        offered = offered or _usual_controls(scene.engine)
    return offered | {name: name for name in scene.controls if name not in offered}


class _Words(QPlainTextEdit):
    def __init__(self, prompt: str, lines: int) -> None:
        super().__init__(placeholderText=prompt, tabChangesFocus=True)
        describe(self, f"{prompt}, of up to {MAX_WORDS} letters")
        theme.keep_sized(self, lambda: self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 14))


class DeckPanel(QDockWidget):
    """The signals with a number mean the selected scene."""

    add_wanted = Signal()
    retake_wanted = Signal(int)
    visit_wanted = Signal(int)
    present_wanted = Signal(int)
    save_wanted = Signal()
    page_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__("Deck")
        self.setFeatures(self.DockWidgetFeature.DockWidgetClosable)
        close = Button("close", "Put the panel away. Deck > Edit the deck brings it back.", self.hide)
        fill(QHBoxLayout(bar := QWidget()), label("Deck", "caption"), None, close, margins=(10, 3, 6, 0))
        self.setTitleBarWidget(bar)
        self._document = document
        self.deck_title = QLineEdit(placeholderText="The deck's title", maxLength=MAX_TITLE)
        self.deck_title.textEdited.connect(lambda text: document.edit(document.deck.changed(title=text), "title"))
        self.deck_note = QLineEdit(placeholderText="A line to open its web page", maxLength=MAX_WORDS)
        self.deck_note.textEdited.connect(lambda text: document.edit(document.deck.changed(note=text), "note"))
        self.status = label(role="faint", wrap=True)
        self._make_list()
        self._make_fields()
        tip = "Add the tab in front as it is now, after the selected scene (Ctrl+D)"
        self.add = Button("plus", tip, self.add_wanted.emit, text="Add this scene", role="primary")
        self.undo = Button("undo", "Undo the last change to the deck", document.undo)
        self.up = Button("arrow-up", "Move it up", lambda: self._move(self.row, self.row - 1))
        self.down = Button("arrow-down", "Move it down", lambda: self._move(self.row, self.row + 1))
        self.visit = Button(
            "eye-outline", "Open it in its tab, to change it", self._for_row(self.visit_wanted.emit), text="Open"
        )
        tip = "Put the tab in front in its place. Its words stay."
        self.retake = Button("camera-retake-outline", tip, self._for_row(self.retake_wanted.emit), text="Retake")
        self.delete = Button("delete-outline", "Delete it", self._delete)
        tip = "From the selected scene (Shift+F5). F5 starts at the first."
        self.present = Button("presentation-play", tip, self._for_row(self.present_wanted.emit), text="Present")
        self.save = Button("content-save-outline", "Save the deck as one file", self.save_wanted.emit, text="Save")
        self.page = Button("web", "Export one web page with a video of each scene", self.page_wanted.emit, text="Page")
        content = QWidget()
        column = fill(
            QVBoxLayout(content),
            self.deck_title,
            self.deck_note,
            fill(QHBoxLayout(), self.add, None, self.undo),
            self.scenes,
            fill(QHBoxLayout(), self.up, self.down, self.visit, self.retake, None, self.delete, gap=0),
            self._fields,
            fill(QHBoxLayout(), self.present, self.save, self.page, None, gap=0),
            self.status,
            margins=(8, 4, 8, 6),
            gap=6,
        )
        column.setStretchFactor(self.scenes, 1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(content)
        self.setWidget(scroll)
        self.setMinimumWidth(200)
        document.changed.connect(self._display)
        self._display()

    def _make_list(self) -> None:
        self.scenes = QListWidget()
        self.scenes.setAccessibleName("Scenes")
        self.scenes.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.scenes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scenes.currentRowChanged.connect(self._show_scene)
        self.scenes.itemActivated.connect(self._for_row(self.visit_wanted.emit))
        self.scenes.model().rowsMoved.connect(self._dragged)

    def _make_fields(self) -> None:
        self.title = QLineEdit(placeholderText="The scene's title", maxLength=MAX_TITLE)
        self.title.textEdited.connect(lambda text: self._set(title=text))
        self.question = _Words("A question or a note", 4)
        self.answer = _Words("An answer, shown when it is asked for", 3)
        for name, box in (("question", self.question), ("answer", self.answer)):
            box.textChanged.connect(partial(self._typed, name, box))
        self.controls = menu_button("tune", "Controls", "Choose what the scene lets you change", self._list_controls)
        self.playing = QCheckBox("Starts playing")
        self.playing.clicked.connect(lambda: self._set(playing=self.playing.isChecked()))
        self.chosen = label(role="faint", wrap=True)
        row = fill(QHBoxLayout(), self.controls, None, self.playing)
        self._fields = QWidget()
        fill(QVBoxLayout(self._fields), self.title, self.question, self.answer, row, self.chosen)

    @property
    def row(self) -> int:
        return self.scenes.currentRow()

    @property
    def _scene(self) -> Scene:
        return self._document.deck.scenes[self.row]

    def _for_row(self, action: Callable[[int], object]) -> Callable[[], object]:
        return lambda: action(self.row)

    def _set(self, **changes: object) -> None:
        deck, row = self._document.deck, self.row
        self._document.edit(deck.spliced(row, row + 1, self._scene.changed(**changes)), (row, *changes))

    def _typed(self, name: str, box: _Words) -> None:
        text = box.toPlainText()
        if len(text) <= MAX_WORDS:
            self._set(**{name: text})
        else:
            self._set(**{name: text[:MAX_WORDS]})
            box.moveCursor(box.textCursor().MoveOperation.End)
            self.status.setText(f"A scene has room for {MAX_WORDS} letters there, so the rest was cut off.")

    def _move(self, start: int, end: int) -> None:
        deck = self._document.deck
        self._document.edit(deck.spliced(start, start + 1).spliced(end, end, deck.scenes[start]))
        self.scenes.setCurrentRow(end)

    def _dragged(self, _: object, start: int, __: int, ___: object, before: int) -> None:
        # The list is in the middle of its own move.
        QTimer.singleShot(0, self, partial(self._move, start, before - 1 if before > start else before))

    def _delete(self) -> None:
        self._document.edit(self._document.deck.spliced(self.row, self.row + 1))

    def _list_controls(self, menu: QMenu) -> None:
        offered = _on_offer(self._scene)
        tools = menu.addMenu("Tools") if any(name.startswith(TOOL) for name in offered) else menu
        for name, words in offered.items():
            action = (tools if name.startswith(TOOL) else menu).addAction(menu_text(words), partial(self._switch, name))
            action.setCheckable(True)
            action.setChecked(name in self._scene.controls)

    def _switch(self, name: str) -> None:
        chosen = self._scene.controls
        self._set(controls=[each for each in chosen if each != name] if name in chosen else [*chosen, name])

    def _display(self) -> None:
        document, row = self._document, self.row
        for line, text in ((self.deck_title, document.deck.title), (self.deck_note, document.deck.note)):
            if line.text() != text:
                line.setText(text)
                line.home(False)
        with QSignalBlocker(self.scenes):
            while self.scenes.count() > len(document.deck.scenes):
                self.scenes.takeItem(self.scenes.count() - 1)
            for number, scene in enumerate(document.deck.scenes):
                if number == self.scenes.count():
                    self.scenes.addItem(QListWidgetItem())
                self.scenes.item(number).setText(f"{number + 1}   {scene.title}")
            self.scenes.setCurrentRow(min(max(row, 0), self.scenes.count() - 1))
        self.undo.setEnabled(bool(document.earlier))
        if document.is_draft:
            self.status.setText("Not saved. A draft is kept meanwhile.")
        elif not document.deck.scenes:
            self.status.setText("Set up any tab as the class should first see it, and add it.")
        else:
            self.status.setText(f"Saved as {document.file.name}." if document.file else "")
        self._show_scene()

    def _show_scene(self) -> None:
        has_scene = 0 <= self.row < len(self._document.deck.scenes)
        for part in (self._fields, self.visit, self.retake, self.delete, self.present, self.save, self.page):
            part.setEnabled(has_scene)
        self.up.setEnabled(self.row > 0)
        self.down.setEnabled(0 <= self.row < self.scenes.count() - 1)
        scene = self._scene if has_scene else Scene(title="", engine="")
        if self.title.text() != scene.title:
            self.title.setText(scene.title)
            self.title.home(False)
        for box, text in ((self.question, scene.question), (self.answer, scene.answer)):
            if box.toPlainText() != text:
                with QSignalBlocker(box):
                    box.setPlainText(text)
        self.playing.setChecked(scene.playing)
        words = _on_offer(scene)
        self.chosen.setText(", ".join(words[name] for name in scene.controls))
