"""Which inputs matter: how much worse the answers get when one input is shuffled among the rows."""

from collections.abc import Sequence

import numpy as np

from lab.core.arrays import Floats
from lab.core.streams import generator
from lab.engines.train import network
from lab.engines.train.lanes import Lane

_MOST_INPUTS = 64
_ROWS = (64, 4000)
_NANOSECONDS = 2e8


def permutation_importance(networks: Sequence[tuple[Lane, Floats]]) -> dict[str, float]:
    """The rise in squared error, as a share of the outcome's variance, on each lane's graded rows. Largest first.

    Of a very wide table, only the inputs that the first network is most sensitive to are tried.
    """
    names = _suspects(*networks[0])
    rises = dict.fromkeys(names, 0.0)
    variance = 0.0
    rng = generator(0)
    for lane, vector in networks:
        preparation = lane.preparation
        cost = network.cost(lane.shape(len(vector)), 1000) / 1000 * (len(names) + 1) * len(networks)
        count = int(np.clip(_NANOSECONDS / cost, _ROWS[0], _ROWS[1] / len(networks)))
        # A few rows are each taken several times, so that the luck of one shuffle does not count.
        rows = np.resize(rng.permutation(lane.graded), count)
        inputs, targets = lane.rows(rows), preparation.targets(rows)
        error = ((lane.respond(vector, inputs).T - targets) ** 2).mean()
        variance += float(preparation.targets(lane.split.unlocked).var(axis=0).mean())
        order = rng.permutation(count)
        for name, features in preparation.features.by_input(preparation.task.table).items():
            if name in rises:
                shuffled = inputs.copy()
                shuffled[:, features] = inputs[:, features][order]
                rises[name] += float(((lane.respond(vector, shuffled).T - targets) ** 2).mean() - error)
    ranked = sorted(rises, key=lambda name: -rises[name])
    return {name: rises[name] / (variance or 1.0) for name in ranked if np.isfinite(rises[name])}


def _suspects(lane: Lane, vector: Floats) -> list[str]:
    groups = lane.preparation.features.by_input(lane.preparation.task.table)
    if len(groups) <= _MOST_INPUTS:
        return list(groups)
    sensitivities = np.abs(vector[: lane.inputs]) * lane.rows(lane.split.fit[:500]).std(axis=0)
    return sorted(groups, key=lambda name: -sensitivities[groups[name]].max())[:_MOST_INPUTS]
