import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from lab.core.arrays import Floats2
from lab.engines.programs.formula.engine import AddPoint, ErasePoints, Formulas, TryFormula
from lab.engines.programs.formula.front import EXACT, Formula
from lab.engines.programs.formula.picture import TYPED, FormulaFrame, FormulaViewport
from lab.engines.programs.formula.settings import FormulaSettings
from lab.formats import notations
from lab.formats.formulas import Node
from lab.runs.setup import Setup
from lab.views.tabs.programs.axes import draw_powers
from lab.views.tabs.programs.canvas import ProgramCanvas, text_box, typing_panel
from lab.views.tabs.train.columns import FormulaColumns
from lab.views.tabs.train.importer import Importer
from lab.views.theme import colour, theme
from lab.views.widgets.canvas import ARROWS, pen
from lab.views.widgets.controls import Button, menu_button
from lab.views.widgets.figures import RIGHT, Axes, polyline, write
from lab.views.widgets.plot import Chart, Line
from lab.views.widgets.view_parts import Attribute, ViewPart

_ERASER, _HOW_TO_DRAW = 0.8, "Click to add a point, right-click to remove one"
_HOW_TO_PICK = "nodes: click a formula, or use the arrow keys"
_COMMAS = str.maketrans(".,", ",;")


def _spreadsheet(frame: FormulaFrame, node: Node) -> str:
    return "=" + notations.spreadsheet(node, frame.cells)


_EXPORTS: dict[str, Callable[[FormulaFrame, Node], str]] = {
    "Python": lambda frame, node: notations.python(node),
    "LaTeX": lambda frame, node: notations.latex(node),
    "A spreadsheet formula": _spreadsheet,
    "A spreadsheet formula, with decimal commas": lambda frame, node: _spreadsheet(frame, node).translate(_COMMAS),
}


def _dots(painter: QPainter, places: Floats2, ink: int, size: float) -> None:
    painter.setPen(pen(ink, size, 0.85))
    painter.drawPoints(polyline(places))


def _chosen_place(frame: FormulaFrame) -> int:
    """On the front. The user's own formula comes after its end."""
    return next((n for n, each in enumerate(frame.front) if each is frame.chosen), len(frame.front))


class FormulaCanvas(ProgramCanvas[FormulaFrame]):
    rate = 30
    main_page = "The fit"
    chart = Chart(
        "error",
        (Line("best", "Least squared error, before rounding", "accent"),),
        axes={"step": "generation", "seconds": "seconds"},
        logarithmic=True,
        height=120,
    )

    def __init__(self) -> None:
        super().__init__()
        self._size, self._table_name = 0, ""
        self.importer = Importer(self, Formulas, FormulaColumns, lambda table: FormulaSettings())
        self.typed = text_box("Type one, and press Enter to score it", self._try)
        tip = "Let the search go on from the typed formula"
        self.adopt = Button("seed-outline", tip, lambda: self._try(adopt=True), text="Start from it")
        self.copier = menu_button("content-copy", "Copy", "Copy the formula on show", self._fill_menu)

    def tools(self) -> list[QWidget | None]:
        return [self.importer.button, self.page, self.next, None, self.copier]

    def panel(self) -> QWidget:
        return typing_panel("Your own formula", self.typed, self.adopt)

    def viewport(self) -> FormulaViewport:
        return FormulaViewport(**self.surface(), size=self._size)

    def view_parts(self) -> dict[str, ViewPart]:
        return {"size": Attribute("_size", Annotated[int, Field(ge=TYPED, lt=2**31)]), **super().view_parts()}

    def begin(self, setup: Setup) -> None:
        self._size, self.importer.has_own = 0, bool(setup.source)
        self._table_name = setup.source.name if setup.source else ""
        self.viewport_changed.emit()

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
        self.intervened.emit(TryFormula(text=self.typed.text(), adopt=adopt))
        self.viewport_changed.emit()
        if adopt:
            self.play_wanted.emit()

    def _fill_menu(self, menu: QMenu) -> None:
        for kind in _EXPORTS:
            menu.addAction(kind, partial(self.copy, kind))

    def copy(self, kind: str = "Python") -> None:
        if self.frame:
            text = _EXPORTS[kind](self.frame, written := self.frame.chosen.written)
            used = {node.symbol for node in written.walk() if text.startswith("=")}
            cells = ", ".join(f"{name} from {cell}" for name, cell in self.frame.cells.items() if name in used)
            self.copy_text(text, "The formula", f"It reads {cells}: paste it in row 2, and fill down." * bool(cells))

    def trees(self, frame: FormulaFrame) -> dict[str, Node]:
        return {"Simplified": frame.chosen.tidy, "As it evolved": frame.chosen.evolved}

    def _plots(self) -> tuple[QRectF, QRectF, QRectF]:
        """The fit, its residuals, and the front."""
        line = self.fontMetrics().height()
        box = self.inside.adjusted(3.3 * line, 3.6 * line, 0, -2 * line - 2)
        fit = QRectF(box.left(), box.top(), 0.56 * box.width(), 0.76 * box.height())
        residuals = QRectF(fit.bottomLeft() + QPointF(0, 6), QPointF(fit.right(), box.bottom()))
        return fit, residuals, QRectF(fit.topRight() + QPointF(4.8 * line, 0), box.bottomRight())

    def fit_axes(self, frame: FormulaFrame) -> Axes:
        return Axes(self._plots()[0], *map(tuple, frame.fit.spans.tolist()))

    def front_places(self, frame: FormulaFrame) -> tuple[Axes, Floats2, Floats2]:
        """Where each formula is by its error in training, and by that on held-out rows. The user's own comes last."""
        formulas = [*frame.front, frame.typed] if frame.typed else frame.front
        sizes = np.array([each.size for each in formulas], float)
        errors = np.log10(
            (np.array([(each.error, each.held_out_error) for each in formulas]) / frame.variance).clip(EXACT, 100)
        )
        low, high = np.nanmin(errors), np.nanmax(errors)
        margin = 0.07 * (high - low) + 0.05
        axes = Axes(self._plots()[2], (0, 1.06 * max(sizes.max(), 10)), (low - margin, high + margin))
        return axes, axes.places(sizes, errors[:, 0]), axes.places(sizes, errors[:, 1])

    def _pick(self, frame: FormulaFrame, place: int) -> None:
        """Having picked the recommended formula, the view follows the recommendation."""
        self._size = TYPED if place == len(frame.front) else frame.front[place].size * (place != frame.recommended)
        self.viewport_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (frame := self.frame) and event.key() in ARROWS:
            last = len(frame.front) - (frame.typed is None)
            self._pick(frame, min(max(_chosen_place(frame) + sum(ARROWS[event.key()]), 0), last))
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not ((frame := self.frame) and self.is_on_main):
            return
        at, fit, (front, places, _) = event.position(), self.fit_axes(frame), self.front_places(frame)
        if front.box.contains(at):
            self._pick(frame, int(np.hypot(*(places - (at.x(), at.y())).T).argmin()))
        elif frame.is_drawn and fit.box.contains(at):
            x = float(np.interp(at.x(), (fit.box.left(), fit.box.right()), fit.across))
            y = float(np.interp(at.y(), (fit.box.top(), fit.box.bottom()), fit.up[::-1]))
            is_erasing = event.button() == Qt.MouseButton.RightButton
            self.intervened.emit(ErasePoints(x=x, y=y, radius=_ERASER) if is_erasing else AddPoint(x=x, y=y))
            self.play_wanted.emit()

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
        self._draw_fit(painter, frame)
        self._draw_front(painter, frame)

    def _verdict(self, frame: FormulaFrame, chosen: Formula) -> str:
        is_recommended = chosen is frame.front[frame.recommended]
        whose = "Yours" if chosen is frame.typed else "Recommended" if is_recommended else "Picked"
        if math.inf in (chosen.error, chosen.held_out_error):
            return f"{whose}: it has no value on some rows."
        held_out = f", and {chosen.held_out_error**0.5:.3g} on held-out rows" * (not math.isnan(chosen.held_out_error))
        weighted = "" if frame.fit.errors is None else ", weighted by the errors"
        grade = f"{whose}: {chosen.size} nodes. R² is {1 - chosen.error / frame.variance:.6g}{weighted}."
        return f"{grade} The typical error is {chosen.error**0.5:.3g}{held_out}."

    def _draw_fit(self, painter: QPainter, frame: FormulaFrame) -> None:
        palette, fit, upper = theme.palette, frame.fit, self.fit_axes(frame)
        reach = 1.2 * max(float(np.abs(fit.residuals).max()), 1e-6 * frame.variance**0.5)
        reach = reach if fit.errors is None else max(reach, 1.2 * float(np.median(fit.errors)))
        lower = Axes(self._plots()[1], upper.across, (-reach, reach))
        ideal = np.column_stack([upper.across] * 2) if fit.curve is None else fit.curve
        level = np.column_stack([upper.across, (0, 0)])
        for axes, values, guide in ((upper, fit.target, ideal), (lower, fit.residuals, level)):
            painter.fillRect(axes.box, colour(palette.field))
            painter.setClipRect(axes.box)
            if fit.errors is not None:
                painter.setPen(pen(palette.wall, 1.2))
                ends = [axes.places(fit.across, values + side * fit.errors).clip(-1e5, 1e5) for side in (-1, 1)]
                painter.drawLines([QLineF(*bar) for bar in np.hstack(ends).tolist()])
            for rows, ink in ((~fit.held_out, palette.blue), (fit.held_out, palette.orange)):
                _dots(painter, axes.places(fit.across[rows], values[rows]), ink, 8 if len(values) < 60 else 4.5)
            painter.setPen(pen(palette.accent, 2) if guide is fit.curve else pen(palette.wall))
            for piece in np.split(guide, np.flatnonzero(~np.isfinite(guide[:, 1]))):
                painter.drawPolyline(polyline(axes.places(*piece[np.isfinite(piece[:, 1])].T)))
            painter.setClipping(False)
        corner = upper.box.adjusted(8, 4, -8, 0)
        corner.setHeight(self.fontMetrics().height())
        write(painter, corner, _HOW_TO_DRAW if frame.is_drawn else self._table_name, palette.faint)
        upper.draw(painter, "", frame.outcome)
        lower.draw(painter, "what the formula says" if fit.curve is None else frame.names[0], "residual")

    def _draw_front(self, painter: QPainter, frame: FormulaFrame) -> None:
        palette, (axes, places, held_out), count = theme.palette, self.front_places(frame), len(frame.front)
        painter.fillRect(axes.box, colour(palette.field))
        has_room = self.fontMetrics().horizontalAdvance(_HOW_TO_PICK) < axes.box.width()
        axes.draw(painter, _HOW_TO_PICK if has_room else "nodes", "")
        draw_powers(painter, axes, "share left unexplained")
        key = QRectF(axes.box.left(), axes.box.top() + 4, axes.box.width() - 8, self.fontMetrics().height())
        for text, ink, is_there in (
            ("\u25cf training rows", palette.blue, True),
            ("\u25cf held-out rows", palette.orange, frame.fit.held_out.any()),
            ("\u25cb recommended", palette.accent, True),
            ("\u25cf yours", palette.pink, frame.typed),
        ):
            if is_there:
                write(painter, key, text, ink, RIGHT)
                key.translate(0, key.height())
        stairs = places[:count].repeat(2, axis=0)
        painter.setPen(pen(palette.wall))
        painter.drawPolyline(polyline(np.column_stack([stairs[1:, 0], stairs[:-1, 1]])))
        _dots(painter, held_out[np.isfinite(held_out[:, 1])], palette.orange, 5)
        _dots(painter, places[:count], palette.blue, 8)
        _dots(painter, places[count:], palette.pink, 10)
        _dots(painter, places[[_chosen_place(frame)]], palette.accent, 11)
        painter.setPen(pen(palette.accent, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(*places[frame.recommended]), 10, 10)
