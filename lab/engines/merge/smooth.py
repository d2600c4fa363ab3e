"""What the families of smooth fields share: their grids, their text, and a gene for colour."""

import re
from abc import abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from lab.core.arrays import Bytes4, Floats, Floats2
from lab.core.errors import LabError, excerpt, unknown
from lab.core.numbers import describe_range
from lab.core.threads import spread
from lab.engines.breeding.genes import Gene
from lab.engines.fields.singles import Singles2, Singles3
from lab.engines.merge.family import Cells, Family, Grids, Rule
from lab.formats.physics import TYPESET, finite_number

# What a family works out once from a rule and a size of grid.
P = TypeVar("P")

MAX_SIDE = 2048
SCHEMES = 12
# Every smooth family's last gene. Mutation leaves it alone.
COLOURS = Gene("colours", 0, SCHEMES - 1, (0, 0), 0, True, "Colours", "Which palette it is drawn in")
_USUAL_SIZE = 200


class Fields(Grids):
    def __init__(self, family: "SmoothFamily[Any]", panes: int, rows: int, columns: int) -> None:
        self.family = family
        self.padded = self.cells = np.zeros((panes, family.channels, rows, columns), np.float32)
        self._plans: dict[int, tuple[bytes, Any]] = {}

    def _plan(self, pane: int, genes: Floats) -> Any:
        key = genes.tobytes()
        if self._plans.get(pane, (None,))[0] != key:
            self._plans[pane] = key, self.family.prepare(self.family.named(genes), *self.cells.shape[2:])
        return self._plans[pane][1]

    def step(self, genes: Floats2) -> Floats:
        return self.run(genes, 1)

    def run(self, genes: Floats2, steps: int) -> Floats:
        panes, _, rows, columns = self.cells.shape
        moved = np.zeros(panes)

        def run_panes(start: int, stop: int) -> None:
            for pane in range(start, stop):
                plan = self._plan(pane, genes[pane])
                for _ in range(steps):
                    moved[pane] = self.family.advance(self.cells[pane], plan)

        spread(run_panes, range(panes), self.family.cost * rows * columns * steps)
        change: Floats = moved / (rows * columns)
        return change

    def shades(self, pane: int, genes: Floats, *, as_drawn: bool = False) -> Singles3:
        """A level and a tint, each from 0 to 1, for every cell."""
        plan = self._plan(pane, genes)
        cells = self.family.as_drawn(self.cells[pane], plan) if as_drawn else self.cells[pane]
        return np.array(self.family.shades(cells, plan), np.float32).clip(0, 1)


class SmoothFamily(Family, Generic[P]):
    """Its rules are written as `NAME[gene=value,...]`, and a gene that is left out has its default."""

    cell_type = np.float32
    cell_range = (0.0, 1.0)
    # The side of a pane of the usual size.
    usual_side: ClassVar[int]
    # How many channels are fields, which a file of the grid holds.
    fields: ClassVar[int]
    # How steep a change of level looks in relief.
    relief: ClassVar[float]
    explanation: ClassVar[str]

    @abstractmethod
    def prepare(self, genes: dict[str, float], rows: int, columns: int) -> P: ...

    @abstractmethod
    def advance(self, cells: Singles3, plan: P) -> int:
        """One step, in place. Returns how many cells moved noticeably."""

    @abstractmethod
    def shades(self, cells: Singles3, plan: P) -> tuple[Singles2, Singles2]: ...

    def as_drawn(self, cells: Singles3, plan: P) -> Singles3:
        """Without the artefacts of the grid. Trials still see those, and count them against a rule."""
        return cells

    def grids(self, panes: int, rows: int, columns: int) -> Fields:
        return Fields(self, panes, rows, columns)

    def named(self, genes: Floats) -> dict[str, float]:
        return dict(zip(self.genes.names, genes.tolist(), strict=True))

    def side(self, size: int) -> int:
        """A multiple of 16, which suits the Fourier transform."""
        return 16 * max(1, round(size * self.usual_side / _USUAL_SIZE / 16))

    def snap(self, genes: Floats) -> Floats:
        # Adding zero turns -0 into 0.
        return np.where([gene.whole for gene in self.genes.each], genes.round(), genes.round(8)) + 0.0

    def rule(self, values: dict[str, float]) -> Rule:
        """From some genes by name."""
        genes = {gene.name: gene for gene in self.genes.each}
        for name, value in values.items():
            if name not in genes:
                raise unknown(f"{self.title} gene", name, genes)
            gene = genes[name]
            if not gene.low <= value <= gene.high or (gene.whole and value % 1):
                allowed = describe_range(gene.low, gene.high, whole=gene.whole)
                raise LabError(f"In {self.title}, {name} must be {allowed}, not {value:g}.")
        return Rule.of(self, np.array([values.get(name, gene.default) for name, gene in genes.items()], float))

    def claims(self, text: str) -> bool:
        return re.match(rf"{self.name.replace('-', '[-_ ]?')}\s*\[", text, re.IGNORECASE) is not None

    def items(self, text: str) -> dict[str, str]:
        """What stands between the brackets. Lines may break anywhere, and names may be in any case."""
        spellings = {name.casefold(): name for name in self.genes.names}
        text = "".join(text.translate(TYPESET).split()).replace(";", ",").removesuffix(".")
        if not text.endswith("]"):
            raise LabError(f"This {self.title} rule does not end in ], so part of it is missing.")
        found: dict[str, str] = {}
        for item in filter(None, text.partition("[")[2][:-1].split(",")):
            name, is_named, value = item.partition("=")
            name = spellings.get(name.casefold(), name.casefold())
            if not is_named or name in found:
                raise LabError(f"A {self.title} rule names each gene once, as name=value. {excerpt(item)} does not.")
            found[name] = value
        return found

    def numbers(self, items: dict[str, str]) -> dict[str, float]:
        return {name: finite_number(item, place, "the rule") for place, (name, item) in enumerate(items.items(), 1)}

    def read(self, text: str) -> Rule:
        return self.rule(self.numbers(self.items(text)))

    def write(self, rule: Rule) -> str:
        pairs = zip(self.genes.each, rule.numbers, strict=True)
        return f"{self.name}[{','.join(f'{gene.name}={value:.13g}' for gene, value in pairs if value != gene.default)}]"

    def photograph(self, grids: Grids, genes: Floats2) -> Bytes4:
        assert isinstance(grids, Fields)
        level, tint = np.stack([grids.shades(pane, row) for pane, row in enumerate(genes)], axis=1)
        planes = [level * (1.5 - tint), level, level * (0.5 + tint)]
        pictures: Bytes4 = (255 * np.stack(planes, axis=1).clip(0, 1)).astype(np.uint8)
        return pictures

    def recolourings(self, rule: Rule) -> list[Rule]:
        return [Rule(self, (*rule.numbers[:-1], float(scheme)), rule.body) for scheme in range(SCHEMES)]

    def in_colours_of(self, rule: Rule, other: Rule | None) -> Rule:
        return Rule(self, (*rule.numbers[:-1], other.numbers[-1] if other else 0.0), rule.body)


def cloudy(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> Cells:
    """Noise of mean 0 and deviation 1 on a torus, in patches of about `grain` cells."""
    rows, columns = shape[-2:]
    frequencies = np.fft.fftfreq(rows)[:, None] ** 2 + np.fft.rfftfreq(columns) ** 2
    waves = np.fft.rfft2(rng.standard_normal(shape, np.float32)) * np.exp(-frequencies * 2 * grain**2)
    noise = np.fft.irfft2(waves, (rows, columns))
    noise -= noise.mean(axis=(-2, -1), keepdims=True)
    noise /= np.maximum(noise.std(axis=(-2, -1), keepdims=True), 1e-9)
    return noise


def mixture(channels: Singles3) -> tuple[Singles2, Singles2]:
    """The sum of up to three channels, and a tint that goes from 0 where the first has it all to 1 for the last."""
    total = channels.sum(axis=0)
    return total, 0.5 + 0.5 * (channels[-1] - channels[0]) / (total + np.float32(0.01))
