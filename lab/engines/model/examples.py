"""The models that have a name: the examples, and those that installed packages add."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from lab.engines import installed_models
from lab.usercode.code import Code

FIRST = "forest_fire"
FOLDER = Path(str(files("lab_resources") / "models"))
TEMPLATE = FOLDER / "template.py"


@cache
def _shipped() -> dict[str, Code]:
    paths = sorted(FOLDER.glob("*.py"), key=lambda path: (path.stem != FIRST, path.stem))
    return {path.stem: Code.of(str(path)) for path in paths if path != TEMPLATE}


def named_models() -> dict[str, Code]:
    return _shipped() | {name: Code.of(kind) for name, kind in installed_models().items()}


def is_shipped(code: Code) -> bool:
    """Then it can run in the window's own process."""
    return any(code.reading == each.reading for each in _shipped().values())


def title_of_model(name: str) -> str:
    return name.replace("_", " ").capitalize()
