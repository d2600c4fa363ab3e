"""The user's own plants. Each is kept with its box, as it would grow differently in another."""

import re
from functools import lru_cache

from lab.core.errors import LabError, excerpt
from lab.engines.breeding.gallery import Gallery
from lab.engines.plant.library import Dna, to_dna
from lab.engines.plant.settings import BoxSettings, PlantSettings
from lab.formats.dna import format_dna

_CONDITION = rf"\b({'|'.join(BoxSettings.model_fields)})=([\w.]+)"
_PLANT = re.compile(rf"\[(?:[^\[\],]*,){{2}}[^\]]*\]?(?: +{_CONDITION})*")


@lru_cache(maxsize=256)
def planted(dna: Dna, box: BoxSettings) -> PlantSettings:
    return PlantSettings.checked({**box.box, "dna": dna})


def plant_text(plant: PlantSettings) -> str:
    """Its DNA, and then whatever is unusual about its box."""
    usual = BoxSettings().box
    conditions = [f"{name}={value}" for name, value in plant.box.items() if value != usual[name]]
    return " ".join([format_dna(to_dna(plant.dna)), *conditions])


def read_plant(text: str) -> PlantSettings:
    if not _PLANT.fullmatch(text := text.strip("\ufeff \r\n")):
        raise LabError(f"A plant is 16 numbers between [ and ], not {excerpt(text)}.")
    return PlantSettings.checked({**dict(re.findall(_CONDITION, text)), "dna": re.sub(_CONDITION, "", text)})


PLANTS = Gallery("plants", "plant", read_plant, plant_text, _PLANT)
