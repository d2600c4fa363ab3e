"""Named starting points: those that come with an experiment, and the user's own, one file each."""

import hashlib
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from lab.core.errors import LabError, unknown
from lab.core.resources import home
from lab.core.settings import Settings
from lab.engines import descriptor
from lab.formats.files import make_folder, read_bytes, write_text
from lab.formats.recycling import discard, discarded

_MAX_BYTES, _MAX_TITLE = 2**20, 80


class Preset(BaseModel, defer_build=True):
    """One with its `own_input`, such as a built-in map, puts the user's file aside."""

    version: Literal[1] = 1
    title: str
    note: str = ""
    settings: dict[str, Any] = {}
    own_input: bool = False


@cache
def built_in_presets(engine: str) -> dict[str, Preset]:
    """The first is the one that the engine's tab opens on."""
    return {name: Preset(**table) for name, table in tomllib.loads(descriptor(engine).presets).items()}


def _file(engine: str, title: str) -> Path:
    # A hash is a legal file name everywhere, whatever the title.
    return home() / "presets" / engine / f"{hashlib.sha256(title.encode()).hexdigest()[:16]}.json"


def _read(files: Iterable[Path]) -> dict[Path, Preset]:
    """A file that cannot be read is left where it is."""
    found = {}
    for file in files:
        with suppress(LabError, ValidationError):
            found[file] = Preset.model_validate_json(read_bytes(file, _MAX_BYTES))
    return found


def own_presets(engine: str) -> dict[str, Preset]:
    """By title."""
    found = _read(_file(engine, "").parent.glob("*.json")).values()
    return {preset.title: preset for preset in sorted(found, key=lambda preset: preset.title)}


def deleted_presets() -> dict[Path, Preset]:
    """Each file's folder is named after its engine."""
    return _read(discarded(home() / "presets"))


def presets(engine: str) -> dict[str, Preset]:
    return built_in_presets(engine) | own_presets(engine)


def preset_settings(engine: str, name: str | None) -> dict[str, Any]:
    if name is None:
        return {}
    if name not in (known := presets(engine)):
        raise unknown(f"{engine} preset", name, known)
    return known[name].settings


def save_preset(engine: str, title: str, settings: Settings) -> None:
    if not 0 < len(title) <= _MAX_TITLE:
        raise LabError(f"A preset's name needs 1 to {_MAX_TITLE} characters.")
    if title in presets(engine):
        raise LabError(f"There is already a preset called {title!r}. Choose another name.")
    make_folder(_file(engine, title).parent)
    write_text(_file(engine, title), Preset(title=title, settings=settings.model_dump()).model_dump_json(indent=1))


def delete_preset(engine: str, title: str) -> Path:
    """Returns what `restore` needs."""
    return discard(_file(engine, title))
