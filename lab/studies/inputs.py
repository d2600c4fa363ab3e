"""A study's inputs, read once and in a form that can travel to another computer."""

import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.attachments import attachments_of
from lab.engines.inputs import Input
from lab.formats.files import read_bytes
from lab.runs.lab_file import read_lab
from lab.runs.setup import Setup

_MAX_SCRIPT_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Script:
    """The user's function with the text of its file, so that a worker needs no shared disk."""

    path: Path
    text: bytes
    name: str

    def __call__(self, points: Any) -> Any:
        return _defined(self)(points)


@cache
def _defined(script: Script) -> Callable[[Any], Any]:
    sys.path.insert(0, str(script.path.parent))
    names: dict[str, Any] = {"__file__": str(script.path), "__name__": "__main_of_study__"}
    exec(compile(script.text, script.path, "exec"), names)
    if not callable(names.get(script.name)):
        raise LabError(f"{script.path.name} defines no function called {script.name}.")
    function: Callable[[Any], Any] = names[script.name]
    return function


def is_function(name: str) -> bool:
    return name.rpartition(":")[0].lower().endswith(".py")


def located(name: str, folder: Path) -> str:
    """A name in a study's file is looked for beside that file. Otherwise it may be built in."""
    file = name.rpartition(":")[0] if is_function(name) else name
    return str(folder / name) if (folder / file).is_file() else str(Path(name).expanduser())


def read_source(
    engine: str, name: str | None, attached: Mapping[str, object], folder: Path, allowed: Collection[str]
) -> Input | None:
    """`attached` are further files and options of reading. A function is taken only if it is among those `allowed`."""
    if name and name.lower().endswith(".lab"):
        setup = read_lab(Path(located(name, folder))).timelines[0].setup
        if setup.engine != engine or setup.source is None or attached:
            raise LabError(f"{Path(name).name} holds no input for this study.")
        return setup.source
    if name and is_function(name) and name not in allowed:
        raise LabError(
            f"This study names the function {name}, which a file never runs unasked. "
            "To allow it, name it too: with --function, or in Python with input=."
        )
    files = attached.keys() & attachments_of(engine_class(engine))
    given = {**attached, **{key: folder / Path(str(attached[key])).expanduser() for key in files}}
    source = Setup.checked(engine, name and located(name, folder), settings=given).source
    if source and "function" in source.supplied:
        path, function = source.supplied["function"]
        return replace(source, supplied={"function": Script(path, read_bytes(path, _MAX_SCRIPT_BYTES), function)})
    return source


def stoppable(source: Input | None) -> Input | None:
    """For a tab, where a function from a file runs in a child that can be killed."""
    script = source.supplied.get("function") if source else None
    return replace(source, supplied={"function": (script.path, script.name)}) if source and script else source
