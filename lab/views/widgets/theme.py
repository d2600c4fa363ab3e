"""Light and dark, and the size of text. Pictures and plots take their colours from the same `Palette`."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from string import Template
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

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
    """It goes with its parent, and so does its connection."""

    def __init__(self, parent: QWidget, action: Callable[[], object]) -> None:
        super().__init__(parent)
        self._action = action

    def act(self) -> None:
        self._action()


class Theme(QObject):
    changed = Signal()
    magnified = Signal()
    magnification = 1.0
    palette: Palette = DARK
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
            self.magnified.emit()

    def magnify_by(self, notches: int) -> None:
        notch = MAGNIFICATIONS.index(self.magnification) + notches
        self.magnify(MAGNIFICATIONS[min(max(notch, 0), len(MAGNIFICATIONS) - 1)])

    def keep_sized(self, widget: QWidget, size: Callable[[], object]) -> None:
        """Call `size` now, and whenever the size of text changes."""
        self.magnified.connect(_Follower(widget, size).act)
        size()

    def use(self, palette: Palette) -> None:
        self.palette = palette
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if not app.styleSheet():
            app.setStyle("Fusion")
        # Qt restyles several times faster from no sheet than from another.
        app.setStyleSheet("")
        app.setPalette(self._widget_palette())
        font = QFont(self.plain_font)
        font.setPointSizeF(font.pointSizeF() * self.magnification)
        app.setFont(font)
        names = {name: colour(value).name() for name, value in vars(palette).items()}
        sheet = Template(resource_text("style.qss")).substitute(names)
        app.setStyleSheet(re.sub(r"(radius: )?(\d+)px", self._magnified_length, sheet))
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
