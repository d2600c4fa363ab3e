"""Flow-Lenia (Plantec and others, 2023). Matter only moves, so no rule dies or explodes."""

from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats2, Ints
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.fields.convolving import convolved, spectrum
from lab.engines.fields.flow import flow, settle
from lab.engines.fields.singles import Singles2, Singles3
from lab.engines.merge.family import Cells, Rule
from lab.engines.merge.smooth import COLOURS, SmoothFamily, cloudy, mixture

_MATTERS = "ABC"
_RINGS = (1, 2, 3)


def _kernel_genes(source: str, target: str) -> list[Gene]:
    is_own = source == target
    weight = (0.2, 1.0) if is_own else (-0.4, 0.8)
    genes = [
        Gene("h", 0, 1, weight, 0.6 if is_own else 0, False, "Pull", "How strongly this moves it. At 0, not at all"),
        Gene("m", 0.02, 1, (0.05, 0.5), 0.25, False, "Best crowding", "It flows to where it feels about this much"),
        Gene("s", 0.001, 0.3, (0.03, 0.2), 0.08, False, "Tolerance", "How far from that still attracts it"),
        Gene("r", 0.2, 1, (0.3, 1), 0.8, False, "Reach", "As a share of the radius"),
    ]
    for ring in _RINGS:
        genes += [
            Gene(f"a{ring}", 0, 1, None, 0.5, False, f"Ring {ring}: place", "From the middle to the rim"),
            Gene(f"w{ring}", 0.01, 0.5, (0.04, 0.3), 0.15, False, f"Ring {ring}: width", "As a share of the reach"),
            Gene(f"b{ring}", 0, 1, None, float(ring == 1), False, f"Ring {ring}: height", "How much it counts"),
        ]
    group = f"How {target} feels {'itself' if is_own else source}"
    return [gene._replace(name=f"{source}{target}{gene.name}", group=group) for gene in genes]


_GENES = [
    Gene("matters", 1, 3, (1.8, 3.4), 2, True, "Matters", "How many kinds of matter there are: A, B and C"),
    Gene("R", 2, 40, (10, 26), 16, False, "Radius", "How far matter feels, and so how large its shapes are"),
    Gene("dt", 0.02, 1, (0.2, 0.6), 0.2, False, "Pace", "How far matter moves in a step"),
    Gene("theta", 0.5, 4, (1.2, 3), 2, False, "Packing", "The density at which matter only spreads out"),
    Gene("mass", 0.02, 1.5, (0.12, 0.7), 0.35, False, "Mass", "How much matter a new grid has, for each cell"),
    *(gene for target in _MATTERS for source in _MATTERS for gene in _kernel_genes(source, target)),
    COLOURS,
]


class Plan(NamedTuple):
    """A row of `growths` is a kernel's target channel, weight, mu and sigma."""

    matters: int
    sources: Ints
    kernels: Singles3
    growths: Floats2
    dt: float
    theta: float


class FlowLenia(SmoothFamily[Plan]):
    name = "flow-lenia"
    title = "Flow-Lenia"
    number = 3
    genes = Genes(_GENES)
    cell_range = (0.0, 1e7)
    channels = fields = len(_MATTERS)
    usual_side = 128
    trial_side = 128
    ripe = 80
    endurance = 0
    cost = 8.0
    elbow_room = 0.6
    relief = 3.5
    inks = ("nothing", *(f"matter {name}" for name in _MATTERS))
    explanation = "Matter flows to where the rings round it are as full as it likes. None is ever made or lost."

    def prepare(self, genes: dict[str, float], rows: int, columns: int) -> Plan:
        matters = _MATTERS[: int(genes["matters"])]
        pairs = [source + target for source in matters for target in matters if genes[f"{source}{target}h"]]
        kernels = []
        for pair in pairs:

            def profile(distances: Floats2, pair: str = pair) -> Floats2:
                a, w, b = (np.array([genes[f"{pair}{part}{ring}"] for ring in _RINGS]) for part in "awb")
                weights: Floats2 = (b * np.exp(-((distances[..., None] - a) ** 2) / (2 * w**2))).sum(axis=-1)
                return weights

            kernels.append(spectrum(profile, genes["R"] * genes[f"{pair}r"], rows, columns))
        sources = np.array([matters.index(pair[0]) for pair in pairs], np.int64)
        growths = [[matters.index(pair[1]), *(genes[pair + part] for part in "hms")] for pair in pairs]
        table = np.array(growths, float).reshape(-1, 4)
        return Plan(len(matters), sources, np.array(kernels), table, genes["dt"], genes["theta"])

    def advance(self, cells: Singles3, plan: Plan) -> int:
        cells = cells[: plan.matters]
        return flow(cells, convolved(cells, plan.sources, plan.kernels), plan.growths, plan.dt, plan.theta)

    def as_drawn(self, cells: Singles3, plan: Plan) -> Singles3:
        settled = np.empty_like(cells[: plan.matters])
        settle(cells[: plan.matters], plan.dt, plan.theta, settled)
        return settled

    def shades(self, cells: Singles3, plan: Plan) -> tuple[Singles2, Singles2]:
        total, tint = mixture(cells[: plan.matters])
        return 1.25 * total / (total + 0.45 * plan.theta), tint

    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        genes = self.named(rule.genes)
        matters = int(genes["matters"])
        clouds = np.exp(0.8 * cloudy((matters, rows, columns), genes["R"] / 2, rng))
        cells = np.zeros((self.channels, rows, columns), np.float32)
        cells[:matters] = clouds * genes["mass"] / matters / clouds.mean(axis=(1, 2), keepdims=True)
        return cells

    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        matters = int(self.named(rule.genes)["matters"])
        if ink is None:
            cells[inside, :matters] = rng.random((int(inside.sum()), matters))
        elif ink:
            cells[inside, (ink - 1) % matters] = 1
        else:
            cells[inside] = 0


FAMILY = FlowLenia()
