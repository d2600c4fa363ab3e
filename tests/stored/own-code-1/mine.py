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
