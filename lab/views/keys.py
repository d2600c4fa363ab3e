"""The keys that are the same in every tab."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit

if TYPE_CHECKING:
    from lab.views.tab import Tab


def press(tab: "Tab", event: QKeyEvent) -> None:
    """Keys that the focused control had no use for."""
    key = event.key()
    if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
        if isinstance(tab.focusWidget(), QAbstractSpinBox | QLineEdit):
            tab.canvas.setFocus()
        elif not event.isAutoRepeat():
            tab.toggle_play()
    elif key == Qt.Key.Key_Space:
        tab.step()
    elif key == Qt.Key.Key_B and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
        tab.step_back()
    elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
        tab.transport.change_speed(-1 if key == Qt.Key.Key_Minus else 1)
    elif key == Qt.Key.Key_Escape:
        tab.banner.hide()
        tab.canvas.setFocus()
        event.ignore()  # the window may be showing only the picture
    elif key in (Qt.Key.Key_F, Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight) and not tab.canvas.hasFocus():
        tab.canvas.keyPressEvent(event)
    else:
        event.ignore()
