"""The island model: populations in a ring, each of which now and then takes the best of the one before it."""

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from lab.core.arrays import Floats, Ints
from lab.core.streams import subkey
from lab.search.generations import Genomes

T = TypeVar("T")
# An island's members, and their scores.
Scored = tuple[Genomes, Floats]

USUAL_INTERVAL = 20
_MIGRANTS = 2


def island_sizes(population: int, islands: int) -> list[int]:
    return [max(2, (population + island) // islands) for island in reversed(range(islands))]


def exchange(scores: Floats, theirs: Floats) -> tuple[Ints, Ints]:
    """The places of an island's worst, and those of the best on the island before it, who are to take them."""
    count = min(_MIGRANTS, len(scores) - 1, len(theirs))
    return scores.argsort(kind="stable")[::-1][:count], theirs.argsort(kind="stable")[:count]


def with_migrants(own: Scored, theirs: Scored) -> Scored:
    places, migrants = exchange(own[1], theirs[1])
    members, scores = own[0].copy(), own[1].copy()
    members[places] = theirs[0][migrants]
    scores[places] = theirs[1][migrants]
    return members, scores


def round_the_ring(islands: list[T], migrate: Callable[[T, T], T], generation: int, interval: int) -> list[T]:
    """The islands after a generation's migration, if one is due."""
    if not (interval and generation) or generation % interval:
        return islands
    return [migrate(island, islands[number - 1]) for number, island in enumerate(islands)]


def on_islands(
    population: Scored,
    islands: int,
    breed: Callable[[Genomes, Floats, int], Generator[None, None, Scored]],
    generation: int,
    key: int,
) -> Generator[None, None, Scored]:
    """Breed a generation of a population whose islands lie one after another in its arrays."""
    members, scores = population
    if (count := min(islands, len(scores) // 2)) < 2:
        return (yield from breed(members, scores, key))
    edges = np.cumsum(island_sizes(len(scores), count))[:-1]
    bred: list[Scored] = []
    for own, own_scores in zip(np.split(members, edges), np.split(scores, edges), strict=True):
        bred.append((yield from breed(own, own_scores, subkey(key, len(bred)))))
    bred = round_the_ring(bred, with_migrants, generation, USUAL_INTERVAL)
    return np.concatenate([own for own, _ in bred]), np.concatenate([own_scores for _, own_scores in bred])
