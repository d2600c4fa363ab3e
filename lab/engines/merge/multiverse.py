"""Many universes side by side: a genetic algorithm whose fitness function is the person watching."""

from typing import Any

import numpy as np

from lab.core.errors import LabError
from lab.engines.breeding import actions
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Offspring
from lab.engines.breeding.breeder import Breeder
from lab.engines.breeding.pedigree import Origin
from lab.engines.contract import Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, SetRule, Surprise
from lab.engines.merge.breeding import offspring
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.pool import Pool, PoolState
from lab.engines.merge.rules import Rule, read_rule, split_rules, starters
from lab.engines.merge.screening import MEMORY, Screen, Search, Votes
from lab.engines.merge.settings import MultiverseSettings
from lab.engines.protocols import Handiwork, Handmade

_GRACE_STEPS, _LEAST_CHANGE = 5, 0.0001


class Multiverse(Breeder[MultiverseSettings, CellViewport, Rule], Handmade):
    """A grid of cellular automata to breed by hand."""

    name = "multiverse"
    genome_field = "rule"
    settings_type = MultiverseSettings
    viewport_type = CellViewport
    interventions = (Pick, Pin, Breed, Surprise, Kill, BigBang, Mutate, Cross, SetRule, Revive)
    growing = ("ancestors.", "votes", *(f"{name}." for name in FAMILIES))

    def __init__(self, settings: MultiverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._family = FAMILIES[settings.family]
        self._everyone = list(range(settings.panes))
        self.things: Pool = Pool(settings.panes, settings.size, self._family)
        self.state: PoolState = self.things.state
        self._screen = Screen()
        first = [read_rule(text) for text in split_rules(settings.rules)]
        if not first and settings.start == "starters":
            first = [each.rule for each in starters().values() if each.opening and each.rule.family is self._family]
        rng, known = self.new_event(), self._everyone[: len(first)]
        self.place([Birth(pane, first[pane], Origin.STARTER) for pane in known], rng)
        rest = self._everyone[len(first) :]
        self.place(
            [self._mutant(pane, pane % len(first), rng) if first else self._random(pane, rng) for pane in rest], rng
        )

    def is_sound(self) -> bool:
        return self.things.is_sound()

    def handiwork(self) -> Handiwork:
        state = self.state
        texts = self.result()["rules"]
        is_liked = state.generation > 1 or state.kept().any()
        favourites = {"rules": " ".join(texts[pane] for pane in state.by_liking())} if is_liked else {}
        return Handiwork(settings={"rules": " ".join(texts)}, favourites=favourites)

    def _random(self, pane: int, rng: np.random.Generator) -> Birth[Rule]:
        return Birth(pane, Rule.random(self._family, rng), Origin.RANDOM)

    def _unscreened(self, parents: list[int], rng: np.random.Generator) -> Offspring[Rule]:
        return offspring(
            list(map(self.state.rule, parents)), self.settings.mutation_chance, self.settings.mutation, rng
        )

    def _mutant(self, pane: int, parent: int, rng: np.random.Generator) -> Birth[Rule]:
        return Birth(pane, self._unscreened([parent], rng).genome, Origin.BRED, tuple(self.state.remember([parent])))

    def work(self) -> Slices:
        state = self.state
        yield from super().work()
        if self.settings.auto_kill:
            spared = state.kept() | (state.origin == Origin.STARTER)
            for pane in np.flatnonzero((state.age > _GRACE_STEPS) & (state.change < _LEAST_CHANGE) & ~spared).tolist():
                rng = self.new_event()
                # A rule that passed the screen has only been unlucky with its grid.
                if self.settings.screening and state.born[pane] > 1 and state.origin[pane] != Origin.RANDOM:
                    self.things.big_bang(pane, rng)
                else:
                    self.place([self._random(pane, rng)], rng)

    def _votes(self) -> Votes:
        """Those of earlier generations and, unless they are pinned and so not in the running, the present panes'."""
        state, running = self.state, np.flatnonzero(self.state.picked | ~self.state.pinned)
        earlier = state.votes[-MEMORY:]
        rules = [*map(state.ancestors.rule, earlier[:, 1]), *map(state.rule, running.tolist())]
        rounds = np.append(earlier[:, 0], np.full(len(running), state.generation))
        return Votes(rules, np.append(earlier[:, 2] > 0, state.picked[running]), rounds)

    def offspring(self, favourites: list[int], count: int, rng: np.random.Generator) -> Search:
        state = self.state
        if not favourites:
            earlier = range(len(state.ancestors.genes))[-MEMORY:]
            seen = [*map(state.ancestors.rule, earlier), *map(state.rule, self._everyone)]
            return (yield from self._screen.surprises(self._family, count, seen, rng))
        if not self.settings.screening:
            return [self._unscreened(favourites, rng) for _ in range(count)]
        # Picks that have outlasted their own children mean that close relatives have little more to give.
        outlasted = float((state.generation - state.born[favourites]).mean())
        wildness = min(self.settings.wildness * (1 + outlasted), 1.0)
        return (
            yield from self._screen.children(list(map(state.rule, favourites)), count, wildness, self._votes(), rng)
        )

    def _check(self, action: Intervention) -> None:
        self.check_panes(action)
        replaces = isinstance(action, Kill | Cross) or (isinstance(action, Mutate) and not action.across)
        if replaces and (target := getattr(action, "pane", None)) is not None:
            self.pane_for_newcomer(target)
        if isinstance(action, Cross) and self.state.family[action.father] != self.state.family[action.mother]:
            raise LabError("Universes of different families cannot be crossed.")

    def react(self, intervention: Intervention) -> None:
        self._check(intervention)
        state = self.state
        unpinned = np.flatnonzero(~state.pinned).tolist()
        match intervention:
            case Kill(pane=chosen):
                rng = self.new_event()
                self.place([self._random(pane, rng) for pane in (unpinned if chosen is None else [chosen])], rng)
            case BigBang(pane=pane):
                self.things.big_bang(pane, self.new_event())
            case Mutate(pane=parent, across=across):
                rng, targets = self.new_event(), [pane for pane in unpinned if pane != parent] if across else [parent]
                state.remember(targets)
                state.generation += 1
                state.origin[parent] = Origin.PARENT
                self.place([self._mutant(pane, parent, rng) for pane in targets], rng)
            case Cross(pane=pane, father=father, mother=mother):
                rng = self.new_event()
                family = state.rule(father).family
                rule = Rule.of(family, family.genes.child(state.rule(father).genes, state.rule(mother).genes, rng))
                self.place([Birth(pane, rule, Origin.BRED, tuple(state.remember([father, mother])))], rng)
            case SetRule(pane=chosen, rule=text):
                self.give(read_rule(text), chosen)
            case _:
                super().react(intervention)

    def next_generation(self, breeding: actions.Breed) -> None:
        state = self.state
        favourites, room = self.favourites_and_room(needs_picks=not breeding.is_surprise)
        if not breeding.is_surprise:
            rows = state.remember(self._everyone)
            votes = [(state.generation, rows[pane], pane in favourites) for pane in (*favourites, *room)]
            state.votes = np.concatenate([state.votes, votes])
        super().next_generation(breeding)

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "rules": [self.state.rule(pane).text for pane in self._everyone]}
