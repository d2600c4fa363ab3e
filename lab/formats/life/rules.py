"""Rules in their usual spellings: B/S, Generations, Hensel's letters, and Golly's suffixes for bounded grids."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from lab.core.errors import LabError, excerpt

MAX_STATES, MAX_GRID = 256, 2_000_000_000
NAMED = {
    "Life": "B3/S23",
    "Conway's Life": "B3/S23",
    "Conway": "B3/S23",
    "HighLife": "B36/S23",
    "Day & Night": "B3678/S34678",
    "Seeds": "B2/S",
    "Life without Death": "B3/S012345678",
    "Maze": "B3/S12345",
    "Diamoeba": "B35678/S5678",
    "Morley": "B368/S245",
    "2x2": "B36/S125",
    "Brian's Brain": "/2/3",
    "Star Wars": "345/2/4",
}
# A neighbourhood is a byte with a bit for each of these offsets, clockwise from north.
RING = (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)
_HEEDED = {"": 0xFF, "v": 0b01010101, "h": 0b11011101}
# One arrangement, as places on the ring, for each of Hensel's letters. Those for 5 to 7 are the complements of these.
_LETTERS = (
    "c1 e0 a01 c13 e02 i04 k03 n15 a012 c135 e024 i017 j016 k025 n013 q015 r014 y035 "
    "a0123 c1357 e0246 i0134 j0146 k0136 n0137 q0125 r0124 t0147 w0156 y0135 z0145"
)
_COUNTS = r"(?:\d-?[aceijknqrtwyz]*)*"
_BIRTH, _SURVIVAL = f"(?P<birth>{_COUNTS})", f"(?P<survival>{_COUNTS})"
_END = r"(?:/[cg]?(?P<states>\d{1,9}))?(?P<shape>[vh]?)"
_SPELLINGS = (
    f"b{_BIRTH}(?:/?s{_SURVIVAL})?{_END}",
    f"b{_BIRTH}/{_SURVIVAL}{_END}",
    f"s{_SURVIVAL}/?b{_BIRTH}{_END}",
    f"{_SURVIVAL}/{_BIRTH}{_END}",
    rf"g(?P<states>\d{{1,9}})/?b{_BIRTH}/?s{_SURVIVAL}(?P<shape>[vh]?)",
)


@dataclass(frozen=True)
class Grid:
    """A side of 0 has no end. A side of n runs from -(n // 2), as in Golly."""

    width: int = 0
    height: int = 0
    wraps: bool = False

    @property
    def bounded(self) -> bool:
        return bool(self.width or self.height)

    def __str__(self) -> str:
        return f":{'T' if self.wraps else 'P'}{self.width},{self.height}" if self.bounded else ""


@dataclass(frozen=True)
class Rule:
    """`birth` and `survival` hold neighbourhoods. With over two states, a cell that dies ages through the rest."""

    spelling: str
    birth: frozenset[int]
    survival: frozenset[int]
    states: int
    grid: Grid = Grid()

    @property
    def planes(self) -> int:
        """The bits that a cell needs."""
        return (self.states - 1).bit_length()

    def __str__(self) -> str:
        """As Golly spells it."""
        return f"{self.spelling}{self.grid}"


@cache
def _classes() -> list[dict[str, set[int]]]:
    """For each number of neighbours, the neighbourhoods that each letter stands for."""
    found: list[dict[str, set[int]]] = [{} for _ in range(9)]
    for letter, *places in map(list, _LETTERS.split()):
        images = {
            sum(1 << (turn + mirror * int(place)) % 8 for place in places)
            for turn in (0, 2, 4, 6)
            for mirror in (1, -1)
        }
        found[8 - len(places)][letter] = {image ^ 0xFF for image in images}
        found[len(places)][letter] = images
    return found


def _conditions(text: str, shape: str) -> tuple[frozenset[int], str]:
    """The neighbourhoods that one half of a rule names, and its shortest spelling."""
    heeded, chosen = _HEEDED[shape], set()
    for digit, minus, letters in re.findall(r"(\d)(-?)([a-z]*)", text):
        if (count := int(digit)) > heeded.bit_count():
            raise LabError(f"a cell has only {heeded.bit_count()} neighbours")
        if strays := [letter for letter in letters if shape or letter not in _classes()[count]]:
            raise LabError(f"there is no neighbourhood {count}{strays[0]}")
        named = set().union(*(_classes()[count][letter] for letter in letters))
        everything = {ring for ring in range(256) if (ring & heeded).bit_count() == count}
        chosen |= named if letters and not minus else everything - named
    spelling = ""
    for count, classes in enumerate(_classes()):
        if any((ring & heeded).bit_count() == count for ring in chosen):
            has, lacks = ("".join(x for x in classes if (classes[x] <= chosen) == wanted) for wanted in (True, False))
            spelling += str(count) + (min(has, f"-{lacks}", key=len) if lacks and not shape else "")
    return frozenset(chosen), spelling


def _grid(suffix: str) -> Grid:
    if not (found := re.fullmatch(r"([tp])(\d{1,10})(?:,(\d{1,10}))?", suffix)):
        raise LabError("of bounded grids, only planes such as :P30,20 and plain tori such as :T30,20 are supported")
    width, height = int(found[2]), int(found[3] or found[2])
    if max(width, height) > MAX_GRID:
        raise LabError(f"a grid's side can be up to {MAX_GRID:,} cells")
    return Grid(width, height, found[1] == "t" and bool(width or height))


def _squeezed(name: str) -> str:
    return re.sub(r"\W|_|and", "", name.lower())


def looks_like_rule(text: str) -> bool:
    """As against a pattern."""
    is_code = re.fullmatch(r"(?:[^\s=$!#.*]*/|[bB]\d+[sS])[^\s=$!#.*]*", text.strip()[:500])
    return bool(is_code) or _squeezed(text[:500]) in map(_squeezed, NAMED)


def _unbounded(text: str) -> Rule:
    text = next((code for name, code in NAMED.items() if _squeezed(name) == _squeezed(text)), text)
    if re.search(r"S[\d]*C\d+$", text):
        raise LabError("its C could be a number of states or a neighbourhood. Write /C for states, or a small c")
    plain = re.sub(r"[_\\]", "/", text.lower())
    found = next(filter(None, (re.fullmatch(spelling, plain, re.ASCII) for spelling in _SPELLINGS)), None)
    if not found:
        raise LabError("the rules that run here are like B3/S23, 23/3, B2-a/S12 or 345/2/4")
    shape, states = found["shape"], int(found["states"] or 2)
    (birth, born), (survival, survives) = (_conditions(found[half] or "", shape) for half in ("birth", "survival"))
    if 0 in birth:
        raise LabError("with B0 all of empty space would come alive")
    if not 2 <= states <= MAX_STATES:
        raise LabError(f"a rule has from 2 to {MAX_STATES} states")
    spelling = f"B{born}/S{survives}" if states == 2 else f"{survives}/{born}/{states}"
    return Rule(spelling + shape.upper(), birth, survival, states)


@lru_cache(maxsize=64)
def read_rule(text: str) -> Rule:
    body, colon, suffix = "".join(text.split()).partition(":")
    try:
        if len(body) > 400:
            raise LabError("it is too long")
        return replace(_unbounded(body), grid=_grid(suffix.lower()) if colon else Grid())
    except LabError as reason:
        raise LabError(f"The rule {excerpt(text.strip())} cannot be run: {reason}.") from None
