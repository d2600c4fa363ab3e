"""Asking how large a picture or a figure is to be, and what a recording is to cover."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QToolTip,
    QWidget,
)

from lab.charts.chart import FIGURE_KINDS, Page
from lab.core.colours import DARK, LIGHT
from lab.formats.pictures import FILM_RATES, LEAST_SIDE, MAX_FILM_SIDE, MAX_SIDE
from lab.views.widgets.controls import Button, Choice, NumberBox, fill, label
from lab.views.widgets.dialogs import choose_new_file

_SIZES = {"640 x 360": (640, 360), "HD": (1280, 720), "Full HD": (1920, 1080), "4K": (3840, 2160)}


def _box(low: int, high: float, value: float, tip: str, *, whole: bool = True) -> NumberBox:
    box = NumberBox(low, high, tip, whole=whole)
    box.refused.connect(lambda why: QToolTip.showText(box.mapToGlobal(box.rect().bottomLeft()), html.escape(why)))
    box.setValue(value)
    return box


def _form(dialog: QDialog) -> QFormLayout:
    """One that ends in the dialog's buttons."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton("Choose a file…", QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog, horizontalSpacing=10, verticalSpacing=10)
    form.setContentsMargins(18, 16, 18, 14)
    form.addRow(buttons)
    return form


class SizeDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, on_screen: QSize, largest: int = MAX_SIDE) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        width, height = (max(LEAST_SIDE, side // 2 * 2) for side in (on_screen.width(), on_screen.height()))
        sizes = {"As on the screen": (width, height), "Twice that": (2 * width, 2 * height), **_SIZES}
        self.usual = Choice({name: name for name in sizes}, "A usual size")
        self.across = _box(LEAST_SIDE, largest, width, "Width in pixels")
        self.down = _box(LEAST_SIDE, largest, height, "Height in pixels")

        def use_usual() -> None:
            for box, value in zip((self.across, self.down), sizes[self.usual.currentData()], strict=True):
                box.setValue(value)

        self.usual.currentIndexChanged.connect(use_usual)
        self.usual.activated.connect(use_usual)
        self.form = _form(self)
        self.form.insertRow(0, "Size", self.usual)
        self.form.insertRow(1, "Pixels", fill(QHBoxLayout(), self.across, label("by"), self.down, gap=8))

    def chosen_size(self) -> QSize:
        return QSize(int(self.across.value()), int(self.down.value()))


class FilmDialog(SizeDialog):
    def __init__(self, parent: QWidget, suffix: str, on_screen: QSize, steps: range, rate: int) -> None:
        super().__init__(parent, f"Record {suffix[1:].upper()}", on_screen, MAX_FILM_SIDE)
        self._multiple = 2 if suffix == ".mp4" else 1
        self.first = _box(0, 1e12, steps.start, "The first step to record")
        self.last = _box(0, 1e12, steps[-1], "The last step. It may lie in the future.")
        self.every = _box(1, 1e6, 1, "Steps from one frame to the next")
        self.rate = _box(1, FILM_RATES[suffix], rate, "Frames a second")
        self._length = label(role="faint")
        self.form.insertRow(2, "Steps", fill(QHBoxLayout(), self.first, label("to"), self.last, gap=8))
        self.form.insertRow(3, "Steps a frame", self.every)
        self.form.insertRow(4, "Frames a second", self.rate)
        self.form.insertRow(5, "", self._length)
        self.title = QLineEdit(placeholderText="None", maxLength=200)
        self.curves = QCheckBox("Draw them under the picture")
        self.form.insertRow(6, "Title", self.title)
        self.form.insertRow(7, "Curves", self.curves)
        for box in (self.first, self.last, self.every, self.rate):
            box.valueChanged.connect(self._show_length)
        self._show_length()

    def offer_loop(self, subject: str, make: Callable[[], object]) -> None:
        def switch() -> None:
            self.reject()
            make()

        tip = f"Make a loop of {subject} instead, and see its size before you save"
        self.loop = Button("movie-open-outline", tip, switch, text="Seamless loop…", role="primary")
        self.form.insertRow(
            0, fill(QHBoxLayout(), label("A recording jumps when it repeats.", "faint"), self.loop, gap=12)
        )

    def _show_length(self) -> None:
        count = len(self.steps())
        summary = f"{count:,} frames, {count / self.rate.value():,.1f} seconds"
        self._length.setText(summary if count else "The last step comes before the first.")

    def steps(self) -> range:
        return range(int(self.first.value()), int(self.last.value()) + 1, int(self.every.value()))

    def chosen_size(self) -> QSize:
        """H.264 needs even sides."""
        size = super().chosen_size()
        return QSize(size.width() + size.width() % self._multiple, size.height() + size.height() % self._multiple)

    def accept(self) -> None:
        if self.steps():
            super().accept()


class FigureDialog(QDialog):
    def __init__(self, parent: QWidget, subjects: dict[str, str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self.subject = Choice(subjects, "What the figure shows")
        self.kind = Choice(FIGURE_KINDS, "PDF and SVG stay sharp at any size; a PNG has 300 dots to the inch")
        self.across = _box(4, 120, Page().width, "Width in centimetres", whole=False)
        self.down = _box(3, 120, Page().height, "Height in centimetres", whole=False)
        self.colours = Choice({"light": "Light, for print", "dark": "Dark, for slides"}, "The figure's colours")
        form = _form(self)
        form.insertRow(0, "Shows", self.subject)
        form.setRowVisible(self.subject, len(subjects) > 1)
        form.insertRow(1, "Format", self.kind)
        form.insertRow(2, "Centimetres", fill(QHBoxLayout(), self.across, label("by"), self.down, gap=8))
        form.insertRow(3, "Colours", self.colours)

    def page(self) -> Page:
        return Page(self.across.value(), self.down.value(), DARK if self.colours.currentData() == "dark" else LIGHT)

    def choose_file(self, stem: str) -> Path | None:
        suffix = self.kind.currentData()
        return choose_new_file(
            self.parentWidget() or self, "Export", stem + suffix, f"{FIGURE_KINDS[suffix]} (*{suffix})"
        )
