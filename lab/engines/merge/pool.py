"""The multiverse's state: its panes, their cells, and every rule that the user has judged or bred from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Image, Ints, Ints2
from lab.core.state import within
from lab.engines.breeding.breedable import Breedable
from lab.engines.breeding.pedigree import Candidates, Pedigree, Stock, blank_candidates, blank_pedigree
from lab.engines.merge import painting
from lab.engines.merge.families import BY_NUMBER, FAMILIES
from lab.engines.merge.family import Cells, Family, Grids
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import Rule


@dataclass
class Lineage(Pedigree):
    family: Ints

    def rule(self, row: int) -> Rule:
        family = BY_NUMBER[self.family[row]]
        return Rule(family, tuple(self.genes[row, : len(family.genes)].tolist()))

    def fits(self, ancestors: int) -> bool:
        known = len(self.family) == len(self.genes) and set(self.family.tolist()) <= BY_NUMBER.keys()
        return (
            known
            and super().fits(ancestors)
            and all(
                each.genes.hold(self.genes[self.family == number, : len(each.genes)])
                for number, each in BY_NUMBER.items()
            )
        )


@dataclass
class Panes(Lineage, Candidates):
    change: Floats


@dataclass
class World:
    """The cells of one family's panes, in the panes' order."""

    cells: Cells


@dataclass
class PoolState(Panes, Stock):
    """A row of `votes` is a generation, an ancestor, and whether it was picked then."""

    worlds: dict[str, World]
    ancestors: Lineage
    votes: Ints2


class Pool(Breedable[Rule, CellViewport]):
    noun = "universe"
    measure = "change"
    panes_type = Panes

    def __init__(self, count: int, side: int, family: Family) -> None:
        self._side = side
        self._grids = {name: each.grids(count * (each is family), side, side) for name, each in FAMILIES.items()}
        self._calmer = painting.Calmer()
        # A row of genes has room for those of any family.
        width = max(len(each.genes) for each in FAMILIES.values())
        self.state: PoolState = PoolState(
            **blank_candidates(count, width),
            family=np.full(count, family.number),
            change=np.zeros(count),
            worlds={name: World(grids.cells) for name, grids in self._grids.items()},
            ancestors=Lineage(**blank_pedigree(0, width), family=np.zeros(0, np.int64)),
            votes=np.empty((0, 3), np.int64),
            events=0,
            generation=1,
        )

    def is_sound(self) -> bool:
        state, ancestors = self.state, len(self.state.ancestors.genes)
        for name, family in FAMILIES.items():
            cells = state.worlds[name].cells
            if len(cells) != (state.family == family.number).sum() or not within(cells, *family.cell_range):
                return False
        return state.is_consistent() and within(state.votes[:, 1], 0, ancestors - 1) and within(state.change, 0, 1)

    def groups(self) -> list[tuple[Grids, Ints]]:
        """Each family's grids, and which panes they are."""
        found = []
        for name, family in FAMILIES.items():
            world = self.state.worlds[name]
            if world.cells is not self._grids[name].cells:  # restored with another number of panes
                self._grids[name] = family.grids(len(world.cells), self._side, self._side)
                self._grids[name].cells[...] = world.cells
                world.cells = self._grids[name].cells
            if len(world.cells):
                found.append((self._grids[name], np.flatnonzero(self.state.family == family.number)))
        return found

    def step(self) -> None:
        for grids, panes in self.groups():
            self.state.change[panes] = grids.step(
                self.state.genes[panes, : len(BY_NUMBER[self.state.family[panes[0]]].genes)]
            )
        self.state.age += 1

    def big_bang(self, pane: int, rng: np.random.Generator) -> None:
        state = self.state
        family, slot = BY_NUMBER[state.family[pane]], (state.family[:pane] == state.family[pane]).sum()
        state.worlds[family.name].cells[slot] = family.random_cells((3, self._side, self._side), rng)
        state.age[pane], state.change[pane] = 0, 0.0

    def genome(self, table: Lineage, row: int) -> Rule:
        return table.rule(row)

    def measures(self) -> Floats:
        return self.state.change

    def picture(self, image: Image, tiles: Ints2, viewport: CellViewport) -> None:
        for grids, panes in self.groups():
            painting.draw(image, grids, tiles[panes], tiles[0, 2] / self._side, viewport.colours)
        self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)

    def start(self, genomes: Mapping[int, Rule], rng: np.random.Generator) -> None:
        state = self.state
        before = state.family.copy()
        for pane, rule in genomes.items():
            state.genes[pane] = np.pad(rule.genes, (0, state.genes.shape[1] - len(rule.genes)))
            state.family[pane] = rule.family.number
        for name, family in FAMILIES.items():
            was, now = before == family.number, state.family == family.number
            if (was != now).any():
                self._grids[name] = family.grids(int(now.sum()), self._side, self._side)
                self._grids[name].cells[was[now]] = state.worlds[name].cells[now[was]]
                state.worlds[name].cells = self._grids[name].cells
        for pane in genomes:
            self.big_bang(pane, rng)
