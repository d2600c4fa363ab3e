"""Lets runs stand back while the window is behind.

Python runs one thread at a time, so each busy run would make the window's long jobs longer still.
"""

from collections.abc import Callable
from time import monotonic, sleep

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS = 25
# After the second, the window may be waiting for the very thread that is giving way.
_LATE_SECONDS, _PATIENT_SECONDS = 0.06, 0.6


class Pulse(QTimer):
    """It also lets an idle window handle Ctrl+C, which Python does only while it is running."""

    last = -_PATIENT_SECONDS

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_MILLISECONDS)
        self.timeout.connect(self._beat)
        self.start()

    def _beat(self) -> None:
        Pulse.last = monotonic()


def give_way(is_wanted: Callable[[], bool]) -> None:
    """On another thread: wait until the window has caught up, or the caller `is_wanted` by it."""
    while _LATE_SECONDS < monotonic() - Pulse.last < _PATIENT_SECONDS and not is_wanted():
        sleep(0.004)
