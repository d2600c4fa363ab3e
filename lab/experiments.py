"""A function for each experiment, for `help` and completion: `lab.experiments.flock(boids=500)` starts a flock."""

import inspect
import textwrap
from collections.abc import Callable
from functools import cache
from typing import Any

from lab.api.experiment import Experiment, start
from lab.core.errors import unknown
from lab.engines import descriptors, engine_class
from lab.engines.attachments import attachments_of
from lab.engines.model.description import Description
from lab.engines.model.examples import named_models
from lab.engines.presets import built_in_presets
from lab.engines.protocols import ReadingInput, settings_type_of
from lab.engines.tabular import read_options_of
from lab.runs.own_code import MODEL
from lab.runs.setup import read_input

_Parameter = inspect.Parameter


def __dir__() -> list[str]:
    return [*descriptors(), *named_models()]


@cache
def _starter(name: str) -> Callable[..., Experiment]:
    model = None if name in descriptors() else read_input(MODEL, name)
    engine = MODEL if model else name
    kind = engine_class(engine)
    declared = settings_type_of(kind, model).declared()
    further = {**attachments_of(kind), **read_options_of(kind)}

    def starter(source: Any = None, **settings: Any) -> Experiment:
        return start(name, source, **settings)

    about = {"source": kind.input_help} if issubclass(kind, ReadingInput) and not model else {}
    parameters = [_Parameter(each, _Parameter.POSITIONAL_OR_KEYWORD, default=None) for each in about]
    defaults = {"seed": 0, "preset": None, "threads": None} | dict.fromkeys(further)
    defaults |= {each: setting.default for each, setting in declared.items()}
    parameters += [_Parameter(each, _Parameter.KEYWORD_ONLY, default=value) for each, value in defaults.items()]
    about |= {"preset": f"one of {', '.join(built_in_presets(engine))}", **further}
    for each, setting in declared.items():
        about[each] = f"{setting.help} ({setting.allowed}{'; live' if setting.live else ''})"
    lines = [textwrap.fill(f"{each}: {text}", 110, subsequent_indent="    ") for each, text in about.items()]
    summary = Description.of(model.arrays).explanation if model else inspect.getdoc(kind)
    starter.__doc__ = "\n".join([summary or "", "", *lines])
    starter.__name__ = starter.__qualname__ = name
    starter.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return starter


def __getattr__(name: str) -> Callable[..., Experiment]:
    if name not in __dir__():
        raise AttributeError(str(unknown("experiment", name, __dir__())))
    return _starter(name)
