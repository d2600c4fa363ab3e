"""Opening a table in a tab: it is read on a thread of its own, and then shown in the preview."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject

from lab.formats.options import AS_FOUND, ReadOptions
from lab.views.stage.canvas import AnyCanvas
from lab.views.tabs.tables.dialog import PreviewDialog, reviewed
from lab.views.tabs.tables.purpose import Purpose, Reading, Review
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.dialogs import accepted


class Opener(QObject):
    def __init__(self, canvas: AnyCanvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._asked = 0
        self.jobs = BackgroundJobs(self)
        self.jobs.failed.connect(self._refuse)

    def open(self, source: Path | str, purpose: Purpose, options: ReadOptions = AS_FOUND, *, always: bool) -> None:
        """A file or pasted text. Unless it is `always` shown, one that leaves nothing to remark on opens at once."""
        name = source.name if isinstance(source, Path) else "the pasted table"
        self.show(name, purpose, lambda: purpose.read(source, options), always=always)

    def show(self, name: str, purpose: Purpose, read: Callable[[], Reading], *, always: bool = True) -> None:
        def work() -> None:
            reading = read()
            extras = {name: value for _, name, value in purpose.extras()}
            review = reviewed(purpose, reading, None, extras)
            self.jobs.later(lambda: self._offer(asked, name, purpose, reading, review, always))

        self._asked += 1
        asked = self._asked
        self._canvas.control.show_busy(f"Reading {name}…", self._cancel)
        self.jobs.add(work)

    def _cancel(self) -> None:
        """The reading runs to its end, and is thrown away."""
        self._asked += 1
        self._canvas.control.show_busy("")

    def _refuse(self, message: str) -> None:
        self._canvas.control.show_busy("")
        self._canvas.control.refuse(message)

    def _offer(self, asked: int, name: str, purpose: Purpose, reading: Reading, review: Review, always: bool) -> None:
        if asked != self._asked:
            return
        self._canvas.control.show_busy("")
        if review.is_ready and not (always or review.notes):
            self._begin(review)
        elif accepted(dialog := PreviewDialog(self._canvas, name, purpose, reading, review)):
            self._begin(dialog.review)
            self._canvas.control.set_playing(True)

    def _begin(self, review: Review) -> None:
        if (settings := review.settings) is None:
            self._canvas.control.use_input(review.source)
        else:
            self._canvas.control.begin(lambda setup: replace(setup, source=review.source, settings=settings))
