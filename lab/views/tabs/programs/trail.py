import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lab.charts.curves import Plot, Series
from lab.engines.programs.trail.engine import SetFood, Trail, TrailFrame, TrailViewport, TryProgram
from lab.engines.programs.trail.walking import SIDE
from lab.formats.formulas import Node
from lab.formats.notations import s_expression
from lab.runs.setup import Setup
from lab.views.stage.controller import Controller
from lab.views.stage.ticker import Ticker
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.programs.canvas import ProgramCanvas, text_box, typing_panel
from lab.views.tabs.programs.trees import draw_tree, parents
from lab.views.widgets.controls import Button, Slider, toggle
from lab.views.widgets.drawing import pen, write
from lab.views.widgets.theme import colour, theme

_MOVE_MILLISECONDS, _RESTING_MOVES = 40, 50


class TrailCanvas(ProgramCanvas[Trail, TrailFrame]):
    rate = 30
    main_page = "The walk"
    plot = Plot(
        "pellets",
        (
            Series("eaten", "The champion", "accent", counts=True),
            Series("best", "Best of this attempt", "blue", counts=True),
            Series("mean", "its mean", "orange", minor=True),
        ),
        axes={"step": "generation", "seconds": "seconds"},
        height=120,
    )

    def __init__(self, control: Controller[Trail]) -> None:
        super().__init__(control)
        self._clock = 0
        self._unseen = 0
        self._is_laying = True
        self._ticker = Ticker(self, _MOVE_MILLISECONDS, self._tick)
        self.walking = toggle("walk", "", "Let the champion walk, or hold it still", self.redraw, on=True)
        self.slider = Slider(0, "The step of the walk")
        self.slider.setMinimumWidth(50)
        self.slider.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.slider.actionTriggered.connect(self._scrub)
        self.unseen = toggle("shuffle-variant", "Unseen trail", "Try it on a new random trail", self._change_trail)
        self.typed = text_box("Such as (if_food_ahead move right)", self._try)
        self.copier = Button("content-copy", "Copy the program on show (Ctrl+C)", self.copy, text="Copy this one")

    def tools(self) -> list[QWidget | None]:
        return [self.page, self.next, *self.main_tools(), None]

    def main_tools(self) -> list[QWidget]:
        return [self.unseen, self.walking, self.slider]

    def panel(self) -> QWidget:
        return typing_panel("Your own ant", self.typed, self.copier)

    def request(self) -> TrailViewport:
        return TrailViewport(**self.surface(), unseen=self._unseen * self.unseen.isChecked(), move=self._clock)

    def view_parts(self) -> dict[str, ViewPart]:
        # The button draws another trail, so the trail's number is restored after it.
        parts: dict[str, ViewPart] = {
            "unseen": self.unseen,
            "trail": Attribute("_unseen", Index),
            "walking": self.walking,
            "move": Attribute("_clock", Index),
        }
        return parts | super().view_parts()

    def begin(self, setup: Setup) -> None:
        self._clock = 0
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._ticker.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._ticker.stop()

    def _tick(self, seconds: float) -> None:
        if self.frame and self.walking.isChecked() and self.is_on_main:
            moves = round(1000 * seconds / _MOVE_MILLISECONDS)
            self._clock = (self._clock + moves) % (len(self.frame.steps) + _RESTING_MOVES)
            self.slider.setValue(self._clock)
            self.refresh()

    def _scrub(self) -> None:
        self._clock = self.slider.sliderPosition()
        self.walking.setChecked(False)
        self.refresh()

    def _change_trail(self) -> None:
        self._clock = 0
        self._unseen = self._unseen + self.unseen.isChecked()
        self.refresh()

    def _try(self) -> None:
        self.paste(self.typed.text())

    def paste(self, text: str) -> None:
        self._clock = 0
        self.refresh()
        self.control.set_playing(False)
        self.control.intervene(TryProgram(text=text))

    def copy(self) -> None:
        if self.frame:
            self.copy_text(s_expression(self.frame.program), "The program")

    def display(self, frame: TrailFrame) -> None:
        self.slider.setMaximum(len(frame.steps) - 1)
        super().display(frame)

    def trees(self, frame: TrailFrame) -> dict[str, Node]:
        return {"The champion": frame.program}

    @property
    def board(self) -> QRectF:
        side = min(self.inside.height(), 0.5 * self.inside.width())
        return QRectF(self.inside.left(), self.inside.center().y() - side / 2, side, side)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._lay(event.position(), is_first=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self._lay(event.position(), is_first=False)

    def _lay(self, at: QPointF, *, is_first: bool) -> None:
        if not (self.frame and self.is_on_main and self.board.contains(at)):
            return
        column, row = (min(int(n / self.board.width() * SIDE), SIDE - 1) for n in (at - self.board.topLeft()).toTuple())
        has_food = bool(self.frame.food[row * SIDE + column])
        self._is_laying = not has_food if is_first else self._is_laying
        if self.unseen.isChecked():
            self.control.note("Turn off Unseen trail to edit the one that the ants evolve on.")
        elif has_food != self._is_laying:
            self.control.intervene(SetFood(row=row, column=column, food=self._is_laying))

    def draw_main(self, painter: QPainter, frame: TrailFrame) -> None:
        """A picture for a file shows the whole walk."""
        last, palette, line = len(frame.steps) - 1, theme.palette, self.fontMetrics().height() + 3
        step = last if self.fixed_density else frame.move
        self._draw_board(painter, frame, step)
        side, above, lit = self.inside, parents(frame.program), [int(frame.steps[step, 0])] if step > 0 else []
        side.setLeft(self.board.right() + 14)
        while lit and lit[-1]:
            lit.append(above[lit[-1]])
        where = "on a trail that it has not seen" if self.unseen.isChecked() else f"in {last} steps"
        title = f"It eats {frame.steps[-1, 2]} of {frame.food.sum()} pellets {where}"
        note = (
            f"Step {step}: {frame.steps[step, 2]} eaten. {len(above)} nodes. The search is on attempt {frame.attempt}."
        )
        head = self.inside if self.board.top() > side.top() + 2 * line else side
        write(painter, QRectF(head.left(), head.top(), head.width(), line), title, palette.text, bold=True)
        write(painter, QRectF(head.left(), head.top() + line, head.width(), line), note, palette.faint)
        draw_tree(painter, side.adjusted(0, 2 * line + 4, 0, 0), frame.program, lit)

    def _draw_board(self, painter: QPainter, frame: TrailFrame, step: int) -> None:
        palette, cells = theme.palette, frame.steps[: step + 1, 1] // 4
        painter.save()
        painter.translate(self.board.topLeft())
        painter.scale(*[self.board.width() / SIDE] * 2)
        painter.fillRect(QRectF(0, 0, SIDE, SIDE), colour(palette.field))
        painter.setPen(pen(palette.line, 0.04, 0.6))
        for edge in range(SIDE + 1):
            painter.drawLine(0, edge, SIDE, edge)
            painter.drawLine(edge, 0, edge, SIDE)
        visited = set(cells.tolist())
        for cell in visited:
            painter.fillRect(QRectF(cell % SIDE, cell // SIDE, 1, 1), colour(palette.blue, 0.25))
        painter.setPen(pen(palette.green, 0.08))
        for cell in np.flatnonzero(frame.food).tolist():
            painter.setBrush(colour(palette.green, float(cell not in visited)))
            painter.drawEllipse(QPointF(cell % SIDE + 0.5, cell // SIDE + 0.5), 0.28, 0.28)
        painter.translate(cells[-1] % SIDE + 0.5, cells[-1] // SIDE + 0.5)
        painter.rotate(90.0 * (frame.steps[step, 1] % 4))
        painter.setPen(pen(palette.orange, 0.1))
        for reach in (-0.45, 0.0, 0.45):
            painter.drawLine(QPointF(reach, -0.55), QPointF(-reach, 0.55))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(palette.orange))
        for middle, length in ((-0.48, 0.36), (0.0, 0.2), (0.42, 0.24)):
            painter.drawEllipse(QPointF(middle, 0), length, 0.8 * length)
        painter.restore()
