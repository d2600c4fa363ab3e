"""The covariance matrix adaptation evolution strategy, after Hansen's tutorial (2016).

It samples a normal cloud, and moves and reshapes that towards the better half. Once the cloud has collapsed it starts
again elsewhere. With very many dimensions it learns only their scales (Ros and Hansen, 2008).
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.kernels import kernel
from lab.search.optimizer import Changes, Optimizer, Population, Tally
from lab.search.settings import SearchSettings
from lab.search.space import Space, fill_normal

_FULL_DIMENSIONS = 200
_COLLAPSED, _WIDEST = 1e-12, 1e6


@dataclass(kw_only=True)
class Cloud(Population):
    """The covariance is `axes` · `scales`² · `axes`ᵀ, as last worked out. If only scales are learnt, it is one row."""

    centre: Floats
    sigma: float
    covariance: Floats2
    axes: Floats2
    scales: Floats
    path: Floats
    sigma_path: Floats
    age: int


@kernel
def _draw(key: int, values: Floats2) -> None:
    fill_normal(key, values.reshape(-1))


class Strategy(Optimizer[Cloud]):
    def __init__(self, space: Space, size: int, key: int) -> None:
        super().__init__(space, size, key)
        n, self._is_full = space.dimensions, space.dimensions <= _FULL_DIMENSIONS
        weights = math.log((size + 1) / 2) - np.log(np.arange(1, size // 2 + 1))
        self._weights = weights / weights.sum()
        self._mass = mass = 1 / float((self._weights**2).sum())
        haste = 1 if self._is_full else (n + 2) / 3
        self._c_sigma, self._c_path = (mass + 2) / (n + mass + 5), (4 + mass / n) / (n + 4 + 2 * mass / n)
        self._c_one = haste * 2 / ((n + 1.3) ** 2 + mass)
        self._c_many = min(1 - self._c_one, haste * 2 * (mass - 1.75 + 1 / mass) / ((n + 2) ** 2 + mass))
        self._damping = 1 + self._c_sigma + 2 * max(0, math.sqrt((mass - 1) / (n + 1)) - 1)
        self._usual_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
        self._laziness = max(1, int(0.5 / (n * (self._c_one + self._c_many))))

    @staticmethod
    def usual_population(space: Space) -> int:
        return 2 * (4 + int(3 * math.log(space.dimensions)))

    def _fresh(self, centre: Floats, sigma: float) -> dict[str, Any]:
        n = self.space.dimensions
        covariance, axes = (np.eye(n), np.eye(n)) if self._is_full else (np.ones((1, n)), np.empty((0, 0)))
        paths = {"path": np.zeros(n), "sigma_path": np.zeros(n)}
        return {
            "centre": centre,
            "sigma": sigma,
            "covariance": covariance,
            "axes": axes,
            "scales": np.ones(n),
            "age": 0,
        } | paths

    def blank(self, settings: SearchSettings) -> Cloud:
        return Cloud(**self.unscored(), **self._fresh(np.zeros(self.space.dimensions), settings.sigma))

    def begin(self, state: Cloud, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        start = yield from super().begin(state, settings, tally, key)
        return start | {"centre": tally.best.copy()}

    def iterate(self, state: Cloud, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        _draw(key, members := np.empty_like(state.members))
        members *= state.sigma * state.scales
        members = (members @ state.axes.T if self._is_full else members) + state.centre
        drawn = members.copy()
        scores = yield from tally.score(members)
        # It learns from where it drew, so that bounds and rounding do not flatten it. Strays rank a little worse.
        strays = ((drawn - drawn.clip(-self.space.edge, self.space.edge)) ** 2).mean(axis=1) / state.sigma**2
        order = (scores.argsort(kind="stable").argsort() + self.size * strays).argsort(kind="stable")
        cloud = self._adapted(state, (drawn[order[: len(self._weights)]] - state.centre) / state.sigma)
        widths = cloud["sigma"] * cloud["scales"]
        is_flat = state.age > 10 and scores.max() == scores.min() == state.scores.max() < np.inf
        if is_flat or not (_COLLAPSED < widths.max() < min(_WIDEST, 1e7 * widths.min())):
            cloud = self._fresh(self.scattered(state.iterations)[0].copy(), settings.sigma)
        return {"members": members, "scores": scores} | cloud

    def _adapted(self, state: Cloud, steps: Floats2) -> dict[str, Any]:
        mean_step, c_sigma, c_path, age = self._weights @ steps, self._c_sigma, self._c_path, state.age + 1
        whitened = state.axes @ (mean_step @ state.axes / state.scales) if self._is_full else mean_step / state.scales
        sigma_path = (1 - c_sigma) * state.sigma_path + math.sqrt(c_sigma * (2 - c_sigma) * self._mass) * whitened
        length = math.sqrt(sigma_path @ sigma_path) / self._usual_length
        is_calm = length / math.sqrt(1 - (1 - c_sigma) ** (2 * age)) < 1.4 + 2 / (len(mean_step) + 1)
        path = (1 - c_path) * state.path + is_calm * math.sqrt(c_path * (2 - c_path) * self._mass) * mean_step
        rows = np.vstack([path, steps]) * np.sqrt(np.append(self._c_one, self._c_many * self._weights))[:, None]
        kept = 1 - self._c_one - self._c_many + (not is_calm) * self._c_one * c_path * (2 - c_path)
        covariance = kept * state.covariance + (rows.T @ rows if self._is_full else (rows**2).sum(axis=0))
        axes, variances = state.axes, state.scales**2 if self._is_full else covariance[0]
        if self._is_full and age % self._laziness == 0:
            variances, axes = np.linalg.eigh(covariance)
        return {
            "centre": state.centre + state.sigma * mean_step,
            "sigma": state.sigma * math.exp(min(1.0, c_sigma / self._damping * (length - 1))),
            "covariance": covariance,
            "axes": np.ascontiguousarray(axes),
            "scales": np.sqrt(np.maximum(variances, 1e-300)),
            "path": path,
            "sigma_path": sigma_path,
            "age": age,
        }

    def welcome(self, state: Cloud, neighbour: Cloud) -> Cloud:
        """The cloud moves half way to a migrant that beats all its members."""
        if neighbour.scores.min() < state.scores.min():
            state = replace(state, centre=(state.centre + neighbour.members[neighbour.scores.argmin()]) / 2)
        return super().welcome(state, neighbour)

    def is_sound(self, state: Cloud) -> bool:
        return super().is_sound(state) and min(state.sigma, state.scales.min()) > 0 <= state.age
