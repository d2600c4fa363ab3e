"""Charts as SVG, which the window, the report and the exported plots all show. It needs no Qt."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from lab.core.arrays import Floats
from lab.core.colours import Palette
from lab.core.ticks import log_ticks, round_ticks
from lab.studies.study import Case

TEXT = 13
# No font is at hand, so the width of a text is a guess on the safe side.
LETTER = 0.56 * TEXT
_LOG_RATIO, _LOG_DECADES = 200, 12


class Spot(NamedTuple):
    """A run that a click within this box replays."""

    x: float
    y: float
    half_width: float
    half_height: float
    case: Case
    seed: int
    tip: str


@dataclass(frozen=True)
class Scale:
    """From values to pixels. If `is_log`, `low` and `high` are logarithms."""

    low: float
    high: float
    is_log: bool
    start: float
    end: float

    @classmethod
    def over(cls, values: Floats, start: float, end: float, *, may_log: bool = True, margin: float = 0.04) -> "Scale":
        values = values[np.isfinite(values)].clip(-1e300, 1e300)
        positive = values[values > 0]
        is_log = may_log and len(positive) > 0 and values.min() >= 0 and positive.max() > _LOG_RATIO * positive.min()
        if is_log:
            values = np.log10(positive.clip(positive.max() / 10**_LOG_DECADES))
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        room = margin * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 0.5
        return cls(low - room, high + room, bool(is_log), start, end)

    def __call__(self, values: Floats | Sequence[float]) -> Floats:
        """What lies beyond an end is put at that end."""
        values = np.asarray(values, float)
        return self._placed(np.log10(values.clip(1e-300)) if self.is_log else values)

    def _placed(self, values: Floats) -> Floats:
        shares: Floats = (values.clip(self.low, self.high) - self.low) / (self.high - self.low)
        return self.start + shares * (self.end - self.start)

    def ticks(self, gap: float) -> list[tuple[float, str]]:
        found = (log_ticks if self.is_log else round_ticks)(
            self.low, self.high, max(2, abs(self.end - self.start) / gap)
        )
        texts = [f"{10**tick if self.is_log else tick + 0.0:,.7g}" for tick in found]
        return list(zip(self._placed(np.array(found, float)).tolist(), texts, strict=True))


def _ink(rgb: int) -> str:
    return f"#{rgb:06x}"


def shortened(text: str, width: float) -> str:
    most = max(4, int(width / LETTER))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


class Drawing:
    def __init__(self, width: int, height: int, palette: Palette) -> None:
        self.width, self.height, self.palette = width, height, palette
        self.spots: list[Spot] = []
        self._root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
        self._root.attrib |= {"font-family": "sans-serif", "font-size": str(TEXT), "stroke-linejoin": "round"}
        self.box(0, 0, width, height, palette.field)

    def svg(self) -> str:
        return ElementTree.tostring(self._root, "unicode")

    def _add(self, tag: str, **details: float | str) -> ElementTree.Element:
        texts = {name: value if isinstance(value, str) else f"{value:.5g}" for name, value in details.items()}
        return ElementTree.SubElement(self._root, tag, {name.replace("_", "-"): text for name, text in texts.items()})

    def box(self, left: float, top: float, width: float, height: float, ink: int, opacity: float = 1) -> None:
        self._add("rect", x=left, y=top, width=width, height=height, fill=_ink(ink), fill_opacity=opacity)

    def dot(self, x: float, y: float, ink: int, radius: float = 3.2) -> None:
        self._add("circle", cx=x, cy=y, r=radius, fill=_ink(ink), fill_opacity=0.85)

    def line(self, x: Iterable[float], y: Iterable[float], ink: int, width: float = 1, *, dashed: bool = False) -> None:
        dashes = "6 4" if dashed else "none"
        self._add(
            "polyline", points=_points(x, y), fill="none", stroke=_ink(ink), stroke_width=width, stroke_dasharray=dashes
        )

    def band(self, x: Floats, low: Floats, high: Floats, ink: int) -> None:
        self._add("polygon", points=_points([*x, *x[::-1]], [*low, *high[::-1]]), fill=_ink(ink), fill_opacity=0.18)

    def text(self, x: float, y: float, text: str, ink: int, anchor: str = "middle", *, upright: bool = False) -> None:
        """`y` is the middle of the line."""
        turn = f"translate({x:.1f} {y:.1f})" + " rotate(-90)" * upright
        made = self._add("text", transform=turn, y=0.35 * TEXT, fill=_ink(ink), text_anchor=anchor)
        made.text = "".join(letter if letter.isprintable() else " " for letter in text)

    def notice(self, text: str) -> None:
        self.text(self.width / 2, self.height / 2, text, self.palette.faint)

    def bottom_axis(self, scale: Scale, top: float, bottom: float, title: str) -> None:
        for at, text in scale.ticks(95):
            self.line((at, at), (top, bottom), self.palette.line, 0.5)
            self.text(at, bottom + TEXT, text, self.palette.faint)
        self.text((scale.start + scale.end) / 2, bottom + 2.4 * TEXT, title, self.palette.faint)

    def left_axis(self, scale: Scale, left: float, right: float, title: str) -> None:
        for at, text in scale.ticks(42):
            self.line((left, right), (at, at), self.palette.line, 0.5)
            self.text(left - 6, at, text, self.palette.faint, "end")
        middle = (scale.start + scale.end) / 2
        self.text(TEXT, middle, shortened(title, self.height - 10), self.palette.faint, upright=True)

    def legend(self, entries: Sequence[tuple[str, int]]) -> float:
        """Along the top. Returns where it ends."""
        x, y = 20.0, 18.0
        for text, ink in entries:
            text = shortened(text, self.width - 70)
            if x > 20 and x + 20 + len(text) * LETTER > self.width:
                x, y = 20.0, y + TEXT + 6
            self.box(x, y - 2, 14, 4, ink)
            self.text(x + 19, y, text, self.palette.text, "start")
            x += 34 + len(text) * LETTER
        return y + TEXT + 4


def _points(x: Iterable[float], y: Iterable[float]) -> str:
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True) if not math.isnan(a + b))
