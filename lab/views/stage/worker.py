"""The thread on which one tab's player runs."""

from collections.abc import Callable

from PySide6.QtCore import QThread, Signal

from lab.runs.player import Listener, Player
from lab.runs.session import Session
from lab.views.stage.pulse import give_way


class Worker(QThread):
    updated = Signal()
    stopped = Signal(str)
    failed = Signal(str)
    remarked = Signal(str)
    planning = Signal(bool)
    _called = Signal(object)

    def __init__(self, open_session: Callable[[], Session]) -> None:
        super().__init__()
        signals = self.updated, self.stopped, self.failed, self.remarked, self.planning, self._called
        self.player = Player(open_session, Listener(*(signal.emit for signal in signals)))
        self._is_closing = False
        self._called.connect(self._call)

    def _call(self, function: Callable[[], object]) -> None:
        if not self._is_closing:
            function()

    def run(self) -> None:
        while not self._is_closing:
            self.player.wake.clear()
            if (seconds := self.player.turn()) > 0 and not self._is_closing:
                self.player.wake.wait(min(seconds, 1.0))
            give_way(lambda: self._is_closing)

    def close(self) -> Session | None:
        """Stop and hand the session over, with every command that was sent carried out."""
        self._is_closing = True
        self.player.wake.set()
        self.wait()
        return self.player.flush()

    def reopen(self) -> None:
        """Go on after `close`, if it had been started."""
        self._is_closing = False
        if self.isFinished():
            self.start()
