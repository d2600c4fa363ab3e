"""The gallery: the user's own specimens, and the starters."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QListWidget, QVBoxLayout, QWidget

from lab.core.errors import LabError
from lab.engines.breeding.gallery import Exhibit, Gallery
from lab.engines.viewport import OPAQUE
from lab.formats.recycling import restore
from lab.views.stage.canvas import AnyCanvas
from lab.views.tabs.breeding.portraits import Portraits
from lab.views.tabs.breeding.tree import Kind
from lab.views.widgets.controls import Button, fill, label
from lab.views.widgets.dialogs import Popup, choose_file, choose_new_file
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails, illustrate

_FILES, _SIDE = "Galleries (*.txt *.csv *.rule);;All files (*)", 96


class Collection(NamedTuple):
    """`starters` have their credits, and `sort` says what sort of thing a specimen is."""

    noun: str
    gallery: Gallery[Any]
    starters: Mapping[Exhibit[Any], str]
    sort: Callable[[Any], str]


def _name_and_keep(parent: QWidget, collection: Collection, specimen: Any) -> str | None:
    noun, gallery, starters, _ = collection
    own = gallery.exhibits()
    names = {each.specimen: each.name for each in (*starters, *own)}
    suggestion = names.get(specimen) or f"My {noun} {len(own) + 1}"
    name, confirmed = QInputDialog.getText(parent, "Keep", f"A name for this {noun} in your gallery:", text=suggestion)
    if confirmed:
        gallery.keep(Exhibit(name, specimen))
    return name if confirmed else None


def keep_specimen(canvas: AnyCanvas, collection: Collection, specimen: Any) -> None:
    """Ask for a name, and put it in the gallery under that."""
    if name := _name_and_keep(canvas, collection, specimen):
        canvas.control.note(f"{name} is in your gallery.")


class GalleryDialog(Popup):
    chosen = Signal(object)
    looked_at = Signal(object)

    def __init__(self, parent: QWidget, collection: Collection, kind: Kind) -> None:
        super().__init__(parent, "Gallery", 930, 600)
        self._collection = collection
        self._gallery = collection.gallery
        self._hint = f"Select {kind.noun}s to add to the pool. A double click looks closer."
        self._portraits = Portraits(self, kind.portrait)
        self._own: list[Exhibit[Any]] = []
        self._shown: list[Exhibit[Any]] = []
        self._deleted: list[list[Path]] = []
        self.list = Thumbnails(QSize(_SIDE, round(_SIDE * kind.shape)), 2, 28)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.itemSelectionChanged.connect(self._selection_changed)
        self.list.itemActivated.connect(self._look_closer)
        self.message = label(self._hint, "faint", wrap=True)

        def button(icon: str, text: str, tip: str, action: Callable[[], object], role: str = "") -> Button:
            return Button(icon, tip, lambda: self._attempt(action), text=text, role=role)

        self.add = button("tray-arrow-down", "Add to the pool", "Breed from these", self._add, "primary")
        self.look = button("magnify", "Look closer", "Run it large", self._look_closer)
        self.rename = button("pencil-outline", "Rename", "Give it another name", self._rename)
        self.delete = button("delete-outline", "Delete", "Take these out of your gallery", self._delete)
        self.undo = button("undo", "Undo", "Bring back what you deleted", self._undo)
        self.bring_in = button("import", "Import", "Add those in a text file to your gallery", self._import)
        self.send_out = button("export", "Export", "Write the selected, or else all yours", self._export)
        edits = self.add, self.look, self.rename, self.delete, self.undo
        row = fill(QHBoxLayout(), *edits, None, self.bring_in, self.send_out)
        fill(QVBoxLayout(self), self.list, self.message, row, margins=(12, 12, 12, 12), gap=8)
        self._fill()

    def _fill(self) -> None:
        self._portraits.cancel()
        self.list.clear()
        self.undo.setEnabled(bool(self._deleted))
        self._own = self._gallery.exhibits()
        self._shown = [*self._own, *self._collection.starters]
        blank = np.full((self.list.iconSize().height(), _SIDE), OPAQUE | theme.palette.line, np.uint32)
        for row, exhibit in enumerate(self._shown):
            item = self.list.add(row, f"★ {exhibit.name}" if row < len(self._own) else exhibit.name, blank)
            self._portraits.request(exhibit.specimen, partial(illustrate, item))
        self._selection_changed()

    def _rows(self) -> list[int]:
        return sorted(index.row() for index in self.list.selectedIndexes())

    def _selected(self) -> list[Exhibit[Any]]:
        return [self._shown[row] for row in self._rows()]

    def _selection_changed(self) -> None:
        rows = self._rows()
        all_own = bool(rows) and rows[-1] < len(self._own)
        for button, applies in ((self.add, rows), (self.look, len(rows) == 1), (self.delete, all_own)):
            button.setEnabled(bool(applies))
        self.send_out.setText("Export selected" if rows else "Export all yours")
        self.rename.setEnabled(all_own and len(rows) == 1)
        if len(rows) != 1:
            self.message.setText(self._hint)
            return
        exhibit = self._shown[rows[0]]
        credit = "Your own" if all_own else self._collection.starters[exhibit]
        self.message.setText(f"{exhibit.name}: {self._collection.sort(exhibit.specimen)}. {credit}.")

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except LabError as error:
            self.message.setText(str(error))

    def _add(self) -> None:
        for exhibit in self._selected():
            self.chosen.emit(exhibit.specimen)
        self.accept()

    def _look_closer(self) -> None:
        for exhibit in self._selected()[:1]:
            self.accept()
            self.looked_at.emit(exhibit.specimen)

    def _rename(self) -> None:
        if _name_and_keep(self, self._collection, self._selected()[0].specimen):
            self._fill()

    def _delete(self) -> None:
        self._deleted.append([self._gallery.discard(exhibit.specimen) for exhibit in self._selected()])
        self._fill()
        self.message.setText(f"Deleted {len(self._deleted[-1])}. Later on, File > Earlier work brings them back.")

    def _undo(self) -> None:
        for file in self._deleted.pop():
            restore(file)
        self._fill()

    def _import(self) -> None:
        if path := choose_file(self, "Import", _FILES):
            offered = self._gallery.read_file(path)
            added = self._gallery.keep_new(offered)
            self._fill()
            self.message.setText(
                f"Added {added} of the {len(offered)} in {path.name}."
                + (" You had the rest." if added < len(offered) else "")
            )

    def _export(self) -> None:
        if not (chosen := self._selected() or self._own):
            raise LabError("Your gallery is empty. Keep one with its star, or select some starters to export.")
        if path := choose_new_file(self, "Export", "gallery.txt", _FILES):
            self._gallery.write_file(path, chosen)
            self.message.setText(f"Wrote {len(chosen)} to {path.name}.")

    def done(self, result: int) -> None:
        self._portraits.cancel()
        super().done(result)
