"""The experiments, by name. Each is imported on first use."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lab.core.errors import unknown

if TYPE_CHECKING:
    from lab.engines.contract import AnyEngine

ENGINES = {
    "flock": "lab.engines.flock.engine:Flock",
    "foraging": "lab.engines.foraging.engine:Foraging",
    "tsp": "lab.engines.tsp.engine:Routes",
    "life": "lab.engines.life.engine:Life",
    "elementary": "lab.engines.elementary.engine:Elementary",
    "multiverse": "lab.engines.merge.multiverse:Multiverse",
    "universe": "lab.engines.merge.universe:Universe",
    "rules": "lab.engines.merge.evolution:Evolution",
    "plant": "lab.engines.plant.single:PlantBox",
    "garden": "lab.engines.plant.garden:Garden",
    "nursery": "lab.engines.plant.nursery:Nursery",
    "formula": "lab.engines.programs.formula.engine:Formulas",
    "trail": "lab.engines.programs.trail.engine:Trail",
    "trading": "lab.engines.programs.trading.engine:Trading",
    "cloud": "lab.engines.art.cloud:TagCloud",
    "mosaic": "lab.engines.art.mosaic:Mosaic",
    "train": "lab.engines.train.engine:Training",
    "optimize": "lab.engines.optimize.engine:Optimization",
    "lesson": "lab.engines.lesson.engine:Lesson",
}


def engine_class(name: str) -> "type[AnyEngine]":
    if name not in ENGINES:
        raise unknown("engine", name, ENGINES)
    found: type[AnyEngine] = resolve_name(ENGINES[name])
    return found
