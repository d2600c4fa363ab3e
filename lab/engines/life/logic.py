"""Rules as circuits of gates, which work on a register of cells at once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np

from lab.core.machine.circuits import Circuit, Wire, any_of, gate_count, ternary
from lab.core.machine.processor import target
from lab.engines.life.synthesis import Netlist, Signal, synthesised
from lab.formats.life.diagrams import Diagram
from lab.formats.life.rules import RING, RingRule, Rule, TableRule, read_rule

Row = Sequence[Wire]
_ROWS, _TRIES = 512, 6
# What `_signals` gives, by place: nine cells, then sums of all nine, and of the edges and the corners.
_CELLS, _OWN, _TOTAL, _BY_KIND = range(9), 4, range(9, 16), range(16, 22)


def _add(a: Signal, b: Signal, c: Signal) -> tuple[Signal, Signal]:
    """The sum of three bits, as ones and twos."""
    if isinstance(a, Wire) and target().has_ternary:
        # Taking the carry from the sum, and not from `b`, frees registers sooner.
        ones = ternary(0b10010110, a, b, c)
        return ones, ternary(0b10110010, a, ones, c)
    return a ^ b ^ c, a & b | (a ^ b) & c


def _square(above: Wire, own: Wire, below: Wire) -> list[Wire]:
    """The nine cells, in reading order."""
    return [cell for row in (above, own, below) for cell in (row.west(), row, row.east())]


def _sums(cells: Sequence[Signal]) -> list[Signal]:
    """The live cells among the nine, as bits worth 1, 2, 2 and 4."""
    rows = [_add(cells[at], cells[at + 2], cells[at + 1]) for at in (0, 3, 6)]
    # The row above comes last, so the next row can share the first half of each sum.
    return [bit for at in (0, 1) for bit in _add(rows[1][at], rows[2][at], rows[0][at])]


def _signals(cells: Sequence[Signal]) -> list[Signal]:
    """All that a circuit may be built from. Only those that it uses cost anything."""
    ones, twos, more_twos, fours = _sums(cells)
    total = [ones, twos, more_twos, fours, twos ^ more_twos, fours ^ twos & more_twos, fours & twos & more_twos]
    by_kind = []
    for a, b, c, d in ([cells[at] for at in places] for places in ((3, 5, 1, 7), (0, 2, 6, 8))):
        by_kind += [a ^ b ^ (c ^ d), a & b ^ c & d ^ (a ^ b) & (c ^ d), a & b & (c & d)]
    return list(cells) + total + by_kind


def _conway(above: Wire, own: Wire, below: Wire) -> Wire:
    cells = _square(above, own, below)
    if target().has_ternary:
        # The shortest circuit from the sums to Conway's rule, found by exhaustive search.
        ones, twos, more_twos, fours = _sums(cells)
        could_live = ternary(0b00101001, more_twos, fours, ternary(0b00010110, ones, twos, fours))
        return ternary(0b10101000, ones, own, could_live)
    # With two inputs to a gate, the shortest that a random search found. The next row shares `first` and `second`.
    (c1, c2), (a1, a2), (b1, b2) = (_add(cells[at], cells[at + 2], cells[at + 1]) for at in (0, 3, 6))
    first, second = (a1 | b1) ^ (a2 ^ b2), a2 & b2 ^ (a1 | b1) & (a2 ^ b2)
    ones = a1 ^ b1 ^ c1
    return (ones | own) & ((second ^ (c2 | ones & c1)) & ~(ones & c1 ^ (first ^ c2)))


def _by_netlist(netlist: Netlist, above: Wire, own: Wire, below: Wire) -> Wire:
    return netlist.run(own.constant(False), _signals(_square(above, own, below)))


@cache
def _cell_tables() -> list[int]:
    """A row of a truth table is a neighbourhood, with the cell's own state above it."""
    bits = (RING.index((dx, dy)) if dx or dy else 8 for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    return [sum(1 << row for row in range(_ROWS) if row >> bit & 1) for bit in bits]


@lru_cache(maxsize=32)
def _shortest(birth: frozenset[int], survival: frozenset[int]) -> Netlist:
    table = sum(1 << ring for ring in birth) | sum(1 << 256 + ring for ring in survival)
    inputs = _signals(_cell_tables())
    tries: list[Netlist] = []
    counts_only = all(len({(ring.bit_count(), ring in half) for ring in range(256)}) == 9 for half in (birth, survival))
    counting = [_OWN, *_TOTAL]
    choices = (
        [counting] * 2 if counts_only else [[*_CELLS, *extra] for extra in (_TOTAL, _BY_KIND, [*_TOTAL, *_BY_KIND])]
    )
    for splitters in choices:
        # Inputs that are left out count as always false.
        offered = [each if at in splitters or at in _CELLS else 0 for at, each in enumerate(inputs)]
        tries += (synthesised(table, _ROWS, offered, splitters, len(tries) + seed) for seed in range(_TRIES))
    return min(tries, key=lambda each: gate_count(lambda *rows: [_by_netlist(each, *(row[0] for row in rows))], 1))


def _ring_circuit(rule: RingRule, above: Row, own: Row, below: Row) -> list[Wire]:
    life = read_rule("Life")
    assert isinstance(life, RingRule)
    is_conway = (rule.birth, rule.survival) == (life.birth, life.survival)
    decide = _conway if is_conway else partial(_by_netlist, _shortest(rule.birth, rule.survival))
    living = decide(*(row[0] & ~any_of(row[1:], row[0]) for row in (above, own, below)))
    if rule.states == 2:
        return [living]
    living &= ~any_of(own[1:], living)
    # Every other occupied cell counts up by one, except that the last state is followed by 0.
    is_younger = any_of([~bit if rule.states - 1 >> plane & 1 else bit for plane, bit in enumerate(own)], living)
    carry, planes = any_of(own, living) & ~living, []
    for bit in own:
        planes.append((bit ^ carry) & is_younger if rule.states < 2**rule.planes else bit ^ carry)
        carry &= bit
    return [planes[0] | living, *planes[1:]]


def _is_among(planes: Row, states: frozenset[int], count: int) -> Wire:
    """No cell is in a state from `count` on, so those may go either way."""
    if not states or len(states) >= count:
        return planes[0].constant(bool(states))
    half = 1 << len(planes) - 1
    lower = _is_among(planes[:-1] or planes, frozenset(each for each in states if each < half), min(count, half))
    if count <= half:
        return lower
    upper = _is_among(planes[:-1] or planes, frozenset(each - half for each in states if each >= half), count - half)
    return lower if lower == upper else planes[-1] & upper | ~planes[-1] & lower


def _diagram_circuit(diagram: Diagram, *rows: Row) -> list[Wire]:
    """Level by level, the cells that have reached each row of the diagram. Rows that lead only to 0 are left out."""
    leads_on = [diagram.levels[-1] > 0]
    for level in diagram.levels[-2::-1]:
        leads_on.insert(0, np.asarray(leads_on[0].any(axis=1))[level])
    nothing = rows[0][0].constant(False)
    reached = {0: ~nothing}
    for (dx, dy), level, matters in zip(diagram.offsets, diagram.levels, leads_on, strict=True):
        planes = [wire.west() if dx < 0 else wire.east() if dx else wire for wire in rows[1 + dy]]
        is_among = cache(partial(_is_among, planes, count=diagram.states))
        following: dict[int, Wire] = defaultdict(lambda: nothing)
        for row, wire in reached.items():
            ways = defaultdict(list)
            for state, child in enumerate(level[row].tolist()):
                bits = [plane for plane in range(len(planes)) if child >> plane & 1]
                for goal in bits if level is diagram.levels[-1] else [child] if matters[row, state] else []:
                    ways[goal].append(state)
            for goal, states in ways.items():
                following[goal] |= wire & is_among(frozenset(states))
        reached = following
    return [reached[plane] for plane in range(len(rows[0]))]


def _walled(circuit: Circuit, strobes: bool, above: Row, own: Row, below: Row) -> list[Wire]:
    """The last plane says which cells lie on the grid. The others are as all of empty space is."""
    inside = own[-1]
    planes = [bit & inside for bit in circuit(above[:-1], own[:-1], below[:-1])]
    return [planes[0] | ~(own[0] | inside) if strobes else planes[0], *planes[1:], inside]


def circuit_of(rule: Rule) -> Circuit:
    """On a walled grid it has one plane more than the rule."""
    if isinstance(rule, TableRule):
        assert rule.table
        circuit: Circuit = partial(_diagram_circuit, rule.table.diagram)
    else:
        assert isinstance(rule, RingRule)
        circuit = partial(_ring_circuit, rule)
    return partial(_walled, circuit, rule.strobes) if rule.grid.is_walled else circuit
