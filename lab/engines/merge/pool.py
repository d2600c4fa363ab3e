"""The multiverse's state: its panes, their cells, and every rule that the user has judged or bred from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints, Ints2
from lab.core.state import within
from lab.engines.breeding.breedable import Breedable
from lab.engines.breeding.pedigree import Candidates, Pedigree, blank_candidates, blank_pedigree
from lab.engines.breeding.steered import JudgedStock
from lab.engines.merge import painting
from lab.engines.merge.families import BY_NUMBER, FAMILIES
from lab.engines.merge.family import Cells, Family, Grids, Rule
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import are_rules, widened
from lab.engines.merge.smooth import Fields
from lab.formats.physics import GENES

# The most work that ripening may take, in nanoseconds. Only pools far larger than usual are left younger by it.
_RIPENING = 1.5e9
# A smooth pane whose levels all lie this close together has died.
_FLAT = 0.02


@dataclass
class Lineage(Pedigree):
    """A row of `genes` is as wide as the longest rule so far needs."""

    family: Ints

    def rule(self, row: int) -> Rule:
        return Rule.from_row(BY_NUMBER[self.family[row]], self.genes[row])

    def fits(self, ancestors: int) -> bool:
        return super().fits(ancestors) and are_rules(self.genes, self.family)


@dataclass
class Panes(Lineage, Candidates):
    change: Floats


@dataclass
class World:
    """The cells of one family's panes, in the panes' order."""

    cells: Cells


@dataclass
class PoolState(Panes, JudgedStock):
    worlds: dict[str, World]
    ancestors: Lineage


class Pool(Breedable[Rule, CellViewport]):
    noun = "universe"
    measure = "change"
    panes_type = Panes

    def __init__(self, count: int, size: int, family: Family) -> None:
        self._size = size
        self._grids = {name: self._new_grids(each, count * (each is family)) for name, each in FAMILIES.items()}
        self._calmer = painting.Calmer()
        self.state: PoolState = PoolState(
            **blank_candidates(count, GENES),
            family=np.full(count, family.number),
            change=np.zeros(count),
            worlds={name: World(grids.cells) for name, grids in self._grids.items()},
            ancestors=Lineage(**blank_pedigree(0, GENES), family=np.zeros(0, np.int64)),
            votes=np.empty((0, 3), np.int64),
            events=0,
            generation=1,
        )

    def _new_grids(self, family: Family, count: int) -> Grids:
        return family.grids(count, family.side(self._size), family.side(self._size))

    def is_sound(self) -> bool:
        state = self.state
        for name, family in FAMILIES.items():
            cells = state.worlds[name].cells
            if len(cells) != (state.family == family.number).sum() or not within(cells, *family.cell_range):
                return False
        is_one_width = state.genes.shape[1] == state.ancestors.genes.shape[1]
        return is_one_width and state.is_consistent() and within(state.change, 0, 1)

    def groups(self) -> list[tuple[Grids, Ints, Floats2]]:
        """Each family's grids, which panes they are, and their genes."""
        found = []
        for name, family in FAMILIES.items():
            world = self.state.worlds[name]
            if world.cells is not self._grids[name].cells:  # restored with another number of panes
                self._grids[name] = self._new_grids(family, len(world.cells))
                self._grids[name].cells[...] = world.cells
                world.cells = self._grids[name].cells
            if len(world.cells):
                panes = np.flatnonzero(self.state.family == family.number)
                found.append((self._grids[name], panes, self.state.genes[panes, : len(family.genes)]))
        return found

    def step(self) -> None:
        for grids, panes, genes in self.groups():
            self.state.change[panes] = grids.step(genes)
        self.state.age += 1

    def cells(self, pane: int) -> Cells:
        state = self.state
        cells: Cells = state.worlds[BY_NUMBER[state.family[pane]].name].cells
        return cells[int((state.family[:pane] == state.family[pane]).sum())]  # type: ignore[no-any-return]

    def is_blank(self, pane: int) -> bool:
        """Whether a smooth pane is drawn at one level all over, whatever its fields hold."""
        grids, panes, genes = next(group for group in self.groups() if pane in group[1])
        assert isinstance(grids, Fields)
        at = int(np.searchsorted(panes, pane))
        return bool(np.ptp(grids.shades(at, genes[at])[0]) <= _FLAT)

    def big_bang(self, pane: int, rng: np.random.Generator) -> None:
        rule = self.state.rule(pane)
        side = rule.family.side(self._size)
        self.cells(pane)[...] = rule.family.start(rule, side, side, rng)
        self.state.age[pane] = 0
        self.state.change[pane] = 0.0

    def ripen(self, panes: Sequence[int]) -> None:
        """Run these alone until they have their character."""
        state = self.state
        families = [BY_NUMBER[state.family[pane]] for pane in panes]
        work = sum(each.ripe * each.cost * each.side(self._size) ** 2 for each in families)
        for family in dict.fromkeys(families):
            own = [pane for pane in panes if state.family[pane] == family.number]
            steps = max(1, int(family.ripe * min(1, _RIPENING / work)))
            grids = self._new_grids(family, len(own))
            grids.cells[...] = [self.cells(pane) for pane in own]
            state.change[own] = grids.run(state.genes[own, : len(family.genes)], steps)
            state.age[own] += steps
            for pane, cells in zip(own, grids.cells, strict=True):
                self.cells(pane)[...] = cells

    def genome(self, table: Lineage, row: int) -> Rule:
        return table.rule(row)

    def measures(self) -> Floats:
        return self.state.change

    def picture(self, image: Image, tiles: Ints2, viewport: CellViewport) -> None:
        for grids, panes, genes in self.groups():
            painting.draw(image, grids, genes, tiles[panes], tiles[0, 2] / grids.cells.shape[3], viewport.style)
        self._calmer.calm(image, tiles, enabled=viewport.calm and viewport.moving)

    def set_genes(self, pane: int, rule: Rule) -> None:
        state = self.state
        row = rule.row()
        state.genes = widened(state.genes, len(row))
        state.ancestors.genes = widened(state.ancestors.genes, len(row))
        state.genes[pane] = widened(row, state.genes.shape[1])
        state.family[pane] = rule.family.number

    def start(self, genomes: Mapping[int, Rule], rng: np.random.Generator) -> None:
        state = self.state
        before = state.family.copy()
        for pane, rule in genomes.items():
            self.set_genes(pane, rule)
        for name, family in FAMILIES.items():
            was, now = before == family.number, state.family == family.number
            if (was != now).any():
                self._grids[name] = self._new_grids(family, int(now.sum()))
                self._grids[name].cells[was[now]] = state.worlds[name].cells[now[was]]
                state.worlds[name].cells = self._grids[name].cells
        for pane in genomes:
            self.big_bang(pane, rng)
