"""One pattern under one rule, held by whichever algorithm suits it. Both give the same cells.

The choice is made by counting work, never by the clock. HashLife has a purse: it earns what the tiles would have spent
on its generations, and pays for its own work. When the purse is empty the tiles take over. They put a little by, and
give HashLife another try with it, at ever longer intervals.
"""

import math
from collections.abc import Generator

from lab.core.errors import LabError
from lab.engines.life.board import Board
from lab.engines.life.field import Field
from lab.engines.life.stepping import LONGEST_STRIDE, block_cost
from lab.engines.life.tree import OutOfMemoryError, Tree
from lab.formats.life.cells import REACH, SIDE, Box, Quadtree, Tiling
from lab.formats.life.grids import grid_box
from lab.formats.life.rules import RangeRule, Rule

EVERYWHERE = Box(-REACH, -REACH, 2 * REACH, 2 * REACH)
# Tiles beside an occupied one are visited too.
_AWAKE_PER_TILE = 1.5
# Work is counted in rough nanoseconds.
_FIRST_PURSE, _FIRST_STAKE, _LEAP_COST, _MOVING_COST = 3e5, 2e7, 3e4, 500
_SHARE_PUT_BY, _LEAST_WORTH_HASHING = 1 / 12, 64
# At first HashLife is trusted with a share of what the tiles would spend on the way asked for, up to some generations.
_SHARE_TRUSTED, _TRUSTED_WAY = 1 / 4, 2**15


def check_fit(box: Box, rule: Rule) -> None:
    if rule.grid.bounded and box.width and not grid_box(rule.grid).holds(box):
        raise LabError(
            f"The pattern does not fit the grid of {rule}: it covers {box.width:,} x {box.height:,} cells from "
            f"({box.left:,}, {box.top:,}). Choose a larger grid, or an unbounded rule."
        )


def stepper(cells: Tiling, rule: Rule, phase: int = 0, budget: float = 2.0**29) -> Field | Board:
    """What takes cells through every generation, as against HashLife."""
    return Board(cells, rule, budget) if isinstance(rule, RangeRule) else Field(cells, rule, phase)


def advanced(cells: Tiling, rule: Rule, generations: int, phase: int = 0) -> Generator[None, None, Tiling]:
    """Some cells by themselves, later."""
    world = World(cells.tree(), rule, generation=phase)
    while generations:
        generations -= yield from world.advance(generations)
        yield
    return world.tiling()


class World:
    def __init__(
        self, cells: Quadtree, rule: Rule, algorithm: str = "auto", budget: float = 2.0**29, generation: int = 0
    ) -> None:
        self.rule = rule
        # 1 while all of empty space is alive.
        self.phase = generation % 2 if rule.strobes else 0
        self.configure(algorithm, budget)
        self.holder: Tree | Field | Board = Tree(cells, rule, budget)
        self._start_afresh()
        if rule.grid.bounded:
            check_fit(self.box(), rule)

    def configure(self, algorithm: str, budget: float) -> None:
        """`budget` is in bytes."""
        self.algorithm = algorithm
        self.budget = budget
        self._outgrown_at = math.inf

    def _start_afresh(self) -> None:
        tree = self.holder
        assert isinstance(tree, Tree)
        self._tiles = tree.tile_count()
        is_soup = tree.looks_random()
        self._purse = -math.inf if is_soup else _FIRST_PURSE
        self._trusted = math.inf if is_soup else 0.0
        self._stake = _FIRST_STAKE
        self._due = 0.0
        self._reach = LONGEST_STRIDE
        self._box: Box | None = None

    def tree(self) -> Tree:
        """The holder or, for tiles, a copy."""
        holder = self.holder
        return holder if isinstance(holder, Tree) else Tree(holder.view().tree(), self.rule, self.budget)

    def population(self) -> int:
        return self.holder.population()

    def box(self) -> Box:
        self._box = self._box or self.holder.box()
        return self._box

    def tiling(self, box: Box | None = None) -> Tiling:
        """A copy of the cells in a box, or of all."""
        is_near = isinstance(self.holder, Tree) and self.holder.level <= REACH.bit_length()
        if box is None and not (is_near or EVERYWHERE.holds(self.box())):
            raise LabError(
                f"The pattern reaches over {REACH:,} cells from the origin. Only macrocell (.mc) holds that."
            )
        box, holder = box or EVERYWHERE, self.holder
        return (holder.tiling(box) if isinstance(holder, Tree) else holder.view()).clipped(box)

    def state_at(self, x: int, y: int) -> int:
        cells = self.holder.tiling(Box(x, y, 1, 1)) if isinstance(self.holder, Tree) else self.holder.view()
        rows = cells.tiles[(cells.places[:, 0] == x // SIDE) & (cells.places[:, 1] == y // SIDE), :, y % SIDE]
        return sum((row >> x % SIDE & 1) << plane for plane, row in enumerate(rows.ravel().tolist()))

    def edit(self, erased: Tiling, put: Tiling) -> None:
        check_fit(put.box(), self.rule)
        self.holder = self.tree()
        self.holder.paint(erased, erases=True)
        self.holder.paint(put)
        self._start_afresh()

    def _tiles_can_hold(self, tree: Tree) -> bool:
        fits = Field.bytes_for(tiles := tree.tile_count(), self.rule) <= self.budget and tiles < self._outgrown_at / 2
        return fits and tree.level <= REACH.bit_length()

    def _tile_cost(self, tiles: float, generations: int) -> float:
        stride = min(generations, LONGEST_STRIDE)
        return tiles * (generations / stride) * block_cost(self.rule, stride)

    def advance(self, most: int) -> Generator[None, None, int]:
        """From 1 to `most` generations; returns how many. The cells change only at the end."""
        if isinstance(self.rule, RangeRule):
            if not isinstance(self.holder, Board):
                self.holder = Board(self.tiling(), self.rule, self.budget)
            self.holder.budget = self.budget
            taken = yield from self.holder.advance(most)
        else:
            # Longer leaps start from the even generations of a strobing rule.
            taken = yield from self._advance_either_way(1 if self.phase else most)
        self.phase ^= taken % 2 if self.rule.strobes else 0
        self._box = None
        return taken

    def _advance_either_way(self, most: int) -> Generator[None, None, int]:
        choice = "tiles" if self.rule.grid.bounded else self.algorithm
        if isinstance(field := self.holder, Field):
            if is_too_large := field.nbytes > self.budget:
                if choice == "tiles":
                    raise OutOfMemoryError(self.budget)
                self._outgrown_at = len(field.view().trimmed().places)
            if is_too_large or choice == "hashlife" or (choice == "auto" and self._deserves_a_try(field, most)):
                self.holder = self.tree()
        if isinstance(tree := self.holder, Tree):
            if choice != "tiles" and (taken := (yield from self._leap(tree, most, must=choice == "hashlife"))):
                return taken
            if not self._tiles_can_hold(tree):
                raise OutOfMemoryError(self.budget)
            self.holder = Field(tree.tiling(EVERYWHERE, 2**31), self.rule, self.phase)
        assert isinstance(self.holder, Field)
        return (yield from self.holder.advance(most))

    def _deserves_a_try(self, field: Field, most: int) -> bool:
        if most < _LEAST_WORTH_HASHING or field.spent < self._due:
            return False
        purse = min((field.spent + self._tile_cost(field.awake, most)) * _SHARE_PUT_BY, self._stake)
        # It must pay for moving the cells there and back, and for a few rounds in which nothing is known yet.
        least = 4 * _MOVING_COST * len(field.view().places) + self._tile_cost(field.awake, _LEAST_WORTH_HASHING)
        if purse < max(self._stake / 4, least):
            self._stake = max(self._stake, 2 * least)
            return False
        self._purse = purse
        self._tiles = field.awake / _AWAKE_PER_TILE
        self._due = 4 * purse
        self._stake = 2 * self._stake
        self._reach = _LEAST_WORTH_HASHING
        return True

    def _allowance(self, generations: int, most: int) -> float:
        """What a leap earns. The purse also gets any more that HashLife can now be trusted with."""
        awake = _AWAKE_PER_TILE * self._tiles
        if (trusted := _SHARE_TRUSTED * self._tile_cost(awake, min(most, _TRUSTED_WAY))) > self._trusted:
            self._purse += trusted - self._trusted
            self._trusted = trusted
        return self._tile_cost(awake, generations) - _LEAP_COST

    def _leap(self, tree: Tree, most: int, *, must: bool) -> Generator[None, None, int]:
        """Returns 0 if it gives up. Leaps lengthen, so that giving up one loses little more than was gained before."""
        tree.budget = self.budget
        # The short leaps come first, while the pattern is small and little is known of it.
        exponent = min(most & -most, max(self._reach, most >> 10)).bit_length() - 1
        before, earned = tree.spent, self._allowance(1 << exponent, most)
        leaping, is_counted = tree.leap(exponent, self.phase), False
        try:
            while True:
                if not must and tree.spent - before > self._purse + earned:
                    # Counting the tiles takes time, so it waits until it matters.
                    if not is_counted:
                        self._tiles, is_counted, must = tree.tile_count(), True, not self._tiles_can_hold(tree)
                        earned = self._allowance(1 << exponent, most)
                        continue
                    return 0
                next(leaping)
                yield
        except StopIteration as end:
            has_changed = end.value
        except OutOfMemoryError:
            if must or not self._tiles_can_hold(tree):
                raise
            return 0
        self._purse += 0 if must else earned - (tree.spent - before)
        self._reach = max(self._reach, 16 << exponent)
        is_at_rest = not has_changed and (exponent > 0 or not self.rule.strobes)
        return most >> exponent << exponent if is_at_rest else 1 << exponent
