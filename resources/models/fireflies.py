import numpy as np

import lab

WIDTH, HEIGHT = 56, 28


class Fireflies(lab.Model):
    """Each firefly flashes by its own clock, and shifts that clock a little towards those of its neighbours.

    With no leader, the flashes gather into waves and spirals. Take the pull to 0 and they drift apart again.
    Click to startle some.
    """

    pull: float = lab.setting(0.06, "Pull", low=0, high=0.4, live=True, gene=True)
    variety: float = lab.setting(0.05, "Clocks differ", low=0, high=0.5, live=True, gene=True)
    pace: float = lab.setting(0.05, "Pace", low=0, high=0.6, live=True, gene=True)
    count: int = lab.setting(6000, "Fireflies", low=10, high=100_000)

    def setup(self, rng):
        self.places = rng.random((self.count, 2)) * (WIDTH, HEIGHT)
        self.clocks = rng.uniform(0, 2 * np.pi, self.count)
        self.haste = rng.normal(0, 1, self.count)

    def step(self, rng):
        self.places = (self.places + rng.normal(0, self.pace, self.places.shape)) % (WIDTH, HEIGHT)
        # A clock is an arrow that turns. Each firefly sees the sum of those in the nine squares around it.
        x, y = self.places.astype(int).T % [[WIDTH], [HEIGHT]]
        seen = np.zeros((HEIGHT, WIDTH), complex)
        np.add.at(seen, (y, x), np.exp(1j * self.clocks))
        for axis in (0, 1):
            seen = seen + np.roll(seen, 1, axis) + np.roll(seen, -1, axis)
        nudge = self.pull * np.sin(np.angle(seen[y, x]) - self.clocks)
        self.clocks = (self.clocks + 0.12 * (1 + self.variety * self.haste) + nudge) % (2 * np.pi)

    def metrics(self):
        return {"in step": abs(np.exp(1j * self.clocks).mean())}

    def picture(self):
        light = np.exp(-self.clocks)
        colours = ["#17301f", "#8fc63d", "#f6ff9e"]
        return lab.Points(self.places, values=light, colours=colours, size=3 + 5 * light, region=(0, WIDTH, 0, HEIGHT))

    def click(self, x, y, rng):
        near = np.hypot(*(self.places - (x, y)).T) < 5
        self.clocks[near] = rng.uniform(0, 2 * np.pi, near.sum())
