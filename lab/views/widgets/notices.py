"""Messages that float over the picture."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from lab.views.widgets.controls import Button, fill, label

_NOTE_MILLISECONDS = 6000


class _Floating(QFrame):
    """Centred over its parent, at a share of its height."""

    def __init__(self, parent: QWidget, level: float) -> None:
        super().__init__(parent)
        self._over, self._level = parent, level
        self.setProperty("role", "note")
        self.text = label(wrap=True)
        parent.installEventFilter(self)
        self.hide()

    def _appear(self) -> None:
        self._place()
        self.show()
        self.raise_()

    def _place(self) -> None:
        wanted = self.fontMetrics().horizontalAdvance(self.text.text()) + 80
        width = min(wanted, 640, self._over.width() - 24)
        height = self.heightForWidth(width)
        self.setGeometry(
            (self._over.width() - width) // 2,
            10 + int((self._over.height() - height - 20) * self._level),
            width,
            height,
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False


class Banner(_Floating):
    """A note goes away by itself. An error stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, 0.0)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.close_button = Button("close", "Close (Esc)", self.hide)
        fill(QHBoxLayout(self), self.text, self.close_button, margins=(12, 6, 6, 6)).setStretch(0, 1)
        self._timer = QTimer(self, singleShot=True, interval=_NOTE_MILLISECONDS)
        self._timer.timeout.connect(self.hide)

    def note(self, message: str) -> None:
        self._say(message, "note")
        self._timer.start()

    def error(self, message: str) -> None:
        self._say(message, "error")
        self._timer.stop()

    def clear_error(self) -> None:
        if self.property("role") == "error":
            self.hide()

    def _say(self, message: str, role: str) -> None:
        self.text.setText(message)
        self.setProperty("role", role)
        self.style().polish(self)
        self._appear()


class Waiting(_Floating):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, 0.45)
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.bar = QProgressBar(textVisible=False)
        fill(QVBoxLayout(self), self.text, self.bar, margins=(24, 18, 24, 20), gap=12)

    def report(self, message: str, done: int, count: int) -> None:
        self.text.setText(message)
        self.bar.setMaximum(count)
        self.bar.setValue(done)
        self._appear()
