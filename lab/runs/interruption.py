"""Ctrl+C as a flag, so that work stops between steps and not in the middle of one."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lab.usercode.failures import interrupt

# The user's own code is stopped where it is, once it has run for this long.
_RUNAWAY_SECONDS = 1.0


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    pressed = threading.Event()
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or usual is None:
        yield pressed
        return

    def take_note(*_: object) -> None:
        pressed.set()
        interrupt(_RUNAWAY_SECONDS)

    signal.signal(signal.SIGINT, take_note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
