"""The settings of selection and of populations, which every genetic algorithm takes from here with `like`."""

from collections.abc import Mapping
from typing import Any

from lab.core.settings import Settings, setting
from lab.search import selection, species


class GeneticSettings(Settings):
    selection: str = setting(
        "tournament", "Selection", choices=selection.METHODS, live=True, help="How parents are chosen"
    )
    rounds: int = setting(5, "Rounds", low=0, high=20, live=True, help="Challengers in each tournament")
    epsilon: float = setting(
        0.0, "Exploration (ε)", low=0, high=1, live=True, help="The chance that a parent is picked at random"
    )
    steady: bool = setting(
        False, "Steady state", live=True, help="Children replace the losers of reverse tournaments, a few at a time"
    )
    elitism: int = setting(3, "Elites", low=0, high=50, live=True, help="How many of the best pass on unchanged")
    species: str = setting("none", "Species", choices=species.METHODS, help="Parents mate only within their species")
    islands: int = setting(1, "Islands", low=1, high=16, help="Populations in a ring, which pass on their 2 best")


def genetic(name: str, shown_if: Mapping[str, tuple[object, ...]], *, prefix: str = "", **differences: Any) -> Any:
    """One of them, folded away. With a `prefix`, its label says whose it is."""
    label = GeneticSettings.declared()[name].label
    label = f"{prefix} {label.lower()}" if prefix else label
    return GeneticSettings.like(name, **{"label": label, "shown_if": shown_if, "folded": True} | differences)
