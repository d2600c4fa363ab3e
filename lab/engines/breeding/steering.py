"""Choosing which children to show, by Bayesian relevance feedback (Cox and others' PicHunter, 2000).

The user is taken to have a look in mind, or to want ever more of something. Each candidate, from the atlas or newly
bred, is weighed by how well wanting it would explain their picks. The children are then spread over the likely looks,
no two of them alike.
"""

from collections.abc import Generator, Sequence
from itertools import product
from typing import Generic, NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.engines.breeding.atlas import distances
from lab.engines.breeding.breedable import G, Offspring
from lab.engines.breeding.scout import Scout

SHUNNED, PASSED, PICKED = -1, 0, 1
# A pane half as far from the wanted look is 2 ** this times as likely to be picked.
_DISCERNMENT = 5.0
# The share of users who want ever more of something. For them, a pane that is one standard deviation further that way
# is e ** _KEENNESS times as likely to be picked, and e ** _ENDS times as likely to content them.
_LEANING = 0.3
_KEENNESS = 2.0
_ENDS = 3.0
# Tastes change, so each older round counts for this share of the next.
_KEPT_PER_ROUND = 0.8
_LIKELIEST = 300
_RUNNERS_UP = 1000
_ATTEMPTS = 3


class Votes(NamedTuple, Generic[G]):
    """Each pane that the user has judged, with the generation in which they did."""

    genomes: list[G]
    verdicts: Ints
    rounds: Ints


class Wishes(NamedTuple):
    wildness: float
    nudges: tuple[str, ...] = ()


def _luce(appeal: Floats2, verdicts: Ints, rounds: Ints) -> Floats:
    """The log-likelihood of the verdicts by Luce's rule of choice, for each row of how much the panes appeal."""
    total = np.zeros(len(appeal))
    for age, round_ in enumerate(np.unique(rounds)[::-1]):
        picks = appeal[:, (rounds == round_) & (verdicts == PICKED)]
        others = appeal[:, (rounds == round_) & (verdicts != PICKED)].sum(axis=1, keepdims=True)
        total += _KEPT_PER_ROUND**age * np.log(picks / (picks + others)).sum(axis=1)
    return total


def _leanings(scout: Scout[G], places: Floats2) -> Floats2:
    """How far each place goes, in standard deviations, each way that up to three nudges can name: [way][place]."""
    columns = [axis.column for axis in scout.axes]
    usual = scout.atlas.places[:, columns]
    ways = np.array([way for way in product((-1, 0, 1), repeat=len(columns)) if 0 < np.count_nonzero(way) <= 3])
    ways = ways / usual.std(axis=0)
    scores: Floats2 = ways @ (places[:, columns] - usual.mean(axis=0)).T / (usual @ ways.T).std(axis=0)[:, None]
    return scores


def log_chances(scout: Scout[G], candidates: Floats2, seen: Floats2, verdicts: Ints, rounds: Ints) -> Floats:
    """That each candidate is what the user wants, whether they have one look in mind or lean some way without end."""
    gaps = np.hypot(distances(candidates, seen), scout.atlas.spread)
    as_a_look = _luce(gaps**-_DISCERNMENT, verdicts, rounds) + np.log((1 - _LEANING) / len(candidates))
    of_ways = _luce(np.exp(_KEENNESS * _leanings(scout, seen).clip(-5, 5)), verdicts, rounds)
    liking = np.exp(_ENDS * _leanings(scout, candidates).clip(-3, 3))
    as_an_end = np.exp(of_ways - of_ways.max()) @ (liking / liking.sum(axis=1, keepdims=True)) * _LEANING / len(of_ways)
    chances: Floats = np.logaddexp(as_a_look, np.log(as_an_end) + of_ways.max())
    chances -= 12 * np.exp(-((gaps[:, verdicts == SHUNNED] / 0.6) ** 2)).sum(axis=1)
    return chances


def _nudged(scout: Scout[G], nudges: tuple[str, ...], places: Floats2, pick: Floats) -> Floats:
    """How many strides each place goes the ways asked for, from the pick. Where several are asked for, the least."""
    deviations = scout.atlas.places.std(axis=0)
    ways = [
        (axis.column, way * axis.stride)
        for axis in scout.axes
        for way, word in ((-1, axis.less), (1, axis.more))
        if word in nudges
    ]
    moves = [(places[:, column] - pick[column]) / (stride * deviations[column]) for column, stride in ways]
    least: Floats = np.min(moves, axis=0)
    return least


def shared_out(count: int, among: int, rng: np.random.Generator) -> list[int]:
    """Equal shares. Lots decide who gets one more."""
    shares: list[int] = (count // among + (rng.permutation(among) < count % among)).tolist()
    return shares


class _Brood:
    """The candidates that take after one pick, with the chance that each is the look in mind."""

    def __init__(self, members: Ints, log_weights: Floats, places: Floats2, is_relative: Flags, seen: Floats2) -> None:
        order = (-log_weights[members]).argsort(kind="stable")
        # The likeliest may all look alike, so the runners-up can be shown too.
        self.members = members[order[(np.arange(len(order)) < _RUNNERS_UP) | is_relative[members[order]]]]
        likeliest = self.members[:_LIKELIEST]
        weights = np.exp(log_weights[likeliest] - log_weights[likeliest].max(initial=-np.inf))
        self._chances = weights / weights.sum()
        self._gaps = distances(places[self.members], places[likeliest])
        self._places = places[likeliest]
        self._from_seen = distances(self._places, seen).min(axis=1)

    def gains(self, shown: Floats2) -> Floats:
        """How much nearer showing each member would bring the user to the look in mind, on average."""
        nearest = np.minimum(distances(self._places, shown).min(axis=1), self._from_seen)
        gains: Floats = np.maximum(nearest - self._gaps, 0) @ self._chances
        return gains


def children(
    scout: Scout[G], shares: dict[G, int], staying: list[G], votes: Votes[G], wishes: Wishes, rng: np.random.Generator
) -> Generator[None, None, list[Offspring[G]]]:
    """Each pick gets its share. None looks like another, or like a pane that is `staying`, while that can be helped."""
    atlas = scout.atlas
    picks = list(shares)
    of_picks = yield from scout.places(picks)
    of_seen = yield from scout.places(votes.genomes)
    of_staying = yield from scout.places(staying)
    bred = yield from scout.relatives(picks, sum(shares.values()), wishes.wildness, rng)
    findings = yield from scout.examine([each.genome for each in bred])
    bred = [each for each, is_alive in zip(bred, findings.is_alive, strict=True) if is_alive]
    looks = np.vstack([findings.looks[findings.is_alive], atlas.looks])
    places = looks * atlas.weights
    is_relative = np.arange(len(places)) < len(bred)

    from_picks = distances(places, of_picks)
    log_weights = log_chances(scout, places, of_seen, votes.verdicts, votes.rounds)
    # A nudge says outright that the picks are not yet right, which outweighs what they suggest.
    nudges = scout.sought(wishes.nudges)
    log_weights *= 0.4 if nudges else 1.0
    log_weights *= min(1.0, 1.5 - 1.3 * wishes.wildness)
    log_weights += 2 * np.append(np.full(len(bred), np.median(atlas.quality)), atlas.quality)
    log_weights += rng.normal(0, 0.3, len(places))
    reach = 0.2 * 16**wishes.wildness
    broods = []
    strides = np.ones((len(picks), len(places)))
    for index, pick in enumerate(of_picks):
        own = log_weights - 0.5 * (from_picks[:, index] / reach) ** 2
        if nudges:
            strides[index] = _nudged(scout, nudges, places, pick - scout.head_start(nudges) * atlas.weights)
            own += 6 * np.minimum(strides[index], 1)
        # An entry of the atlas may go to either of two picks that are close together.
        is_near = from_picks[len(bred) :, index] <= 1.15 * from_picks[len(bred) :].min(axis=1)
        is_own = np.append(np.array([each.parents[0] == index for each in bred], bool), is_near)
        broods.append(_Brood(np.flatnonzero(is_own), own, places, is_relative, of_seen))
    from_shunned = distances(places, of_seen[votes.verdicts == SHUNNED]).min(axis=1, initial=np.inf)
    is_shunned = from_shunned < 1.5 * scout.elbow_room

    is_new = distances(places, of_seen).min(axis=1) > 1e-4

    def offspring(candidate: int, pick: int) -> Offspring[G]:
        if is_relative[candidate]:
            return bred[candidate]
        found = scout.read(atlas.texts[candidate - len(bred)])
        return Offspring(scout.dressed(found, picks[pick], rng), (pick,), is_found=True)

    apart = scout.elbow_room * (0.58 + 1.2 * wishes.wildness)
    is_free = np.ones(len(places), bool)
    taken: dict[int, int] = {}

    def take(pick: int, attempt: int) -> int:
        members = broods[pick].members
        shown = np.vstack([of_picks, of_staying, places[list(taken)]])
        gaps = distances(places[members], shown).min(axis=1)
        room = np.sqrt(np.maximum(gaps**2 - is_relative[members] * scout.luck**2, 0)) / apart
        own = [candidate for candidate, owner in taken.items() if owner == pick]
        relatives = is_relative[own].sum()
        wants_relative = relatives < (len(own) + 1) * max(0.25, 1 - 2.2 * wishes.wildness) - 0.25
        # A creature's mutant that floods the grid is no more like it than a stranger is, and has no special claim.
        is_wanted = is_relative[members] & wants_relative & (from_picks[members, pick] < max(reach, 1))
        may_be_relative = attempt < _ATTEMPTS - (relatives > 0)
        # Some genomes have only mutants that are dead or much like them. A pick should still have one true child.
        enough_room = np.minimum(room * np.where(is_wanted & (relatives == 0), 2, 1), 1)
        # From what matters least to what matters most.
        keys = [broods[pick].gains(shown), np.minimum(np.floor(10 * room), 10), is_wanted]
        keys += [is_new[members], strides[pick, members] > 0.2, ~is_shunned[members], enough_room.round(1)]
        if nudges:
            # Where little lies beyond a pick, children that are rather alike beat those that go the wrong way.
            keys += [np.minimum(strides[pick, members], 0).round(1), enough_room > 0.5]
        keys += [~is_relative[members] | may_be_relative, is_free[members]]
        return int(members[np.lexsort(keys)[-1]])

    made: list[Offspring[G]] = []
    owed = list(shares.values())
    # What the atlas and the first trial found no longer holds for these.
    altered = set()
    for attempt in range(_ATTEMPTS + 1):
        finalists = []
        for pick in [pick for turn in range(max(owed)) for pick, count in enumerate(owed) if turn < count]:
            candidate = take(pick, attempt)
            taken[candidate] = pick
            is_free[candidate] = False
            child = offspring(candidate, pick)
            genome = scout.nudged(child.genome, wishes.nudges, rng)
            if scout.write(genome) != scout.write(child.genome):
                altered.add(candidate)
            finalists.append((candidate, pick, child._replace(genome=genome)))
        if attempt == _ATTEMPTS:
            return made + [child for *_, child in finalists]
        lasts = yield from scout.endure(
            [Offspring(child.genome) if at in altered else child for at, _, child in finalists]
        )
        for (candidate, pick, child), has_lasted in zip(finalists, lasts, strict=True):
            if has_lasted:
                if candidate not in altered:
                    scout.remember(child.genome, looks[candidate])
                made.append(child)
                owed[pick] -= 1
            else:
                taken.pop(candidate, None)
    return made


def strangers(
    scout: Scout[G], count: int, seen: Sequence[G], rng: np.random.Generator
) -> Generator[None, None, list[Offspring[G]]]:
    """Good entries of the atlas, each far from all that has been seen and from the others."""
    atlas = scout.atlas
    nearest = distances(atlas.places, (yield from scout.places(seen))).min(axis=1, initial=1.0)
    luck = 2 * atlas.quality + rng.random(len(nearest))
    made: list[Offspring[G]] = []
    for attempt in range(_ATTEMPTS + 1):
        finalists = []
        for _ in range(count - len(made)):
            row = int((np.minimum(nearest, 0.8) * luck).argmax())
            nearest = np.minimum(nearest, distances(atlas.places, atlas.places[row, None])[:, 0])
            finalists.append(Offspring(scout.dressed(scout.read(atlas.texts[row]), None, rng), is_found=True))
        lasts = yield from scout.endure(finalists)
        made += [each for each, has_lasted in zip(finalists, lasts, strict=True) if has_lasted or attempt == _ATTEMPTS]
    return made
