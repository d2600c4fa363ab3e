"""Asking which tab a file is for."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QPushButton, QVBoxLayout, QWidget

from lab.engines import descriptor
from lab.views.widgets.controls import fill, label, menu_text


class TabQuestion(QDialog):
    """A button for each engine, beside what it would do with the file. After it is accepted, `engine` is the answer."""

    def __init__(self, parent: QWidget, path: Path, engines: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Nature Lab")
        self.engine = ""
        self.buttons: dict[str, QPushButton] = {}
        grid = QGridLayout(rows := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for row, each in enumerate(map(descriptor, engines)):
            button = self.buttons[each.name] = QPushButton(menu_text(each.title))
            button.setAccessibleDescription(each.files.purpose)
            button.clicked.connect(partial(self._choose, each.name))
            grid.addWidget(button, row, 0)
            grid.addWidget(label(each.files.purpose), row, 1)
        cancel = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        cancel.rejected.connect(self.reject)
        question = label(f"Where should {path.name} be opened?", "caption", wrap=True)
        fill(QVBoxLayout(self), question, rows, cancel, margins=(18, 16, 18, 14), gap=14)
        # Enter must not answer for a user who has not read the question.
        cancel.buttons()[0].setFocus()

    def _choose(self, engine: str) -> None:
        self.engine = engine
        self.accept()
