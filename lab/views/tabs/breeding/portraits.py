from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from lab.core.arrays import Image
from lab.views.widgets.drawing import as_picture


class Portraits(QObject):
    """Makes thumbnails one at a time between events, so that a long list does not hold the window up."""

    def __init__(self, parent: QWidget, paint: Callable[[Any], Image]) -> None:
        super().__init__(parent)
        self._paint = paint
        self._wanted: list[tuple[object, Callable[[QPixmap], object]]] = []
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._make_one)

    def request(self, specimen: object, deliver: Callable[[QPixmap], object]) -> None:
        self._wanted.append((specimen, deliver))
        self._timer.start()

    def cancel(self) -> None:
        self._wanted.clear()

    def _make_one(self) -> None:
        if not self._wanted:
            self._timer.stop()
            return
        specimen, deliver = self._wanted.pop(0)
        deliver(QPixmap.fromImage(as_picture(self._paint(specimen)).copy()))
