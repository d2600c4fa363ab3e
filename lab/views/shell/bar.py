"""A strip above the tabs, with a message and one button."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QHBoxLayout

from lab.views.widgets.controls import Button, fill, label, menu_text


class Bar(QFrame):
    """It is hidden until it has something to offer."""

    def __init__(self, role: str, tip: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        self._action: Callable[[], object] = lambda: None
        self.text = label(wrap=True)
        self.button = Button("", tip, lambda: self._action(), text=" ", role="primary")
        fill(QHBoxLayout(self), self.text, self.button, margins=(12, 5, 10, 5), gap=12).setStretch(0, 1)
        self.hide()

    def offer(self, message: str, button: str, action: Callable[[], object]) -> None:
        self.text.setText(message)
        self.button.setText(menu_text(button))
        self.button.setAccessibleName(button)
        self._action = action
        self.show()
