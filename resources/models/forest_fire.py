import numpy as np

import lab

GROUND, TREE, FIRE = 0, 1, 2


class ForestFire(lab.Model):
    """Trees grow at random, and lightning now and then sets one alight. Fire spreads to the trees around.

    Nobody tunes the forest, yet it keeps returning to a density at which fires come in every size.
    Click to start a fire, or turn the lightning down and wait for a great one.
    """

    growth: float = lab.setting(0.009, "Growth", low=0, high=0.05, live=True, gene=True)
    lightning: float = lab.setting(0.06, "Strikes a step", low=0, high=2, live=True, gene=True)
    spread: float = lab.setting(0.9, "Spread", low=0.3, high=1, live=True, gene=True)
    size: int = lab.setting(200, "Size", low=8, high=2000)

    def setup(self, rng):
        self.cells = (rng.random((self.size, 2 * self.size)) < 0.5).astype(np.uint8)
        self.glow = np.zeros(self.cells.shape, np.float32)

    def step(self, rng):
        near = burning = self.cells == FIRE
        for axis in (0, 1):
            near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
        luck = rng.random(self.cells.shape, np.float32)
        struck = luck < self.lightning / self.cells.size
        catches = (self.cells == TREE) & (struck | near & (luck < self.spread))
        self.cells[(self.cells == GROUND) & (luck < self.growth)] = TREE
        self.cells[burning] = GROUND
        self.cells[catches] = FIRE
        self.glow = np.where(catches, 1, self.glow * 0.9)

    def metrics(self):
        return {"trees": (self.cells == TREE).mean(), "fire": (self.cells == FIRE).mean()}

    def picture(self):
        forest = lab.Grid(self.cells, colours={"ground": "#17221a", "trees": "#2f8050", "fire": "#ff9d3c"})
        embers = np.where(self.glow > 0.1, self.glow, np.nan)
        return [forest, lab.Grid(embers, colours=["#17221a", "#8a1c0c", "#ff7a1a", "#fff3b0"])]

    def click(self, x, y):
        self.cells[y, x] = FIRE
        self.glow[y, x] = 1
