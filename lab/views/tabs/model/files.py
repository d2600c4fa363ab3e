"""A model's file: reading it, copying it, and opening it in the user's editor."""

import os
import shlex
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMenu, QPlainTextEdit, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines.inputs import Input
from lab.engines.model.examples import FIRST, named_models, title_of_model
from lab.engines.model.reading import code_of, named_input
from lab.formats.files import decode, replacing
from lab.runs.own_code import carried_over
from lab.runs.setup import Setup, read_input
from lab.views.stage.canvas import AnyCanvas
from lab.views.widgets.controls import Button, fill, menu_button, menu_text
from lab.views.widgets.dialogs import Popup, choose_new_file
from lab.views.widgets.preferences import remember_file

PYTHON_FILES = "Python (*.py)"


def open_in_editor(path: Path) -> str:
    """Returns what to tell the user."""
    # On Windows and macOS the usual program for a .py file may be one that runs it.
    usual = {"win32": "notepad", "darwin": "open -t"}.get(sys.platform, "")
    if command := shlex.split(os.environ.get("NATURE_LAB_EDITOR", usual)):
        has_opened = QProcess.startDetached(command[0], [*command[1:], str(path)])[0]
    else:
        has_opened = QDesktopServices.openUrl(QUrl.fromLocalFile(path))
    where = f"{path.name} is opening in your editor." if has_opened else f"Open {path} in an editor."
    return f"{where} Each time you save it, it runs again here."


def save_copy(parent: QWidget, text: bytes, suggestion: str) -> Path | None:
    if path := choose_new_file(parent, "Save the model", suggestion, PYTHON_FILES):
        with replacing(path) as file:
            file.write(text)
    return path


class ModelTools:
    """The buttons that both views of a model have."""

    def __init__(self, canvas: AnyCanvas) -> None:
        self._canvas = canvas
        self._source: Input | None = None
        self.examples = menu_button("shape-outline", "Examples", "Other models to run, read and copy", self._list)
        self.read = Button("code-tags", "Read this model's code", canvas.action(self._show_code), text="Code")
        self.edit = Button("pencil-outline", "", canvas.action(self._edit), text="Edit")

    @property
    def source(self) -> Input:
        return self._source or named_input(FIRST)

    def begin(self, setup: Setup) -> None:
        self._source = setup.source
        is_example = self.source.built_in
        self.edit.setText("Edit a copy" if is_example else "Edit")
        tip = "Save a copy of your own, and open it" if is_example else "Open the file"
        self.edit.depict("pencil-outline", f"{tip} in your editor. Each time you save it, it runs again here")

    def _list(self, menu: QMenu) -> None:
        for name in named_models():
            menu.addAction(menu_text(title_of_model(name)), self._canvas.action(partial(self._use, name)))
        menu.addSeparator()
        menu.addAction("Open your own…", self._canvas.control.choose_file)

    def _use(self, name: str) -> None:
        self._canvas.control.use_input(named_input(name))

    def _file(self) -> tuple[Path, bytes]:
        code = code_of(self.source)
        if code.path is None:
            raise LabError(f"{code.name} came from a script, a notebook or a package, so read and edit it there.")
        return code.path, code.text

    def _show_code(self) -> None:
        path, data = self._file()
        text = decode(data, path.name)
        dialog = Popup(self._canvas, path.name, 1060, 760)
        page = QPlainTextEdit(text, readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        page.setStyleSheet(f'font-family: "{QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()}"')

        def edit() -> None:
            dialog.accept()
            self.edit.click()

        buttons = [
            Button("pencil-outline", self.edit.toolTip(), edit, text=self.edit.text(), role="primary"),
            Button("content-copy", "Copy all of it", lambda: QApplication.clipboard().setText(text), text="Copy"),
            None,
            Button("", "Close (Esc)", dialog.reject, text="Close"),
        ]
        fill(QVBoxLayout(dialog), page, fill(QHBoxLayout(), *buttons), margins=(12, 12, 12, 12), gap=8)
        dialog.open()

    def _edit(self) -> None:
        (path, text), control = self._file(), self._canvas.control
        if not self.source.built_in:
            control.note(open_in_editor(path))
        elif copy := save_copy(self._canvas, text, f"my_{path.name}"):
            remember_file(copy)
            control.begin(
                lambda setup: carried_over(setup, read_input(setup.engine, copy)),
                lambda: control.note(open_in_editor(copy)),
            )
