"""Charts as figures for a paper. This imports Matplotlib, so import it only when a figure is wanted."""

import io
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from lab.charts.chart import Band, Boxes, Chart, Dots, Ink, Line, Mark, Page, Picture, Texts, rgb_of
from lab.charts.scales import Scale
from lab.core.colours import Palette
from lab.formats.files import replacing

# Matplotlib's own font first, and then common ones for the scripts that it lacks.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_POINTS_PER_PIXEL, _INCH, _DOTS_PER_INCH = 0.7, 2.54, 300
_UNSIGNED = {"svg": dict.fromkeys(("Creator", "Date", "Format", "Type")), "pdf": {"CreationDate": None}, "png": {}}
# Matplotlib's style is global.
_styling = threading.Lock()


def _colour(ink: Ink, palette: Palette, opacity: float = 1.0) -> tuple[float, float, float, float]:
    return to_rgba(f"#{rgb_of(ink, palette):06x}", opacity)


def _draw(axes: Any, mark: Mark, across: Scale, up: Scale, palette: Palette) -> Any:
    x, y = across.shown(mark.x), up.shown(mark.y)
    colour = _colour(mark.ink, palette, mark.opacity)
    match mark:
        case Line():
            dashes = "--" if mark.dashed else "-"
            return axes.plot(x, y, dashes, color=colour, linewidth=_POINTS_PER_PIXEL * mark.width, zorder=2)[0]
        case Dots():
            area = (_POINTS_PER_PIXEL * np.asarray(mark.size)) ** 2
            outline = {"facecolors": "none", "edgecolors": [colour]} if mark.hollow else {"color": colour}
            return axes.scatter(x, y, area, marker=mark.shape, linewidths=0.8, zorder=2, **outline)
        case Band():
            return axes.fill_between(x, y, up.shown(mark.top), color=colour, linewidth=0)
        case Boxes():
            colours = [_colour(ink, palette, opacity) for ink, opacity in mark.fills()]
            return axes.bar(x, up.shown(mark.top) - y, across.shown(mark.right) - x, y, align="edge", color=colours)
        case Texts():
            style = {"ha": ("center", "left", "right")[mark.side], "va": "center", "color": colour, "size": "small"}
            for text, *at in zip(mark.texts, x, y, strict=True):
                axes.annotate(text, at, (3 * mark.side, 0), textcoords="offset points", **style).set_in_layout(False)
        case Picture():
            channels = mark.image[..., None] >> np.array([16, 8, 0], np.uint32) & 255
            axes.imshow(channels.astype(np.uint8), extent=(*x, *y), aspect="auto")
    return None


def _plot(axes: Any, chart: Chart, palette: Palette, inches: tuple[float, float]) -> None:
    letters = round(12 * inches[0])
    axes.set_title(fill(chart.title, letters), loc="left", size="medium")
    if chart.notice:
        axes.set_axis_off()
        axes.text(0.5, 0.5, fill(chart.notice, letters), ha="center", transform=axes.transAxes)
        return
    scales = Scale.of(chart, 0), Scale.of(chart, 1)
    drawn = [(_draw(axes, mark, *scales, palette), mark.label) for mark in chart.marks]
    for name, scale, length in zip("xy", scales, inches, strict=True):
        ends = [scale.value(place) for place in scale.span]
        axes.set(**{f"{name}scale": "log" if scale.axis.log else "linear"})
        axes.set(**{f"{name}lim": ends[::-1] if scale.axis.reversed else ends})
        axes.set(**{f"{name}label": fill(scale.axis.title, round(12 * length))})
        per_inch = (6 if scale.axis.names else 2.5) if name == "y" else 0.9 if scale.axis.dates else 1.4
        places = scale.ticks(*scale.span, per_inch * length)
        getattr(axes, f"set_{name}ticks")([scale.value(place) for place in places], scale.tick_texts(places))
    axes.minorticks_off()
    if entries := [entry for entry in drawn if entry[1]]:
        is_short = len(entries) <= 5 and max(len(label) for _, label in entries) < letters / 2
        place = {} if is_short else {"loc": "upper center", "bbox_to_anchor": (0.5, -0.55 / inches[1])}
        columns = 1 if is_short else max(1, letters // (6 + max(len(label) for _, label in entries)))
        axes.legend(*zip(*entries, strict=True), ncols=columns, fontsize="small", edgecolor="none", **place)


def _figure(charts: Sequence[Chart], page: Page) -> Figure:
    width, height = page.width / _INCH, page.height / _INCH
    figure = Figure((width, height), layout="constrained")
    stacks: list[list[Chart]] = []
    for chart in charts:
        stacks.append([*stacks.pop(), chart] if chart.is_underneath and stacks else [chart])
    rows = math.ceil(len(stacks) / 3)
    columns = math.ceil(len(stacks) / rows)
    for cell, stack in zip(figure.add_gridspec(rows, columns), stacks, strict=False):  # type: ignore[call-overload]
        shares = [1.0] if len(stack) == 1 else [0.75, 0.25]
        for part, chart, share in zip(
            cell.subgridspec(len(stack), 1, height_ratios=shares), stack, shares, strict=True
        ):
            axes = figure.add_subplot(part)
            _plot(axes, chart, page.palette, (width / columns, share * height / rows))
            axes.tick_params(labelbottom=chart is stack[-1])
    return figure


def figure_bytes(charts: Sequence[Chart], kind: str, page: Page) -> bytes:
    """`kind` is pdf, svg or png. Text stays text, and a user's $ or _ is never read as mathematics."""
    ground = _colour("field" if page.palette.dark else 0xFFFFFF, page.palette)
    ink = _colour("text", page.palette)
    style = {"font.family": [name for name in _FONTS if name in get_font_names()], "font.size": 9}
    style |= {"axes.spines.top": False, "axes.spines.right": False}
    style |= {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "svg.hashsalt": "lab"}
    style |= dict.fromkeys(("figure.facecolor", "axes.facecolor"), ground)
    style |= dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), ink)
    with _styling, matplotlib.rc_context(style):  # type: ignore[arg-type]
        file = io.BytesIO()
        _figure(charts, page).savefig(file, format=kind, dpi=_DOTS_PER_INCH, metadata=_UNSIGNED[kind])
    return file.getvalue()


def write_figure(path: Path, charts: Sequence[Chart], page: Page) -> None:
    data = figure_bytes(charts, path.suffix[1:].lower(), page)
    with replacing(path) as file:
        file.write(data)
