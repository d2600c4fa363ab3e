"""A pattern that follows the mouse until it is put down."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lab.core.errors import LabError
from lab.core.machine.kernels import refuse_while_compiling
from lab.core.threads import finish
from lab.engines.life.actions import Stamp, check_states, drops_history, loose_cells, without_history
from lab.engines.life.world import advanced
from lab.formats.life.cells import Box, Tiling, Turn
from lab.formats.life.pattern import Pattern
from lab.formats.life.rle import format_rle
from lab.formats.life.rules import Rule, unbounded

_GHOST_RUNS = 4000


@dataclass(frozen=True)
class HeldStamp:
    """`cells` have the corner of their box at the origin."""

    cells: Tiling
    rule: Rule
    comments: str
    # The generations by which it has been advanced.
    age: int = 0

    @cached_property
    def box(self) -> Box:
        return self.cells.box()

    @cached_property
    def text(self) -> str:
        return format_rle(self.cells, self.rule)

    @cached_property
    def ghost(self) -> list[Box]:
        """Enough of its runs to know it by."""
        rows = (zip(*(each.tolist() for each in runs[:3]), strict=True) for runs in islice(self.cells.runs(), 1))
        return [Box(x, y, length, 1) for runs in rows for x, y, length in islice(runs, _GHOST_RUNS)]

    def placed(self, rule: Rule, x: int, y: int) -> Stamp:
        """With the corner of its box at (x, y), on a plane that has this rule."""
        if not drops_history(self.rule, rule):
            return Stamp(pattern=self.text, x=x, y=y)
        box = (cells := without_history(self.cells)).box()
        return Stamp(pattern=format_rle(cells, unbounded(rule)), x=x + box.left, y=y + box.top)

    def turned(self, turn: Turn) -> "HeldStamp":
        return replace(self, cells=loose_cells(Pattern(self.cells.turned(self.box, turn), None)))

    def advanced(self, rule: Rule, generations: int, phase: int) -> "HeldStamp":
        """Under the rule of the plane that it is to go on."""
        cells = without_history(self.cells) if drops_history(self.rule, rule) else self.cells
        check_states(cells, rule)
        refuse_while_compiling(advanced.__module__)
        cells = finish(advanced(cells, unbounded(rule), generations, phase))
        if not cells.population():
            raise LabError("Nothing would be left of the stamp.")
        return replace(self, cells=loose_cells(Pattern(cells, None)), age=self.age + generations)
