"""Lenia (Chan, 2019). A creature is its rule and its body: from noise, most rules die or fill the grid."""

import math
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Floats2
from lab.core.errors import LabError
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.fields.convolving import convolved, spectrum
from lab.engines.fields.lenia import grow
from lab.engines.fields.singles import Singles2, Singles3
from lab.engines.merge.family import Cells, Rule
from lab.engines.merge.smooth import COLOURS, SmoothFamily, cloudy
from lab.formats.lenia import MAX_BODY_SIDE, Creature, format_body, parse_body, parse_catalogue

RINGS = 6
_SOURCES = np.zeros(2, np.int64)
_GENES = [
    Gene("m", 0, 1, (0.08, 0.42), 0.15, False, "Best crowding", "Cells grow where their ring is about this full"),
    Gene("s", 0.0001, 0.5, (0.008, 0.07), 0.015, False, "Tolerance", "How far from that it may be before they fade"),
    Gene("R", 2, 100, (10, 24), 13, True, "Radius", "How far a cell feels, and so how large creatures are"),
    Gene("T", 1, 2000, (3, 12), 10, False, "Slowness", "The steps that a cell needs to grow from empty to full"),
    Gene("rings", 1, RINGS, (0.6, 3.9), 1, True, "Rings", "How many rings the neighbourhood has"),
    *(
        Gene(f"b{ring}", 0, 1, None, 1, False, f"Ring {ring}", "How much this ring counts, from the middle", "Rings")
        for ring in range(1, RINGS + 1)
    ),
    Gene("kn", 1, 4, (1, 1), 1, True, "Ring shape", "1 polynomial, 2 exponential, 3 a step, 4 as in Life", "Shapes"),
    Gene("gn", 1, 3, (1, 1), 1, True, "Growth shape", "1 polynomial, 2 Gaussian, 3 a step", "Shapes"),
    Gene("crowd", 0, 1, (1, 1), 1, False, "Crowd", "How many creatures a new grid has. At 0, one", "Start"),
    Gene("drawn", 2, 100, (13, 13), 13, True, "Body's radius", "The radius that its body was drawn for", "Start"),
    COLOURS,
]


class Plan(NamedTuple):
    """`kernels` are the rule's, and one for a haze in its picture."""

    kernels: Singles3
    shape: int
    mu: float
    sigma: float
    dt: float


def core(x: Floats2, shape: int) -> Floats2:
    """One ring, for x from 0 to 1."""
    if shape == 1:
        return (4 * x * (1 - x)) ** 4
    if shape == 2:
        return np.exp(4 - 1 / np.maximum(x * (1 - x), 1e-3))
    return np.where(x < 0.25, 0.5 if shape == 4 else 0.0, x <= 0.75)


def stamp(field: Singles2, body: Singles2, row: int, column: int) -> None:
    """With its middle at a cell. What does not fit is cut off."""
    rows, columns = field.shape
    body = body[:rows, :columns]
    place = np.ix_(
        (np.arange(len(body)) + row - len(body) // 2) % rows,
        (np.arange(body.shape[1]) + column - body.shape[1] // 2) % columns,
    )
    field[place] = np.maximum(field[place], body)


class Lenia(SmoothFamily[Plan]):
    name = "lenia"
    title = "Lenia"
    number = 2
    genes = Genes(_GENES)
    channels = fields = 1
    usual_side = 128
    trial_side = 128
    ripe = 130
    endurance = 400
    size_gene = "R"
    cost = 2.0
    elbow_room = 0.68
    relief = 4.0
    inks = ("nothing", "matter", "creatures")
    explanation = "Each cell feels how full a ring round it is. Near the best crowding it grows; otherwise it fades."

    def prepare(self, genes: dict[str, float], rows: int, columns: int) -> Plan:
        heights = np.array([genes[f"b{ring + 1}"] for ring in range(int(genes["rings"]))])

        def profile(distances: Floats2) -> Floats2:
            ring, within = np.divmod(distances * len(heights), 1)
            weights: Floats2 = heights.take(ring.astype(int), mode="clip") * core(within, int(genes["kn"]))
            return weights

        kernel = spectrum(profile, genes["R"], rows, columns)
        haze = spectrum(lambda distances: (1 - distances) ** 2, max(0.6 * genes["R"], 1), rows, columns)
        return Plan(np.array([kernel, haze]), int(genes["gn"]), genes["m"], genes["s"], 1 / genes["T"])

    def advance(self, cells: Singles3, plan: Plan) -> int:
        potential = convolved(cells, _SOURCES[:1], plan.kernels[:1])
        return grow(cells.reshape(-1), potential.reshape(-1), *plan[1:])

    def shades(self, cells: Singles3, plan: Plan) -> tuple[Singles2, Singles2]:
        """A haze makes thick matter glow. The potential tints a cell by whether it is too lonely or too crowded."""
        potential, haze = convolved(cells, _SOURCES, plan.kernels)
        aura = np.minimum(potential * (0.06 / max(plan.mu, 0.01)), 0.08)
        return aura + 0.44 * cells[0] + 0.45 * haze, 0.5 + (potential - plan.mu) * (0.16 / plan.sigma)

    def body(self, rule: Rule) -> Singles2:
        """At the rule's radius."""
        from scipy import ndimage

        genes = self.named(rule.genes)
        body: Singles2 = (rule.cells / 255).astype(np.float32)
        zoom = min(genes["R"] / genes["drawn"], 2 * MAX_BODY_SIDE / max(body.shape))
        if zoom != 1:
            body = ndimage.zoom(np.pad(body, math.ceil(1 / zoom)), zoom, order=1, grid_mode=True, mode="grid-constant")
        return body.clip(0, 1)

    def room(self, rule: Rule) -> int:
        """The side of the square that one creature needs."""
        genes = self.named(rule.genes)
        across = max(rule.cells.shape) * genes["R"] / genes["drawn"] if rule.body else 2 * genes["R"]
        return math.ceil(across + 1.5 * genes["R"])

    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        """Copies of the body all face one way, so that they swim as a school and do not collide."""
        genes = self.named(rule.genes)
        field = np.zeros((rows, columns), np.float32)
        if not rule.body:
            patches = cloudy((rows, columns), 1.5 * genes["R"], rng) > 0.2
            field[...] = patches * (2.2 * genes["m"] * (1 + 0.7 * cloudy((rows, columns), genes["R"] / 4, rng)))
            return field.clip(0, 1)[None]
        body = self.body(rule)
        if not genes["crowd"]:
            stamp(field, body, rows // 2, columns // 2)
            return field[None]
        body = np.rot90(body, int(rng.integers(4)))
        room = self.room(rule)
        taken = np.array([[rows / 2, columns / 2]])
        for place in rng.random((min(math.ceil(12 * genes["crowd"] ** 2 * field.size / room**2), 4000), 2)):
            gaps = abs(taken - place * field.shape)
            if np.hypot(*np.minimum(gaps, field.shape - gaps).T).min() > room:
                taken = np.vstack([taken, place * field.shape])
        for row, column in taken.astype(int).tolist():
            stamp(field, body, row, column)
        return field[None]

    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        if ink == self.inks.index("creatures") and rule.body and inside.any():
            row, column = np.argwhere(inside).mean(axis=0).astype(int).tolist()
            # Only on free ground, so that a drag sets down a row of creatures and no smear.
            fresh = np.zeros(inside.shape, np.float32)
            stamp(fresh, self.body(rule), row, column)
            if not cells[fresh > 0].any():
                cells[..., 0] += fresh
        else:
            cells[inside, 0] = rng.random(int(inside.sum())) if ink is None else min(ink, 1)

    def claims(self, text: str) -> bool:
        return super().claims(text) or '"params"' in text

    def creature(self, creature: Creature) -> Rule:
        rule = self.rule({**creature.genes, "drawn": creature.genes["R"]})
        return rule.with_cells(parse_body(creature.cells))

    def alone(self, rule: Rule) -> Rule:
        """One creature, in the middle of its grid."""
        return rule.with_genes(self.rule(self.named(rule.genes) | {"crowd": 0}).genes)

    def fitted(self, rule: Rule, side: int) -> Rule:
        """With a smaller radius, if its creature needs more room than a grid of that side has."""
        genes = self.named(rule.genes)
        radius = min(genes["R"], max(2, math.floor(genes["R"] * side / self.room(rule))))
        return rule.with_genes(self.rule(genes | {"R": radius}).genes)

    def read(self, text: str) -> Rule:
        if not super().claims(text):
            first, *others = parse_catalogue(text)
            if others:
                raise LabError("That is a whole catalogue of creatures. Copy one of them, or open the file.")
            return self.creature(first)
        items = self.items(text)
        cells = items.pop("cells", None)
        rule = self.rule(self.numbers(items))
        if cells == "":
            raise LabError("This Lenia rule has nothing after cells=, so its body is missing.")
        return rule if cells is None else rule.with_cells(parse_body(cells))

    def write(self, rule: Rule) -> str:
        text = super().write(rule)
        return f"{text[:-1]},cells={format_body(rule.cells)}]".replace("[,", "[") if rule.body else text


FAMILY = Lenia()
