from importlib.resources import files
from pathlib import Path


def asset(name: str) -> Path:
    """A built-in picture or font."""
    return Path(str(files("lab_resources") / "data" / name))
