"""The strip of tools above a picture."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from lab.views.widgets.controls import Button, fill

_WORDED = Qt.ToolButtonStyle.ToolButtonTextBesideIcon


class ToolStrip(QWidget):
    """Where it is narrow its buttons lose their words, the last ones first. None is a spring."""

    def __init__(self, *tools: QWidget | None) -> None:
        super().__init__()
        self._row = fill(QHBoxLayout(self), *tools, margins=(10, 5, 10, 5))
        self._row.setSizeConstraint(QHBoxLayout.SizeConstraint.SetNoConstraint)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._worded = [tool for tool in tools if isinstance(tool, Button) and tool.toolButtonStyle() == _WORDED]
        self._worded.sort(key=lambda button: button.property("role") != "primary")
        for tool in filter(None, tools):
            if tool.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored:
                self._row.setStretchFactor(tool, 1)
        self._fitted: object = None

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        if (self.width(), self._row.sizeHint()) == self._fitted:
            return
        for button in self._worded:
            button.setToolButtonStyle(_WORDED)
        for button in reversed(self._worded):
            if self._row.sizeHint().width() > self.width():
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self._fitted = self.width(), self._row.sizeHint()
