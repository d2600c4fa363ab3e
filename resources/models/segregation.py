import numpy as np

import lab


def neighbours(cells):
    """For each house, how many of the eight around it are True."""
    rows = cells.astype(np.int8) + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
    return rows + np.roll(rows, 1, 1) + np.roll(rows, -1, 1) - cells


class Segregation(lab.Model):
    """Thomas Schelling's town. A family moves to an empty house if too few of its neighbours are like it.

    Even a mild wish sorts the town into districts far purer than anyone asked for.
    Raise the wish a little at a time, and watch for the point at which nobody can settle.
    """

    wish: float = lab.setting(0.55, "Alike wanted", low=0, high=1, live=True, gene=True)
    empty: float = lab.setting(0.1, "Empty houses", low=0.01, high=0.6, gene=True)
    groups: int = lab.setting(2, "Groups", low=2, high=4, gene=True)
    size: int = lab.setting(100, "Size", low=8, high=1000)

    def setup(self, rng):
        self.town = rng.integers(1, self.groups + 1, (self.size, 2 * self.size), np.uint8)
        self.town[rng.random(self.town.shape) < self.empty] = 0

    def alike(self):
        """The share of each family's neighbours that are of its own group."""
        same = sum(neighbours(self.town == group) * (self.town == group) for group in range(1, self.groups + 1))
        return same / np.maximum(neighbours(self.town > 0), 1)

    def step(self, rng):
        movers = rng.permutation(np.flatnonzero((self.town > 0) & (self.alike() < self.wish)))
        vacant = rng.permutation(np.flatnonzero(self.town == 0))
        count = min(len(movers), len(vacant) // 10 + 1, len(vacant))
        self.town.flat[vacant[:count]] = self.town.flat[movers[:count]]
        self.town.flat[movers[:count]] = 0

    def metrics(self):
        alike = self.alike()[self.town > 0]
        return {"alike": alike.mean(), "unhappy": (alike < self.wish).mean()}

    def picture(self):
        return lab.Grid(self.town, colours=["#10151d", "#3f8fc5", "#f0b24a", "#d1607d", "#52b79a"])
