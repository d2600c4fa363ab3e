import numpy as np

import lab


class Frost(lab.Model):
    """Diffusion-limited growth. Specks of vapour wander at random, and freeze where they touch the ice.

    Tips catch more specks than hollows do, so they branch, as frost, coral and lightning do.
    Lower the stickiness for thicker arms. Click to plant another seed.
    """

    sticking: float = lab.setting(1.0, "Stickiness", low=0.02, high=1, live=True, gene=True)
    swirl: float = lab.setting(0.0, "Swirl", low=0, high=0.5, live=True, gene=True)
    vapour: float = lab.setting(0.26, "Vapour", low=0.1, high=0.5, gene=True)
    size: int = lab.setting(220, "Size", low=20, high=1000)

    def setup(self, rng):
        self.specks = rng.uniform(0, self.size, (2, int(self.vapour * self.size**2)))
        self.frozen_at = np.full((self.size, self.size), np.nan)
        self.is_sticky = np.zeros((self.size, self.size), bool)
        self.age = 0
        self.click(self.size // 2, self.size // 2)

    def step(self, rng):
        self.age += 1
        for _ in range(3):
            outwards = self.specks - self.size / 2
            around = outwards[::-1] * [[-1], [1]] / (np.hypot(*outwards) + 1)
            self.specks = (self.specks + rng.uniform(-1.2, 1.2, outwards.shape) + self.swirl * around) % self.size
            x, y = self.specks.astype(int) % self.size
            freezes = self.is_sticky[y, x] & np.isnan(self.frozen_at[y, x]) & (rng.random(len(x)) < self.sticking)
            self.click(x[freezes], y[freezes])
            self.specks = self.specks[:, ~freezes]

    def metrics(self):
        return {"ice": np.isfinite(self.frozen_at).sum()}

    def picture(self):
        ice = lab.Grid(self.frozen_at, colours=["#ffffff", "#6fd3ff", "#3f6fe0", "#d77fe8"], limits=(0, self.age))
        return [lab.Points(*self.specks, colour="#4a6a94", size=1.5, opacity=0.6), ice]

    def click(self, x, y):
        self.frozen_at[y, x] = self.age
        for across, down in [(-1, 0), (1, 0), (0, -1), (0, 1)]:
            self.is_sticky[(y + down) % self.size, (x + across) % self.size] = True
