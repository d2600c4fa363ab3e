"""The loop of a genetic algorithm, for any genome that is a row of an array. Lower scores are better."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.streams import generator, subkey
from lab.search.selection import Mating, Selection, make_room, plan_births
from lab.search.species import by_means, by_medoids, by_threshold, offspring_shares

Genomes = NDArray[Any]
# Work in slices that ends with a score for each genome.
Scorer = Callable[[Genomes], Generator[None, None, Floats]]
# Given the members, rows of `plan_births` and a key, it fills an array with the children.
Variation = Callable[[Genomes, Ints2, int, Genomes], None]
_BATCH = 16


class Breeding(NamedTuple):
    """A `steady` population has no generations: children replace members, a batch at a time.

    `select` is the user's own selection: from the scores, a count and a key, the parents.
    """

    selection: Selection
    mating: Mating
    elitism: int
    parents: int = 2
    steady: bool = False
    shares_by_sum: bool = False
    select: Callable[[Floats, int, int], Ints] | None = None


def _plan_among(scores: Floats, breeding: Breeding, key: int, births: Ints2) -> None:
    plan_births(scores, breeding.selection, breeding.mating, key, births)
    if breeding.select:
        twins = np.flatnonzero(births[:, 0])
        parents = births[:, 1:]
        is_picked = (parents >= 0) & (births[:, :1] == 0)
        # A selection may give the best first, and those must not all mate with their like.
        picks = breeding.select(scores, int(is_picked.sum()), key)
        parents[is_picked] = generator(key % 2**64).permutation(picks)
        parents[twins] = parents[twins - 1, ::-1]


def plan(scores: Floats, count: int, breeding: Breeding, key: int, species: Ints | None = None) -> Ints2:
    births, selection = np.empty((count, 1 + breeding.parents), np.int64), breeding.selection
    if species is None or not species.any():
        _plan_among(scores, breeding, key, births)
        return births
    how = {"maximising": selection.maximising, "by_sum": breeding.shares_by_sum}
    shares, start = offspring_shares(scores, species, count, **how), 0
    for kind in np.flatnonzero(shares).tolist():
        members, own = np.flatnonzero(species == kind), births[start : start + shares[kind]]
        _plan_among(scores[members], breeding, subkey(key, kind), own)
        own[:, 1:] = np.append(members, -1)[own[:, 1:]]
        start += shares[kind]
    return births


def generation(
    members: Genomes,
    scores: Floats,
    breeding: Breeding,
    vary: Variation,
    score: Scorer,
    key: int,
    species: Ints | None = None,
) -> Generator[None, None, tuple[Genomes, Floats]]:
    """The next members and their scores. The old arrays are left as they are."""
    if breeding.steady:
        return (yield from _steadily(members.copy(), scores.copy(), breeding, vary, score, key))
    elites = scores.argsort(kind="stable")[: min(breeding.elitism, len(scores) - 1)]
    # Children are born in place. Asking the system for a second array each time makes threads wait for each other.
    following = np.empty(members.shape, members.dtype)
    following[: len(elites)] = members.take(elites, axis=0)
    children = following[len(elites) :]
    vary(members, plan(scores, len(children), breeding, key, species), ~key, children)
    return following, np.concatenate([scores[elites], (yield from score(children))])


def _steadily(
    members: Genomes, scores: Floats, breeding: Breeding, vary: Variation, score: Scorer, key: int
) -> Generator[None, None, tuple[Genomes, Floats]]:
    batch = min(_BATCH, max(1, len(scores) // 4))
    for born in range(0, len(scores), batch):
        own, places = subkey(key, born), np.empty(min(batch, len(scores) - born), np.int64)
        children = np.empty_like(members[: len(places)])
        vary(members, plan(scores, len(places), breeding, own), ~own, children)
        make_room(scores, breeding.selection.rounds, subkey(own, -1), (yield from score(children)), places)
        for place, child in zip(places.tolist(), children, strict=True):
            members[place] = child
        yield
    return members, scores


def speciate(
    method: str,
    wanted: int,
    members: Genomes,
    scores: Floats,
    apart: Callable[[Genomes], Floats2],
    threshold: float,
    key: int,
) -> tuple[Ints, float]:
    """Each member's species, and the threshold for next time. `apart` gives the table of distances."""
    if method == "none":
        return np.zeros(len(scores), np.int64), threshold
    if method == "threshold":
        return by_threshold(apart(members), scores, threshold, wanted)
    centres = generator(key % 2**64).permutation(len(scores))[:wanted]
    found = by_means(members, centres) if method == "kmeans" else by_medoids(apart(members), centres)
    return found, threshold
