"""Browsing a catalogue of Lenia creatures by name."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.engines.merge.families.lenia import FAMILY
from lab.engines.merge.family import Rule
from lab.engines.merge.painting import Style, likeness
from lab.engines.viewport import OPAQUE
from lab.formats.lenia import Creature, parse_catalogue, read_catalogue
from lab.views.tabs.breeding.portraits import Portraits
from lab.views.widgets.controls import Button, describe, fill, label
from lab.views.widgets.dialogs import Popup
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails, illustrate

CATALOGUES = "Lenia catalogues (*.json);;All files (*)"
_SIDE = 96
_MOST_SHOWN = 1000


class CatalogueDialog(Popup):
    chosen = Signal(Rule)
    looked_at = Signal(Rule)

    def __init__(self, parent: QWidget, path: Path, style: Style) -> None:
        creatures = parse_catalogue(read_catalogue(path))
        super().__init__(parent, path.name, 1000, 680)
        self._creatures = creatures
        self._style = style
        self._shown: list[Creature] = []
        self._blank = np.full((_SIDE, _SIDE), OPAQUE | theme.palette.line, np.uint32)
        self._portraits = Portraits(self, self._portrait)
        self.search = QLineEdit(placeholderText="Search by name, code or group", clearButtonEnabled=True)
        describe(self.search, "Show only the creatures that have these words")
        self.search.textChanged.connect(self._fill)
        self.list = Thumbnails(QSize(_SIDE, _SIDE), 3, 40)
        self.list.itemSelectionChanged.connect(self._selection_changed)
        self.list.itemActivated.connect(lambda: self._hand_over(to_pool=False))
        self.look = Button(
            "magnify", "Run it large", partial(self._hand_over, to_pool=False), text="Look closer", role="primary"
        )
        self.add = Button(
            "tray-arrow-down", "Breed from it", partial(self._hand_over, to_pool=True), text="Add to the pool"
        )
        self.message = label(role="faint", wrap=True)
        row = fill(QHBoxLayout(), self.look, self.add, self.message, gap=8)
        row.setStretch(2, 1)
        fill(QVBoxLayout(self), self.search, self.list, row, margins=(12, 12, 12, 12), gap=8)
        self._fill()

    def _portrait(self, creature: Creature) -> Image:
        try:
            return likeness(FAMILY.creature(creature), self._style, _SIDE)
        except LabError:  # choosing it says what is wrong
            return self._blank

    def _fill(self) -> None:
        words = self.search.text().casefold().split()
        texts = ((each, f"{each.name} {each.code} {each.group}".casefold()) for each in self._creatures)
        self._portraits.cancel()
        self.list.clear()
        self._shown = [each for each, text in texts if all(word in text for word in words)]
        for row, creature in enumerate(self._shown[:_MOST_SHOWN]):
            self._portraits.request(creature, partial(illustrate, self.list.add(row, creature.name, self._blank)))
        self._selection_changed()

    def _selected(self) -> Creature | None:
        return next((self._shown[index.row()] for index in self.list.selectedIndexes()), None)

    def _selection_changed(self) -> None:
        creature = self._selected()
        self.look.setEnabled(creature is not None)
        self.add.setEnabled(creature is not None)
        if creature:
            self.message.setText(", ".join(filter(None, (creature.name, creature.code, creature.group))))
        else:
            self.message.setText(f"{self.list.count():,} of {len(self._creatures):,} creatures")

    def _hand_over(self, *, to_pool: bool) -> None:
        if (creature := self._selected()) is None:
            return
        try:
            rule = FAMILY.creature(creature)
        except LabError as error:
            self.message.setText(str(error))
            return
        self.accept()
        if to_pool:
            self.chosen.emit(FAMILY.fitted(rule, FAMILY.usual_side))
        else:
            self.looked_at.emit(FAMILY.alone(rule))

    def done(self, result: int) -> None:
        self._portraits.cancel()
        super().done(result)
