"""The GA with edge assembly crossover, and `auto`, which leads up to it."""

from collections.abc import Iterator

import numpy as np

from lab.core.streams import subkey
from lab.core.threads import sliced
from lab.engines.tsp.assembly import breed, gather
from lab.engines.tsp.building import NO_LIMIT
from lab.engines.tsp.moves import polish
from lab.engines.tsp.solvers.base import Solver
from lab.engines.tsp.solvers.single import LinKernighan
from lab.search.stopping import Patience

_CARELESSNESS = 0.25
_ROUNDS, _MOST_GENES = (30, 100, 200, 400), 3_000_000
# Cities times members that a step of about 15 ms can seed, and can breed.
_SEEDED_GENES, _BRED_GENES = 20_000, 300_000


class Assembly(Solver):
    """A round breeds new tours until they stop gaining. The best of earlier rounds then joins them for a last push.

    `stage` is twice the rounds finished, plus 1 during that push. `count` is the round's generations.
    """

    usual_population = 100
    patience = Patience(15)
    most_cities = 30_000
    reverses = True

    @property
    def members(self) -> int:
        return max(2, self.population)

    def work(self) -> Iterator[None]:
        return self.evolve(1)

    def evolve(self, generations: int) -> Iterator[None]:
        state = self.state
        if self.patience.is_spent(state.stall):
            self._move_on()
        if len(state.tours) < self.members:
            yield from self._seed()
            return
        land, rng, tours, lengths = self.land, self.rng(), state.tours, state.lengths
        near = (yield from self.terrain.neighbours(land)).candidates
        herd, born = gather(tours, lengths), np.empty(len(tours), np.int64)
        for generation in range(generations):
            yield
            heirs = herd._replace(tours=np.empty_like(tours), where=np.empty_like(tours), lengths=lengths.copy())
            order, key, cost = rng.permutation(len(tours)), subkey(self.key, generation), 45 * land.size + 10_000
            yield from sliced(
                breed, len(tours), cost, land, near, herd, order, self.settings.children, key, heirs, born
            )
            # A generation in which no child is kept counts for five.
            idleness = 5 if np.array_equal(heirs.lengths, herd.lengths) else 1
            state.stall = 0 if heirs.lengths.min() < herd.lengths.min() else state.stall + idleness
            state.count += 1
            state.evaluations += max(1, int(born.sum()))
            if self.patience.is_spent(state.stall) or generation + 1 == generations:
                self.keep(heirs.tours, heirs.lengths)
                return
            herd = heirs._replace(columns=np.ascontiguousarray(heirs.where.T))

    def _move_on(self) -> None:
        state = self.state
        if state.stage % 2 == 0 and state.length < state.lengths.min() - self.land.grain:
            state.tours = state.tours.copy()
            state.lengths = state.lengths.copy()
            state.tours[::2], state.lengths[::2] = self.terrain.twinned(state.best[None]), state.length
            state.stage += 1
        else:
            state.tours = state.tours[:0]
            state.lengths = state.lengths[:0]
            state.count = 0
            state.stage += 2 - state.stage % 2
        state.stall = 0

    def _seed(self) -> Iterator[None]:
        state, land = self.state, self.land
        around = yield from self.terrain.neighbours(land)
        count = min(self.members - len(state.tours), max(2, _SEEDED_GENES // land.size))
        tours, lengths = np.empty((count, land.size), np.int32), np.empty(count)
        yield from sliced(polish, count, 900 * land.size, land, around, _CARELESSNESS, self.key, tours, lengths)
        if state.seeded and not state.age:
            tours[0], lengths[0] = self.terrain.twinned(state.best[None])[0], state.length
        state.evaluations += count
        self.keep(np.vstack([state.tours.reshape(-1, land.size), tours]), np.append(state.lengths, lengths))

    def has_converged(self) -> bool:
        return self.state.stage >= 2

    def activity(self) -> str:
        state = self.state
        doing = f"generation {state.count:,}" if state.count else f"{len(state.tours):,} of {self.members:,} tours made"
        return f"round {state.stage // 2 + 1}, {doing}"


class Automatic(Assembly, LinKernighan):
    """Greedy edge, then Lin-Kernighan, then rounds of edge assembly with ever more members.

    It is good whenever it is stopped, so it need not know how long it has.
    """

    usual_population = 1
    most_cities = LinKernighan.most_cities

    @property
    def members(self) -> int:
        return min(_ROUNDS[min(self.state.stage // 2, len(_ROUNDS) - 1)], _MOST_GENES // self.land.size)

    @property
    def is_kicking(self) -> bool:
        return len(self.state.tours) < 2

    def work(self) -> Iterator[None]:
        state, size = self.state, self.land.size
        # The larger the map, the longer edge assembly takes to catch up.
        kicks = NO_LIMIT if size > Assembly.most_cities else max(50, size * size // 5000) - state.count
        if not state.age:
            yield from self.begin("greedy")
            yield
        if self.is_kicking and kicks > 0:
            yield from self.improve(NO_LIMIT, kicks)
            return
        if self.is_kicking:
            state.tours = state.tours[:0]
            state.lengths = state.lengths[:0]
            state.count = 0
        yield from self.evolve(max(1, _BRED_GENES // (self.members * max(size, 300))))

    def has_converged(self) -> bool:
        size = self.land.size
        if size > Assembly.most_cities:
            return self.state.count >= size
        return self.state.stage >= (4 if size <= 5000 else 2)

    def activity(self) -> str:
        if self.is_kicking:
            return f"Lin-Kernighan, {self.state.count:,} kicks" if self.state.age else ""
        if self.has_converged():
            return f"done; now only trying for luck, round {self.state.stage // 2 + 1}"
        return f"edge assembly, {super().activity()}"
