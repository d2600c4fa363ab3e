"""Small widgets with the manners that the whole window shares."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache

from PySide6.QtCore import QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QFocusEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QValidator,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QDoubleSpinBox,
    QLabel,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QSlider,
    QStyle,
    QToolButton,
    QWidget,
)

from lab.core.colours import Palette
from lab.core.errors import excerpt
from lab.core.numbers import describe_range, plain_number
from lab.views.widgets.theme import theme


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Never read as markup, so it can show a user's text."""
    made = QLabel(text, wordWrap=wrap, indent=0, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    return made


class NameLabel(QLabel):
    """Of a file. It takes the spare room of its row, and where that is too little it leaves out the name's middle."""

    _LONGEST = 220

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "faint")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    @property
    def shown_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(min(metrics.horizontalAdvance(self.text()) + 2, theme.pixels(self._LONGEST)), metrics.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.shown_text)


def menu_text(text: str) -> str:
    """In a menu, & would mark a shortcut."""
    return text.replace("&", "&&")


def native_keys(text: str) -> str:
    """On a Mac, Qt takes the Command key for Ctrl."""
    return re.sub(r"\bCtrl(?=\+|\*\*)", "Cmd", text) if sys.platform == "darwin" else text


def describe(control: QWidget, tip: str) -> None:
    control.setToolTip(tip := native_keys(tip))
    control.setAccessibleName(tip)


def fit_width(widget: QWidget, text: str, extra: int = 0) -> None:
    """Room for a text and some points more, whatever the size of text."""
    theme.keep_sized(
        widget, lambda: widget.setFixedWidth(widget.fontMetrics().horizontalAdvance(text) + theme.pixels(extra))
    )


def reveal(tool: QWidget, shown: bool) -> None:
    """A canvas that only draws, such as a fork's twin, has no tool strip. Its tools would open as windows."""
    tool.setVisible(shown and tool.parent() is not None)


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


@lru_cache(maxsize=256)
def _drawn_icon(name: str, on_accent: bool, side: int, palette: Palette) -> QIcon:
    """An icon of the font would run Python at every repaint, and complain in a button that is squeezed to nothing."""
    of_font, drawn = theme.icon(name, on_accent=on_accent), QIcon()
    for density in {screen.devicePixelRatio() for screen in QGuiApplication.screens()}:
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Disabled):
            drawn.addPixmap(of_font.pixmap(QSize(side, side), density, mode), mode)
    return drawn


class Button(QToolButton):
    """Takes the focus from Tab but not from a click, so Space and Enter go on driving the run."""

    def __init__(
        self, icon: str, tip: str, action: Callable[[], object] | None = None, *, text: str = "", role: str = ""
    ) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setText(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if text and icon:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        if action:
            self.clicked.connect(lambda: action())
        self.depict(icon, tip)
        theme.on_change(self, self._paint_icon)

    def depict(self, icon: str, tip: str) -> None:
        self._icon = icon
        self.setToolTip(tip := native_keys(tip))
        self.setAccessibleName(self.text() or tip)
        self._paint_icon()

    def _paint_icon(self) -> None:
        self.setIconSize(QSize(18, 18) * theme.magnification)
        if self._icon:
            self.setIcon(
                _drawn_icon(self._icon, self.property("role") == "primary", self.iconSize().width(), theme.palette)
            )


def toggle(icon: str, text: str, tip: str, changed: Callable[[], object], *, on: bool = False) -> Button:
    button = Button(icon, tip, text=text)
    button.setCheckable(True)
    button.setChecked(on)
    button.toggled.connect(lambda: changed())
    return button


class ToolSet:
    """Tools of which one is in hand, at first the first. Each has an icon, a text and a tip."""

    def __init__(
        self, owner: QObject, tools: Mapping[str, tuple[str, str, str]], changed: Callable[[], object]
    ) -> None:
        group = QButtonGroup(owner)
        self.buttons = {
            name: toggle(*texts, lambda: None, on=name == next(iter(tools))) for name, texts in tools.items()
        }
        for button in self.buttons.values():
            group.addButton(button)
        group.buttonToggled.connect(lambda _, taken: taken and changed())

    @property
    def name(self) -> str:
        return next(name for name, button in self.buttons.items() if button.isChecked())


def menu_button(icon: str, text: str, tip: str, add_entries: Callable[[QMenu], None]) -> Button:
    """Its menu is filled afresh each time that it opens."""
    button = Button(icon, tip, text=text)
    button.setMenu(menu := QMenu(button))
    button.setPopupMode(Button.ToolButtonPopupMode.InstantPopup)
    menu.aboutToShow.connect(menu.clear)
    # Qt leaves the button looking hovered.
    menu.aboutToHide.connect(lambda: button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    menu.aboutToShow.connect(lambda: add_entries(menu))
    return button


class Layers(Button):
    """A menu of things to show or hide."""

    def __init__(self) -> None:
        super().__init__("layers-outline", "Choose what is shown", text="Show")
        self.setMenu(QMenu(self))
        self.setPopupMode(Button.ToolButtonPopupMode.InstantPopup)

    def add(self, text: str, changed: Callable[[], object]) -> QAction:
        action = QAction(text, self, checkable=True, checked=True)
        action.toggled.connect(lambda: changed())
        self.menu().addAction(action)
        return action


class _NoWheel:
    """Scrolling the sidebar past a control must not change it."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Choice(_NoWheel, QComboBox):
    def __init__(self, options: Mapping[str, str], tip: str) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self, tip)
        self._options: Mapping[str, str] = {}
        self.offer(options)

    def offer(self, options: Mapping[str, str]) -> None:
        if options != self._options:
            self._options = options
            self.clear()
            for value, text in options.items():
                self.addItem(text, value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self.findData(value))


class Slider(_NoWheel, QSlider):
    """A click puts the handle under the mouse."""

    HANDLE = 14

    def __init__(self, top: int, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(top)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(self, tip)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            handle = theme.pixels(self.HANDLE)
            along = round(event.position().x()) - handle // 2
            self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), along, self.width() - handle))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class TextBox(QLineEdit):
    def __init__(self) -> None:
        super().__init__()
        self.editingFinished.connect(self._end_typing)

    def _end_typing(self) -> None:
        self.setModified(False)

    def display(self, text: str) -> None:
        """The answer to an earlier edit may come late, and must not land in the middle of the next."""
        if text != self.text() and not (self.hasFocus() and self.isModified()):
            self.setText(text)
            self.home(False)


class NumberBox(_NoWheel, QDoubleSpinBox):
    """Takes any typing, and then either the number or nothing. Qt's own drops the keys that it dislikes."""

    refused = Signal(str)

    def __init__(self, low: float, high: float, tip: str, *, whole: bool = True) -> None:
        super().__init__(decimals=0 if whole else 9)
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setRange(low, high)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        if not whole:
            self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        describe(self, tip)

    def display(self, value: float) -> None:
        """Setting the value that it has already would wipe out what is being typed."""
        if round(value, 9) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def _read(self, text: str) -> float | None:
        if text and text == self.specialValueText():
            return self.minimum()
        try:
            value = float(plain_number(text, whole=not self.decimals()))
        except ValueError:
            return None
        return value if self.minimum() <= value <= self.maximum() and (self.decimals() or value % 1 == 0) else None

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return (
            QValidator.State.Intermediate if self._read(text) is None else QValidator.State.Acceptable,
            text,
            position,
        )

    def valueFromText(self, text: str) -> float:
        # The text may show fewer digits than the value has.
        value = None if text == self.textFromValue(self.value()) else self._read(text)
        return self.value() if value is None else value

    def textFromValue(self, value: float) -> str:
        return f"{value:.0f}" if value % 1 == 0 else f"{value:.5g}"

    def _refuses(self) -> bool:
        if self._read(text := self.text()) is not None:
            return False
        self.setValue(self.value())
        allowed = describe_range(self.minimum(), self.maximum(), whole=not self.decimals())
        self.refused.emit(f"That must be {allowed}, not {excerpt(text)}.")
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or not self._refuses():
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._refuses()
        super().focusOutEvent(event)
