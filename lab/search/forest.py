"""Genetic programming's loop, as the books have it. Lower scores are better."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Floats3, Ints2
from lab.core.errors import LabError
from lab.core.settings import Settings, setting
from lab.core.state import within
from lab.core.streams import generator, subkey
from lab.core.threads import spread
from lab.search import trees
from lab.search.generations import Breeding, Scorer, generation, speciate
from lab.search.genetic_settings import genetic
from lab.search.islands import on_islands
from lab.search.random_search import random_search_setting, redrawn
from lab.search.selection import METHODS, Mating, Selection
from lab.search.species import BY_DISTANCE, MAX_MEMBERS
from lab.search.trees import Language

_SPECIES = 30


def _book(default: Any, label: str, help: str, when: Any = None, **details: Any) -> Any:
    return setting(
        default, label, help=help, shown_if={"method": ("book",), **(when or {})}, **{"folded": True, **details}
    )


_BOOK = {"method": ("book",)}
_BY_GENERATIONS = {**_BOOK, "selection": tuple(METHODS)}


class TreeSettings(Settings):
    """The defaults are Heaton's."""

    method: str = setting("book", "Method", choices={"book": "The books'"}, help="How programs are searched for")
    population: int = setting(1000, "Population", low=4, high=10_000, help="How many trees there are")
    size_limit: int = setting(50, "Size limit", low=3, high=200, folded=True, help="The most nodes in a tree")
    selection: str = genetic("selection", _BOOK, choices=METHODS | {"four": "Four-tournament"}, folded=False)
    entrants: int = _book(
        4,
        "Entrants",
        "The better half of so many, in fours, replaces the worse half",
        {"selection": ("four",)},
        low=4,
        high=32,
        live=True,
    )
    rounds: int = genetic("rounds", {**_BOOK, "selection": ("tournament",)})
    epsilon: float = genetic("epsilon", _BY_GENERATIONS)
    elitism: int = genetic("elitism", _BY_GENERATIONS)
    crossover: float = _book(
        0.7,
        "Crossover",
        "The chance that a child has two parents",
        _BY_GENERATIONS,
        low=0,
        high=1,
        live=True,
        folded=False,
    )
    exchange: bool = _book(
        False, "Two children", "Parents exchange their subtrees, as in Neapolitan", _BY_GENERATIONS, live=True
    )
    mutant: str = _book(
        "subtree",
        "One parent gives",
        "What a child with one parent is",
        _BY_GENERATIONS,
        choices={"copy": "A copy", "subtree": "A new subtree", "node": "Changed nodes"},
        live=True,
    )
    afterwards: float = _book(
        0.0, "Mutation after", "The chance that any child then gets a new subtree", low=0, high=1, live=True
    )
    mutation_depth: int = _book(2, "Mutation depth", "The greatest depth of a new subtree", low=0, high=8, live=True)
    start: str = _book("ramped", "First trees", "How the first trees are made", choices=trees.STARTS)
    least_depth: int = _book(2, "Least depth", "Of the first trees, when ramped", {"start": ("ramped",)}, low=0, high=8)
    most_depth: int = _book(4, "Most depth", "Of the first trees", low=1, high=10)
    depth_limit: int = _book(0, "Depth limit", "The greatest depth of any tree", low=0, high=30, zero_means="none")
    doom: bool = _book(
        False, "Doom oversized", "A child over a limit gets the worst score, and not its parent's", live=True
    )
    uniform: bool = _book(False, "Uniform symbols", "Every symbol and constant is drawn equally often, as in the books")
    species: str = genetic("species", _BY_GENERATIONS, choices=BY_DISTANCE)
    islands: int = genetic("islands", _BOOK)
    blind: bool = random_search_setting(shown_if={"method": ("book",)})


@dataclass
class Population:
    trees: Floats3
    scores: Floats
    threshold: float = 0.5
    generation: int = 0

    def is_sound(self, language: Language) -> bool:
        fits = self.trees.shape == (len(self.scores), 2, language.most_nodes) and len(self.scores) >= 2
        return (
            fits
            and trees.are_trees(self.trees, language.arities)
            and within(self.scores, -1e308, np.inf)
            and self.threshold > 0
        )


def random_trees(language: Language, count: int, method: int, depths: tuple[int, int], key: int) -> Floats3:
    trees.plant(language, method, min(depths), depths[1], key, grown := np.empty((count, 2, language.most_nodes)))
    return grown


def varied(
    members: Floats3, births: Ints2, language: Language, changes: trees.Changes, key: int, out: Floats3 | None = None
) -> tuple[Floats3, Ints2]:
    """The children, in `out` if that is given, and the notes of `trees.vary`."""
    children = np.empty((len(births), *members.shape[1:])) if out is None else out
    notes = np.empty((len(births), 3), np.int64)
    spread(trees.vary, range(len(births)), 300, members, births, language, changes, key, children, notes)
    return children, notes


def only(kind: int) -> Floats:
    """The odds for one kind of change."""
    return (np.arange(trees.LIFT + 1) >= kind).astype(float)


class Forest:
    """One step of it. `evaluations` counts the trees that it has had scored."""

    def __init__(self, language: Language, settings: TreeSettings, score: Scorer, *, maximising: bool = False) -> None:
        self._language = language
        self._settings = settings
        self._scorer = score
        self.evaluations = 0
        self._is_four = settings.selection == "four"
        self._doomed = np.zeros(1, bool)
        kind = {"copy": trees.COPY, "subtree": trees.SUBTREE, "node": trees.NODE}[settings.mutant]
        self.changes = trees.Changes(
            only(kind), settings.afterwards, settings.mutation_depth, settings.exchange or self._is_four
        )
        method = 0 if self._is_four else list(METHODS).index(settings.selection)
        selection = Selection(method, settings.rounds, epsilon=settings.epsilon, maximising=maximising)
        self._breeding = Breeding(selection, Mating(settings.crossover), settings.elitism)
        if settings.species != "none" and settings.population > MAX_MEMBERS:
            raise LabError(f"Species are found among up to {MAX_MEMBERS:,} trees.")

    def begin(self, key: int) -> Generator[None, None, Population]:
        grown = self._random_trees(self._settings.population, key)
        return Population(grown, (yield from self._score(grown)))

    def _random_trees(self, count: int, key: int) -> Floats3:
        settings = self._settings
        method, depths = list(trees.STARTS).index(settings.start), (settings.least_depth, settings.most_depth)
        return random_trees(self._language, count, method, depths, key)

    def advance(self, population: Population, key: int) -> Generator[None, None, Population]:
        if self._settings.blind:
            fresh = self._random_trees(len(population.scores) - 1, key)
            members, scores = yield from redrawn(population.trees, population.scores, fresh, self._score)
            return Population(members, scores, population.threshold, population.generation + 1)
        self._threshold = population.threshold
        breed = self._in_tournaments if self._is_four else self._by_generations
        scored = population.trees, population.scores
        members, scores = yield from on_islands(scored, self._settings.islands, breed, population.generation + 1, key)
        return Population(members, scores, self._threshold, population.generation + 1)

    def _vary(self, members: Floats3, births: Ints2, key: int, children: Floats3) -> None:
        _, notes = varied(members, births, self._language, self.changes, key, children)
        self._doomed = (notes[:, 2] > 0) & self._settings.doom

    def _score(self, members: Floats3) -> Generator[None, None, Floats]:
        scores = yield from self._scorer(members)
        self.evaluations += len(members)
        return np.where(np.isfinite(scores) & ~self._doomed, scores, np.inf)

    def _apart(self, members: Floats3) -> Floats2:
        arities = self._language.arities
        return trees.unlikeness(members, arities, trees.sizes(members, arities))

    def _by_generations(
        self, members: Floats3, scores: Floats, key: int
    ) -> Generator[None, None, tuple[Floats3, Floats]]:
        species, self._threshold = speciate(
            self._settings.species, _SPECIES, members, scores, self._apart, self._threshold, key
        )
        return generation(members, scores, self._breeding, self._vary, self._score, key, species)

    def _in_tournaments(
        self, members: Floats3, scores: Floats, key: int
    ) -> Generator[None, None, tuple[Floats3, Floats]]:
        """Twice, the whole population is dealt into tournaments, which all take place at once."""
        members, scores, rng = members.copy(), scores.copy(), generator(key % 2**64)
        entrants = min(self._settings.entrants, len(scores)) // 4 * 4
        for half in range(2 if entrants else 0):
            groups = rng.permutation(len(scores))[: len(scores) // entrants * entrants].reshape(-1, entrants)
            groups = np.take_along_axis(groups, scores[groups].argsort(kind="stable"), 1)
            couples, losers = groups[:, : entrants // 2].reshape(-1, 2), groups[:, entrants // 2 :].ravel()
            births = np.column_stack([np.tile([0, 1], len(couples)), couples.ravel(), couples[:, ::-1].ravel()])
            children = np.empty_like(members[: len(births)])
            self._vary(members, births, subkey(key, half), children)
            members[losers] = children
            scores[losers] = yield from self._score(children)
        return members, scores
