"""The gallery: the user's own universes, and the starters."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines.merge import gallery
from lab.engines.merge.gallery import Exhibit
from lab.engines.merge.painting import portrait
from lab.engines.merge.rules import Rule, starters
from lab.engines.viewport import OPAQUE
from lab.formats.recycling import restore
from lab.views.tabs.breeding.portraits import Portraits
from lab.views.tabs.merge.common import name_and_keep
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.dialogs import Popup, choose_file, choose_new_file
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails, illustrate

_FILES, _SIDE = "Galleries and rules (*.txt *.csv *.rule);;All files (*)", 96
_HINT = "Select universes to add to the pool. A double click looks closer."


class GalleryDialog(Popup):
    chosen = Signal(Rule)
    looked_at = Signal(Rule)

    def __init__(self, parent: QWidget, colours: str) -> None:
        super().__init__(parent, "Gallery", 930, 600)
        self._portraits = Portraits(self, lambda rule: portrait(rule, colours))
        self._own: list[Exhibit] = []
        self._shown: list[Exhibit] = []
        self._deleted: list[list[Path]] = []
        self.list = Thumbnails(QSize(_SIDE, _SIDE), 2, 28)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.itemSelectionChanged.connect(self._selection_changed)
        self.list.itemActivated.connect(self._look_closer)
        self.message = label(_HINT, "faint", wrap=True)

        def button(icon: str, text: str, tip: str, action: Callable[[], object], role: str = "") -> Button:
            return Button(icon, tip, lambda: self._attempt(action), text=text, role=role)

        self.add = button(
            "tray-arrow-down", "Add to the pool", "Run these in the multiverse, picked", self._add, "primary"
        )
        self.look = button("magnify", "Look closer", "Run it large", self._look_closer)
        self.rename = button("pencil-outline", "Rename", "Give it another name", self._rename)
        self.delete = button("delete-outline", "Delete", "Take these out of your gallery", self._delete)
        self.undo = button("undo", "Undo", "Bring back what you deleted", self._undo)
        self.bring_in = button("import", "Import", "Add the rules in a text file to your gallery", self._import)
        self.send_out = button("export", "Export", "Write the selected universes, or else all yours", self._export)
        edits = self.add, self.look, self.rename, self.delete, self.undo
        row = fill(QHBoxLayout(), *edits, None, self.bring_in, self.send_out)
        fill(QVBoxLayout(self), self.list, self.message, row, margins=(12, 12, 12, 12), gap=8)
        self._fill()

    def _fill(self) -> None:
        self._portraits.cancel()
        self.list.clear()
        self.undo.setEnabled(bool(self._deleted))
        self._own = gallery.exhibits()
        self._shown = [*self._own, *(Exhibit(each.name, each.rule) for each in starters().values())]
        blank = np.full((_SIDE, _SIDE), OPAQUE | theme.palette.line, np.uint32)
        for row, exhibit in enumerate(self._shown):
            item = self.list.add(row, f"★ {exhibit.name}" if row < len(self._own) else exhibit.name, blank)
            self._portraits.request(exhibit.rule, partial(illustrate, item))
        self._selection_changed()

    def _rows(self) -> list[int]:
        return sorted(index.row() for index in self.list.selectedIndexes())

    def _selected(self) -> list[Exhibit]:
        return [self._shown[row] for row in self._rows()]

    def _selection_changed(self) -> None:
        rows = self._rows()
        all_own = bool(rows) and rows[-1] < len(self._own)
        for button, applies in ((self.add, rows), (self.look, len(rows) == 1), (self.delete, all_own)):
            button.setEnabled(bool(applies))
        self.send_out.setText("Export selected" if rows else "Export all yours")
        self.rename.setEnabled(all_own and len(rows) == 1)
        if len(rows) != 1:
            self.message.setText(_HINT)
            return
        credit = "Your own" if all_own else f"From {list(starters().values())[rows[0] - len(self._own)].credit}"
        self.message.setText(f"{self._shown[rows[0]].name}: {self._shown[rows[0]].rule.family.title}. {credit}.")

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except LabError as error:
            self.message.setText(str(error))

    def _add(self) -> None:
        for exhibit in self._selected():
            self.chosen.emit(exhibit.rule)
        self.accept()

    def _look_closer(self) -> None:
        for exhibit in self._selected()[:1]:
            self.accept()
            self.looked_at.emit(exhibit.rule)

    def _rename(self) -> None:
        if name_and_keep(self, self._selected()[0].rule):
            self._fill()

    def _delete(self) -> None:
        self._deleted.append([gallery.discard(exhibit.rule) for exhibit in self._selected()])
        self._fill()
        self.message.setText(f"Deleted {len(self._deleted[-1])}. Later on, File > Earlier work brings them back.")

    def _undo(self) -> None:
        for file in self._deleted.pop():
            restore(file)
        self._fill()

    def _import(self) -> None:
        if path := choose_file(self, "Import", _FILES):
            offered = gallery.read_gallery(path)
            added = gallery.keep_new(offered)
            self._fill()
            self.message.setText(
                f"Added {added} of the {len(offered)} in {path.name}."
                + (" You had the rest." if added < len(offered) else "")
            )

    def _export(self) -> None:
        if not (chosen := self._selected() or self._own):
            raise LabError("Your gallery is empty. Keep a universe with its star, or select some starters to export.")
        if path := choose_new_file(self, "Export", "gallery.txt", _FILES):
            gallery.write_gallery(path, chosen)
            self.message.setText(f"Wrote {len(chosen)} to {path.name}.")
