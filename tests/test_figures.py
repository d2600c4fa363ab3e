"""Charts as files."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from lab.charts.chart import Axis, Chart, Dots, Line, Page
from lab.charts.figures import figure_bytes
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
