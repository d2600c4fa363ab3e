"""Messages that float over the picture."""

from collections.abc import Callable
from typing import Self

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.theme import theme

_MILLISECONDS_PER_LETTER = 50
_UNNOTICED_MILLISECONDS = 300


class _Floating(QFrame):
    """Centred over its parent, at a share of its height."""

    def __init__(self, level: float) -> None:
        super().__init__()
        self._level = level
        self._beside_text = 0
        self.setProperty("role", "note")
        self.text = label(wrap=True)

    def float_over(self, parent: QWidget, footer: int = 0) -> Self:
        """`footer` points of the parent's bottom stay clear."""
        self._over = parent
        self._footer = footer
        self.setParent(parent)
        parent.installEventFilter(self)
        self.hide()
        return self

    def _appear(self) -> None:
        self.show()  # until then, a nested layout does not know its height
        self._place()
        self.raise_()

    def _place(self) -> None:
        wanted = self.fontMetrics().horizontalAdvance(self.text.text()) + theme.pixels(self._beside_text)
        room = self._over.size()
        width = min(wanted, theme.pixels(640), room.width() - 24)
        height = self.heightForWidth(width)
        self.setGeometry(
            (room.width() - width) // 2,
            10 + int((room.height() - theme.pixels(self._footer) - height - 20) * self._level),
            width,
            height,
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False


class Banner(_Floating):
    """A note goes away by itself. What the user must not miss, and an error, stay until they are closed."""

    def __init__(self) -> None:
        super().__init__(1.0)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offer: Callable[[], object] = lambda: None
        self.offer_button = Button("", "", lambda: self._offer(), text=" ", role="primary")
        self.close_button = Button("close", "Close (Esc)", self.hide)
        row = fill(QHBoxLayout(self), self.text, self.offer_button, self.close_button, margins=(12, 6, 6, 6))
        row.setStretch(0, 1)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)

    def note(self, message: str, offer: tuple[str, Callable[[], object]] | None = None) -> None:
        """`offer` is the text and the action of a button."""
        self._say(message, "note", offer)
        self._timer.start(2500 + _MILLISECONDS_PER_LETTER * len(message) + (6000 if offer else 0))

    def tell(self, message: str, offer: tuple[str, Callable[[], object]] | None = None) -> None:
        self._say(message, "note", offer)
        self._timer.stop()

    def error(self, message: str) -> None:
        self._say(message, "error", None)
        self._timer.stop()

    def clear_error(self) -> None:
        if self.property("role") == "error":
            self.hide()

    def _say(self, message: str, role: str, offer: tuple[str, Callable[[], object]] | None) -> None:
        self.text.setText(message)
        self.offer_button.setVisible(offer is not None)
        if offer:
            self.offer_button.setText(offer[0])
            self._offer = offer[1]
        self._beside_text = 80 + (round(self.offer_button.sizeHint().width() / theme.magnification) if offer else 0)
        self.setProperty("role", role)
        self.style().polish(self)
        self._appear()


class Waiting(_Floating):
    def __init__(self, level: float, cancel: Callable[[], object] | None = None) -> None:
        super().__init__(level)
        self.bar = QProgressBar(textVisible=False)
        self.cancel_button = Button("close", "Stop waiting for this", self.cancel, text="Cancel")
        column = fill(QVBoxLayout(), self.text, self.bar, gap=8)
        fill(QHBoxLayout(self), column, self.cancel_button, margins=(18, 12, 18, 14), gap=14).setStretch(0, 1)
        self.offer_cancel(cancel)

    def offer_cancel(self, cancel: Callable[[], object] | None) -> None:
        self._cancel = cancel
        self.cancel_button.setVisible(cancel is not None)
        self._beside_text = 260 if cancel else 60

    def cancel(self) -> None:
        if self._cancel and self.isVisible():
            self._cancel()

    def report(self, message: str, done: int, count: int) -> None:
        self.text.setText(message)
        self.bar.setMaximum(count)
        self.bar.setValue(done)
        self._appear()


class Loading(Waiting):
    """It appears only if the wait is long enough to be noticed."""

    def __init__(self) -> None:
        super().__init__(0.3)
        self._timer = QTimer(self, singleShot=True, interval=_UNNOTICED_MILLISECONDS)
        self._timer.timeout.connect(lambda: self.report(self.text.text(), 0, 0))

    def expect(self, message: str) -> None:
        """With no message, the wait is over."""
        self.text.setText(message)
        if message:
            self._timer.start()
        else:
            self._timer.stop()
            self.hide()
