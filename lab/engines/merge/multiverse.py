"""Many universes side by side: a genetic algorithm whose fitness function is the person watching."""

import math
import re
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt, field_validator, model_validator

from lab.core.arrays import Flags, Floats, Floats2, Floats4, Image, Ints, Ints2
from lab.core.errors import LabError
from lab.core.settings import Settings, setting
from lab.core.state import within
from lab.core.streams import generator
from lab.engines.contract import Engine, Input, Intervention, Slices
from lab.engines.merge import painting
from lab.engines.merge.breeding import child, mutant, named_rules, random_physics, rule_text
from lab.engines.merge.physics import ROUNDED_ONE, Grids
from lab.engines.merge.universe import UniverseViewport
from lab.engines.viewport import Viewport
from lab.formats.physics import GENES, format_physics, parse_physics

MAX_CELLS = 4096 * 4096
_GRACE_STEPS, _LEAST_CHANGE = 5, 0.0001
_GAP, _CAPTION = 8, 17


def _split_rules(text: str) -> list[str]:
    return re.split(r"(?<=\])[\s,;]*(?=\[)", text) if text.strip() else []


class MultiverseSettings(Settings):
    mutation: float = setting(
        0.2, "Mutation size", low=0, high=1, live=True, help="The most that a mutation adds to or takes from a number"
    )
    auto_kill: bool = setting(
        True, "Auto kill", live=True, help="Replace universes that stop changing, except those you picked or loaded"
    )
    panes: int = setting(18, "Universes", low=1, high=256, help="How many universes run side by side")
    size: int = setting(200, "Size", low=2, high=1024, unit="cells", folded=True, help="The side of each universe")
    mutation_chance: float = setting(
        0.5, "Mutation chance", low=0, high=1, live=True, folded=True, help="The chance that each number is mutated"
    )
    refill: str = setting(
        "sibling",
        "Refill with",
        choices={"sibling": "a sibling", "random": "a random rule"},
        live=True,
        folded=True,
        help="What takes the place of a child that auto kill removes, while its parents are still there",
    )
    start: str = setting(
        "mixed",
        "Start with",
        choices={"mixed": "known and random", "random": "random rules"} | {name: name for name in named_rules()},
        folded=True,
        help="The first generation: random rules, a named rule and its mutants, or some of each",
    )

    rules: str = setting(
        "", "Given rules", folded=True, help="Rules for the first panes, each in square brackets, in place of the usual"
    )

    @field_validator("rules")
    @classmethod
    def _read_rules(cls, rules: str) -> str:
        return " ".join(map(rule_text, _split_rules(rules)))

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.panes * self.size**2 > MAX_CELLS:
            raise ValueError(f"{self.panes} universes of {self.size} x {self.size} exceed {MAX_CELLS:,} cells in all.")
        return self


class Pick(Intervention):
    """Mark a pane as a favourite, or unmark it if it is one."""

    pane: NonNegativeInt


class Breed(Intervention):
    """The favourites stay, and every other pane becomes their child."""


class Kill(Intervention):
    """A new random physics for one pane, or for all."""

    pane: NonNegativeInt | None = None


class BigBang(Intervention):
    """The same physics on a new grid."""

    pane: NonNegativeInt


class Mutate(Intervention):
    """Replace a pane by its mutant or, `across`, every other pane."""

    pane: NonNegativeInt
    across: bool = False


class Cross(Intervention):
    """Put a child of two panes in a third."""

    pane: NonNegativeInt
    father: NonNegativeInt
    mother: NonNegativeInt


class SetRule(Intervention):
    """Give a pane a physics, which auto kill then spares."""

    pane: NonNegativeInt
    rule: Annotated[str, BeforeValidator(rule_text)]


class Origin(IntEnum):
    RANDOM = 0
    GIVEN = 1
    MUTANT = 2
    CHILD = 3
    PARENT = 4


@dataclass
class Panes:
    """An entry for each pane. `parents` are the panes that its physics came from, or -1."""

    physics: Floats2
    age: Ints
    change: Floats
    picked: Flags
    origin: Ints
    parents: Ints2

    def kept(self) -> Flags:
        """The panes that the user picked, bred from or loaded."""
        kept: Flags = self.picked | (self.origin == Origin.GIVEN) | (self.origin == Origin.PARENT)
        return kept


@dataclass
class MultiverseState(Panes):
    grids: Floats4
    events: int
    generation: int


@dataclass(frozen=True)
class MultiverseFrame:
    """A tile is a pane's left, top, width and height in the image. Under it is room for a caption."""

    image: Image
    tiles: Ints2
    caption_height: int
    panes: Panes
    generation: int
    auto_kill: bool


def lay_out(count: int, viewport: Viewport) -> tuple[Ints2, int]:
    """The largest square tiles that fit, and the height of their captions."""
    gap = round(_GAP * viewport.density)
    for caption in (round(_CAPTION * viewport.density), 0):
        side, columns = max(
            (
                min((viewport.width - gap) // across, (viewport.height - gap) // math.ceil(count / across) - caption),
                -across,
            )
            for across in range(1, count + 1)
        )
        if side > 5 * caption:
            break
    gap = min(gap, max(side, 0) // 12)
    columns, side = -columns, max(side - gap, 0)
    rows, (row, column) = math.ceil(count / columns), np.divmod(np.arange(count), columns)
    left = (viewport.width - columns * (side + gap) + gap) // 2 + column * (side + gap)
    top = (viewport.height - rows * (side + gap + caption) + gap) // 2 + row * (side + gap + caption)
    return np.column_stack([left, top, np.full((count, 2), side)]), caption


class Multiverse(Engine[MultiverseSettings, UniverseViewport]):
    """A grid of merge-physics universes to breed by hand."""

    name = "multiverse"
    settings_type = MultiverseSettings
    viewport_type = UniverseViewport
    interventions = (Pick, Breed, Kill, BigBang, Mutate, Cross, SetRule)
    default_steps = 200

    def __init__(self, settings: MultiverseSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        count = settings.panes
        self._grids = Grids(count, settings.size, settings.size)
        self.state: MultiverseState = MultiverseState(
            physics=np.empty((count, GENES)),
            age=np.zeros(count, np.int64),
            change=np.zeros(count),
            picked=np.zeros(count, bool),
            origin=np.zeros(count, np.int64),
            parents=np.full((count, 2), -1),
            grids=self._grids.cells,
            events=0,
            generation=1,
        )
        self._calmer = painting.Calmer()
        names = {"mixed": list(named_rules()), "random": []}.get(settings.start, [settings.start])
        given = _split_rules(settings.rules) or [named_rules()[name] for name in names]
        rng = self._new_event()
        for pane in range(count):
            if pane < len(given):
                self._restart(pane, np.array(parse_physics(given[pane])), rng, Origin.GIVEN)
            elif given and (len(given) == 1 or pane < count * 2 / 3):
                self._mutate(pane, pane % len(given), rng)
            else:
                self._restart(pane, random_physics(rng), rng, Origin.RANDOM)

    def is_sound(self) -> bool:
        state = self.state
        numbers_fit = within(state.grids, -ROUNDED_ONE, ROUNDED_ONE) and within(state.physics, -1, 1)
        family_fits = within(state.origin, 0, max(Origin)) and within(state.parents, -1, len(state.parents) - 1)
        return numbers_fit and family_fits and within(state.change, 0, 1) and state.events > 0

    def settings_to_share(self) -> MultiverseSettings:
        return self.settings.changed({"rules": " ".join(map(format_physics, self.state.physics))})

    def _new_event(self) -> np.random.Generator:
        self.state.events += 1
        return generator(self.seed, self.state.events)

    def _big_bang(self, pane: int, rng: np.random.Generator) -> None:
        state = self.state
        state.grids[pane] = rng.uniform(-1, 1, state.grids.shape[1:])
        state.age[pane], state.change[pane] = 0, 0.0

    def _restart(
        self, pane: int, rule: Floats, rng: np.random.Generator, origin: Origin, parents: tuple[int, int] = (-1, -1)
    ) -> None:
        state = self.state
        state.physics[pane], state.origin[pane], state.parents[pane], state.picked[pane] = rule, origin, parents, False
        self._big_bang(pane, rng)

    def _mutant(self, rule: Floats, rng: np.random.Generator) -> Floats:
        return mutant(rule, self.settings.mutation_chance, self.settings.mutation, rng)

    def _mutate(self, pane: int, parent: int, rng: np.random.Generator) -> None:
        self._restart(pane, self._mutant(self.state.physics[parent], rng), rng, Origin.MUTANT, (parent, -1))

    def _offspring(self, pane: int, favourites: Ints, rng: np.random.Generator) -> None:
        if len(favourites) == 1:
            self._mutate(pane, favourites[0], rng)
            return
        father, mother = rng.choice(favourites, 2, replace=False)
        rule = child(self.state.physics[father], self.state.physics[mother], rng)
        # Half are mutated too: crossing alone never brings a new number, and can give back a parent.
        if rng.random() < 0.5 or (self.state.physics[favourites] == rule).all(axis=1).any():
            rule = self._mutant(rule, rng)
        self._restart(pane, rule, rng, Origin.CHILD, (father, mother))

    def work(self) -> Slices:
        state = self.state
        yield None
        state.change = self._grids.step(state.physics)
        state.age += 1
        if self.settings.auto_kill:
            for pane in np.flatnonzero(
                (state.age > _GRACE_STEPS) & (state.change < _LEAST_CHANGE) & ~state.kept()
            ).tolist():
                self._refill(pane, self._new_event())

    def _refill(self, pane: int, rng: np.random.Generator) -> None:
        parents = self.state.parents[pane][self.state.parents[pane] >= 0]
        if self.settings.refill == "sibling" and len(parents) and self.state.kept()[parents].all():
            self._offspring(pane, parents, rng)
        else:
            self._restart(pane, random_physics(rng), rng, Origin.RANDOM)

    def _check(self, intervention: Intervention) -> None:
        for role in ("pane", "father", "mother"):
            if (getattr(intervention, role, None) or 0) >= self.settings.panes:
                raise LabError(f"Panes are numbered from 0 to {self.settings.panes - 1}.")
        if isinstance(intervention, Breed) and not self.state.picked.any():
            raise LabError("Click the universes you like first, then breed.")
        if isinstance(intervention, Breed) and self.state.picked.all():
            raise LabError("Every universe is picked, so there is no room for children. Unpick some.")

    def react(self, intervention: Intervention) -> None:
        self._check(intervention)
        state, everyone = self.state, range(self.settings.panes)
        if isinstance(intervention, Pick):
            state.picked[intervention.pane] ^= True
            return
        rng = self._new_event()
        match intervention:
            case Breed():
                favourites = np.flatnonzero(state.picked)
                for pane in np.flatnonzero(~state.picked).tolist():
                    self._offspring(pane, favourites, rng)
                state.origin[favourites], state.picked[favourites] = Origin.PARENT, False
                state.generation += 1
            case Kill(pane=chosen):
                for pane in everyone if chosen is None else [chosen]:
                    self._restart(pane, random_physics(rng), rng, Origin.RANDOM)
            case BigBang(pane=pane):
                self._big_bang(pane, rng)
            case Mutate(pane=parent, across=False):
                self._mutate(parent, parent, rng)
            case Mutate(pane=parent):
                for pane in everyone:
                    if pane != parent:
                        self._mutate(pane, parent, rng)
                state.origin[parent] = Origin.PARENT
                state.generation += 1
            case Cross(pane=pane, father=father, mother=mother):
                rule = child(state.physics[father], state.physics[mother], rng)
                self._restart(pane, rule, rng, Origin.CHILD, (father, mother))
            case SetRule(pane=pane, rule=text):
                self._restart(pane, np.array(parse_physics(text)), rng, Origin.GIVEN)

    def metrics(self) -> dict[str, float]:
        return {"change": float(self.state.change.mean())}

    def result(self) -> dict[str, Any]:
        return {**self.metrics(), "rules": [format_physics(rule) for rule in self.state.physics]}

    def frame(self, viewport: UniverseViewport) -> MultiverseFrame:
        state = self.state
        tiles, caption_height = lay_out(self.settings.panes, viewport)
        image = viewport.blank(viewport.palette.window)
        if tiles[0, 2]:
            painting.draw(image, self._grids, tiles, np.zeros((len(tiles), 2)), tiles[0, 2] / self.settings.size)
            self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)
        panes = Panes(*(getattr(state, field.name).copy() for field in fields(Panes)))
        return MultiverseFrame(image, tiles, caption_height, panes, state.generation, self.settings.auto_kill)
