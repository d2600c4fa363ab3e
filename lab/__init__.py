"""Nature Lab from Python. `lab.start` runs an experiment, `lab.load` opens a saved one, and `lab.study` compares many.

`help(lab.experiments.flock)` lists an experiment's settings. `help(lab.Model)` says how to write your own.
Qt is loaded only to draw a picture.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lab.core.errors import LabError, LabWarning

if TYPE_CHECKING:
    from lab import experiments
    from lab.api.experiment import Experiment, load, start
    from lab.api.studying import Results, study
    from lab.api.trained import TrainedModel, load_model
    from lab.usercode.bases import Model, Optimizer, setting
    from lab.usercode.layers import Grid, Lines, Points

__all__ = [
    "Experiment",
    "Grid",
    "LabError",
    "LabWarning",
    "Lines",
    "Model",
    "Optimizer",
    "Points",
    "Results",
    "TrainedModel",
    "experiments",
    "load",
    "load_model",
    "setting",
    "start",
    "study",
]
_MODULES = {
    "api.experiment": ("Experiment", "load", "start"),
    "api.studying": ("Results", "study"),
    "api.trained": ("TrainedModel", "load_model"),
    "usercode.bases": ("Model", "Optimizer", "setting"),
    "usercode.layers": ("Grid", "Lines", "Points"),
}


def __getattr__(name: str) -> object:
    # On first use, so that the command can set up signals and BLAS before NumPy loads.
    if name in ("experiments", "estimators", "testing"):
        return import_module(f"lab.{name}")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"lab.{module}"), name)
    raise AttributeError(f"module 'lab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
