"""Files as a user would write them."""

FIRE = '''\
import numpy as np

import lab


class Fire(lab.Model):
    """Lightning starts <b>fires</b>
    in a growing forest."""

    growth: float = lab.setting(0.01, "Growth", low=0, high=0.1, live=True, gene=True)
    size: int = lab.setting(30, "Size", low=8, high=1000)

    def setup(self, rng):
        self.cells = np.zeros((self.size, self.size), np.uint8)
        self.steps = 0

    def step(self, rng):
        self.steps += 1
        self.cells[self.cells == 2] = 0
        self.cells[rng.random(self.cells.shape) < self.growth] = 1
        # more

    def metrics(self):
        return {"trees": (self.cells == 1).mean(), "fire": (self.cells == 2).sum()}

    def picture(self):
        return lab.Grid(self.cells, colours=["black", "green", "orange"])

    def click(self, x, y):
        self.cells[y, x] = 2
'''
MORE_LINE = 21

METHODS = """\
import numpy as np

import lab


class Climber(lab.Optimizer):
    def setup(self, rng, low, high):
        self.best, self.score, self.reach = rng.uniform(low, high), np.inf, (high - low) / 4

    def ask(self, rng):
        return self.best + rng.normal(size=(8, len(self.best))) * self.reach

    def tell(self, points, scores):
        self.reach = self.reach * (1.3 if scores.min() < self.score else 0.8)
        if scores.min() < self.score:
            self.best, self.score = points[scores.argmin()], scores.min()


def uniform(mother, father, rng):
    return np.where(rng.random(len(mother)) < 0.5, mother, father)


def jiggle(genome, rng):
    return genome + rng.normal(0, 0.05, len(genome))


def pick(scores, count, rng):
    return rng.choice(scores.argsort()[: len(scores) // 4 + 1], count)


def ordered(mother, father, rng):
    start = list(mother[: rng.integers(len(mother))])
    return start + [city for city in father if city not in start]


def reverse(genome, rng):
    first, last = sorted(rng.integers(len(genome) + 1, size=2))
    genome[first:last] = genome[first:last][::-1].copy()
    return genome
"""


def fire_with(*lines):
    """With more at the end of its step."""
    return FIRE.replace("# more", "\n        ".join(lines))


def telltale(text, folder):
    """The code leaves a file `ran` in the folder as soon as any of it runs."""
    return f"{text}\nopen({str(folder / 'ran')!r}, 'w').close()\n"
