"""Particle swarm optimisation."""

from dataclasses import dataclass, replace

import numpy as np

from lab.core.arrays import Floats, Floats2
from lab.core.machine.kernels import kernel, lean
from lab.core.streams import derive
from lab.core.threads import spread
from lab.search.islands import exchange
from lab.search.optimizer import Changes, Optimizer, Population, Tally
from lab.search.settings import SearchSettings
from lab.search.space import two_uniforms


@lean
def next_velocity(velocity: float, to_own: float, to_swarm: float, r1: float, r2: float, pulls: Floats) -> float:
    """`pulls` are the inertia, c1, c2 and the speed limit."""
    velocity = pulls[0] * velocity + pulls[1] * r1 * to_own + pulls[2] * r2 * to_swarm
    return float(min(max(velocity, -pulls[3]), pulls[3]))


@kernel
def _fly(
    start: int,
    stop: int,
    places: Floats2,
    velocities: Floats2,
    own_bests: Floats2,
    best: Floats,
    pulls: Floats,
    edge: float,
    key: int,
    new_places: Floats2,
    new_velocities: Floats2,
) -> None:
    for particle in range(start, stop):
        own = derive(key, particle)
        for axis in range(len(best)):
            place, (r1, r2) = places[particle, axis], two_uniforms(own, axis)
            to_own, to_swarm = own_bests[particle, axis] - place, best[axis] - place
            velocity = next_velocity(velocities[particle, axis], to_own, to_swarm, r1, r2, pulls)
            new_places[particle, axis] = min(max(place + velocity, -edge), edge)
            # It rebounds gently from an edge, or whole swarms would stick there.
            new_velocities[particle, axis] = velocity if abs(place + velocity) <= edge else -0.5 * velocity


@kernel
def _remember(places: Floats2, scores: Floats, own_bests: Floats2, own_scores: Floats) -> None:
    for particle in range(len(places)):
        if scores[particle] < own_scores[particle]:
            own_scores[particle] = scores[particle]
            for axis in range(places.shape[1]):
                own_bests[particle, axis] = places[particle, axis]


@dataclass(kw_only=True)
class Particles(Population):
    velocities: Floats2
    own_bests: Floats2
    own_scores: Floats


class Swarm(Optimizer[Particles]):
    def blank(self, settings: SearchSettings) -> Particles:
        start, velocities = self.unscored(), 2 * self.scattered(0)
        if settings.printed_start:
            start["members"], velocities = (start["members"] + 1) / 2, (velocities + 2) / 4
        return Particles(
            **start, velocities=velocities, own_bests=start["members"].copy(), own_scores=start["scores"].copy()
        )

    def begin(self, state: Particles, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        start = yield from super().begin(state, settings, tally, key)
        return start | {"own_bests": start["members"].copy(), "own_scores": start["scores"].copy()}

    def iterate(self, state: Particles, settings: SearchSettings, tally: Tally, key: int) -> Changes:
        pulls = np.array([settings.inertia, settings.own_pull, settings.swarm_pull, settings.speed_limit or 1e30])
        places, velocities = np.empty_like(state.members), np.empty_like(state.members)
        edge = min(self.space.edge, settings.position_limit or np.inf)
        old = state.members, state.velocities, state.own_bests, state.best
        spread(_fly, range(self.size), 2 * self.space.dimensions, *old, pulls, edge, key, places, velocities)
        scores = yield from tally.score(places)
        _remember(places, scores, own_bests := state.own_bests.copy(), own_scores := state.own_scores.copy())
        return {
            "members": places,
            "scores": scores,
            "velocities": velocities,
            "own_bests": own_bests,
            "own_scores": own_scores,
        }

    def migrate(self, state: Particles, neighbour: Particles) -> Particles:
        places, migrants = exchange(state.own_scores, neighbour.own_scores)
        state = replace(
            state, **{name: getattr(state, name).copy() for name in ("members", "scores", "own_bests", "own_scores")}
        )
        state.members[places] = state.own_bests[places] = neighbour.own_bests[migrants]
        state.scores[places] = state.own_scores[places] = neighbour.own_scores[migrants]
        return state
