"""Small widgets with the manners that the whole window shares."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QDoubleSpinBox, QLabel, QSlider, QStyle, QToolButton, QWidget

from lab.views.theme import theme


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Never read as markup, so it can show a user's text."""
    made = QLabel(text, wordWrap=wrap, indent=0, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    return made


def describe(control: QWidget, tip: str) -> None:
    control.setToolTip(tip)
    control.setAccessibleName(tip)


def fill(
    layout: QBoxLayout, *items: QWidget | QBoxLayout | None, margins: tuple[int, ...] = (0, 0, 0, 0), gap: int = 4
) -> QBoxLayout:
    """Add widgets and layouts. None is a spring."""
    layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


class Button(QToolButton):
    """Takes the focus from Tab but not from a click, so Space and Enter go on driving the run."""

    def __init__(
        self, icon: str, tip: str, action: Callable[[], object] | None = None, *, text: str = "", role: str = ""
    ) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setText(text)
        self.setIconSize(QSize(18, 18))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        if action:
            self.clicked.connect(lambda: action())
        self.depict(icon, tip)
        theme.changed.connect(self._paint_icon)

    def depict(self, icon: str, tip: str) -> None:
        self._icon = icon
        self.setToolTip(tip)
        self.setAccessibleName(self.text() or tip)
        self._paint_icon()

    def _paint_icon(self) -> None:
        self.setIcon(theme.icon(self._icon, on_accent=self.property("role") == "primary"))


def toggle(icon: str, text: str, tip: str, changed: Callable[[], object], *, on: bool = False) -> Button:
    button = Button(icon, tip, text=text)
    button.setCheckable(True)
    button.setChecked(on)
    button.toggled.connect(lambda: changed())
    return button


class _NoWheel(QObject):
    """Scrolling the sidebar past a control must not change it."""

    def __init__(self, control: QWidget) -> None:
        super().__init__(control)
        control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False


class Choice(QComboBox):
    def __init__(self, options: Mapping[str, str], tip: str) -> None:
        super().__init__()
        _NoWheel(self)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self, tip)
        for value, text in options.items():
            self.addItem(text, value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self.findData(value))


class Slider(QSlider):
    """A click puts the handle under the mouse."""

    def __init__(self, top: int, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(top)
        _NoWheel(self)
        describe(self, tip)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            handle = 14
            along = round(event.position().x()) - handle // 2
            self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), along, self.width() - handle))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class NumberBox(QDoubleSpinBox):
    """Reports a typed number once it is complete, and shows no trailing zeros."""

    def __init__(self, low: float, high: float, decimals: int, tip: str) -> None:
        super().__init__(decimals=decimals)
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        _NoWheel(self)
        self.setRange(low, high)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        if decimals:
            self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        describe(self, tip)

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        return text.rstrip("0").removesuffix(self.locale().decimalPoint()) if self.decimals() else text
