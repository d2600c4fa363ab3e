"""Asking questions, and asking for files."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QToolButton, QWidget
from shiboken6 import isValid

from lab.core.errors import LabError
from lab.views.widgets.preferences import preferences
from lab.views.widgets.theme import theme

# Qt's own are black, whatever the theme.
_FILE_DIALOG_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-list-outline",
    "detailModeButton": "table",
}


class Popup(QDialog):
    """A dialog that is deleted when it closes, and is never larger than its window."""

    def __init__(self, parent: QWidget, title: str, width: int, height: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(width, height).boundedTo(parent.window().size() - QSize(40, 40)))


def accepted(dialog: QDialog) -> bool:
    """Show a dialog. Read it at once: it is deleted as soon as events are next handled."""
    dialog.exec()
    if not isValid(dialog):  # its window was closed meanwhile
        return False
    dialog.deleteLater()
    return dialog.result() == QDialog.DialogCode.Accepted


def choose_one(parent: QWidget, question: str, answers: list[str], *, risky: bool = False) -> str:
    """Nothing if the user cancels, as Enter does where it is `risky` to answer without reading."""
    box = QMessageBox(
        parent, text=question, textFormat=Qt.TextFormat.PlainText, standardButtons=QMessageBox.StandardButton.Cancel
    )
    box.setWindowTitle("Nature Lab")
    buttons = {box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers}
    if risky:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    accepted(box)
    clicked = box.clickedButton() if isValid(box) else None
    return next((answer for button, answer in buttons.items() if button is clicked), "")


def _last_folder() -> str:
    return next((str(Path(name).parent) for name in preferences().recent), "")


def _file_dialog(parent: QWidget, title: str, kinds: str = "", start: str = "") -> QFileDialog:
    dialog = QFileDialog(parent, title, start or _last_folder(), kinds)
    for button in dialog.findChildren(QToolButton):  # the system's own dialog has none
        if icon := _FILE_DIALOG_ICONS.get(button.objectName()):
            button.setIcon(theme.icon(icon))
    return dialog


def choose_file(parent: QWidget, title: str, kinds: str, start: str = "") -> Path | None:
    dialog = _file_dialog(parent, title, kinds, start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return Path(dialog.selectedFiles()[0]) if accepted(dialog) else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return Path(dialog.selectedFiles()[0]) if accepted(dialog) else None


def choose_new_file(parent: QWidget, title: str, suggestion: str, kinds: str) -> Path | None:
    """The name always ends as `suggestion` does, which is how the file is known when it is opened."""
    dialog, suffix = _file_dialog(parent, title, kinds), Path(suggestion).suffix
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggestion)
    if not accepted(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    # The dialog adds no suffix to a name with a dot in it, so it has not asked about overwriting this one.
    if path.suffix.lower() != suffix and (path := path.with_name(path.name + suffix)).exists():
        raise LabError(f"{path.name} is there already. To replace it, choose it by its whole name.")
    return path
