from dataclasses import asdict
from typing import Any

from pydantic import field_validator

from lab.core.settings import Settings, setting
from lab.engines.breeding.settings import wildness_setting
from lab.engines.plant.library import dna_text, to_dna
from lab.engines.plant.world import GOALS, MAX_ROCKS, PHYSICS, SHADES, World
from lab.search.settings import OPTIMIZERS, SearchSettings

MAX_CYCLES = 300


def _like(model: type[Settings], name: str, **changes: Any) -> Any:
    """Another model's setting, with changes."""
    declared = asdict(model.declared()[name])
    return setting(**{key: value for key, value in declared.items() if key not in ("name", "kind")} | changes)


class BoxSettings(Settings):
    physics: str = setting(
        "author",
        "Physics",
        choices=PHYSICS,
        help="The author's program exactly, or the book's idea: height is sensed, sap rises and starved cells die",
    )
    shade: str = setting("none", "Shade", choices=SHADES, help="Where less light falls")
    sunlight: float = setting(1.0, "Sunlight", low=0.3, high=1.5, folded=True, help="The strength of the sun")
    water: float = setting(1.0, "Water", low=0.1, high=1.5, help="How wet the soil is")
    rocks: int = setting(0, "Rocks", low=0, high=MAX_ROCKS, help="Boulders that stop roots, with dry soil above them")
    cycles: int = setting(100, "Life", low=1, high=MAX_CYCLES, folded=True, help="The cycles that a plant grows for")

    @property
    def world(self) -> World:
        return World(*(getattr(self, name) for name in World._fields))

    @property
    def box(self) -> dict[str, Any]:
        """The settings that another engine needs to grow the same plants."""
        return self.model_dump(include=set(BoxSettings.model_fields))


class PlantSettings(BoxSettings):
    physics: str = _like(BoxSettings, "physics", live=True)
    shade: str = _like(BoxSettings, "shade", live=True)
    sunlight: float = _like(BoxSettings, "sunlight", live=True)
    water: float = _like(BoxSettings, "water", live=True)
    rocks: int = _like(BoxSettings, "rocks", live=True)
    dna: str = setting(
        "sample", "DNA", live=True, folded=True, help="16 numbers with commas between them, or a preset plant's name"
    )

    _check_dna = field_validator("dna", mode="before")(dna_text)


class GardenSettings(SearchSettings, BoxSettings):
    goal: str = setting("greenest", "Goal", choices=GOALS, help="What makes one plant better than another")
    optimizer: str = _like(SearchSettings, "optimizer", default="cma", choices=OPTIMIZERS)
    population: int = _like(SearchSettings, "population", help="At least 2. With 0: 200")
    sowing: int = setting(
        0,
        "Sowing",
        low=0,
        high=100_000,
        folded=True,
        zero_means="automatic",
        help="Random seeds tried for the first population. With 0: 20,000, or 300 with the intended physics",
    )
    resow: int = setting(
        120,
        "Sow again",
        low=0,
        high=1000,
        live=True,
        folded=True,
        zero_means="never",
        help="Start afresh after so many steps that gain under a hundredth in all. The champion is kept",
    )
    rounds: int = _like(SearchSettings, "rounds", default=3)
    crossover: float = _like(SearchSettings, "crossover", default=0.3)
    mutant: str = _like(SearchSettings, "mutant", default="normal", help="The usual scales every gene, as in the book")
    mutation: float = _like(SearchSettings, "mutation", default=0.06)
    speed_limit: float = _like(SearchSettings, "speed_limit", default=0.3)
    sigma: float = _like(SearchSettings, "sigma", default=0.3)


class NurserySettings(BoxSettings):
    panes: int = setting(14, "Plants", low=2, high=40, help="How many grow side by side")
    wildness: float = wildness_setting()
    mutation: float = setting(
        0.12,
        "Mutation",
        low=0.01,
        high=0.5,
        live=True,
        shown_if={"screening": (False,)},
        help="How far an unscreened child's genes usually move",
    )
    screening: bool = setting(
        True,
        "Screening",
        live=True,
        help="Try children out of sight, search the atlas, and offer those that grow and differ",
    )
    plants: str = setting(
        "", "Start from", folded=True, help="Names or DNA with & between them; by default the preset plants"
    )

    @field_validator("plants")
    @classmethod
    def _check_plants(cls, text: str) -> str:
        return " & ".join(dna_text(part) for part in text.split("&") if part.strip())

    @property
    def starters(self) -> list[tuple[float, ...]]:
        return [to_dna(part) for part in self.plants.split("&") if part]
