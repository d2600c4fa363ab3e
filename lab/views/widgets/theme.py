"""Light and dark, and the size of text. Pictures and plots take their colours from the same `Palette`.

The application has no style sheet, because a change to that restyles every widget of every hidden tab. Each part of a
window is given its own by `Theme.dress`, and a hidden part catches up when it is next shown.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from inspect import ismethod
from itertools import count
from pathlib import Path
from string import Template
from typing import Any, cast
from weakref import WeakMethod

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QGraphicsView, QWidget

from lab.core.colours import DARK, LIGHT, Palette
from lab.core.resources import resource_text

MAGNIFICATIONS = (1.0, 1.25, 1.5, 1.75, 2.0, 2.25, 2.5, 3.0)


def colour(rgb: int, opacity: float = 1.0) -> QColor:
    return QColor(rgb >> 16 & 255, rgb >> 8 & 255, rgb & 255, round(255 * opacity))


@cache
def _icon_font() -> Any:
    """Loading all of QtAwesome's fonts would take 50 ms longer."""
    import qtawesome

    folder = Path(qtawesome.__file__).with_name("fonts")
    font, codes = (next(folder.glob(f"materialdesignicons6-*.{suffix}")).name for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, codes))


class _Follower(QObject):
    """An action for a widget of a dressed part. It goes with the widget."""

    _numbers = count()

    def __init__(self, widget: QWidget, action: Callable[[], object], *, is_for_size: bool) -> None:
        super().__init__(widget)
        # PySide crashes if Qt deletes a widget whose child holds the last reference to it.
        self._action = WeakMethod(action) if ismethod(action) else lambda: action
        self.is_for_size = is_for_size
        self.number = next(self._numbers)

    def act(self) -> None:
        if action := self._action():
            action()


class _Outfit(QObject):
    """Keeps its parent, a part of a window, in the present theme while that is on show."""

    def __init__(self, part: QWidget) -> None:
        super().__init__(part)
        self._magnification = theme.magnification
        self._restyle()
        # They were measured without a sheet.
        self._call_followers(for_size=True)
        part.installEventFilter(self)
        theme.changed.connect(self._catch_up_if_shown)

    @property
    def _part(self) -> QWidget:
        return cast(QWidget, self.parent())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._catch_up()
        return False

    def _catch_up_if_shown(self) -> None:
        if self._part.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._sheet is theme.sheet:
            return
        self._restyle()
        self._call_followers(for_size=False)
        if self._magnification != theme.magnification:
            self._magnification = theme.magnification
            self._call_followers(for_size=True)

    def _restyle(self) -> None:
        self._sheet: str = theme.sheet
        # Qt restyles several times faster from no sheet than from another.
        self._part.setStyleSheet("")
        # The application's font does not get past a style sheet, and dropping one brings an old font back.
        self._part.setFont(QApplication.font())
        for view in self._part.findChildren(QGraphicsView):
            # What floats over a view would inherit that view's plain font.
            for child in view.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
                if child is not view.viewport():
                    child.setFont(QApplication.font())
        self._part.setStyleSheet(theme.sheet)

    def _call_followers(self, *, for_size: bool) -> None:
        """In the order of their making, since one may measure what an earlier one has sized."""
        for follower in sorted(self._part.findChildren(_Follower), key=lambda each: each.number):
            if follower.is_for_size == for_size:
                follower.act()


class Theme(QObject):
    changed = Signal()
    magnification = 1.0
    palette: Palette = DARK
    # Empty until the theme has been started.
    sheet = ""
    was_chosen = False

    def start(self, dark: bool | None) -> None:
        """With None, as the system prefers."""
        if dark is None:
            dark = QApplication.styleHints().colorScheme() != Qt.ColorScheme.Light
        self.use(DARK if dark else LIGHT)

    def toggle(self) -> None:
        self.was_chosen = True
        self.start(not self.palette.dark)

    @cached_property
    def plain_font(self) -> QFont:
        """The system's, at a magnification of 1. Every property is set, so that no widget inherits another."""
        system = QApplication.font()
        font = QFont(system.family())
        font.setPointSizeF(system.pointSizeF())
        return font

    def pixels(self, points: float) -> int:
        return round(points * self.magnification)

    def magnify(self, magnification: float) -> None:
        """To the nearest of `MAGNIFICATIONS`."""
        nearest = min(MAGNIFICATIONS, key=lambda each: abs(each - magnification))
        if nearest != self.magnification:
            self.magnification = nearest
            self.use(self.palette)

    def magnify_by(self, notches: int) -> None:
        notch = MAGNIFICATIONS.index(self.magnification) + notches
        self.magnify(MAGNIFICATIONS[min(max(notch, 0), len(MAGNIFICATIONS) - 1)])

    def dress(self, *parts: QWidget) -> None:
        """Style these and all that is in them. No dressed part may lie in another."""
        for part in parts:
            if not part.styleSheet():
                _Outfit(part)

    def on_change(self, widget: QWidget, action: Callable[[], object]) -> None:
        """Call `action` whenever `widget` has been given other colours or another size of text."""
        _Follower(widget, action, is_for_size=False)

    def on_magnify(self, widget: QWidget, action: Callable[[], object]) -> None:
        _Follower(widget, action, is_for_size=True)

    def keep_sized(self, widget: QWidget, size: Callable[[], object]) -> None:
        """Call `size` now, and whenever the size of text changes."""
        self.on_magnify(widget, size)
        size()

    def use(self, palette: Palette) -> None:
        self.palette = palette
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if not self.sheet:
            app.setStyle("Fusion")
        app.setPalette(self._widget_palette())
        font = QFont(self.plain_font)
        font.setPointSizeF(font.pointSizeF() * self.magnification)
        app.setFont(font)
        names = {name: colour(value).name() for name, value in vars(palette).items()}
        sheet = Template(resource_text("style.qss")).substitute(names)
        self.sheet = re.sub(r"(radius: )?(\d+)px", self._magnified_length, sheet)
        self.changed.emit()

    def _magnified_length(self, found: re.Match[str]) -> str:
        # Qt draws no corner whose radius is over half the side, as it could be after rounding.
        spare = 1 if found[1] and self.magnification > 1 else 0
        return f"{found[1] or ''}{int(int(found[2]) * self.magnification) - spare}px"

    def _widget_palette(self) -> QPalette:
        chosen, role = self.palette, QPalette.ColorRole
        result = QPalette(colour(chosen.panel), colour(chosen.window))
        for rgb, roles in (
            (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
            (chosen.panel, (role.Base, role.AlternateBase, role.ToolTipBase)),
            (chosen.accent, (role.Highlight, role.Accent, role.Link)),
            (chosen.field, (role.HighlightedText,)),
            (chosen.faint, (role.PlaceholderText,)),
        ):
            for each in roles:
                result.setColor(each, colour(rgb))
        for each in (role.WindowText, role.Text, role.ButtonText):
            result.setColor(QPalette.ColorGroup.Disabled, each, colour(chosen.faint, 0.55))
        return result

    def icon(self, name: str, *, on_accent: bool = False) -> QIcon:
        """One of the Material Design Icons."""
        ink = colour(self.palette.field if on_accent else self.palette.text)
        made: QIcon = _icon_font().icon(f"mdi6.{name}", color=ink, color_disabled=colour(self.palette.faint, 0.5))
        return made


theme = Theme()
