"""Charts as files."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from lab.charts.chart import Axis, Bar, Chart, Dots, Line, Page, bar_chart, diagonal
from lab.charts.curves import Plot, Series, Traces, curves_chart
from lab.charts.figures import figure_bytes
from lab.charts.scales import Scale
from lab.core.colours import DARK

X = np.arange(1.0, 6.0)
CHART = Chart(
    Axis("Cost ($) per $ spent"),
    Axis("Yield <t/ha> & more", log=True),
    [Line(X, 10**-X, "blue", "_plot_7"), Dots(X, 10**-X, "orange", "held out")],
    hint="click a formula",
)


def test_the_users_words_stay_text_and_hints_stay_out():
    texts = {each.text for each in ElementTree.fromstring(figure_bytes([CHART], "svg", Page())).findall(".//{*}text")}
    assert {"Cost ($) per $ spent", "Yield <t/ha> & more", "_plot_7", "held out"} <= texts
    assert CHART.hint not in " ".join(texts)


def test_a_figure_has_its_size_and_is_light_unless_it_is_asked_to_be_dark():
    light, dark = (
        Image.open(io.BytesIO(figure_bytes([CHART], "png", page))).convert("L")
        for page in (Page(10.16, 5.08), Page(palette=DARK))
    )
    assert light.size == (1200, 600) and light.getpixel((0, 0)) == 255 and dark.getpixel((0, 0)) < 50
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", figure_bytes([CHART], "pdf", Page(10.16, 5.08)))
    assert (float(box[1]), float(box[2])) == pytest.approx((288, 144))


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
def test_the_same_chart_gives_the_same_file(kind):
    assert figure_bytes([CHART], kind, Page()) == figure_bytes([CHART], kind, Page())


@pytest.mark.parametrize("values", [[], [0], [np.nan, np.inf], [5, 5], [-1e300, 1e300], [1e-300, 1], [-3, 0]])
@pytest.mark.parametrize("log", [False, True])
def test_any_values_can_be_drawn(values, log):
    chart = Chart(Axis("x"), Axis("y", log=log), [Line(np.arange(len(values)), np.array(values, float))])
    assert b">y<" in figure_bytes([chart], "svg", Page())


@pytest.mark.parametrize("page", [Page(), Page(8.5, 6)])
@pytest.mark.parametrize("count", [1, 2])
def test_long_words_and_legends_stay_on_the_page(page, count):
    title = "Heating cost in dollars a month, net of the tax and of the standing charge"
    lines = [Line(X, n * X, "blue", f"Particle swarm, population {n}") for n in range(1, 9)]
    bars = bar_chart(title, [Bar("Außentemperatur am Nordsensor (°C)", 1, "blue", "R² 1.000 ± 0.001")] * 3, title)
    charts = [bars, Chart(Axis(title), Axis(title), lines, title)][-count:]
    pixels = np.array(Image.open(io.BytesIO(figure_bytes(charts, "png", page))).convert("L"))
    assert pixels.min() < 100 and min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255


def test_zero_on_a_log_axis_is_called_zero():
    scale = Scale.of(Chart(Axis(), Axis(log=True), [Dots([1, 2, 3], np.array([0, 1e-15, 10]))]), 1)
    ticks = scale.ticks(*scale.span, 6)
    assert ticks[0] == pytest.approx(scale.places([0])[0]) and scale.tick_texts(ticks)[0] == "0"
    assert scale.places([1e-15])[0] - ticks[0] > 0.05 * np.ptp(scale.span)


def test_the_diagonal_follows_equal_values_when_one_axis_is_logarithmic():
    line, values = diagonal((0, 10_000)), np.array([3.0, 40, 700, 9000])
    assert np.interp(values, line.x[1:], np.log10(line.y[1:])) == pytest.approx(np.log10(values), abs=0.01)


@pytest.mark.parametrize(("cells", "ticks"), [([5, 5], ["5"]), ([0, 0], ["0"]), ([3, 5], ["3", "4", "5"])])
def test_a_count_has_whole_ticks(cells, ticks):
    plot = Plot("cells", (Series("population", "Population", "accent", counts=True),))
    scale = Scale.of(curves_chart(plot, "step", Traces({"step": np.arange(2.0), "population": np.array(cells)})), 1)
    assert scale.tick_texts(scale.ticks(*scale.span, 8)) == ticks
