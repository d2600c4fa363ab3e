"""Many universes side by side: a genetic algorithm whose fitness function is the person watching."""

from collections.abc import Generator
from typing import Any

import numpy as np

from lab.core.errors import LabError
from lab.engines.breeding.actions import Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Offspring
from lab.engines.breeding.pedigree import Origin
from lab.engines.breeding.scout import Scout
from lab.engines.breeding.steered import SteeredBreeder
from lab.engines.contract import Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.merge.actions import BigBang, Breed, Cross, Kill, Mutate, Recolour, SetRule, Surprise
from lab.engines.merge.breeding import crossed, offspring
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Rule
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.pool import Pool, PoolState
from lab.engines.merge.rules import opening_rules, read_rule, split_rules, starters
from lab.engines.merge.settings import MIXED, MultiverseSettings
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.trials import RuleScout
from lab.engines.protocols import Handiwork, Handmade

_SMOOTH = [family for family in FAMILIES.values() if isinstance(family, SmoothFamily)]
_GRACE_STEPS, _LEAST_CHANGE = 5, 0.0001


class Multiverse(SteeredBreeder[MultiverseSettings, CellViewport, Rule], Handmade):
    """A grid of universes to breed by hand."""

    name = "multiverse"
    genome_field = "rule"
    settings_type = MultiverseSettings
    viewport_type = CellViewport
    interventions = (Pick, Pin, Breed, Surprise, Kill, BigBang, Mutate, Cross, SetRule, Revive, Recolour)
    growing = ("ancestors.", "votes", *(f"{name}." for name in FAMILIES))
    resizable = ("genes", "ancestors.genes")
    added_later = tuple(f"{family.name}.cells" for family in _SMOOTH)

    def __init__(self, settings: MultiverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._families = _SMOOTH if settings.family == MIXED else [FAMILIES[settings.family]]
        self._everyone = list(range(settings.panes))
        self.things: Pool = Pool(settings.panes, settings.size, self._families[0])
        self.state: PoolState = self.things.state
        self._scouts = {family: RuleScout(family) for family in FAMILIES.values()}
        first = [read_rule(text) for text in split_rules(settings.rules)]
        if not first and settings.start == "starters":
            mixed = [each.rule for each in starters().values() if each.mixed]
            first = mixed if settings.family == MIXED else opening_rules(self._families[0])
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
        family = self._families[pane % len(self._families)]
        return Birth(pane, self._scouts[family].dressed(Rule.random(family, rng), None, rng), Origin.RANDOM)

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
            for pane in np.flatnonzero((state.age > _GRACE_STEPS) & (state.change < _LEAST_CHANGE)).tolist():
                self._deal_with_still(pane)

    def _deal_with_still(self, pane: int) -> None:
        state = self.state
        is_spared = state.kept()[pane] or state.origin[pane] == Origin.STARTER
        if isinstance(self.genome(pane).family, SmoothFamily):
            # A still pattern is worth seeing. An empty pane is not, whoever chose it.
            if not self.things.is_blank(pane):
                return
        elif is_spared:
            return
        rng = self.new_event()
        # A rule that passed the screen has only been unlucky with its grid.
        if is_spared or (self.settings.screening and state.born[pane] > 1 and state.origin[pane] != Origin.RANDOM):
            self.things.big_bang(pane, rng)
        else:
            self.place([self._random(pane, rng)], rng)

    def scout(self, genome: Rule) -> Scout[Rule]:
        return self._scouts[genome.family]

    def scouts_for_surprises(self) -> list[Scout[Rule]]:
        return [self._scouts[family] for family in self._families]

    def offspring(
        self, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[Rule]]]:
        yield from ()
        return [self._unscreened(favourites, rng) for _ in range(count)]

    def ripen(self, panes: list[int], parents: list[int]) -> None:
        rng = self.new_event()
        for pane in parents:
            self.things.big_bang(pane, rng)
        self.things.ripen(panes + parents)

    def _recolour(self, pane: int, by: int) -> None:
        old = self.genome(pane)
        choices = old.family.recolourings(old)
        if len(choices) == 1:
            raise LabError(f"In {old.family.title}, colours cannot change without the behaviour. Choose a palette.")
        if not isinstance(old.family, SmoothFamily):
            choices.sort(key=lambda rule: rule.numbers)
        new = choices[(choices.index(old) + by) % len(choices)]
        old.family.recolour(self.things.cells(pane), old, new)
        self.things.set_genes(pane, new)
        if (row := self.state.ancestor[pane]) >= 0 and isinstance(old.family, SmoothFamily):
            self.state.ancestors.genes[row] = self.state.genes[pane]
        elif row >= 0:
            # Its genes have changed places, so it is its former self's mutant.
            self.state.parents[pane] = row, -1
            self.state.ancestor[pane] = -1
            self.state.born[pane] = max(self.state.generation, self.state.born[pane] + 1)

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
                rule = crossed(state.rule(father), state.rule(mother), rng)
                self.place([Birth(pane, rule, Origin.BRED, tuple(state.remember([father, mother])))], rng)
            case SetRule(pane=chosen, rule=text):
                rule = read_rule(text)
                pane = self.pane_for_newcomer(chosen)
                self.give(rule, chosen)
                if self.settings.screening and isinstance(rule.family, SmoothFamily):
                    self.things.ripen([pane])
            case Recolour(pane=pane, by=by):
                self._recolour(pane, by)
            case _:
                super().react(intervention)

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "rules": [self.state.rule(pane).text for pane in self._everyone]}
