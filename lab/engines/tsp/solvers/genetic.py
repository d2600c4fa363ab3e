"""The books' genetic algorithms."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Indices2, Ints2
from lab.core.errors import LabError
from lab.core.settings import CodeName
from lab.core.streams import generator, subkey
from lab.core.threads import sliced
from lab.engines.tsp import reversal, union
from lab.engines.tsp.building import greedy_edge, nearest_neighbour
from lab.engines.tsp.distances import measure
from lab.engines.tsp.neighbours import Near
from lab.engines.tsp.solvers.base import Solver
from lab.search.generations import Breeding, generation, speciate
from lab.search.islands import on_islands
from lab.search.own import number_of, own_selection, own_variation
from lab.search.permutations import Recipe, unshared_links, vary_orders
from lab.search.selection import METHODS, Mating, Selection
from lab.search.species import MAX_MEMBERS
from lab.search.stopping import Patience

_GENERATIONS, _SPECIES = 500, 10


def _vary(tours: Indices2, births: Ints2, recipe: Recipe, key: int, children: Indices2) -> None:
    vary_orders(tours, births, recipe, key, children, np.empty((len(births), 2), np.int64))


class Genetic(Solver):
    most_cities = 10_000

    def work(self) -> Iterator[None]:
        if not self.state.age:
            tours = yield from self.first_tours()
            self.state.lengths = yield from self.score(tours)
            self.state.tours = tours
        yield from self.generation()

    def first_tours(self) -> Generator[None, None, Indices2]:
        return self.random_tours(self.population)

    def generation(self) -> Iterator[None]:
        raise NotImplementedError


class Splice(Genetic):
    """Heaton's: tournaments, the no-repeat splice and a one-flip shuffle."""

    usual_population = 1000
    patience = Patience(50)

    def selection(self, usual: str) -> Selection:
        settings = self.settings
        method = number_of(usual if settings.selection == "usual" else settings.selection, METHODS)
        return Selection(method, settings.rounds, epsilon=settings.epsilon)

    @property
    def breeding(self) -> Breeding:
        settings = self.settings
        return Breeding(
            self.selection("tournament"), Mating(settings.crossover), settings.elitism, steady=settings.steady
        )

    @property
    def recipe(self) -> Recipe:
        return Recipe(False, 0.0, False, len(self.terrain.anchors))

    def check(self) -> None:
        super().check()
        if self.settings.species != "none" and self.population > MAX_MEMBERS:
            raise LabError(f"Species are found among up to {MAX_MEMBERS:,} tours.")

    def vary(self, tours: Indices2, births: Ints2, key: int, children: Indices2) -> None:
        if isinstance(self.settings.crossing, CodeName) or isinstance(self.settings.mutant, CodeName):
            self._vary_by_own(tours, births, key, children)
        else:
            _vary(tours, births, self.recipe, key, children)
        if self.terrain.is_constrained:
            measure(0, len(children), self.land, children, lengths := np.empty(len(children)))
            # A child that takes a missing road gives way to its parent.
            children[lengths >= self.land.ceiling] = tours[births[lengths >= self.land.ceiling, 1]]

    def _vary_by_own(self, tours: Indices2, births: Ints2, key: int, children: Indices2) -> None:
        """The user's operators see orders of 0 to n - 1, without the cities that are fixed at the start."""
        recipe, skip = self.recipe, self.recipe.anchored
        cities = np.sort(tours[0, skip:])

        def apply(operator: Callable[..., Any], parents: list[Indices2], stream: int) -> Indices2:
            orders = operator([cities.searchsorted(each[:, skip:]) for each in parents], subkey(key, stream))
            return np.hstack([parents[0][:, :skip], cities[orders.astype(int)]])

        is_crossed = births[:, 2] >= 0
        unmutated = recipe._replace(mutation=0.0)
        children[:] = tours[births[:, 1]]
        crossed = children[is_crossed]
        if (cross := own_variation(self.settings.crossing)) and len(crossed):
            crossed = apply(cross, [crossed, tours[births[is_crossed, 2]]], -1)
        else:
            _vary(tours, births[is_crossed], unmutated, key, crossed)
        children[is_crossed] = crossed

        is_mutant = generator(key % 2**64).random(len(births)) < recipe.mutation if recipe.ordered else ~is_crossed
        mutants = children[is_mutant]
        if (mutate := own_variation(self.settings.mutant)) and len(mutants):
            mutants = apply(mutate, [mutants], -2)
        else:
            alone = np.column_stack([np.zeros(len(mutants), int), np.arange(len(mutants)), np.full(len(mutants), -1)])
            _vary(mutants.copy(), alone, recipe._replace(mutation=1.0), ~key, mutants)
        children[is_mutant] = mutants

    def generation(self) -> Iterator[None]:
        state = self.state
        bred = on_islands((state.tours, state.lengths), self.settings.islands, self._breed, state.age + 1, self.key)
        self.keep_patiently(*(yield from bred))

    def _breed(self, tours: Indices2, lengths: Floats, key: int) -> Generator[None, None, tuple[Indices2, Floats]]:
        species, method = None, self.settings.species
        if method != "none":
            found = speciate(method, _SPECIES, tours, lengths, unshared_links, self.state.threshold, key)
            species, self.state.threshold = found
        breeding = self.breeding._replace(select=own_selection(self.settings.selection))
        return generation(tours, lengths, breeding, self.vary, self.score, key, species)


class Order(Splice):
    """Neapolitan's: roulette and order crossover."""

    usual_population = 100

    @property
    def breeding(self) -> Breeding:
        settings = self.settings
        return Breeding(
            self.selection("roulette"), Mating(1.0, redraws=0), int(settings.keep_best), steady=settings.steady
        )

    @property
    def recipe(self) -> Recipe:
        return Recipe(True, self.settings.mutation, self.settings.mutant == "reversal", len(self.terrain.anchors))

    def has_converged(self) -> bool:
        return self.state.age >= _GENERATIONS


class Mix(Genetic):
    """Süral and others': each couple has one child, built from the legs of both."""

    usual_population = 100
    most_cities = 5000
    needs_same_fares = needs_closed_tour = True

    @property
    def by_nearest(self) -> bool:
        return self.key % 2**20 < self.settings.nnx_share * 2**20

    @property
    def quota(self) -> int:
        return self.land.size // 2 if self.settings.inherit == "half" else self.land.size - 1

    def first_tours(self) -> Generator[None, None, Indices2]:
        tours = yield from self.random_tours(self.population)
        if self.settings.start == "hybrid" and (built := len(tours) // 2):
            near = (yield from self.terrain.neighbours(self.land)).nearest
            for member, first in enumerate([-1, *self.rng().permutation(self.land.size).tolist()][:built], 1):
                if first < 0:
                    tour, _ = yield from greedy_edge(self.land, near)
                else:
                    tour = yield from nearest_neighbour(self.land, near, first)
                tours[-member] = tour if self.terrain.length(tour) < np.inf else tours[-member]
                yield
        return tours

    def couples(self) -> Ints2:
        lengths = self.state.lengths
        better_half = lengths.argsort(kind="stable")[: (len(lengths) + 1) // 2]
        return self.rng().permutation(np.repeat(better_half, 4)).reshape(-1, 2)[: len(lengths)]

    def cross(self, near: Near, couples: Ints2) -> Generator[None, None, Indices2]:
        settings, land, parents = self.settings, self.land, self.state.tours
        children = np.empty((len(couples), land.size), np.int32)
        cost = land.size * (150 + land.size * (3 if settings.retry else 0.2))
        if self.by_nearest:
            how = settings.stochastic, settings.retry, subkey(self.key, 0)
            yield from sliced(union.cross_by_nearest, len(couples), cost, land, near, parents, couples, *how, children)
        else:
            yield from sliced(
                union.cross_by_edges, len(couples), cost, land, near, parents, couples, self.quota, children
            )
        return children

    def mutate(self, near: Near, tours: Indices2) -> Iterator[None]:
        if self.settings.reversal == "blind":
            union.reverse_blindly(tours, subkey(self.key, 1))
            return
        settled, repeat = np.zeros(len(tours), bool), self.settings.reversal == "descent"
        cost = min(4 * reversal.EFFORT, 20 * self.land.size**2)
        while not settled.all():
            yield from sliced(reversal.reverse_best, len(tours), cost, self.land, near, repeat, tours, settled)
            yield

    def generation(self) -> Iterator[None]:
        state, couples = self.state, self.couples()
        near = (yield from self.terrain.neighbours(self.land)).nearest
        children = yield from self.cross(near, couples)
        if self.settings.mutate == "m2":
            yield from self.mutate(near, children)
        lengths = yield from self.score(children)
        if self.settings.mutate == "m1":
            best = slice(lengths.argmin(), lengths.argmin() + 1)
            yield from self.mutate(near, children[best])
            lengths[best] = yield from self.score(children[best])
        bad = lengths >= self.land.ceiling
        children[bad], lengths[bad] = state.tours[couples[bad, 0]], state.lengths[couples[bad, 0]]
        before = state.lengths.mean()
        self.keep(*((children, lengths) if self.settings.replace else self._survivors(children, lengths)))
        state.stall = state.stall + 1 if abs(state.lengths.mean() - before) <= 1e-13 * before else 0

    def _survivors(self, children: Indices2, lengths: Floats) -> tuple[Indices2, Floats]:
        tours, lengths = np.vstack([self.state.tours, children]), np.append(self.state.lengths, lengths)
        best = lengths.argsort(kind="stable")[: len(children)]
        return tours[best], lengths[best]

    def has_converged(self) -> bool:
        return self.state.stall > 0 or self.state.age >= _GENERATIONS


class ByNearest(Mix):
    @property
    def by_nearest(self) -> bool:
        return True


class ByEdges(Mix):
    @property
    def by_nearest(self) -> bool:
        return False
