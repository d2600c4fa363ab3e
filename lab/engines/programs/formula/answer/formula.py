"""A formula as the user reads it. A law has letters for its constants, and each of those has its error and unit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.engines.programs.formula.answer.models import Fitter, Model
from lab.formats.formulas import Node, evaluate
from lab.formats.notations import label, measured, plain_text, symbol_of


@dataclass(frozen=True)
class Constant:
    """In data that is split, each `group` has its own value for a `letter`."""

    name: str
    letter: str
    group: str
    value: float
    error: float
    unit: str

    @property
    def symbol(self) -> str:
        """Its name as the law shows it, with μ for mu."""
        return symbol_of(self.letter, {}) + self.name.removeprefix(self.letter)

    @property
    def text(self) -> str:
        return f"{measured(self.value, self.error)} {self.unit}".strip()


@dataclass(frozen=True, eq=False)
class Statement:
    """`general` has letters for the constants. `model` is what was fitted, and `fitter` has all the rows.

    `snapped` are the numbers that were taken as exact, each with what its fit gave. `length` is the
    description length. `variance` is one residual's, on the noise model's scale.
    """

    general: Node
    constants: list[Constant]
    snapped: list[Constant]
    model: Model
    fitter: Fitter
    correlations: Floats2
    variance: float
    length: float

    def answers(self, values: Mapping[str, Floats]) -> Floats:
        answers: Floats = self.model.answers(values, self.model.numbers[None])[0]
        return answers

    def doubt(self, values: Mapping[str, Floats]) -> Floats:
        """The standard error of each answer, from those of the constants."""
        errors = np.array([each.error if each.error < math.inf else 0 for each in self.constants])
        with np.errstate(all="ignore"):
            shares = self.model.slopes(values, self.model.numbers[None])[1][0] * errors[:, None]
            doubt: Floats = np.sqrt(((self.correlations @ shares) * shares).sum(axis=0).clip(0))
        return doubt

    def band(self, values: Mapping[str, Floats]) -> Floats:
        """Half the height of a 95% band. It is wider where the scatter itself is known from only a few rows."""
        from scipy.special import stdtrit  # slow to import

        is_given = self.fitter.noise.data.errors is not None and self.variance <= self.fitter.gain**2
        spare = math.inf if is_given else max(len(self.fitter.rows) - len(self.constants), 1)
        return float(stdtrit(spare, 0.975)) * self.doubt(values)

    def scatter(self, answers: Floats) -> Floats:
        """The standard deviation of one measurement, at each of these values."""
        noise = self.fitter.noise
        typical = float(np.median(noise.weights(self.fitter.rows)))
        return math.sqrt(self.variance) / (self.fitter.gain * typical * noise.slopes(answers))


@dataclass(frozen=True)
class Formula:
    """`evolved` is the tree as it was found, and `tidy` what it comes to. `written` is that for other programs.

    Errors are mean squares. `shares` are what it leaves unexplained of the training rows and of the held-out ones.
    """

    evolved: Node
    tidy: Node
    written: Node
    size: int
    error: float
    held_out_error: float
    shares: tuple[float, float]
    statement: Statement | None = None


def law_text(node: Node, symbols: Mapping[str, str]) -> str:
    """Numbers beside letters were typed or are exact, so 273.15 keeps its digits."""

    def in_full(part: Node) -> Node:
        if not isinstance(part.symbol, str) and part.symbol > 0 and label(part, 4) != label(part, 10):
            return Node(label(part, 10))
        return Node(part.symbol, tuple(map(in_full, part.children)))

    return plain_text(in_full(node), symbols)


def answers(node: Node, values: dict[str, Floats]) -> Floats:
    with np.errstate(all="ignore"):
        return np.broadcast_to(evaluate(node, {"pi": math.pi} | values), next(iter(values.values())).shape).astype(
            float
        )
