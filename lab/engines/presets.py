"""Named starting points, from `resources/presets`. An engine's first preset is the one that its tab opens on."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lab.core.errors import unknown
from lab.core.resources import resource_text


@dataclass(frozen=True)
class Preset:
    title: str
    note: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


@cache
def presets(engine: str) -> dict[str, Preset]:
    return {name: Preset(**table) for name, table in tomllib.loads(resource_text(f"presets/{engine}.toml")).items()}


def preset_settings(engine: str, name: str | None) -> dict[str, Any]:
    if name is None:
        return {}
    if name not in presets(engine):
        raise unknown(f"{engine} preset", name, presets(engine))
    return presets(engine)[name].settings
