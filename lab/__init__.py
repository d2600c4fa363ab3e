"""Nature Lab from Python: `lab.start`, `lab.load` and `lab.study`. See `docs/python.md`. This never loads Qt."""

from importlib import import_module
from typing import TYPE_CHECKING

from lab.core.errors import LabError, LabWarning

if TYPE_CHECKING:
    from lab.api import Experiment, Results, TrainedModel, load, load_model, start, study

__all__ = ["Experiment", "LabError", "LabWarning", "Results", "TrainedModel", "load", "load_model", "start", "study"]


def __getattr__(name: str) -> object:
    # On first use, so that the command can set up signals and BLAS before NumPy loads.
    if name in __all__:
        return getattr(import_module("lab.api"), name)
    raise AttributeError(f"module 'lab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
