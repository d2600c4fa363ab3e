import pytest

from lab.engines import ENGINES
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.tabs import make_canvas


@pytest.mark.parametrize("name", ENGINES)
def test_every_axis_on_offer_is_a_column_of_the_curves(desk, name):
    canvas, run = make_canvas(name), Run(Setup.checked(name))
    canvas.stow_controls()
    canvas.begin(run.setup)
    # A racer's columns are named like "ga.evaluations".
    assert canvas.chart.axes.keys() <= {column.rpartition(".")[2] for column in run.curves.names}
    canvas.deleteLater()
