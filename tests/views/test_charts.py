import pytest

from lab.engines import descriptors
from lab.runs.run import Run
from lab.runs.setup import Setup
from lab.views.stage.canvas import make_canvas


@pytest.mark.parametrize("name", descriptors())
def test_every_axis_on_offer_is_a_column_of_the_curves(desk, name):
    canvas, run = make_canvas(name), Run(Setup.checked(name))
    canvas.begin(run.setup)
    # A racer's columns are named like "ga.evaluations".
    assert canvas.plot.axes.keys() <= {column.rpartition(".")[2] for column in run.curves.names}
    canvas.deleteLater()
