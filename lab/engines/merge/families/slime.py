"""Slime mould (Jones, 2010), with Sage Jenson's habits that depend on the trail underfoot, and up to three species."""

import numpy as np

from lab.engines.breeding.genes import Gene, Genes
from lab.engines.fields.singles import Singles2, Singles3
from lab.engines.fields.slime import LEVELS, SPECIES, Mould, X, Y, crawl
from lab.engines.merge.family import Cells, Rule
from lab.engines.merge.smooth import COLOURS, SmoothFamily, mixture

_ON_TRAIL = "On a strong trail"
_HABITS = ("sight", "angle", "turn", "stride")
# The trail's strength where particles are spread evenly.
_EVEN_TRAIL = 0.2
_GENES = [
    Gene("sight", 0.5, 60, (2, 18), 7, False, "Sight", "How many cells ahead a particle smells"),
    Gene("angle", 2, 170, (10, 100), 30, False, "Angle", "The degrees between its three feelers"),
    Gene("turn", 1, 170, (5, 80), 35, False, "Turn", "The degrees that it turns towards the strongest smell"),
    Gene("stride", 0.1, 6, (0.4, 2.2), 1, False, "Stride", "The cells that it moves in a step"),
    Gene("curl", -30, 30, (-3, 3), 0, False, "Curl", "The degrees that it turns in any case"),
    Gene("decay", 0.01, 0.6, (0.04, 0.25), 0.1, False, "Decay", "The share of a trail that fades in a step"),
    Gene("blur", 0, 1, (0.1, 1), 1, False, "Blur", "How fast trails spread"),
    Gene("renewal", 0, 0.2, (0.001, 0.03), 0.005, False, "Renewal", "The share that start afresh elsewhere in a step"),
    *(
        Gene(f"{habit}2", -1, 4, (-1, 2), 0, False, habit.title(), f"How much its {habit} grows there", _ON_TRAIL)
        for habit in _HABITS
    ),
    Gene("power", 0.3, 4, (0.5, 3), 1, False, "Threshold", "The higher, the stronger a trail must be", _ON_TRAIL),
    Gene("species", 1, SPECIES, (0.6, 3.4), 1, True, "Species", "How many kinds there are", "Species"),
    Gene("liking", -2, 1, (-1.5, 0.6), -0.5, False, "Liking", "Below 0 they shun each other's trails", "Species"),
    Gene("chase", -2, 2, (-0.8, 0.8), 0, False, "Chase", "Each follows the next, which flees", "Species"),
    Gene("unlike", 0, 1.5, (-0.2, 0.9), 0, False, "Difference", "How much they differ in size", "Species"),
    COLOURS,
]


class Slime(SmoothFamily[Mould]):
    name = "slime"
    title = "slime mould"
    number = 5
    genes = Genes(_GENES)
    channels = SPECIES + 3
    fields = SPECIES
    usual_side = 176
    trial_side = 112
    ripe = 90
    endurance = 0
    cost = 6.0
    elbow_room = 0.46
    relief = 3.0
    inks = ("nothing", "scent", "mould")
    explanation = "Thousands of particles each smell three points ahead, turn to the strongest trail, and add to it."

    def prepare(self, genes: dict[str, float], rows: int, columns: int) -> Mould:
        count = int(genes["species"])
        underfoot = np.minimum(np.linspace(0, 2, LEVELS), 1) ** genes["power"]
        habits = np.array([genes[habit] * (1 + genes[f"{habit}2"] * underfoot) for habit in _HABITS]).T
        sizes = np.exp(genes["unlike"] * (np.arange(count) - (count - 1) / 2))
        scales = np.array([[size, 1 / 360, 1 / 360, size**0.5] for size in sizes])
        ahead = np.sign(np.arange(count) - np.arange(count)[:, None]) * (
            1 - 2 * np.eye(count, k=2) - 2 * np.eye(count, k=-2)
        )
        tastes = np.where(np.eye(count), 1, genes["liking"] + genes["chase"] * ahead)
        return Mould(
            np.ascontiguousarray(habits * scales[:, None], np.float32),
            tastes.astype(np.float32),
            particles=rows * columns // count,
            curl=genes["curl"] / 360,
            renewal=genes["renewal"],
            deposit=_EVEN_TRAIL * count**0.5 * genes["decay"] / (1 - genes["decay"]),
            blur=genes["blur"],
            kept=1 - genes["decay"],
        )

    def advance(self, cells: Singles3, plan: Mould) -> int:
        return crawl(cells, plan)

    def shades(self, cells: Singles3, plan: Mould) -> tuple[Singles2, Singles2]:
        count = len(plan.habits)
        total, tint = mixture(cells[:count])
        level = 1.5 * total / (total + 0.4 * count**0.5)
        return level, tint if count > 1 else level

    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        cells = rng.random((self.channels, rows, columns), np.float32)
        cells[:SPECIES] = 0
        return cells

    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        """Mould is brought from elsewhere, as the number of particles is fixed."""
        places = np.argwhere(inside)
        cells[inside, :SPECIES] = rng.random((len(places), SPECIES)) if ink is None else min(ink, 1)
        if ink == self.inks.index("mould"):
            rows, columns = rng.integers(inside.shape, size=places.shape).T
            cells[rows, columns, Y], cells[rows, columns, X] = ((places + 0.5) / inside.shape).T


FAMILY = Slime()
