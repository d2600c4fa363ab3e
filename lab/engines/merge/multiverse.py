"""Many universes side by side: a genetic algorithm whose fitness function is the person watching."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from lab.core.arrays import Image, Ints2
from lab.core.errors import LabError
from lab.core.streams import generator
from lab.engines.contract import Input, Intervention, Slices
from lab.engines.merge import painting
from lab.engines.merge.actions import BigBang, Breed, Child, Cross, Kill, Mutate, SetRule, Surprise
from lab.engines.merge.breeding import Offspring, child, offspring
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.pool import Birth, Panes, Pool, PoolState
from lab.engines.merge.rules import Rule, read_rule, split_rules, starters
from lab.engines.merge.screening import MEMORY, Screen, Votes
from lab.engines.merge.settings import MultiverseSettings
from lab.engines.picking import Breeder, Origin, Pick, Pin, Revive

_GRACE_STEPS, _LEAST_CHANGE = 5, 0.0001


@dataclass(frozen=True)
class MultiverseFrame:
    """A tile is a pane's left, top, width and height in the image. Under it is room for a caption."""

    image: Image
    tiles: Ints2
    caption_height: int
    panes: Panes
    generation: int
    auto_kill: bool


class Multiverse(Breeder[MultiverseSettings, CellViewport]):
    """A grid of cellular automata to breed by hand."""

    name = "multiverse"
    noun = "universe"
    panes_type = Panes
    settings_type = MultiverseSettings
    viewport_type = CellViewport
    interventions = (Pick, Pin, Breed, Surprise, Kill, BigBang, Mutate, Cross, SetRule, Revive)
    growing = ("ancestors.", "votes", *(f"{name}." for name in FAMILIES))
    default_steps = 200

    def __init__(self, settings: MultiverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._family, self._everyone = FAMILIES[settings.family], list(range(settings.panes))
        self._pool = Pool(settings.panes, settings.size, self._family)
        self.state: PoolState = self._pool.state
        self._screen, self._calmer = Screen(), painting.Calmer()
        first = [read_rule(text) for text in split_rules(settings.rules)]
        if not first and settings.start == "starters":
            first = [each.rule for each in starters().values() if each.opening and each.rule.family is self._family]
        rng, known = self.new_event(), self._everyone[: len(first)]
        self._pool.place([Birth(pane, first[pane], Origin.STARTER) for pane in known], rng)
        rest = self._everyone[len(first) :]
        self._pool.place(
            [self._mutant(pane, pane % len(first), rng) if first else self._random(pane, rng) for pane in rest], rng
        )

    def is_sound(self) -> bool:
        return self._pool.is_sound()

    def settings_to_share(self) -> MultiverseSettings:
        return self.settings.changed({"rules": " ".join(self.result()["rules"])})

    def settings_after(self, name: str, value: object) -> MultiverseSettings:
        """With more or larger panes the user's universes go along, the ones that they chose first."""
        state, changes = self.state, {name: value}
        if name in ("panes", "size") and (state.generation > 1 or state.kept().any()):
            changes["rules"] = " ".join(state.rule(pane).text for pane in state.by_liking())
        elif name in ("family", "start"):
            changes["rules"] = ""
        return self.settings.changed(changes)

    def _random(self, pane: int, rng: np.random.Generator) -> Birth:
        return Birth(pane, Rule.random(self._family, rng), Origin.RANDOM)

    def _unscreened(self, parents: list[int], rng: np.random.Generator) -> Offspring:
        return offspring(
            list(map(self.state.rule, parents)), self.settings.mutation_chance, self.settings.mutation, rng
        )

    def _mutant(self, pane: int, parent: int, rng: np.random.Generator) -> Birth:
        return Birth(pane, self._unscreened([parent], rng).rule, Origin.BRED, tuple(self.state.remember([parent])))

    def work(self) -> Slices:
        state = self.state
        yield None
        self._pool.step()
        if self.settings.auto_kill:
            spared = state.kept() | (state.origin == Origin.STARTER)
            for pane in np.flatnonzero((state.age > _GRACE_STEPS) & (state.change < _LEAST_CHANGE) & ~spared).tolist():
                rng = self.new_event()
                # A rule that passed the screen has only been unlucky with its grid.
                if self.settings.screening and state.born[pane] > 1 and state.origin[pane] != Origin.RANDOM:
                    self._pool.big_bang(pane, rng)
                else:
                    self._pool.place([self._random(pane, rng)], rng)

    def _votes(self) -> Votes:
        """Those of earlier generations and, unless they are pinned and so not in the running, the present panes'."""
        state, running = self.state, np.flatnonzero(self.state.picked | ~self.state.pinned)
        earlier = state.votes[-MEMORY:]
        rules = [*map(state.ancestors.rule, earlier[:, 1]), *map(state.rule, running.tolist())]
        rounds = np.append(earlier[:, 0], np.full(len(running), state.generation))
        return Votes(rules, np.append(earlier[:, 2] > 0, state.picked[running]), rounds)

    def plan(self, intervention: Intervention) -> Generator[None, None, Intervention]:
        if not isinstance(intervention, Breed) or intervention.children:
            return intervention
        state = self.state
        favourites, room = self.favourites_and_room(needs_picks=not isinstance(intervention, Surprise))
        rng = generator(self.seed, state.events, 1)
        if isinstance(intervention, Surprise):
            earlier = range(len(state.ancestors.genes))[-MEMORY:]
            seen = [*map(state.ancestors.rule, earlier), *map(state.rule, self._everyone)]
            made = yield from self._screen.surprises(self._family, len(room), seen, rng)
        elif self.settings.screening:
            parents = list(map(state.rule, favourites))
            # Picks that have outlasted their own children mean that close relatives have little more to give.
            outlasted = float((state.generation - state.born[favourites]).mean())
            wildness = min(self.settings.wildness * (1 + outlasted), 1.0)
            made = yield from self._screen.children(parents, len(room), wildness, self._votes(), rng)
        else:
            made = [self._unscreened(favourites, rng) for _ in room]
        children = (Child(rule=each.rule.text, parents=tuple(favourites[at] for at in each.parents)) for each in made)
        return type(intervention)(children=tuple(children))

    def _check(self, action: Intervention) -> None:
        self.check_panes(action)
        replaces = isinstance(action, Kill | Cross) or (isinstance(action, Mutate) and not action.across)
        if replaces and (target := getattr(action, "pane", None)) is not None:
            self.pane_for_newcomer(target)
        if isinstance(action, Cross) and self.state.family[action.father] != self.state.family[action.mother]:
            raise LabError("Universes of different families cannot be crossed.")

    def react(self, intervention: Intervention) -> None:
        self._check(intervention)
        state, pool = self.state, self._pool
        unpinned = np.flatnonzero(~state.pinned).tolist()
        match intervention:
            case Breed():
                self._next_generation(intervention)
            case Kill(pane=chosen):
                rng = self.new_event()
                pool.place([self._random(pane, rng) for pane in (unpinned if chosen is None else [chosen])], rng)
            case BigBang(pane=pane):
                pool.big_bang(pane, self.new_event())
            case Mutate(pane=parent, across=across):
                rng, targets = self.new_event(), [pane for pane in unpinned if pane != parent] if across else [parent]
                state.remember(targets)
                state.generation += 1
                state.origin[parent] = Origin.PARENT
                pool.place([self._mutant(pane, parent, rng) for pane in targets], rng)
            case Cross(pane=pane, father=father, mother=mother):
                rng = self.new_event()
                rule = Rule.of(state.rule(father).family, child(state.genes[father], state.genes[mother], rng))
                pool.place([Birth(pane, rule, Origin.BRED, tuple(state.remember([father, mother])))], rng)
            case SetRule(pane=chosen, rule=text):
                pane = self.pane_for_newcomer(chosen)
                state.remember([pane])
                pool.place([Birth(pane, read_rule(text), Origin.GIVEN)], self.new_event())
                state.picked[pane] = chosen is None
            case _:
                super().react(intervention)

    def _next_generation(self, breeding: Breed) -> None:
        state, is_surprise = self.state, isinstance(breeding, Surprise)
        favourites, room = self.favourites_and_room(needs_picks=not is_surprise)
        rows = state.begin_generation([] if is_surprise else favourites)
        if not is_surprise:
            votes = [(state.generation - 1, rows[pane], pane in favourites) for pane in (*favourites, *room)]
            state.votes = np.concatenate([state.votes, votes])
        origin = Origin.SURPRISE if is_surprise else Origin.BRED
        births = [
            Birth(pane, read_rule(each.rule), origin, tuple(rows[parent] for parent in each.parents))
            for pane, each in zip(room, breeding.children, strict=True)
        ]
        self._pool.place(births, self.new_event())

    def bring_back(self, pane: int, row: int) -> None:
        ancestors = self.state.ancestors
        birth = Birth(pane, ancestors.rule(row), Origin.GIVEN, tuple(ancestors.parents[row]), row)
        self._pool.place([birth], self.new_event())

    def metrics(self) -> dict[str, float]:
        return {"change": float(self.state.change.mean())}

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "rules": [self.state.rule(pane).text for pane in self._everyone]}

    def frame(self, viewport: CellViewport) -> MultiverseFrame:
        tiles, caption_height = painting.lay_out(self.settings.panes, viewport)
        image = viewport.blank(viewport.palette.window)
        if tiles[0, 2]:
            for grids, panes in self._pool.groups():
                painting.draw(image, grids, tiles[panes], tiles[0, 2] / self.settings.size, viewport.colours)
            self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)
        return MultiverseFrame(
            image, tiles, caption_height, cast(Panes, self.panes()), self.state.generation, self.settings.auto_kill
        )
