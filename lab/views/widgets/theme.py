"""Light and dark, for widgets. Pictures and plots take their colours from the same `Palette`."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from lab.core.colours import DARK, LIGHT, Palette
from lab.core.resources import resource_text


def colour(rgb: int, opacity: float = 1.0) -> QColor:
    return QColor(rgb >> 16 & 255, rgb >> 8 & 255, rgb & 255, round(255 * opacity))


@cache
def _icon_font() -> Any:
    """Loading all of QtAwesome's fonts would take 50 ms longer."""
    import qtawesome

    folder = Path(qtawesome.__file__).with_name("fonts")
    font, codes = (next(folder.glob(f"materialdesignicons6-*.{suffix}")).name for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, codes))


class Theme(QObject):
    changed = Signal()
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

    def use(self, palette: Palette) -> None:
        self.palette = palette
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if not app.styleSheet():
            app.setStyle("Fusion")
        # Qt restyles several times faster from no sheet than from another.
        app.setStyleSheet("")
        app.setPalette(self._widget_palette())
        names = {name: colour(value).name() for name, value in vars(palette).items()}
        app.setStyleSheet(Template(resource_text("style.qss")).substitute(names))
        self.changed.emit()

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
