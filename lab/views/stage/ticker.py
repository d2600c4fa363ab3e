"""The clock of what moves between steps."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer

from lab.views.stage.canvas import AnyCanvas

_FULL_SPEED_MILLISECONDS = 200


class Ticker(QTimer):
    """`tick` gets the seconds that it stands for. At full speed ticks are few, to leave the run its time."""

    def __init__(self, canvas: AnyCanvas, milliseconds: int, tick: Callable[[float], object]) -> None:
        super().__init__(canvas, interval=milliseconds, timerType=Qt.TimerType.PreciseTimer)
        self._canvas = canvas
        self._usual = milliseconds
        self._tick = tick
        self.timeout.connect(self._sound)

    def _sound(self) -> None:
        self._tick(self.interval() / 1000)
        is_racing = self._canvas.playing and self._canvas.control.is_at_full_speed()
        if (wanted := _FULL_SPEED_MILLISECONDS if is_racing else self._usual) != self.interval():
            self.setInterval(wanted)
