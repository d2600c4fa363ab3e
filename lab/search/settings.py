from typing import Any

from pydantic import field_validator

from lab.core.settings import Settings, setting


def _tuning(method: str, default: float, label: str, low: float, high: float, help: str, folded: bool = True) -> Any:
    shown_if = {"optimizer": (method, "race")}
    return setting(default, label, low=low, high=high, help=help, live=True, folded=folded, shown_if=shown_if)


class SearchSettings(Settings):
    optimizer: str = setting(
        "pso",
        "Trainer",
        choices={"ga": "genetic algorithm", "pso": "particle swarm", "aco": "ant colony", "race": "all three racing"},
        help="The search method",
    )
    population: int = setting(
        0,
        "Population",
        low=0,
        high=20_000,
        zero_means="usual",
        help="Genomes, particles or ants, at least 2; 0 gives the usual 1,000 for the GA and 30 for the others",
    )

    mutation: float = _tuning(
        "ga", 0.1, "GA mutation size", 0, 2, "A mutation scales each gene by up to this share", folded=False
    )
    crossover: float = _tuning("ga", 0.8, "GA crossover", 0, 1, "The chance of crossing parents, not mutating one")
    rounds: int = _tuning("ga", 5, "GA rounds", 0, 20, "Challengers in each tournament for parenthood")
    elitism: int = _tuning("ga", 3, "GA elites", 0, 50, "How many of the best pass on unchanged")

    inertia: float = _tuning(
        "pso", 0.4, "PSO inertia", 0, 1, "The share of its velocity that a particle keeps", folded=False
    )
    own_pull: float = _tuning("pso", 2.0, "PSO own pull", 0, 4, "Attraction to a particle's own best place (c1)")
    swarm_pull: float = _tuning("pso", 2.0, "PSO swarm pull", 0, 4, "Attraction to the swarm's best place (c2)")
    speed_limit: float = _tuning(
        "pso", 2.0, "PSO speed limit", 0, 10, "The largest move along one axis; 0 for no limit"
    )

    spread: float = _tuning(
        "aco", 0.75, "ACO spread (ξ)", 0, 1, "How widely ants sample around a model; more is slower", folded=False
    )
    locality: float = _tuning("aco", 0.08, "ACO ranks (q)", 0.001, 1, "Smaller values favour the top of the archive")

    @field_validator("population")
    @classmethod
    def _at_least_two(cls, population: int) -> int:
        if population == 1:
            raise ValueError("A population needs at least 2 members.")
        return population
