"""All 256 rules at a glance."""

from typing import cast

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout, QWidget

from lab.engines.elementary.engine import first_row, ink_of_ones
from lab.engines.elementary.rows import equivalents, grown, unpacked
from lab.engines.elementary.settings import ElementarySettings
from lab.engines.viewport import OPAQUE
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.dialogs import Popup
from lab.views.widgets.theme import colour, theme
from lab.views.widgets.thumbnails import Thumbnails

_WIDTH, _ROWS, _CELL = 47, 24, 2
_RELATIONS = "mirrored", "with 0 and 1 swapped", "with both"


class RuleGallery(Popup):
    chosen = Signal(int)

    def __init__(self, parent: QWidget, settings: ElementarySettings) -> None:
        super().__init__(parent, "All 256 rules", 920, 640)
        self.list = Thumbnails(QSize(_WIDTH, _ROWS) * _CELL, 1, 14)
        is_random, palette = settings.start == "random", theme.palette
        first = first_row(ElementarySettings(width=_WIDTH, start="random" if is_random else "one"), 1)
        inks, scale = (
            np.array([OPAQUE | palette.field, OPAQUE | ink_of_ones(palette)], np.uint32),
            round(_CELL * self.devicePixelRatioF()),
        )
        for rule in range(256):
            cells = unpacked(grown(first, _ROWS, rule, wraps=is_random), _WIDTH)
            least = min(equivalents(rule))
            caption = f"{rule}  (like {least})" if least < rule else str(rule)
            item = self.list.add(rule, caption, inks[cells.repeat(scale, 0).repeat(scale, 1)], scale / _CELL)
            item.setForeground(colour(palette.faint if least < rule else palette.text))
        self.message = label(wrap=True)
        self.distinct = QCheckBox("Only the 88 that differ")
        self.distinct.toggled.connect(self._filter)
        self.use = Button("check", "Run this rule", self.accept, text="Use this rule", role="primary")
        row = fill(QHBoxLayout(), self.message, self.distinct, self.use, gap=12)
        row.setStretch(0, 1)
        fill(QVBoxLayout(self), self.list, row, margins=(12, 12, 12, 12), gap=8)
        self.list.currentRowChanged.connect(self._mark_equivalents)
        self.list.itemActivated.connect(self.accept)
        self.accepted.connect(lambda: self.chosen.emit(cast(int, self.list.key)))
        self.list.setCurrentRow(settings.rule)

    def _filter(self) -> None:
        for rule in range(256):
            self.list.setRowHidden(rule, self.distinct.isChecked() and min(equivalents(rule)) < rule)

    def _mark_equivalents(self, rule: int) -> None:
        others = {
            other: how
            for other, how in reversed(list(zip(equivalents(rule), _RELATIONS, strict=True)))
            if other != rule
        }
        for each in range(256):
            self.list.item(each).setBackground(
                QBrush(colour(theme.palette.orange, 0.45)) if each in others else QBrush()
            )
        alike = ", ".join(f"{other} {how}" for other, how in reversed(others.items()))
        self.message.setText(f"Rule {rule} is {alike}." if others else f"Rule {rule} has no equivalent but itself.")
