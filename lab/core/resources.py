"""Files that ship with the program."""

from importlib.resources import files


def resource_text(path: str) -> str:
    return files("lab_resources").joinpath(path).read_text(encoding="utf-8")
