"""Breeding many hidden candidates, to show only a few good and different ones.

Trials grow as the field shrinks: a glance at all, a closer look at those that survive it, and a long run for the best.
"""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2, Ints
from lab.engines.breeding.breedable import Offspring
from lab.engines.merge.breeding import relatives
from lab.engines.merge.family import Family
from lab.engines.merge.looks import LOOKS, Trial, faults, is_viable, looks_of, traits
from lab.engines.merge.rules import Rule, starters
from lab.engines.merge.taste import appeal, distances

_GLANCE, _PORTRAIT, _ENDURANCE = Trial(32, 50), Trial(80, 140), Trial(96, 520)
_BRED, _STRANGERS, _PORTRAYED = 900, 1300, 300
# Unusual candidates fail the long run more often, so later rounds of it keep closer to what is known to live.
_DARING = (1.0, 0.8, 0.4, 0.0, 0.0)
# The most recent verdicts that taste and novelty go by.
MEMORY = 240
Search = Generator[None, None, list[Offspring[Rule]]]


class Votes(NamedTuple):
    rules: list[Rule]
    picked: Flags
    rounds: Ints


class Screen:
    """It keeps the traits of the rules that the user has seen, which follow from the rules alone."""

    def __init__(self) -> None:
        self._known: dict[Rule, Floats] = {}

    def _traits(self, rules: Sequence[Rule]) -> Generator[None, None, Floats2]:
        new = [rule for rule in dict.fromkeys(rules) if rule not in self._known]
        self._known |= zip(new, traits((yield from looks_of(new, _PORTRAIT))), strict=True)
        return np.array([self._known[rule] for rule in rules]).reshape(-1, LOOKS)

    def children(
        self, parents: list[Rule], count: int, wildness: float, votes: Votes, rng: np.random.Generator
    ) -> Search:
        of_parents, of_seen = (yield from self._traits(parents)), (yield from self._traits(votes.rules))

        def merit(candidates: Floats2) -> Floats:
            liked = appeal(candidates, of_seen, votes.picked, votes.rounds)
            likeness = -distances(candidates, of_parents).min(axis=1)
            merits: Floats = liked / max(liked.std(), 0.05) + (4.0 * (1 - wildness) ** 5 - 0.5 * wildness) * likeness
            return merits

        bred = relatives(parents, max(_BRED, 4 * count), wildness, rng)
        return (yield from _choose(bred, count, merit, of_parents, elbow_room=0.2 + 1.0 * wildness))

    def surprises(self, family: Family, count: int, seen: list[Rule], rng: np.random.Generator) -> Search:
        """Far from everything seen. Few random rules are viable, so half the candidates are wild mixes of good ones."""
        of_seen = yield from self._traits(seen)
        stock = [rule for rule in (*seen, *(each.rule for each in starters().values())) if rule.family is family]
        rules = [Rule.random(family, rng) for _ in range(max(_STRANGERS // 2, 2 * count))]
        rules += [each.genome for each in relatives(stock[-60:], _STRANGERS // 2, 1.0, rng)] if stock else []

        def novelty(candidates: Floats2) -> Floats:
            merits: Floats = 2 * distances(candidates, of_seen).min(axis=1)
            return merits

        candidates = [Offspring(rules[index], ()) for index in rng.permutation(len(rules))]
        return (yield from _choose(candidates, count, novelty, of_seen, elbow_room=1.2))


def _fault_count(looks: Floats2, strictness: float) -> Ints:
    """A dead universe is the worst to be shown."""
    found = faults(looks, strictness)
    count: Ints = 3 * found["dead"] + 2 * found["strobing"] + found["boiling"]
    return count


def _choose(
    candidates: list[Offspring[Rule]], count: int, merit: Callable[[Floats2], Floats], shown: Floats2, elbow_room: float
) -> Search:
    """Always gives `count`: if too few are viable, the least faulty make up the number."""
    glances = yield from looks_of([each.genome for each in candidates], _GLANCE)
    # Half the places go by merit at a glance, which is rough, and the rest to whoever comes next.
    order = np.lexsort((-merit(traits(glances)) * (np.arange(len(glances)) % 2), _fault_count(glances, 0.6)))
    field = [candidates[index] for index in order[: max(_PORTRAYED, 2 * count)]]
    looks = yield from looks_of([each.genome for each in field], _PORTRAIT)
    places = traits(looks)
    scores, gaps = merit(places) - 100.0 * _fault_count(looks, 0.85), distances(places, places)
    from_shown = distances(places, shown).min(axis=1)

    def best(wanted: int, among: Flags, taken: list[int], daring: float) -> list[int]:
        """One at a time. The first go by merit; later ones must stand ever further from those taken and shown."""
        picks: list[int] = []
        among, free = among.copy(), np.minimum(from_shown, gaps[:, taken].min(axis=1, initial=np.inf))
        while len(picks) < wanted and among.any():
            lateness = (len(picks) / wanted) ** 2
            room, weight = elbow_room * (0.7 + 3 * lateness), 1.5 + 24 * lateness
            worth = scores + daring * weight * np.minimum(free / room, 1) - 8 * (1 - daring) * from_shown
            picks.append(int(np.where(among, worth, -np.inf).argmax()))
            among[picks[-1]], free = False, np.minimum(free, gaps[picks[-1]])
        return picks

    passed: list[int] = []
    untried = np.ones(len(field), bool)
    for daring in _DARING:
        if (missing := count - len(passed)) <= 0:
            break
        finalists = best(missing + missing // 3 + 3, untried, passed, daring)
        endured = yield from looks_of([field[index].genome for index in finalists], _ENDURANCE)
        untried[finalists] = False
        scores[finalists] -= 100.0 * _fault_count(endured, 1.0)
        passed += np.array(finalists, int)[is_viable(endured)].tolist()
    rest = np.ones(len(field), bool)
    rest[passed] = False
    chosen = (passed + best(count - len(passed), rest, passed, 0.0))[:count]
    return [field[chosen[index % len(chosen)]] for index in range(count)]
