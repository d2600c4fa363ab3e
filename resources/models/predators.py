import numpy as np

import lab

EMPTY, PREY, PREDATOR = 0, 1, 2
SIDES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


class Predators(lab.Model):
    """Rabbits breed into empty ground. Foxes breed by eating them, and starve.

    Each patch booms and crashes, so waves of foxes chase the rabbits across the field, and both curves swing.
    Make the foxes hardier. Do they do better? Click to let some loose.
    """

    breeding: float = lab.setting(0.6, "Rabbits breed", low=0.05, high=1, live=True, gene=True)
    hunting: float = lab.setting(0.9, "Foxes catch", low=0.2, high=1, live=True, gene=True)
    starving: float = lab.setting(0.07, "Foxes starve", low=0.01, high=0.4, live=True, gene=True)
    size: int = lab.setting(160, "Size", low=8, high=2000)

    def setup(self, rng):
        self.field = rng.choice(3, (self.size, 2 * self.size), p=[0.88, 0.1, 0.02]).astype(np.uint8)

    def step(self, rng):
        # Each place meets one of its four neighbours.
        around = [np.roll(self.field, side, (0, 1)) for side in SIDES]
        side = rng.integers(4, size=self.field.shape, dtype=np.uint8)
        met = sum((side == number) * each for number, each in enumerate(around))
        luck = rng.random(self.field.shape, np.float32)
        born = (self.field == EMPTY) & (met == PREY) & (luck < self.breeding)
        eaten = (self.field == PREY) & (met == PREDATOR) & (luck < self.hunting)
        starved = (self.field == PREDATOR) & (luck < self.starving)
        self.field[born] = PREY
        self.field[eaten] = PREDATOR
        self.field[starved] = EMPTY

    def metrics(self):
        return {"rabbits": (self.field == PREY).sum(), "foxes": (self.field == PREDATOR).sum()}

    def picture(self):
        return lab.Grid(self.field, colours={"empty": "#101820", "rabbits": "#5fb8c9", "foxes": "#f07f3c"})

    def click(self, x, y):
        self.field[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = PREDATOR
