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
