import numpy as np

import lab

WELL, ILL, IMMUNE = 0, 1, 2
WIDTH, HEIGHT = 200, 100


class Epidemic(lab.Model):
    """People wander about a town. Anyone who shares a square with the ill may catch it, and is immune for a while.

    Slow the people down to flatten the curve. Let immunity fade, and the illness returns in waves.
    Click to start an outbreak.
    """

    catching: float = lab.setting(0.3, "Catching", low=0, high=1, live=True, gene=True)
    days: float = lab.setting(30.0, "Days ill", low=1, high=100, live=True, gene=True)
    fading: float = lab.setting(0.001, "Immunity fades", low=0, high=0.02, live=True, gene=True)
    pace: float = lab.setting(0.3, "Pace", low=0, high=2, live=True, gene=True)
    people: int = lab.setting(20_000, "People", low=10, high=200_000)

    def setup(self, rng):
        self.places = rng.random((self.people, 2)) * (WIDTH, HEIGHT)
        self.health = np.zeros(self.people, np.uint8)
        self.click(WIDTH / 3, HEIGHT / 2)

    def step(self, rng):
        self.places = (self.places + rng.normal(0, self.pace, self.places.shape)) % (WIDTH, HEIGHT)
        squares = self.places.astype(int) @ (1, WIDTH + 1)
        ill_here = np.bincount(squares, self.health == ILL)[squares]
        luck = rng.random(self.people)
        falls_ill = (self.health == WELL) & (luck < self.catching * ill_here)
        recovers = (self.health == ILL) & (luck < 1 / self.days)
        self.health[(self.health == IMMUNE) & (luck < self.fading)] = WELL
        self.health[falls_ill] = ILL
        self.health[recovers] = IMMUNE

    def metrics(self):
        return dict(zip(["well", "ill", "immune"], np.bincount(self.health, minlength=3), strict=True))

    def picture(self):
        colours = {"well": "#4a86c0", "ill": "#ff6f4d", "immune": "#4d6b58"}
        return lab.Points(self.places, values=self.health, colours=colours, size=3.5, region=(0, WIDTH, 0, HEIGHT))

    def click(self, x, y):
        self.health[np.hypot(*(self.places - (x, y)).T).argsort()[:10]] = ILL
