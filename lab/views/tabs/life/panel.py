"""The Life tab's part of the sidebar: where patterns come from and go, going to a generation, and Identify."""

from collections.abc import Generator
from time import perf_counter

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QSizePolicy, QVBoxLayout, QWidget

from lab.core.counts import read_count
from lab.core.errors import LabError
from lab.core.machine.kernels import load_kernels
from lab.engines.contract import MAX_STEPS
from lab.engines.life.census import Identity, examine
from lab.engines.life.engine import Life, LifeFrame
from lab.formats.life.cells import Box, Tiling
from lab.formats.life.comments import credits_in
from lab.formats.life.rules import Rule, TableRule
from lab.views.stage.canvas import Canvas
from lab.views.stage.own_files import offer_own_files
from lab.views.tabs.life.notes import PatternNotes
from lab.views.widgets.controls import Button, describe, fill, label, menu_button

_SLICE_SECONDS = 0.008


class LifePanel(QWidget):
    """The canvas connects `library`, `new`, `identify`, `search` and `keeping`."""

    keeping = Signal()

    def __init__(self, canvas: Canvas[Life, LifeFrame]) -> None:
        super().__init__()
        self._canvas = canvas
        self._watching: Generator[float | None, None, Identity] | None = None
        self._subject = ""
        self._from = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(canvas.action(self._watch))
        self.library = Button(
            "bookshelf", "Patterns to run or stamp: classics, your own, or a folder's (L)", text="Library"
        )
        self.new = Button("file-outline", "Start from an empty plane, to draw on", text="New")
        self.open = Button(
            "folder-open-outline", "Open a pattern file (Ctrl+O)", canvas.control.choose_file, text="Open"
        )
        self.save = menu_button(
            "content-save-outline", "Save", "Save this generation as a file that Golly reads", self._list_formats
        )
        self.generation = QLineEdit(placeholderText="Go to generation")
        describe(self.generation, "A generation, earlier or later, such as 23,314 or 2^20 or 1e9 (G). Esc stops.")
        self.go = Button("arrow-right", "Go to that generation", canvas.action(self._go))
        self.generation.returnPressed.connect(self.go.click)
        self.identify = Button("magnify", "Find what the selection is, or else the whole pattern (I)", text="Identify")
        self.verdict = label(wrap=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.verdict.hide()
        self.search = Button("pot-steam-outline", "Search random soups for rare objects")
        self.notes = PatternNotes()
        self._noted: object = None
        files = fill(QHBoxLayout(), self.library, self.new, self.open, self.save, gap=0)
        for button in (self.library, self.new, self.open, self.save):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            files.setStretchFactor(button, button.sizeHint().width())
        asking = fill(QHBoxLayout(), self.generation, self.go, self.identify, self.search, gap=2)
        fill(QVBoxLayout(self), files, asking, self.verdict, self.notes, margins=(0, 8, 0, 0), gap=6)

    def display(self, frame: LifeFrame) -> None:
        if self._noted != (frame.comments, frame.rule):
            self._noted = frame.comments, frame.rule
            table = frame.rule.table if isinstance(frame.rule, TableRule) else None
            self.notes.display(credits_in(frame.comments), table.about if table else "")

    def ask_generation(self) -> None:
        self.generation.setFocus()
        self.generation.selectAll()

    def _list_formats(self, menu: QMenu) -> None:
        offer_own_files(menu, self._canvas, "life")["identity.txt"].setVisible(False)
        menu.addAction("Add to library…", self.keeping.emit)

    def _go(self) -> None:
        first = self._canvas.frame.first_generation if self._canvas.frame else 0
        if (steps := read_count(self.generation.text()) - first) > MAX_STEPS:
            raise LabError(f"The last generation is {MAX_STEPS:.0e}.")
        if steps < 0:
            raise LabError(f"This pattern begins at generation {first:,}, and its past is not known.")
        self._canvas.control.go_to(steps)

    def start_identifying(self, box: Box | None) -> None:
        """Or stop, if that is under way."""

        def copy(life: Life) -> tuple[Tiling, Rule, int, int]:
            load_kernels(examine.__module__)  # on a first launch, the worker waits for them and the window does not
            return life.world.tiling(box), life.world.rule, life.world.phase, life.generation

        def begin(found: tuple[Tiling, Rule, int, int]) -> None:
            self._watching = examine(*found[:3])
            self._from = found[3]
            self._subject = "The selection, by itself" if box else "The whole pattern"
            self.identify.setText("Stop")
            self._timer.start()

        if self._watching:
            self.forget()
        else:
            self._canvas.control.ask(copy, begin)

    def _stop(self) -> None:
        self._watching = None
        self._timer.stop()
        self.identify.setText("Identify")

    def forget(self) -> None:
        self._stop()
        self.verdict.hide()

    def _watch(self) -> None:
        assert self._watching
        until = perf_counter() + _SLICE_SECONDS
        try:
            patience = next(self._watching)
            while perf_counter() < until:
                patience = next(self._watching)
            doing = "Counting its objects…" if patience is None else f"Watching a copy… {patience:.0%} of the limit"
            self.verdict.setText(f"{self._subject}:\n{doing}")
        except StopIteration as end:
            self._stop()
            self.verdict.setText(f"{self._subject}:\n{end.value.describe(self._from)}")
            if (verdict := end.value.verdict).since and verdict.kind != "unknown":
                self.generation.setText(f"{self._from + verdict.since:,}")
        except LabError:
            self.forget()
            raise
        self.verdict.show()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._watching:
            self.forget()
