"""What a chart shows, in the data's own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lab.core.arrays import Floats, Floats2, Image
from lab.core.colours import LIGHT, Palette

# The name of a colour of the palette, so that a chart suits any theme; or one that never changes, as 0xRRGGBB.
Ink = str | int
Span = tuple[float, float]


def rgb_of(ink: Ink, palette: Palette) -> int:
    return ink if isinstance(ink, int) else int(getattr(palette, ink))


class Axis(NamedTuple):
    """With no `span` it fits the marks. `names` stand at 0, 1, 2…, and `dates` are days since 1970.

    One that `counts` has ticks only at whole numbers.
    """

    title: str = ""
    span: Span | None = None
    log: bool = False
    names: Sequence[str] = ()
    dates: bool = False
    reversed: bool = False
    counts: bool = False


@dataclass(frozen=True, eq=False)
class Mark:
    """One with a `label` is in the legend. `tips` are said of its points, and a click on one gives its key."""

    x: Any
    y: Any
    ink: Ink = "text"
    label: str = ""
    opacity: float = 1.0
    tips: Sequence[str] = ()
    keys: Sequence[object] = ()
    # Shown beside the label in the window.
    latest: str = ""
    # A guide has no values to point at, and the axes need not reach it.
    is_guide: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Line(Mark):
    """It breaks at a NaN."""

    width: float = 2.0
    dashed: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Dots(Mark):
    """`shape` is o for a circle, s for a square, ^ for a triangle or +."""

    size: Any = 7.0
    shape: str = "o"
    hollow: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Band(Mark):
    """From `y` up to `top`."""

    top: Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Boxes(Mark):
    """From `x` and `y` to `right` and `top`, all alike or each with its own ink and opacity."""

    right: Any
    top: Any
    inks: Sequence[Ink] = ()
    opacities: Sequence[float] = ()

    def fills(self) -> list[tuple[Ink, float]]:
        count = len(self.x)
        return list(zip(self.inks or [self.ink] * count, self.opacities or [self.opacity] * count, strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Texts(Mark):
    """Each is centred on its point or, with `side` 1 or -1, lies to its right or left."""

    texts: Sequence[str]
    side: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Picture(Mark):
    """`x` and `y` are the spans that it covers. Its first row is at the top."""

    image: Image


@dataclass(frozen=True)
class Chart:
    """A `hint` is only for the window, and a `caption` for figures. A `notice` says why there is nothing to show."""

    across: Axis
    up: Axis
    marks: Sequence[Mark] = ()
    title: str = ""
    hint: str = ""
    notice: str = ""
    title_ink: Ink = "text"
    # It lies under the chart before it, and shares that one's axis across.
    is_underneath: bool = False
    caption: str = ""

    @property
    def legend(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.label]


class Page(NamedTuple):
    """A figure's size, in centimetres, and its colours."""

    width: float = 16.0
    height: float = 10.0
    palette: Palette = LIGHT


FIGURE_KINDS = {".pdf": "PDF", ".svg": "SVG drawing", ".png": "PNG picture"}


def notice(text: str) -> Chart:
    return Chart(Axis(), Axis(), notice=text)


def xy(points: Floats2) -> tuple[Floats, Floats]:
    return points[:, 0], points[:, 1]


def segments(*corners: Floats2) -> tuple[Floats, Floats]:
    """The x and y of one `Line` in pieces: each goes through one row of every array."""
    return xy(np.stack([*corners, np.full(np.shape(corners[0]), np.nan)], axis=1).reshape(-1, 2))


def diagonal(span: Span, ink: Ink = "wall") -> Line:
    """Where y equals x. It has many points, because it bends when only one axis is logarithmic."""
    low, high = span
    points = np.linspace(low, high, 50)
    if high > 0:
        points = np.union1d(points, np.geomspace(max(low, high / 1e9), high, 150))
    return Line(points, points, ink, width=1, is_guide=True)


class Bar(NamedTuple):
    """A `value` of NaN draws none."""

    name: str
    value: float
    ink: Ink
    text: str


def bar_chart(title: str, bars: Sequence[Bar], measure: str = "", most: float = 0.0) -> Chart:
    """Lying bars, the first at the top. The axis reaches `most`, and leaves room for the texts."""
    values = np.nan_to_num([bar.value for bar in bars], posinf=0, neginf=0).clip(0)
    rows = np.arange(len(bars))
    tips = [f"{bar.name}: {bar.text}" for bar in bars]
    texts = [bar.text for bar in bars]
    reach = (max(most, values.max(initial=0)) or 1) * (1.1 + 0.035 * max(map(len, texts), default=0))
    marks = [
        Boxes(0 * values, rows - 0.35, right=values, top=rows + 0.35, inks=[bar.ink for bar in bars], tips=tips),
        Texts(values, rows, "faint", texts=texts, side=1),
    ]
    names = Axis(span=(-0.6, max(len(bars), 4) - 0.4), names=[bar.name for bar in bars], reversed=True)
    return Chart(Axis(measure, (0, reach)), names, marks, title)
