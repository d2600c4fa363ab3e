"""Choosing a palette, or making one's own."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QDialog, QHBoxLayout, QLabel, QLineEdit, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines.palettes import RAMPS, colours_along, palette_text, ramp
from lab.engines.viewport import OPAQUE
from lab.views.widgets.controls import Button, Choice, describe, fill, label
from lab.views.widgets.dialogs import accepted
from lab.views.widgets.drawing import as_picture
from lab.views.widgets.preferences import changing_preferences, preferences

_NEW = "new"
_MOST_KEPT = 8
_SWATCH = QSize(34, 12)


def swatch(palette: str, size: QSize) -> QPixmap:
    colours = np.array(colours_along(ramp(palette), np.linspace(0, 1, size.width())), np.uint32) | np.uint32(OPAQUE)
    return QPixmap.fromImage(as_picture(np.tile(colours, (size.height(), 1))).copy())


class OwnPaletteDialog(QDialog):
    def __init__(self, parent: QWidget, start: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Your own palette")
        self.text = QLineEdit(" ".join(f"#{colour:06x}" for colour in ramp(start)))
        describe(self.text, "Colours as #ff8800 or by name, with spaces between them")
        self._preview = QLabel()
        self.message = label(role="faint", wrap=True)
        self.use = Button(
            "check", "Use these colours, and keep them in the list", self.accept, text="Use", role="primary"
        )
        row = fill(
            QHBoxLayout(), Button("eyedropper", "Choose one more", self._add, text="Add a colour…"), None, self.use
        )
        heading = label("The colours, from the background to the brightest:")
        fill(QVBoxLayout(self), heading, self.text, self._preview, self.message, row, margins=(16, 14, 16, 14), gap=8)
        self.text.textChanged.connect(self._check)
        self.text.returnPressed.connect(self.use.click)
        self._check()

    def _add(self) -> None:
        if (colour := QColorDialog.getColor(parent=self)).isValid():
            self.text.setText(f"{self.text.text()} {colour.name()}".strip())

    def _check(self) -> None:
        try:
            self._preview.setPixmap(swatch(palette_text(self.text.text()), QSize(440, 36)))
            self.message.clear()
        except LabError as error:
            self.message.setText(str(error))
        self.use.setEnabled(not self.message.text())


class _OwnPalettes(QObject):
    changed = Signal()


_own = _OwnPalettes()


def _own_palettes() -> list[str]:
    """The preferences are a file that anyone can edit."""
    try:
        return [palette_text(text) for text in preferences().own_palettes]
    except LabError:
        return []


class PaletteChoice(Choice):
    """`usual` is the first entry's value and text."""

    chosen = Signal(str)

    def __init__(self, usual: Mapping[str, str], tip: str) -> None:
        super().__init__({}, tip)
        self._usual = usual
        self._last = next(iter(usual))
        self.setIconSize(_SWATCH)
        self.setMaxVisibleItems(30)
        self._list()
        self.activated.connect(self._activated)
        self.currentIndexChanged.connect(self._note)
        _own.changed.connect(self._list)

    def _list(self) -> None:
        own = {text: f"Your own {number}" for number, text in enumerate(_own_palettes(), 1)}
        self.blockSignals(True)
        self.offer({**self._usual, **{name: name for name in RAMPS}, **own, _NEW: "Make your own…"})
        for index in range(len(self._usual), self.count() - 1):
            self.setItemIcon(index, QIcon(swatch(self.itemData(index), _SWATCH)))
        self.setCurrentIndex(max(self.findData(self._last), 0))
        self.blockSignals(False)

    def _note(self) -> None:
        if self.currentData() not in (_NEW, None):
            self._last = self.currentData()

    @property
    def value(self) -> str:
        return self._last

    def show_value(self, palette: str) -> None:
        """One that is not in the list, as from another's file, joins it for now."""
        if self.findData(palette) < 0:
            self.insertItem(self.count() - 1, QIcon(swatch(palette, _SWATCH)), "This run's own", palette)
        self.choose(palette)

    def _activated(self) -> None:
        if self.currentData() == _NEW:
            self.choose(self._last)
            dialog = OwnPaletteDialog(self, next(iter(RAMPS)) if self._last in self._usual else self._last)
            if not accepted(dialog):
                return
            text = palette_text(dialog.text.text())
            with changing_preferences() as chosen:
                chosen.own_palettes = [*(each for each in chosen.own_palettes if each != text), text][-_MOST_KEPT:]
            _own.changed.emit()
            self.show_value(text)
        self.chosen.emit(self._last)
