"""Dividing a population into species, and the next generation among them. Lower scores are better."""

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints
from lab.core.machine.kernels import kernel
from lab.search.selection import weights

METHODS = {"none": "None", "threshold": "Threshold", "kmeans": "k-means", "kmedoids": "k-medoids"}
# k-means needs genomes that can be averaged.
BY_DISTANCE = {name: title for name, title in METHODS.items() if name != "kmeans"}
# The table of distances then takes 32 MB.
MAX_MEMBERS = 2000
_PASSES, _ADJUSTMENT = 20, 1.1


def distances(points: Floats2, others: Floats2) -> Floats2:
    centre = others.mean(axis=0)
    points, others = points - centre, others - centre
    squares = -2 * points @ others.T
    squares += (points**2).sum(axis=1)[:, None]
    squares += (others**2).sum(axis=1)
    lengths: Floats2 = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return lengths


@kernel
def _join_founders(apart: Floats2, order: Ints, threshold: float, species: Ints) -> int:
    founders, count = np.empty(len(order), np.int64), 0
    for member in order:
        kind = 0
        while kind < count and apart[member, founders[kind]] > threshold:
            kind += 1
        if kind == count:
            founders[count], count = member, count + 1
        species[member] = kind
    return count


def by_threshold(apart: Floats2, scores: Floats, threshold: float, wanted: int) -> tuple[Ints, float]:
    """Each member's species, and the threshold for next time."""
    species = np.empty(len(scores), np.int64)
    count = _join_founders(apart, scores.argsort(kind="stable"), threshold, species)
    return species, min(max(threshold * _ADJUSTMENT ** int(np.sign(count - wanted)), 1e-12), 1e12)


def _assign(to_centres: Floats2) -> Ints:
    """An empty cluster takes the member farthest from its centre, among clusters of two or more."""
    species: Ints = to_centres.argmin(axis=1)
    sizes, gaps = np.bincount(species, minlength=to_centres.shape[1]), to_centres.min(axis=1)
    for empty in np.flatnonzero(sizes == 0):
        farthest = np.where(sizes[species] > 1, gaps, -1).argmax()
        sizes[species[farthest]] -= 1
        species[farthest], sizes[empty] = empty, 1
    return species


def by_means(members: Floats2, first_centres: Ints) -> Ints:
    species = _assign(distances(members, members[first_centres]))
    for _ in range(_PASSES - 1):
        belongs = np.eye(len(first_centres))[species].T
        before, species = species, _assign(distances(members, belongs @ members / belongs.sum(axis=1)[:, None]))
        if np.array_equal(before, species):
            break
    return species


def by_medoids(apart: Floats2, first_centres: Ints) -> Ints:
    species = _assign(apart[first_centres].T)
    for _ in range(_PASSES - 1):
        clusters = [np.flatnonzero(species == kind) for kind in range(len(first_centres))]
        centres = [cluster[apart[np.ix_(cluster, cluster)].sum(axis=1).argmin()] for cluster in clusters]
        before, species = species, _assign(apart[centres].T)
        if np.array_equal(before, species):
            break
    return species


def divide(strengths: Floats, places: int) -> Ints:
    """In proportion, with what is left over going to the largest fractions."""
    due = places * (strengths / strengths.sum() if strengths.any() else np.full(len(strengths), 1 / len(strengths)))
    shares: Ints = np.floor(due).astype(np.int64)
    shares[(shares - due).argsort(kind="stable")[: places - shares.sum()]] += 1
    return shares


def offspring_shares(scores: Floats, species: Ints, places: int, *, maximising: bool, by_sum: bool) -> Ints:
    sizes, merits = np.bincount(species), np.bincount(species, weights(scores, maximising, 0.0))
    return divide((merits if by_sum else merits / np.maximum(sizes, 1)).astype(np.float64), places)
