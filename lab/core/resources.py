"""Files that ship with the program, and the folder for the user's own."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path


def resource_text(path: str) -> str:
    return files("lab_resources").joinpath(path).read_text(encoding="utf-8")


def home() -> Path:
    """Where autosaves, presets and preferences are kept."""
    return Path(os.environ.get("NATURE_LAB_HOME") or user_data_path("nature-lab", appauthor=False))
