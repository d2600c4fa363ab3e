"""What the views of programs share: a page for the tree, and pages that step through one act of breeding."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Protocol, TypeVar

from pydantic import Field
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from lab.engines.programs.common import ACTS, Example, ProgramViewport
from lab.formats.formulas import Node
from lab.views.graphs.chart_view import Placed
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller, E
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.programs.trees import draw_notations, draw_side_by_side
from lab.views.widgets.controls import Button, Choice, describe, fill, label, reveal


class Frame(Protocol):
    @property
    def example(self) -> Example | None: ...
    @property
    def asked(self) -> ProgramViewport: ...


F = TypeVar("F", bound=Frame)


def text_box(hint: str, entered: Callable[[], object]) -> QLineEdit:
    box = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    describe(box, hint)
    box.returnPressed.connect(entered)
    return box


def typing_panel(title: str, box: QLineEdit, button: Button) -> QWidget:
    panel = QWidget()
    fill(QVBoxLayout(panel), fill(QHBoxLayout(), label(title, "heading"), None, button), box, gap=2)
    return panel


class ProgramCanvas(Canvas[E, F]):
    is_line_drawing = True
    main_page: ClassVar[str]

    def __init__(self, control: Controller[E]) -> None:
        super().__init__(control)
        self._turn = 0
        self.stage = 1
        self.page = Choice({"main": self.main_page, "tree": "The tree", **ACTS}, "What is shown")
        self.page.activated.connect(self._page_chosen)
        self.next = Button("arrow-right", "The next stage, and then another example", self._go_on, text="Next")
        self.next.hide()

    def trees(self, frame: F) -> dict[str, Node]:
        """The program on show, by title."""
        raise NotImplementedError

    def draw_main(self, painter: QPainter, frame: F) -> None:
        raise NotImplementedError

    def main_charts(self, frame: F) -> list[Placed]:
        return []

    def place_charts(self, frame: F) -> list[Placed]:
        return [] if frame.example or frame.asked.act == "tree" else self.main_charts(frame)

    def main_tools(self) -> list[QWidget]:
        """Those that the other pages have no use for."""
        return []

    @property
    def is_on_main(self) -> bool:
        return bool(self.page.currentData() == "main")

    @property
    def inside(self) -> QRectF:
        return self.area.adjusted(10, 6, -10, -6)

    def surface(self) -> dict[str, Any]:
        return {**super().surface(), "act": self.page.currentData(), "turn": self._turn, "stage": self.stage}

    def view_parts(self) -> dict[str, ViewPart]:
        stage = Attribute("stage", Annotated[int, Field(ge=1, le=9)])
        return {"page": self.page, "stage": stage, "turn": Attribute("_turn", Index)}

    def show_view(self, view: dict[str, Any]) -> None:
        super().show_view(view)
        self._show_tools()

    def copy_text(self, text: str, what: str, advice: str = "") -> None:
        QApplication.clipboard().setText(text)
        self.control.note(f"{what} is on the clipboard. {advice}".strip())

    def _show_tools(self) -> None:
        for tool in self.main_tools():
            reveal(tool, self.is_on_main)
        reveal(self.next, self.page.currentData() in ACTS)

    def _page_chosen(self) -> None:
        self.stage = 1
        self._show_tools()
        if self.page.currentData() in ACTS:
            self.control.set_playing(False)
        self.refresh()

    def _go_on(self) -> None:
        if self.frame and self.frame.example:
            self.stage = self.stage % len(self.frame.example.trees) + 1
            self._turn += self.stage == 1
            self.refresh()

    def draw(self, painter: QPainter, frame: F) -> None:
        if frame.example:
            draw_side_by_side(painter, self.inside, frame.example.trees, frame.asked.stage)
        elif frame.asked.act == "tree":
            draw_notations(painter, self.inside, self.trees(frame))
        else:
            self.draw_main(painter, frame)
