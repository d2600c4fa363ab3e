"""The genetic algorithm on vectors."""

from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Ints, Ints2
from lab.core.state import within
from lab.core.streams import subkey
from lab.core.threads import spread
from lab.search import selection, variation
from lab.search.generations import Breeding, generation, speciate
from lab.search.optimizer import Changes, Optimizer, Population, Tally
from lab.search.own import number_of, own_selection, own_variation
from lab.search.settings import SearchSettings
from lab.search.space import Space
from lab.search.species import distances


@dataclass(kw_only=True)
class Genomes(Population):
    species: Ints
    threshold: float = 1.0


def _recipe(settings: SearchSettings, space: Space) -> tuple[Breeding, variation.Operators]:
    method = number_of(settings.selection, selection.METHODS)
    breeding = Breeding(
        selection.Selection(method, settings.rounds, settings.truncation, settings.epsilon, space.maximising),
        selection.Mating(settings.crossover * (space.dimensions > 1), blind_mate=settings.blind_mate),
        settings.elitism,
        max(2, min(settings.parents, space.dimensions)) if settings.crossing == "many" else 2,
        settings.steady,
        settings.shares_by_sum,
        own_selection(settings.selection),
    )
    mutant = ("nudge" if space.bounded else "scale") if settings.mutant == "usual" else settings.mutant
    return breeding, variation.Operators(
        number_of(settings.crossing, variation.CROSSINGS),
        max(1, min(settings.cut or space.dimensions // 3, space.dimensions - 1)),
        number_of(mutant, variation.MUTATIONS),
        settings.mutation,
        settings.chance,
        settings.flips,
    )


class Genetic(Optimizer[Genomes]):
    _settings: SearchSettings | None = None

    @staticmethod
    def usual_population(space: Space) -> int:
        return 100 if space.bounded else 1000

    def blank(self, settings: SearchSettings) -> Genomes:
        return Genomes(**self.unscored(), species=np.zeros(self.size, np.int64))

    def begin(self, state: Genomes, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        members = state.members.copy()
        return self._with_species(members, (yield from tally.score(members)), state, settings, key)

    def iterate(self, state: Genomes, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        if settings is not self._settings:
            self._settings = settings
            (self._breeding, self._operators) = _recipe(settings, self.space)
            self._cross = own_variation(settings.crossing)
            self._mutate = own_variation(settings.mutant)
        species = state.species if settings.species != "none" else None
        members, scores = yield from generation(
            state.members, state.scores, self._breeding, self._vary, tally.score, key, species
        )
        if species is not None:
            yield
        return self._with_species(members, scores, state, settings, key)

    def _vary(self, members: Floats2, births: Ints2, key: int, children: Floats2) -> None:
        cuts = np.empty((len(births), 2), np.int64)
        how = members, births, self._operators, self.space.levels, key
        spread(variation.vary, range(len(births)), 2 * members.shape[1], *how, children, cuts)
        is_crossed = births[:, 2] >= 0
        for operator, rows, sides in ((self._cross, is_crossed, (1, 2)), (self._mutate, ~is_crossed, (1,))):
            if operator and rows.any():
                parents = [self.space.real(members[births[rows, side]]) for side in sides]
                children[rows] = self.space.vectors(operator(parents, subkey(key, -len(sides))))

    def _with_species(
        self, members: Floats2, scores: Floats, state: Genomes, settings: SearchSettings, key: int
    ) -> dict[str, object]:
        method, wanted = "none" if settings.steady else settings.species, settings.species_count
        species, threshold = speciate(
            method, wanted, members, scores, lambda all: distances(all, all), state.threshold, key
        )
        return {"members": members, "scores": scores, "species": species, "threshold": threshold}

    def groups(self, state: Genomes) -> Ints:
        return state.species

    def is_sound(self, state: Genomes) -> bool:
        return super().is_sound(state) and within(state.species, 0, self.size)
