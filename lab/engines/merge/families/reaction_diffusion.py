"""Gray and Scott's two chemicals. Patterns live in a thin crescent, so the genes run along it and across it."""

import math

import numpy as np

from lab.core.errors import LabError
from lab.core.streams import generator
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.fields.gray_scott import Medium, laid_out, react
from lab.engines.fields.singles import Singles2, Singles3
from lab.engines.merge.family import Cells, Rule
from lab.engines.merge.smooth import COLOURS, SmoothFamily, cloudy

UPDATES = 24
_LAND_GRAIN = 40
_GENES = [
    Gene("feed", 0.002, 0.12, (0.008, 0.085), 0.0367, False, "Feed", "Along the crescent: waves, spots, mazes, coral"),
    Gene("excess", -0.03, 0.03, (-0.004, 0.008), 0, False, "Kill", "Across the crescent: from holes to lone spots"),
    Gene("Du", 0.02, 0.23, (0.09, 0.23), 0.16, False, "Size", "How fast the food spreads, which makes shapes larger"),
    Gene("ratio", 0.1, 1, (0.25, 0.65), 0.5, False, "Softness", "How fast the eater spreads, against its food"),
    Gene("stretch", -0.8, 0.8, (-0.3, 0.3), 0, False, "Stretch", "Faster spreading across than down, or the reverse"),
    Gene("swirl", 0, 0.1, (-0.01, 0.04), 0, False, "Swirl", "A current that stirs the dish"),
    Gene("fertile", 0, 0.8, (-0.3, 0.3), 0, False, "Uneven feed", "How much the feed differs from place to place"),
    Gene("harsh", 0, 0.01, (-0.003, 0.0025), 0, False, "Uneven kill", "How much the kill differs from place to place"),
    Gene("sown", 0.005, 0.6, (0.03, 0.4), 0.15, False, "Sown", "The share of a new grid that has the eater in it"),
    COLOURS,
]


def crescent(feed: Cells | float) -> Cells | float:
    """The kill rate above which the eater cannot cover the dish: the line of saddle-nodes."""
    return feed**0.5 / 2 - feed


class ReactionDiffusion(SmoothFamily[Medium]):
    name = "reaction-diffusion"
    title = "reaction-diffusion"
    number = 4
    genes = Genes(_GENES)
    channels = fields = 2
    usual_side = 128
    trial_side = 96
    ripe = 100
    endurance = 360
    cost = 0.33 * UPDATES
    elbow_room = 0.54
    relief = 4.0
    inks = ("nothing", "the eater")
    explanation = "One chemical is fed in, and another eats it and is washed out. Both spread, the food faster."

    def prepare(self, genes: dict[str, float], rows: int, columns: int) -> Medium:
        land = np.zeros((0, 0, 0), np.float32)
        if genes["swirl"] or genes["fertile"] or genes["harsh"]:
            fertility, harshness, stream = cloudy((3, rows, columns), min(_LAND_GRAIN, rows, columns), generator(0))
            feed = genes["feed"] * (1 + genes["fertile"] * np.tanh(fertility))
            loss = feed + crescent(feed) + genes["excess"] + genes["harsh"] * np.tanh(harshness)
            # A current along the contours of a stream function piles nothing up.
            across, down = (np.roll(stream, 1, axis) - np.roll(stream, -1, axis) for axis in (0, 1))
            speed = genes["swirl"] / 2 / max(math.sqrt((across**2 + down**2).mean()), 1e-9)
            land = laid_out(np.array([feed, loss, speed * across, -speed * down], np.float32))
        kill = float(crescent(genes["feed"])) + genes["excess"]
        return Medium(genes["feed"], kill, genes["Du"], genes["Du"] * genes["ratio"], genes["stretch"], land)

    def advance(self, cells: Singles3, plan: Medium) -> int:
        return react(cells, plan, UPDATES)

    def shades(self, cells: Singles3, plan: Medium) -> tuple[Singles2, Singles2]:
        """The tint says whether the eater is gaining or losing."""
        u, v = cells
        fullest = 0.36 + 0.55 * max(0.0, 0.6 - plan.v_diffusion / plan.u_diffusion) + plan.feed
        return v / fullest, 0.5 + 0.9 * (u * v / (plan.feed + max(plan.kill, 0.01)) - 0.8)

    def start(self, rule: Rule, rows: int, columns: int, rng: np.random.Generator) -> Cells:
        genes = self.named(rule.genes)
        clouds = cloudy((rows, columns), 22 * genes["Du"] ** 0.5, rng)
        sown = clouds > np.quantile(clouds, 1 - genes["sown"])
        strength, barrenness = cloudy((2, rows, columns), 25, rng)
        # Barren ground breaks the first waves into spirals. Whole rings would meet, and all die out.
        food = np.where(barrenness > 0.3, 0.15, 1 - 0.5 * sown)
        return np.array([food, sown * (0.35 + 0.15 * strength).clip(0.15, 0.6)], np.float32)

    def paint(self, cells: Cells, inside: Cells, ink: int | None, rule: Rule, rng: np.random.Generator) -> None:
        eater = rng.random(int(inside.sum())) / 2 if ink is None else np.full(int(inside.sum()), min(ink, 1) / 4)
        cells[inside] = np.column_stack([1 - 2 * eater, eater])

    def rule(self, values: dict[str, float]) -> Rule:
        """Also from Pearson's `f` and `k`."""
        values = {{"f": "feed", "F": "feed", "k": "kill"}.get(name, name): value for name, value in values.items()}
        if "kill" in values:
            kill = values.pop("kill")
            line = float(crescent(super().rule(values).numbers[0]))
            if abs(kill - line) > 0.03:
                raise LabError(f"At that feed, kill must be within 0.03 of {line:.4f}, not {kill:g}.")
            values["excess"] = kill - line
        return super().rule(values)


FAMILY = ReactionDiffusion()
