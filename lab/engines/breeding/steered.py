"""A breeder that has an atlas, and listens to wishes as well as picks."""

from abc import abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeInt

from lab.core.arrays import Ints2
from lab.core.errors import LabError, unknown
from lab.core.state import digest, within
from lab.engines.breeding import steering
from lab.engines.breeding.actions import Breed
from lab.engines.breeding.breedable import G, Offspring
from lab.engines.breeding.breeder import Breeder
from lab.engines.breeding.pedigree import Stock
from lab.engines.breeding.scout import Scout
from lab.engines.breeding.steering import PASSED, PICKED, SHUNNED, Votes, Wishes, shared_out
from lab.engines.contract import S, V
from lab.engines.interventions import Intervention

# The most recent verdicts that steering goes by.
MEMORY = 160
_CLOSE = 0.1


class SteeredBreed(Breed):
    """`nudges` are words such as "calmer", `unlike` the panes to keep away from, and `close` asks for near relatives.

    A `ripe` generation is grown out of sight, parents too, until it has its character.
    """

    nudges: tuple[str, ...] = ()
    unlike: tuple[NonNegativeInt, ...] = ()
    close: bool = False
    ripe: bool = False


@dataclass
class JudgedStock(Stock):
    """A row of `votes` is a generation, an ancestor, and the verdict on it then."""

    votes: Ints2

    def is_consistent(self) -> bool:
        return super().is_consistent() and within(self.votes[:, 1], 0, len(self.ancestors.genes) - 1)


class SteeredBreeder(Breeder[S, V, G]):
    """Its settings have `screening` and `wildness`. Its `offspring` are the book's, for when screening is off."""

    state: JudgedStock
    settings: Any
    # Arrays that older saved states lack. While they are empty they are no part of the digest, so that stays as it was.
    added_later: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def scout(self, genome: G) -> Scout[G]:
        """The one for its kind. Only genomes with one scout are compared or crossed."""

    @abstractmethod
    def scouts_for_surprises(self) -> list[Scout[G]]: ...

    @abstractmethod
    def ripen(self, panes: list[int], parents: list[int]) -> None:
        """Bring new panes, and their parents, to one age at which they have their character."""

    def digest(self) -> str:
        arrays = self.arrays().items()
        return digest({name: array for name, array in arrays if array.size or name not in self.added_later})

    def _verdicts(self, unlike: tuple[int, ...]) -> dict[int, int]:
        """A pinned pane is not in the running, unless it is picked or shunned."""
        passed = dict.fromkeys(np.flatnonzero(~self.state.pinned).tolist(), PASSED)
        picked = dict.fromkeys(np.flatnonzero(self.state.picked).tolist(), PICKED)
        others = passed | dict.fromkeys(unlike, SHUNNED)
        return picked | {pane: verdict for pane, verdict in others.items() if pane not in picked}

    def _votes(self, scout: Scout[G], unlike: tuple[int, ...]) -> Votes[G]:
        state = self.state
        earlier = state.votes[-MEMORY:].tolist()
        cast = [(self.things.genome(state.ancestors, row), verdict, round_) for round_, row, verdict in earlier]
        cast += [(self.genome(pane), verdict, state.generation) for pane, verdict in self._verdicts(unlike).items()]
        cast = [vote for vote in cast if self.scout(vote[0]) is scout]
        return Votes([vote[0] for vote in cast], *np.array([vote[1:] for vote in cast]).T)

    def check_panes(self, action: Intervention) -> None:
        super().check_panes(action)
        if isinstance(action, SteeredBreed):
            if max(action.unlike, default=0) >= len(self.state.age):
                raise LabError(f"Panes are numbered from 0 to {len(self.state.age) - 1}.")
            pairs = [(axis.less, axis.more) for axis in self.scouts_for_surprises()[0].axes]
            words = [word for pair in pairs for word in pair]
            for word in set(action.nudges) - set(words):
                raise unknown("nudge", word, words)
            for less, more in pairs:
                if less in action.nudges and more in action.nudges:
                    raise LabError(f"Children cannot be both {less} and {more}.")

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        self.check_panes(intervention)
        planned = yield from super().plan(intervention)
        if planned is not intervention and self.settings.screening:
            return planned.model_copy(update={"ripe": True})
        return planned

    def choose_children(
        self, breeding: Breed, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[G]]]:
        assert isinstance(breeding, SteeredBreed)
        if breeding.is_surprise:
            return (yield from self._surprises(count, rng))
        if not (self.settings.screening or breeding.nudges or breeding.unlike):
            return (yield from self.offspring(favourites, count, rng))
        wishes = Wishes(
            min(self.settings.wildness, _CLOSE) if breeding.close else self.settings.wildness, breeding.nudges
        )
        picks = list(map(self.genome, favourites))
        shares = shared_out(count, len(picks), rng)
        pinned = list(map(self.genome, np.flatnonzero(self.state.pinned).tolist()))
        made: list[Offspring[G]] = []
        for scout in dict.fromkeys(map(self.scout, picks)):
            own = [at for at, pick in enumerate(picks) if self.scout(pick) is scout]
            brood = yield from steering.children(
                scout,
                {picks[at]: sum(shares[twin] for twin in own if picks[twin] == picks[at]) for at in own},
                [each for each in pinned if self.scout(each) is scout],
                self._votes(scout, breeding.unlike),
                wishes,
                rng,
            )
            places = list(dict.fromkeys(picks.index(picks[at]) for at in own))
            made += [child._replace(parents=tuple(places[at] for at in child.parents)) for child in brood]
        return sorted(made, key=lambda child: child.parents[0])

    def _surprises(self, count: int, rng: np.random.Generator) -> Generator[None, None, list[Offspring[G]]]:
        state = self.state
        seen = [self.things.genome(state.ancestors, row) for row in range(len(state.ancestors.genes))[-MEMORY:]]
        seen += map(self.genome, range(len(state.age)))
        scouts = self.scouts_for_surprises()
        shares = shared_out(count, len(scouts), rng)
        made: list[Offspring[G]] = []
        for scout, share in zip(scouts, shares, strict=True):
            made += yield from steering.strangers(
                scout, share, [each for each in seen if self.scout(each) is scout], rng
            )
        return made

    def next_generation(self, breeding: Breed) -> None:
        assert isinstance(breeding, SteeredBreed)
        state = self.state
        favourites, room = self.favourites_and_room(needs_picks=not breeding.is_surprise)
        if not breeding.is_surprise:
            rows = state.remember(list(range(len(state.age))))
            verdicts = self._verdicts(breeding.unlike).items()
            state.votes = np.concatenate(
                [state.votes, [(state.generation, rows[pane], each) for pane, each in verdicts]]
            )
        super().next_generation(breeding)
        if breeding.ripe:
            self.ripen(room, [] if breeding.is_surprise else favourites)
