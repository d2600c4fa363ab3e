from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.engines.breeding.gallery import Exhibit
from lab.engines.merge.evolution import Evolution, EvolutionFrame, Find, find_name
from lab.engines.merge.family import Rule
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.objective import WORTH_KEEPING
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import rule_text, split_rules
from lab.engines.merge.settings import EvolutionSettings
from lab.runs.setup import Setup
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller
from lab.views.stage.view_parts import Attribute, Index, ViewPart
from lab.views.tabs.merge.common import Display, closer_look, copy_rule, keep_rule
from lab.views.widgets.controls import Button
from lab.views.widgets.drawing import as_picture, pen
from lab.views.widgets.theme import colour, theme

_COLUMNS, _ROWS, _GAP = 4, 3, 10
# Picks give a good start, so a small population will do.
_POPULATION = 40


class EvolutionCanvas(Canvas[Evolution, EvolutionFrame]):
    rate = 30
    plot = Plot(
        "score",
        (
            Series("best", "Best, confirmed on fresh grids", "accent"),
            Series("mean", "Population's mean", "orange", minor=True),
        ),
        axes={"evaluations": "rules scored", "step": "steps", "seconds": "seconds"},
        keeps_runs=True,
        height=190,
    )

    def __init__(self, control: Controller[Evolution]) -> None:
        super().__init__(control)
        self.selected: int | None = None
        self._towards = ""
        self._offered: set[Rule] = set()
        self.looks = Display(self.refresh)
        # It is not among the tools, and with no parent it would outlive the window.
        self.looks.calm.setParent(self)
        self.looks.calm.hide()
        self.to_pool = Button("tray-arrow-down", "Breed from it by hand", self._send, text="To the pool")

    def tools(self) -> list[QWidget | None]:
        look = Button("magnify", "Run it large (or double-click it)", self._look_closer, text="Look closer")
        keep = Button("star-outline", "Name it in your gallery", self.action(self._keep), text="Keep")
        return [look, self.to_pool, keep, None, self.looks.palette, self.looks.relief]

    def view_parts(self) -> dict[str, ViewPart]:
        return {"palette": self.looks.palette, "relief": self.looks.relief, "find": Attribute("selected", Index | None)}

    def request(self) -> CellViewport:
        return CellViewport(**self.surface(), style=self.looks.style)

    def paste(self, text: str) -> None:
        """The rules to evolve towards. The same ones again leave the run as it is."""
        towards = " ".join(map(rule_text, split_rules(text)))
        if towards != self._towards:
            self.control.restart({"towards": towards, "population": _POPULATION})
            self.control.set_playing(True)

    def begin(self, setup: Setup) -> None:
        assert isinstance(setup.settings, EvolutionSettings)
        self._towards = self.subject = setup.settings.towards
        self.selected = None

    def display(self, frame: EvolutionFrame) -> None:
        new = [
            Exhibit(find_name(each.rule, each.score), each.rule)
            for each in frame.finds
            if each.rule not in self._offered
        ]
        self._offered.update(exhibit.specimen for exhibit in new)
        # What a run had found before it was opened may since have been deleted from the gallery on purpose.
        if new and self.frame and self.isVisible() and not frame.picks:
            self.control.attempt(lambda: self._feed_gallery(new))
        self.idle_settings = ("shortcut", "mutation") if frame.picks else ()
        super().display(frame)

    def _feed_gallery(self, new: list[Exhibit[Rule]]) -> None:
        if UNIVERSES.keep_new(new):
            self.control.note(f"{new[-1].name} is in your gallery.")

    def _chosen(self) -> Rule | None:
        if self.frame is None:
            return None
        in_range = self.selected is not None and self.selected < len(self.frame.finds)
        return self.frame.finds[self.selected or 0].rule if in_range else self.frame.champion.rule

    def _look_closer(self) -> None:
        if rule := self._chosen():
            self.control.spin_off(closer_look(rule))

    def _send(self) -> None:
        if rule := self._chosen():
            self.control.send("multiverse", rule.text)

    def _keep(self) -> None:
        if rule := self._chosen():
            keep_rule(self, rule)

    def copy(self) -> None:
        if rule := self._chosen():
            copy_rule(self, rule)

    def boxes(self) -> tuple[QRectF, list[QRectF]]:
        """For the champion, and for the finds."""
        caption = self.fontMetrics().height() + 6
        side = min(self.height() - caption - 2 * _GAP, (self.width() - 4 * _GAP) * 0.46)
        small = min((side + caption) / _ROWS - caption, (self.width() - side - 4 * _GAP) / _COLUMNS - _GAP)
        left, top = (
            (self.width() - side - _COLUMNS * (small + _GAP) - 2 * _GAP) / 2,
            (self.height() - side - caption) / 2,
        )
        first = QPointF(left + side + 3 * _GAP, top)
        places = (
            first + QPointF(column * (small + _GAP), row * (small + caption))
            for row in range(_ROWS)
            for column in range(_COLUMNS)
        )
        return QRectF(left, top, side, side), [QRectF(place.x(), place.y(), small, small) for place in places]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.selected = next(
            (index for index, box in enumerate(self.boxes()[1]) if box.contains(event.position())), None
        )
        self.redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._look_closer()

    def draw(self, painter: QPainter, frame: EvolutionFrame) -> None:
        palette, (large, small) = theme.palette, self.boxes()
        score = f"scores {frame.champion.score:.2f}" if frame.started else "is not known yet"
        self._draw_find(
            painter, large, frame.champion, f"The {'most like your picks' if frame.picks else 'best'} so far {score}"
        )
        for index, box in enumerate(small):
            if index < len(frame.finds):
                self._draw_find(painter, box, frame.finds[index], f"{frame.finds[index].score:.2f}")
            else:
                painter.fillRect(box, colour(palette.panel))
        if not frame.finds:
            also = "" if frame.picks else ", and go to your gallery"
            painter.setPen(colour(palette.faint))
            painter.drawText(
                small[0].united(small[-1]),
                Qt.AlignmentFlag.AlignCenter,
                f"Rules that score above {WORTH_KEEPING}\ncome here{also}.",
            )

    def _draw_find(self, painter: QPainter, box: QRectF, find: Find, caption: str) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(box, as_picture(find.image))
        painter.setPen(colour(theme.palette.text))
        painter.drawText(QRectF(box.left(), box.bottom() + 3, box.width(), 20), Qt.AlignmentFlag.AlignHCenter, caption)
        if find.rule == self._chosen() and self.isVisible():
            painter.setPen(pen(theme.palette.accent, 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box)
