"""The strip above the tabs that offers to stop the user's code, or to let it run."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QHBoxLayout

from lab.views.widgets.controls import Button, fill, label


class CodeBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "note")
        self._action: Callable[[], object] = lambda: None
        self.text = label(wrap=True)
        self.button = Button("", "", lambda: self._action(), text=" ", role="primary")
        fill(QHBoxLayout(self), self.text, self.button, margins=(12, 5, 10, 5), gap=12).setStretch(0, 1)
        self.hide()

    def offer(self, message: str, button: str, action: Callable[[], object]) -> None:
        self.text.setText(message)
        self.button.setText(button.replace("&", "&&"))
        self._action = action
        self.show()
