"""The optimisers of vectors, by name."""

from typing import Any

from lab.core.errors import LabError
from lab.core.settings import CodeName
from lab.core.streams import subkey
from lab.search.archipelago import Islands
from lab.search.cma import CmaEs
from lab.search.colony import AntColony
from lab.search.genetic import Genetic
from lab.search.optimizer import Optimizer, RandomSearch
from lab.search.own import OwnOptimizer
from lab.search.settings import SearchSettings
from lab.search.space import Space
from lab.search.swarm import Swarm

MAX_GENES = 10_000_000
METHODS: dict[str, type[Optimizer[Any]]] = {
    "ga": Genetic,
    "pso": Swarm,
    "aco": AntColony,
    "cma": CmaEs,
    "random": RandomSearch,
}


def make_optimizer(name: str, space: Space, settings: SearchSettings, seed: int) -> Optimizer[Any]:
    """Each method has its own stream, so it runs the same course alone as in a race."""
    if isinstance(name, CodeName):
        return OwnOptimizer(name, space, subkey(seed, -1))
    method, key = METHODS[name], subkey(seed, list(METHODS).index(name))
    size = settings.population or method.usual_population(space)
    if size * space.dimensions > MAX_GENES:
        raise LabError(
            f"With {space.dimensions:,} numbers to find, a population has up to {MAX_GENES // space.dimensions:,}."
        )
    return method(space, size, key) if settings.islands == 1 else Islands(method, settings.islands, space, size, key)
