"""A run's notes, where they can be read again."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from lab.formats.options import without_flags
from lab.views.widgets.controls import Button, fill


class NotesButton(Button):
    """It is there only while there are notes."""

    def __init__(self) -> None:
        tip = "What was left out or assumed, and what else you should know of this run"
        super().__init__("information-outline", tip, text="Notes")
        self.notes: list[str] = []
        self.hide()

    def display(self, notes: list[str]) -> list[str]:
        """Returns those that are new."""
        before = set(self.notes)
        self.notes = list(map(without_flags, notes))
        self.setText(f"Notes ({len(notes)})")
        self.setVisible(bool(notes))
        return [note for note in self.notes if note not in before]

    def open(self, notes: list[str]) -> None:
        self.display(notes)
        if notes:
            NotesDialog(self.window(), self.notes).open()


class NotesDialog(QDialog):
    def __init__(self, parent: QWidget, notes: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Notes on this run")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.page = QPlainTextEdit("\n\n".join(notes), readOnly=True, tabChangesFocus=True)
        self.page.setAccessibleName("The notes")
        self.page.document().setDocumentMargin(12)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        fill(QVBoxLayout(self), self.page, buttons, margins=(10, 10, 10, 10), gap=10)
        width, metrics = min(680, parent.width()), self.fontMetrics()
        lines = sum(2 + metrics.horizontalAdvance(note) // (width - 70) for note in notes)
        self.resize(width, min(lines * metrics.lineSpacing() + 100, parent.height() - 60))
