"""Which inputs matter: how much worse the answers get when one input is shuffled among the rows."""

from collections.abc import Sequence

import numpy as np

from lab.core.arrays import Floats
from lab.core.streams import generator
from lab.engines.train import network
from lab.engines.train.trainers import Trainer

_MOST_INPUTS = 64
_ROWS = (64, 4000)
_NANOSECONDS = 2e8


def permutation_importance(networks: Sequence[tuple[Trainer, Floats]]) -> dict[str, float]:
    """The rise in squared error, as a share of the outcome's variance, on each trainer's graded rows. Largest first.

    Of a very wide table, only the inputs that the first network is most sensitive to are tried.
    """
    names = _suspects(*networks[0])
    rises = dict.fromkeys(names, 0.0)
    variance = 0.0
    rng = generator(0)
    for trainer, vector in networks:
        preparation = trainer.preparation
        cost = network.cost(trainer.shape(len(vector)), 1000) / 1000 * (len(names) + 1) * len(networks)
        count = int(np.clip(_NANOSECONDS / cost, _ROWS[0], _ROWS[1] / len(networks)))
        # A few rows are each taken several times, so that the luck of one shuffle does not count.
        rows = np.resize(rng.permutation(trainer.graded), count)
        inputs, targets = trainer.rows(rows), preparation.targets(rows)
        error = ((trainer.respond(vector, inputs).T - targets) ** 2).mean()
        variance += float(preparation.targets(trainer.split.unlocked).var(axis=0).mean())
        order = rng.permutation(count)
        for name, features in preparation.features.by_input(preparation.task.table).items():
            if name in rises:
                shuffled = inputs.copy()
                shuffled[:, features] = inputs[:, features][order]
                rises[name] += float(((trainer.respond(vector, shuffled).T - targets) ** 2).mean() - error)
    ranked = sorted(rises, key=lambda name: -rises[name])
    return {name: rises[name] / (variance or 1.0) for name in ranked if np.isfinite(rises[name])}


def _suspects(trainer: Trainer, vector: Floats) -> list[str]:
    groups = trainer.preparation.features.by_input(trainer.preparation.task.table)
    if len(groups) <= _MOST_INPUTS:
        return list(groups)
    sensitivities = np.abs(vector[: trainer.inputs]) * trainer.rows(trainer.split.fit[:500]).std(axis=0)
    return sorted(groups, key=lambda name: -sensitivities[groups[name]].max())[:_MOST_INPUTS]
