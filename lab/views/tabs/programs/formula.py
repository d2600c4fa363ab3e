import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from lab.charts.curves import Plot, Series
from lab.engines.programs.formula.engine import AddPoint, ErasePoints, Formulas, TryFormula
from lab.engines.programs.formula.frames import TYPED, FormulaFrame, FormulaViewport
from lab.engines.programs.formula.front import Formula
from lab.engines.programs.formula.settings import FormulaSettings
from lab.formats import notations
from lab.formats.formulas import Node
from lab.runs.setup import Setup
from lab.views.graphs.chart_item import ChartItem
from lab.views.graphs.chart_view import Placed
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, ViewPart
from lab.views.tabs.programs.canvas import ProgramCanvas, text_box, typing_panel
from lab.views.tabs.programs.formula_charts import chosen_place, fit_charts, front_chart
from lab.views.tabs.tables.columns import FormulaColumns
from lab.views.tabs.tables.importer import Importer
from lab.views.widgets.controls import Button, menu_button
from lab.views.widgets.drawing import ARROWS, write
from lab.views.widgets.theme import theme

_ERASER, _ROOM_FOR_RESIDUALS = 0.8, 200
_COMMAS = str.maketrans(".,", ",;")


def _spreadsheet(frame: FormulaFrame, node: Node) -> str:
    return "=" + notations.spreadsheet(node, frame.cells)


_EXPORTS: dict[str, Callable[[FormulaFrame, Node], str]] = {
    "Python": lambda frame, node: notations.python(node),
    "LaTeX": lambda frame, node: notations.latex(node),
    "A spreadsheet formula": _spreadsheet,
    "A spreadsheet formula, with decimal commas": lambda frame, node: _spreadsheet(frame, node).translate(_COMMAS),
}


class FormulaCanvas(ProgramCanvas[Formulas, FormulaFrame]):
    rate = 30
    main_page = "The fit"
    plot = Plot(
        "error",
        (Series("best", "Least squared error, before rounding", "accent"),),
        axes={"step": "generation", "seconds": "seconds"},
        logarithmic=True,
        height=120,
    )

    def __init__(self, control: Controller[Formulas]) -> None:
        super().__init__(control)
        self._size = 0
        self._table_name = ""
        self.importer = Importer(self, "formula", FormulaColumns, lambda table: FormulaSettings())
        self.typed = text_box("Type one, and press Enter to score it", self._try)
        tip = "Let the search go on from the typed formula"
        self.adopt = Button("seed-outline", tip, lambda: self._try(adopt=True), text="Start from it")
        self.copier = menu_button("content-copy", "Copy", "Copy the formula on show", self._fill_menu)

    def tools(self) -> list[QWidget | None]:
        return [self.importer.button, self.page, self.next, None, self.copier]

    def panel(self) -> QWidget:
        return typing_panel("Your own formula", self.typed, self.adopt)

    def request(self) -> FormulaViewport:
        return FormulaViewport(**self.surface(), size=self._size)

    def view_parts(self) -> dict[str, ViewPart]:
        return {"size": Attribute("_size", Annotated[int, Field(ge=TYPED, lt=2**31)]), **super().view_parts()}

    def begin(self, setup: Setup) -> None:
        self._size = 0
        self.importer.has_own = bool(setup.source)
        self._table_name = setup.source.name if setup.source else ""
        self.refresh()

    def open(self, path: Path) -> None:
        self.importer.open(path)

    def paste(self, text: str) -> None:
        if "\n" in text.strip():
            self.importer.paste(text)
        else:
            self.typed.setText(text.strip())
            self._try()

    def _try(self, *, adopt: bool = False) -> None:
        self._size = 0 if adopt else TYPED
        self.control.intervene(TryFormula(text=self.typed.text(), adopt=adopt))
        self.refresh()
        if adopt:
            self.control.set_playing(True)

    def _fill_menu(self, menu: QMenu) -> None:
        for kind in _EXPORTS:
            menu.addAction(kind, partial(self.copy, kind))

    def copy(self, kind: str = "Python") -> None:
        if self.frame:
            text = _EXPORTS[kind](self.frame, written := self.frame.chosen.written)
            used = {node.symbol for node in written.walk() if text.startswith("=")}
            cells = ", ".join(f"{name} from {cell}" for name, cell in self.frame.cells.items() if name in used)
            self.copy_text(text, "The formula", f"It reads {cells}: paste it in row 2, and fill down." if cells else "")

    def trees(self, frame: FormulaFrame) -> dict[str, Node]:
        return {"Simplified": frame.chosen.tidy, "As it evolved": frame.chosen.evolved}

    def _pick(self, frame: FormulaFrame, place: int) -> None:
        """Having picked the recommended formula, the view follows the recommendation."""
        self._size = TYPED if place == len(frame.front) else frame.front[place].size * (place != frame.recommended)
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (frame := self.frame) and event.key() in ARROWS:
            last = len(frame.front) - (frame.typed is None)
            self._pick(frame, min(max(chosen_place(frame) + sum(ARROWS[event.key()]), 0), last))
        else:
            super().keyPressEvent(event)

    def main_charts(self, frame: FormulaFrame) -> list[Placed]:
        box = self.area.adjusted(4, 3.1 * self.fontMetrics().height() + 6, 0, -2)
        fit = QRectF(box.left(), box.top(), 0.58 * box.width(), 0.66 * box.height())
        residuals = QRectF(fit.bottomLeft(), QPointF(fit.right(), box.bottom()))
        charts = *fit_charts(frame, self._table_name), front_chart(frame)
        front = QRectF(fit.topRight(), box.bottomRight())
        if box.height() < _ROOM_FOR_RESIDUALS:
            return [(charts[0], fit.united(residuals)), (charts[2], front)]
        return list(zip(charts, (fit, residuals, front), strict=True))

    def chart_clicked(self, item: ChartItem, position: QPointF, button: Qt.MouseButton) -> None:
        if (frame := self.frame) is None:
            return
        if isinstance(place := item.pointed_at(position).key, int):
            self._pick(frame, place)
        elif frame.is_drawn and item is self.charts[0]:
            x, y = item.values_at(position)
            is_erasing = button == Qt.MouseButton.RightButton
            self.control.intervene(ErasePoints(x=x, y=y, radius=_ERASER) if is_erasing else AddPoint(x=x, y=y))
            self.control.set_playing(True)

    def draw_main(self, painter: QPainter, frame: FormulaFrame) -> None:
        box, line, palette, chosen = self.inside, self.fontMetrics().height(), theme.palette, frame.chosen
        text, font = f"{frame.outcome} = {notations.python(chosen.tidy, 5)}", self.font()
        font.setPixelSize(
            round(np.clip(0.7 * line * box.width() / self.fontMetrics().horizontalAdvance(text), 11, 1.2 * line))
        )
        painter.setFont(font)
        write(painter, QRectF(box.left(), box.top(), box.width(), 1.7 * line), text, palette.text, bold=True)
        painter.setFont(self.font())
        write(
            painter,
            QRectF(box.left(), box.top() + 1.8 * line, box.width(), line),
            self._verdict(frame, chosen),
            palette.faint,
        )

    def _verdict(self, frame: FormulaFrame, chosen: Formula) -> str:
        is_recommended = chosen is frame.front[frame.recommended]
        whose = "Yours" if chosen is frame.typed else "Recommended" if is_recommended else "Picked"
        if math.inf in (chosen.error, chosen.held_out_error):
            return f"{whose}: it has no value on some rows."
        held_out = (
            f", and {chosen.held_out_error**0.5:.3g} on held-out rows" if not math.isnan(chosen.held_out_error) else ""
        )
        weighted = "" if frame.fit.errors is None else ", weighted by the errors"
        grade = f"{whose}: {chosen.size} nodes. R² is {1 - chosen.error / frame.variance:.6g}{weighted}."
        return f"{grade} The typical error is {chosen.error**0.5:.3g}{held_out}."
