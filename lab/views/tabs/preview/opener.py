"""Opening a table in a tab: it is read on a thread of its own, and then shown in the preview."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lab.core.errors import LabError
from lab.formats.options import AS_FOUND, ReadOptions
from lab.views.dialogs import accepted
from lab.views.errands import Errands
from lab.views.tabs.preview.dialog import PreviewDialog, reviewed
from lab.views.tabs.preview.purpose import Purpose, Reading, Review
from lab.views.widgets.canvas import Canvas


class Opener(QObject):
    _read = Signal(int, str, object, object, object, bool)

    def __init__(self, canvas: Canvas[Any]) -> None:
        super().__init__(canvas)
        self._canvas, self._asked = canvas, 0
        self.errands = Errands(self)
        self.errands.failed.connect(self._refuse)
        self._read.connect(self._offer)

    def open(self, source: Path | str, purpose: Purpose, options: ReadOptions = AS_FOUND, *, always: bool) -> None:
        """A file or pasted text. Unless it is `always` shown, one that leaves nothing to remark on opens at once."""
        name = source.name if isinstance(source, Path) else "the pasted table"
        self.show(name, purpose, lambda: purpose.read(source, options), always=always)

    def show(self, name: str, purpose: Purpose, read: Callable[[], Reading], *, always: bool = True) -> None:
        def work() -> None:
            reading = read()
            extras = {name: value for _, name, value in purpose.extras()}
            self._read.emit(asked, name, purpose, reading, reviewed(purpose, reading, None, extras), always)

        self._asked += 1
        asked = self._asked
        self._canvas.reading.emit(f"Reading {name}…")
        self.errands.add(work)

    def _refuse(self, message: str) -> None:
        def refuse() -> None:
            raise LabError(message)

        self._canvas.reading.emit("")
        self._canvas.attempt(refuse)

    def _offer(self, asked: int, name: str, purpose: Purpose, reading: Reading, review: Review, always: bool) -> None:
        if asked != self._asked:
            return
        self._canvas.reading.emit("")
        if review.is_ready and not (always or review.notes):
            self._begin(review)
        elif accepted(dialog := PreviewDialog(self._canvas, name, purpose, reading, review)):
            self._begin(dialog.review)
            self._canvas.play_wanted.emit()

    def _begin(self, review: Review) -> None:
        if (settings := review.settings) is None:
            self._canvas.input_chosen.emit(review.source)
        else:
            self._canvas.begun.emit(lambda setup: replace(setup, source=review.source, settings=settings))
