"""The library, as a dialog: the classic patterns, the user's own, Golly's, and those of any folder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.engines.life import sources
from lab.engines.life.library import classics
from lab.engines.life.shelves import MAX_FILES, own_patterns, patterns_in
from lab.engines.viewport import OPAQUE
from lab.formats.life.comments import Credits, credits_in
from lab.formats.life.rule_folders import golly_folders
from lab.formats.life.rules import read_rule
from lab.formats.recycling import discard, restore
from lab.views.tabs.life.notes import opening_words
from lab.views.tabs.life.thumbnails import PICTURE, thumbnail
from lab.views.widgets.background_jobs import BackgroundJobs
from lab.views.widgets.controls import Button, Choice, describe, fill, label
from lab.views.widgets.dialogs import Popup, choose_folder
from lab.views.widgets.drawing import as_picture
from lab.views.widgets.theme import theme
from lab.views.widgets.thumbnails import Thumbnails, illustrate

CLASSICS, OWN = "Classics", "Your patterns"
# A larger file would hold up the pictures after it.
_MOST_PREVIEWED_BYTES = 2**20


@dataclass(frozen=True)
class _Entry:
    """`source` is a classic's name or a file."""

    source: str | Path
    kind: str
    credits: Credits

    @property
    def words(self) -> str:
        return f"{self.kind} {' '.join(self.credits)}".lower()


def _file_entry(path: Path, folder: Path) -> _Entry:
    kind = "" if folder == own_patterns() or path.parent == folder else path.parent.relative_to(folder).as_posix()
    return _Entry(path, kind, Credits(Path(path.name.removesuffix(".gz")).stem.replace("_", " "), "", ""))


def _previewed(entry: _Entry, density: float) -> tuple[_Entry, Image | None]:
    """A pattern that cannot be read says why."""
    try:
        if isinstance(entry.source, Path) and entry.source.stat().st_size > _MOST_PREVIEWED_BYTES:
            raise LabError("It is too large for a preview.")
        source = (
            sources.read_source(str(entry.source)) if isinstance(entry.source, Path) else sources.classic(entry.source)
        )
        named = read_rule(str(source.arrays["rule"]))
        rule = sources.with_table(named, sources.table_in(sources.completed(source, named)))
        image = thumbnail(sources.tree_in(source.arrays), rule, density, theme.palette)
    except (LabError, OSError) as error:
        return replace(entry, credits=entry.credits._replace(text=str(error))), None
    title, author, text = credits_in(source.comments)
    byline = "  ·  ".join(filter(None, [author, "" if str(rule) == "B3/S23" else f"rule {rule}"]))
    return replace(entry, credits=Credits(title or entry.credits.title, byline, text)), image


class LibraryDialog(Popup):
    """Both signals give a classic's name or a file. `folders` are those browsed before, and it adds to them."""

    opened = Signal(object)
    stamped = Signal(object)

    def __init__(self, parent: QWidget, folders: list[Path], shelf: str = CLASSICS) -> None:
        super().__init__(parent, "Pattern library", 930, 640)
        self._folders = folders
        self._entries: list[_Entry] = []
        self._deleted: Path | None = None
        self._wanted: set[int] = set()
        self._jobs = BackgroundJobs(self)
        shelves = {CLASSICS: CLASSICS, str(own_patterns()): OWN}
        shelves |= {str(folder): "Golly's patterns" for folder in golly_folders("Patterns")[-1:]}
        self.shelf = Choice(shelves | {str(each): each.name for each in folders}, "Where the patterns come from")
        self.browse = Button("folder-search-outline", "Show the patterns in a folder", self._browse, text="Folder")
        self.kind = Choice({}, "Show one kind of pattern")
        self.search = QLineEdit(placeholderText="Search")
        describe(self.search, "Search names, discoverers and notes")
        self.list = Thumbnails(PICTURE, 2, 14)
        self.credit = label(role="caption")
        self.note = label(role="faint", wrap=True)
        self.credit.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note.setFixedHeight(2 * self.note.fontMetrics().lineSpacing() + 2)
        self.undo = Button("undo", "Bring back the pattern that was just deleted", self._undo, text="Undo")
        self.delete = Button("delete-outline", "Delete it from your patterns", self._delete)
        self.stamp = Button("stamper", "Add copies to the present pattern", self._stamp, text="Stamp")
        self.run = Button("play", "Start a new run from this pattern", self._open, text="Open", role="primary")
        words = fill(QVBoxLayout(), self.credit, self.note, gap=2)
        bottom = fill(QHBoxLayout(), words, self.undo, self.delete, self.stamp, self.run, gap=8)
        bottom.setStretch(0, 1)
        top = fill(QHBoxLayout(), self.shelf, self.browse, self.kind, self.search, gap=8)
        for at, stretch in enumerate((2, 0, 3, 4)):
            top.setStretch(at, stretch)
        fill(QVBoxLayout(self), top, self.list, bottom, margins=(12, 12, 12, 12), gap=8)
        self.list.currentRowChanged.connect(self._describe)
        self.list.itemActivated.connect(self._open)
        self.search.returnPressed.connect(self.run.click)
        self.search.textChanged.connect(self._filter)
        self.kind.currentIndexChanged.connect(self._filter)
        self.finished.connect(self._jobs.abandon)
        self.shelf.setCurrentIndex(max(self.shelf.findData(shelf), 0))
        self.shelf.currentIndexChanged.connect(self._fill)
        self._fill()
        self.search.setFocus()

    def _browse(self) -> None:
        if folder := choose_folder(self, "Show the patterns in a folder"):
            if self.shelf.findData(str(folder)) < 0:
                self._folders.append(folder)
                self.shelf.addItem(folder.name or str(folder), str(folder))
            self.shelf.setCurrentIndex(self.shelf.findData(str(folder)))

    def _fill(self) -> None:
        """The pictures follow one by one."""
        shelf, density = self.shelf.currentData(), self.devicePixelRatioF()
        self.list.clear()
        if shelf == CLASSICS:
            entries = [_Entry(name, each.kind, credits_in(each.comments)) for name, each in classics().items()]
        else:
            entries = [_file_entry(path, Path(shelf)) for path in patterns_in(Path(shelf))]
        self._entries = entries
        blank = np.full((PICTURE * density).toTuple()[::-1], OPAQUE | theme.palette.field, np.uint32)
        for entry in entries:
            self.list.add(str(entry.source), entry.credits.title, blank, density)
        kinds = dict.fromkeys(entry.kind for entry in entries if entry.kind)
        self.kind.blockSignals(True)
        self.kind.clear()
        self.kind.addItem(f"{'The first' if len(entries) == MAX_FILES else 'All'} {len(entries):,} patterns", "")
        for kind in kinds:
            self.kind.addItem(kind, kind)
        self.kind.blockSignals(False)
        self.kind.setVisible(bool(kinds))
        self.delete.setVisible(shelf == str(own_patterns()))
        self.undo.setVisible(bool(self._deleted))
        self._filter()
        if shelf == CLASSICS and not self.search.text():
            self.list.setCurrentRow(list(classics()).index("glider"))
        self._jobs.add(partial(self._preview_all, entries, density))

    def _preview_all(self, entries: list[_Entry], density: float) -> None:
        """On the job's thread. Those that the filter shows come first."""
        waiting = list(range(len(entries)))
        while waiting and entries is self._entries and self._jobs.carry_on(0):
            waiting.remove(row := next((row for row in waiting if row in self._wanted), waiting[0]))
            self._jobs.later(partial(self._show_preview, entries, row, *_previewed(entries[row], density)))

    def _show_preview(self, entries: list[_Entry], row: int, entry: _Entry, image: Image | None) -> None:
        if entries is self._entries:
            entries[row], item = entry, self.list.item(row)
            item.setText(entry.credits.title + ("\n(no picture)" if image is None else ""))
            item.setToolTip(opening_words(f"{entry.credits.title} {entry.credits.author}"))
            if image is not None:
                illustrate(item, QPixmap.fromImage(as_picture(image, self.devicePixelRatioF()).copy()))
            if self.list.isRowHidden(row) and self._fits(entry):
                self._filter()
            if row == self.list.currentRow():
                self._describe()

    def _fits(self, entry: _Entry) -> bool:
        words = self.search.text().lower().split()
        return self.kind.currentData() in ("", entry.kind) and all(word in entry.words for word in words)

    def _filter(self) -> None:
        words = self.search.text().lower().split()
        self._wanted = {row for row, entry in enumerate(self._entries) if self._fits(entry)}
        for row in range(len(self._entries)):
            self.list.setRowHidden(row, row not in self._wanted)
        titled = (
            row for row in self._wanted if all(word in self._entries[row].credits.title.lower() for word in words)
        )
        self.list.setCurrentRow(min(titled, default=min(self._wanted, default=-1)))
        self._describe()

    def _chosen(self) -> _Entry | None:
        return self._entries[row] if 0 <= (row := self.list.currentRow()) < len(self._entries) else None

    def _describe(self) -> None:
        entry = self._chosen()
        for button in (self.stamp, self.run, self.delete):
            button.setEnabled(bool(entry))
        self.credit.setText("  ·  ".join(filter(None, entry.credits[:2])) if entry else "")
        is_empty_shelf = not self._entries and self.shelf.currentText() == OWN
        advice = "To add one, choose Save > Add to library, or select cells and press +." if is_empty_shelf else ""
        self.note.setText(
            opening_words(entry.credits.text, 200) if entry else advice or "There is no such pattern here."
        )

    def _delete(self) -> None:
        if (entry := self._chosen()) and isinstance(entry.source, Path):
            self._change_files(partial(discard, entry.source))

    def _undo(self) -> None:
        if deleted := self._deleted:
            self._change_files(lambda: restore(deleted))

    def _change_files(self, change: Callable[[], Path | None]) -> None:
        try:
            self._deleted = change()
            self._fill()
        except LabError as error:
            self.note.setText(str(error))

    def _open(self) -> None:
        if entry := self._chosen():
            self.opened.emit(entry.source)
            self.accept()

    def _stamp(self) -> None:
        if entry := self._chosen():
            self.stamped.emit(entry.source)
            self.accept()
