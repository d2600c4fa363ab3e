import numpy as np

import lab


class MyModel(lab.Model):
    """Walkers wander about, and are pulled back to where they began.

    This text is shown beside the picture. Change anything in the file and save it, and the window runs it again.
    """

    # Each setting gets a control. A live one acts at once, and any other starts a new run. A gene can be bred.
    pace: float = lab.setting(0.5, "Pace", low=0, high=2, live=True, gene=True)
    pull: float = lab.setting(0.002, "Pull home", low=0, high=0.05, live=True, gene=True)
    walkers: int = lab.setting(2000, "Walkers", low=1, high=50_000)

    def setup(self, rng):
        # The arrays and numbers that you put on self are the state, which the lab saves and rewinds.
        self.places = np.zeros((self.walkers, 2))

    def step(self, rng):
        # Draw every random number from rng, so that the same seed gives the same run.
        self.places += rng.normal(0, self.pace, self.places.shape) - self.pull * self.places

    def metrics(self):
        # These are plotted under the picture.
        return {"spread": self.places.std()}

    def picture(self):
        # Return lab.Points, lab.Lines or lab.Grid, or a list of them.
        # A grid looks like this: lab.Grid(self.cells, colours=["black", "green", "orange"])
        distances = np.hypot(*self.places.T)
        return lab.Points(self.places, values=distances, colours=["gold", "crimson"], region=(-40, 40, -25, 25))

    def click(self, x, y):
        # You can leave this out. Here a click moves a tenth of the walkers.
        self.places[::10] = x, y
