from typing import Annotated

from pydantic import Field, FiniteFloat
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from lab.charts.curves import Plot, Series
from lab.core.errors import LabError
from lab.engines.plant.garden import Bed, Garden, GardenFrame
from lab.engines.plant.library import Dna, to_dna
from lab.engines.plant.painting import BoxViewport
from lab.engines.plant.portraits import portrait
from lab.runs.setup import Setup
from lab.views.stage.canvas import Canvas
from lab.views.stage.controller import Controller
from lab.views.stage.ticker import Ticker
from lab.views.stage.view_parts import Attribute, ViewPart
from lab.views.tabs.plant.common import copy_dna, flat_toggle, hand_over, save_dna
from lab.views.widgets.controls import Button
from lab.views.widgets.drawing import CENTRED, as_picture, pen, write
from lab.views.widgets.theme import theme

_GROWING_SECONDS, _STANDING_SECONDS, _CAPTION = 3.0, 2.0, 18
_TICK_MILLISECONDS = 33


def _score_text(bed: Bed, metrics: QFontMetrics, room: float) -> str:
    """As much as fits. A number that is cut short would say nothing."""
    score = f"{bed.score:.3f}"
    texts = f"{bed.step}: {score}" if bed.step > 0 else score, score, f"{bed.score:.2f}".removeprefix("0")
    return next((text for text in texts if metrics.horizontalAdvance(text) <= room), "")


class GardenCanvas(Canvas[Garden, GardenFrame]):
    rate = 8
    plot = Plot(
        "score",
        (Series("best", "The champion", "accent"), Series("mean", "Population's mean", "orange", minor=True)),
        axes={"step": "generation", "evaluations": "plants grown", "seconds": "seconds"},
        keeps_runs=True,
        height=130,
    )

    def __init__(self, control: Controller[Garden]) -> None:
        super().__init__(control)
        self.selected: Dna = ()
        self._clock = 0.0
        self._ticker = Ticker(self, _TICK_MILLISECONDS, self.animate)
        self.flat = flat_toggle(self)
        tip = "Grow the marked plant, or the champion, with its genes to edit (or double-click it)"
        self.look = Button(
            "magnify", tip, lambda: self.control.attempt(lambda: self._send("plant")), text="Look closer"
        )
        tip = "Add it to the breeding bed, picked"
        self.to_nursery = Button(
            "dna", tip, lambda: self.control.attempt(lambda: self._send("nursery")), text="To the nursery"
        )
        self.save = Button("content-save-outline", "Save its DNA", self.action(self._save), text="Save DNA")

    def tools(self) -> list[QWidget | None]:
        return [None, self.look, self.to_nursery, self.save, self.flat]

    def view_parts(self) -> dict[str, ViewPart]:
        return {
            "flat": self.flat,
            "plant": Attribute("selected", Annotated[tuple[FiniteFloat, ...], Field(min_length=16, max_length=16)]),
        }

    def request(self) -> BoxViewport:
        return BoxViewport(**self.surface(), flat=self.flat.isChecked())

    def begin(self, setup: Setup) -> None:
        self.selected = ()
        self._clock = 0.0
        self.subject = setup.settings.model_dump()["goal"]

    def set_playing(self, playing: bool) -> None:
        super().set_playing(playing)
        if playing:
            self._ticker.start()
        else:
            self._ticker.stop()
        self.redraw()

    def animate(self, seconds: float) -> None:
        self._clock = (self._clock + seconds) % (_GROWING_SECONDS + _STANDING_SECONDS)
        if self.frame:
            self.viewport().update(self.box(self.frame.champion).toRect().adjusted(-1, -1, 1, _CAPTION + 2))

    def _chosen(self) -> Dna:
        if not (dna := self.selected or (self.frame and self.frame.champion.dna)):
            raise LabError("There are no plants yet. Press play.")
        return dna

    def _send(self, engine: str) -> None:
        dna = self._chosen()
        assert self.frame
        hand_over(self, engine, dna, self.frame.settings)

    def _save(self) -> None:
        save_dna(self, self._chosen())

    def copy(self) -> None:
        copy_dna(self, self._chosen())

    def paste(self, text: str) -> None:
        self.control.send("plant", text)

    def box(self, bed: Bed) -> QRectF:
        return QRectF(*(each / self.density for each in (bed.left, bed.top, bed.width, 2 * bed.width)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        beds = self.frame.members + self.frame.past if self.frame else []
        self.selected = next((bed.dna for bed in beds if self.box(bed).contains(event.position())), ())
        self.redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.control.attempt(lambda: self._send("plant"))

    def draw(self, painter: QPainter, frame: GardenFrame) -> None:
        palette, small = theme.palette, self.font()
        self._draw_champion(painter, frame)
        shown = "all" if len(frame.members) == frame.population else len(frame.members)
        titles = f"The population: {shown} of {frame.population:,}, from best to worst", "Past champions, by generation"
        for beds, title in zip((frame.members, frame.past), titles, strict=True):
            if beds:
                corner = self.box(beds[0]).topLeft() - QPointF(0, _CAPTION + 1)
                write(painter, QRectF(corner.x(), corner.y(), self.width() - corner.x(), _CAPTION), title, palette.text)
        if not frame.champion.dna:
            rest = QRectF(self.rect()).adjusted(self.box(frame.champion).right(), 0, 0, 0)
            write(painter, rest, "The first step sows random seeds, and keeps the best.", palette.faint, CENTRED)
        small.setPixelSize(11)
        painter.setFont(small)
        for bed in frame.members + frame.past:
            box = self.box(bed)
            below = QRectF(box.left() - 2, box.bottom(), box.width() + 4, 15)
            write(painter, below, _score_text(bed, painter.fontMetrics(), below.width()), palette.faint, CENTRED)
            if bed.dna == self.selected:
                painter.setPen(pen(palette.accent, 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(box)
        painter.setFont(self.font())

    def _draw_champion(self, painter: QPainter, frame: GardenFrame) -> None:
        """It grows over and over while the search plays, and stands fully grown otherwise."""
        bed, settings, box = frame.champion, frame.settings, self.box(frame.champion)
        share = min(self._clock / _GROWING_SECONDS, 1) if self.playing and not self.fixed_density else 1
        cycle, dna = (round(share * settings.cycles), bed.dna) if bed.dna else (0, to_dna("sample"))
        if bed.width:
            image = portrait(dna, settings.world, cycle, bed.width, flat=frame.flat, dark=theme.palette.dark)
            painter.drawImage(box, as_picture(image))
        caption = f"The champion scores {bed.score:.4f}" if bed.dna else "A seed"
        below = QRectF(box.left() - 8, box.bottom() + 1, box.width() + 16, _CAPTION)
        if bed.dna and painter.fontMetrics().horizontalAdvance(caption) > below.width():
            caption = f"Best: {bed.score:.4f}"
        write(painter, below, caption, theme.palette.text, CENTRED)
