"""A circuit of gates as machine code that moves a block of 64 x 64 cells on by up to 16 generations.

Compiling a kernel for each rule would take seconds, and interpreting a rule is several times slower than running it.
So its gates are written out for LLVM, which assembles them in milliseconds, and kernels call that code by address.

A small circuit is unrolled, with the block woven through the vector registers. A large one loops over rows in memory.
"""

import threading
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from operator import or_
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types

from lab.core.machine.blocks import HALF_TILE, ROWS
from lab.core.machine.lanes import address_of, operation
from lab.core.machine.processor import target

# Past this many instructions a generation, unrolling costs more time to assemble than it saves.
_MOST_UNROLLED = 900
_TILE = 2 * HALF_TILE
# Half way, the outer 8 rows on either side no longer matter.
_HALF_WAY = 8
_assembling = threading.Lock()
# Code lives only as long as its engine, and a kernel on another thread may still be in it.
_engines: list[Any] = []


class Wire(NamedTuple):
    """One bit of each cell in some rows: a gate's output, perhaps inverted, and perhaps rotated among the lanes.

    Inverting and rotating are put off until a gate needs them, and often cancel out before that.
    """

    gates: "Gates"
    number: int
    is_inverted: bool = False
    rotation: int = 0

    def __invert__(self) -> "Wire":
        return Wire(self.gates, self.number, not self.is_inverted, self.rotation)

    def __and__(self, other: "Wire") -> "Wire":
        if not (self.number and other.number):
            constant, rest = (other, self) if self.number else (self, other)
            return rest if constant.is_inverted else constant
        if self.is_inverted and other.is_inverted:
            return ~self.gates.add("or", self, other)
        if self.is_inverted or other.is_inverted:
            return self.gates.add("andn", *((self, other) if self.is_inverted else (other, self)))
        return self.gates.add("and", self, other)

    def __or__(self, other: "Wire") -> "Wire":
        return ~(~self & ~other)

    def __xor__(self, other: "Wire") -> "Wire":
        wire = self.gates.add("xor", self, other) if self.number and other.number else self if self.number else other
        return wire._replace(is_inverted=self.is_inverted != other.is_inverted)

    def west(self) -> "Wire":
        """Each cell's neighbour on that side."""
        return self.gates.add("shl", self)._replace(is_inverted=self.is_inverted)

    def east(self) -> "Wire":
        return self.gates.add("lshr", self)._replace(is_inverted=self.is_inverted)

    def constant(self, value: bool) -> "Wire":
        return Wire(self.gates, 0, value)


def ternary(table: int, a: Wire, b: Wire, c: Wire) -> Wire:
    """Bit `4a + 2b + c` of `table`, for a target that has such gates. LLVM finds some by itself, but not the best."""
    flips = 4 * a.is_inverted + 2 * b.is_inverted + c.is_inverted
    return a.gates.add(str(sum((table >> (row ^ flips) & 1) << row for row in range(8))), a, b, c)


# From the planes of the rows above, of the rows themselves and of those below, to the planes a generation on.
Circuit = Callable[[Sequence[Wire], Sequence[Wire], Sequence[Wire]], Sequence[Wire]]


class Gates:
    """Equal gates are made once, so neighbouring rows share whatever they have in common. Gate 0 is all zeros."""

    def __init__(self) -> None:
        self._gates: list[tuple[str, tuple[int, ...]]] = [("zeroinitializer", ())]
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}

    def _number(self, kind: str, *inputs: int) -> int:
        gate = kind, tuple(sorted(inputs)) if kind in ("and", "or", "xor") else inputs
        if gate not in self._numbers:
            self._numbers[gate] = len(self._gates)
            self._gates.append(gate)
        return self._numbers[gate]

    def input(self, name: str) -> Wire:
        return Wire(self, self._number(name))

    def _rotated(self, wire: Wire) -> int:
        return self._number("down" if wire.rotation > 0 else "up", wire.number) if wire.rotation else wire.number

    def add(self, kind: str, *inputs: Wire) -> Wire:
        """It takes no notice of whether they are inverted."""
        if len({wire.rotation for wire in inputs}) == 1:
            return Wire(self, self._number(kind, *(wire.number for wire in inputs)), False, inputs[0].rotation)
        return Wire(self, self._number(kind, *map(self._rotated, inputs)))

    def _needed(self, outputs: Sequence[Wire]) -> tuple[list[int], list[int]]:
        ends = [self._number("not", self._rotated(w)) if w.is_inverted else self._rotated(w) for w in outputs]
        needed = set(ends)
        for number in range(max(ends), 0, -1):
            needed.update(self._gates[number][1] if number in needed else ())
        return [number for number in sorted(needed) if self._gates[number][1]], ends

    def count(self, outputs: Sequence[Wire]) -> int:
        return len(self._needed(outputs)[0])

    def write(self, outputs: Sequence[Wire], prefix: str, lines: list[str]) -> list[str]:
        """Add the instructions that the outputs need, and return their names."""
        needed, ends = self._needed(outputs)
        lanes, vector = target().lanes, _vector(target().lanes)
        names = [f"%{prefix}{number}" if inputs else kind for number, (kind, inputs) in enumerate(self._gates)]
        for number in needed:
            (kind, inputs), name = self._gates[number], names[number]
            a, b = names[inputs[0]], names[inputs[-1]]
            if kind in ("andn", "not"):
                lines.append(f"{name}{'n' if kind == 'andn' else ''} = xor {vector} {a}, splat (i64 -1)")
                lines += [f"{name} = and {vector} {name}n, {b}"] if kind == "andn" else []
            elif kind in ("up", "down"):
                order = [(lane + (1 if kind == "up" else -1)) % lanes for lane in range(lanes)]
                lines.append(_shuffle(name, lanes, a, "poison", order))
            elif kind.isdigit():
                operands = ", ".join(f"{vector} {names[each]}" for each in inputs)
                lines.append(f"{name} = call {vector} @llvm.x86.avx512.pternlog.q.512({operands}, i32 {kind})")
            else:
                lines.append(f"{name} = {kind} {vector} {a}, {b if len(inputs) == 2 else 'splat (i64 1)'}")
        return [names[number] for number in ends]


def any_of(wires: Sequence[Wire], nothing: Wire) -> Wire:
    return reduce(or_, wires, nothing.constant(False))


def _vector(length: int) -> str:
    return f"<{length} x i64>"


def _shuffle(name: str, length: int, first: str, second: str, order: Sequence[int]) -> str:
    positions = ", ".join(f"i32 {position}" for position in order)
    operands = f"{_vector(length)} {first}, {_vector(length)} {second}"
    return f"{name} = shufflevector {operands}, <{len(order)} x i32> <{positions}>"


def _store_tile(name: str, tile: int, plane: int, lines: list[str]) -> None:
    """Of 32 rows, the middle columns."""
    lines += [
        f"{name}s = lshr <32 x i64> {name}, splat (i64 {HALF_TILE})",
        f"{name}t = trunc <32 x i64> {name}s to <32 x i32>",
        f"{name}p = getelementptr <32 x i32>, ptr %tile{tile}, i64 {plane}",
        f"store <32 x i32> {name}t, ptr {name}p, align 4",
    ]


def _woven_generation(
    circuit: Circuit, registers: list[list[str]], is_symmetric: bool
) -> tuple[Gates, list[list[Wire]]]:
    """Neighbouring rows lie in the same lane of neighbouring registers, so only the first and the last need rotating.

    Every other row of a symmetric rule is done upside down. Two rows then begin with the same sum.
    """
    gates = Gates()
    rows = [[gates.input(name) for name in planes] for planes in registers]
    rows = [[wire._replace(rotation=1) for wire in rows[-1]], *rows, [wire._replace(rotation=-1) for wire in rows[0]]]
    threes = (rows[at : at + 3][:: -1 if is_symmetric and at % 2 else 1] for at in range(len(registers)))
    return gates, [list(circuit(*three)) for three in threes]


def _regrouped(
    name: str, registers: list[str], held: list[int], wanted: list[list[int]], lines: list[str]
) -> list[str]:
    """From registers that have the `held` rows, lane after lane, to vectors of the `wanted` rows."""
    length, parts = target().lanes, registers
    while len(parts) > 1:
        pairs = list(zip(parts[::2], [*parts[1::2], "poison"], strict=False))
        parts = [f"{name}j{length}.{number}" for number in range(len(pairs))]
        lines += (_shuffle(part, length, *pair, range(2 * length)) for part, pair in zip(parts, pairs, strict=True))
        length *= 2
    names = [f"{name}.{number}" for number in range(len(wanted))]
    for each, rows in zip(names, wanted, strict=True):
        lines.append(_shuffle(each, length, parts[0], "poison", [held.index(row) for row in rows]))
    return names


def _unrolled(circuit: Circuit, planes: int, outputs: int, tiles: int, is_symmetric: bool) -> list[str]:
    tall = _TILE * (tiles + 1)
    lanes, vector, lines = target().lanes, _vector(target().lanes), ["start:"]
    state = [[f"%in{plane}.{at}" for at in range(0, tall, lanes)] for plane in range(planes)]
    for plane, names in enumerate(state):
        for number, name in enumerate(names):
            lines.append(f"{name}p = getelementptr i64, ptr %block, i64 {plane * tall + number * lanes}")
            lines.append(f"{name} = load {vector}, ptr {name}p, align 8")
    lines.append(f"%a.count = sub i64 %generations, {_HALF_WAY}")
    lines.append(f"%b.count = call i64 @llvm.smin.i64(i64 %generations, i64 {_HALF_WAY})")
    held, before = list(range(tall)), "start"
    for stage, height in (("a", tall), ("b", tall - 2 * _HALF_WAY)):
        count, top = height // lanes, (tall - height) // 2
        woven = [[top + lane * count + number for lane in range(lanes)] for number in range(count)]
        entering = [_regrouped(f"%{stage}.in{plane}", names, held, woven, lines) for plane, names in enumerate(state)]
        state = [[f"%{stage}.now{plane}.{number}" for number in range(count)] for plane in range(planes)]
        gates, rows = _woven_generation(circuit, [list(row) for row in zip(*state, strict=True)], is_symmetric)
        body: list[str] = []
        following = gates.write([row[plane] for plane in range(planes) for row in rows], f"{stage}.g", body)
        lines += [f"br label %{stage}.top", f"{stage}.top:"]
        for name, first, later in zip(sum(state, []), sum(entering, []), following, strict=True):  # noqa: RUF017
            lines.append(f"{name} = phi {vector} [{first}, %{before}], [{later}, %{stage}.body]")
        lines += [
            f"%{stage}.left = phi i64 [%{stage}.count, %{before}], [%{stage}.less, %{stage}.body]",
            f"%{stage}.more = icmp sgt i64 %{stage}.left, 0",
            f"br i1 %{stage}.more, label %{stage}.body, label %{stage}.end",
            f"{stage}.body:",
            *body,
            f"%{stage}.less = sub i64 %{stage}.left, 1",
            f"br label %{stage}.top",
            f"{stage}.end:",
        ]
        held, before = [row for rows in woven for row in rows], f"{stage}.end"
    for plane in range(outputs):
        middles = [list(range(top, top + _TILE)) for top in range(HALF_TILE, tall - HALF_TILE, _TILE)]
        for tile, name in enumerate(_regrouped(f"%out{plane}", state[plane], held, middles, lines)):
            _store_tile(name, tile, plane, lines)
    return [*lines, "ret void"]


def _looped(circuit: Circuit, planes: int, outputs: int, tiles: int) -> list[str]:
    """Each generation takes two rows fewer, and goes from one block to the other."""
    lanes, vector, gates = target().lanes, _vector(target().lanes), Gates()
    tall = _TILE * (tiles + 1)
    lines = [
        "start:",
        f"%spare = getelementptr i64, ptr %block, i64 {planes * tall}",
        "br label %top",
        "top:",
        "%from = phi ptr [%block, %start], [%to, %row]",
        "%to = phi ptr [%spare, %start], [%from, %row]",
        "%left = phi i64 [%generations, %start], [%less, %row]",
        "%less = sub i64 %left, 1",
        f"%first = sub i64 {HALF_TILE}, %less",
        f"%stop = add i64 {tall - HALF_TILE}, %less",
        f"%last = sub i64 %stop, {lanes}",
        "%more = icmp sgt i64 %left, 0",
        "br i1 %more, label %row, label %end",
        "row:",
        "%at = phi i64 [%first, %top], [%next, %row]",
        "%y = call i64 @llvm.smin.i64(i64 %at, i64 %last)",
        "%source = getelementptr i64, ptr %from, i64 %y",
        "%goal = getelementptr i64, ptr %to, i64 %y",
    ]
    for dy in range(3):
        for plane in range(planes):
            lines.append(f"%in{dy}.{plane}p = getelementptr i64, ptr %source, i64 {plane * tall + dy - 1}")
            lines.append(f"%in{dy}.{plane} = load {vector}, ptr %in{dy}.{plane}p, align 8")
    rows = ([gates.input(f"%in{dy}.{plane}") for plane in range(planes)] for dy in range(3))
    for plane, name in enumerate(gates.write(circuit(*rows), "g", lines)):
        lines.append(f"%goal{plane} = getelementptr i64, ptr %goal, i64 {plane * tall}")
        lines.append(f"store {vector} {name}, ptr %goal{plane}, align 8")
    lines += [f"%next = add i64 %at, {lanes}", "%again = icmp slt i64 %next, %stop"]
    lines += ["br i1 %again, label %row, label %top", "end:"]
    for plane, tile in product(range(outputs), range(tiles)):
        name = f"%out{plane}.{tile}"
        lines.append(f"{name}a = getelementptr i64, ptr %from, i64 {plane * tall + HALF_TILE + tile * _TILE}")
        lines.append(f"{name} = load <32 x i64>, ptr {name}a, align 8")
        _store_tile(name, tile, plane, lines)
    return [*lines, "ret void"]


def gate_count(circuit: Circuit, planes: int) -> int:
    """For one register of rows by itself."""
    gates = Gates()
    return gates.count(circuit(*([gates.input(f"{dy}.{plane}") for plane in range(planes)] for dy in range(3))))


def assembled(circuit: Circuit, planes: int, outputs: int, tiles: int, *, is_symmetric: bool = False) -> int:
    """The address of code for `run_circuit`. A symmetric circuit takes no notice of which way is up.

    With two `tiles`, the block is 96 rows high and gives one above the other. They share a rim, and the processor has
    more that it can do at once.
    """
    is_small = gate_count(circuit, planes) * ROWS // target().lanes <= _MOST_UNROLLED
    lines = (
        _unrolled(circuit, planes, outputs, tiles, is_symmetric)
        if is_small
        else _looped(circuit, planes, outputs, tiles)
    )
    text = [
        "declare i64 @llvm.smin.i64(i64, i64)",
        "declare <8 x i64> @llvm.x86.avx512.pternlog.q.512(<8 x i64>, <8 x i64>, <8 x i64>, i32)",
        "define void @circuit(ptr %block, ptr %tile0, ptr %tile1, i64 %generations) nounwind {",
        *lines,
        "}",
    ]
    with _assembling:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine(target().cpu, target().features, jit=True)
        _engines.append(binding.create_mcjit_compiler(binding.parse_assembly("\n".join(text)), machine))
        _engines[-1].finalize_object()
        return int(_engines[-1].get_function_address("circuit"))


@operation
def run_circuit(_: Any, address: Any, blocks: Any, first: Any, tiles: Any, upper: Any, lower: Any, count: Any) -> Any:
    """From a block for each plane, followed by room for as many again, to a tile or two, `count` generations on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arguments = [
            address_of(context, builder, blocks, values[1], values[2]),
            *(address_of(context, builder, tiles, values[3], position) for position in values[4:6]),
            values[6],
        ]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), arguments)

    return types.none(types.int64, blocks, types.intp, tiles, types.intp, types.intp, types.int64), generate
