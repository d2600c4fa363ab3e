from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints, Ints2
from lab.core.errors import unknown
from lab.core.settings import setting
from lab.core.state import digest, within
from lab.core.streams import generator
from lab.engines.contract import Engine, Input, Slices, Standing
from lab.engines.train import network, painting
from lab.engines.train.data import Dataset, iris
from lab.engines.viewport import Viewport
from lab.search.colony import AntColony
from lab.search.genetic import Genetic
from lab.search.optimizer import Optimizer, Population
from lab.search.settings import SearchSettings
from lab.search.swarm import Swarm

OPTIMIZERS: dict[str, type[Optimizer]] = {"ga": Genetic, "pso": Swarm, "aco": AntColony}
_REGION_SIDE = 200


class TrainSettings(SearchSettings):
    units: int = setting(5, "RBF units", low=1, high=50, help="How many Gaussian units the network has")


@dataclass
class TrainState:
    racers: dict[str, Population]


@dataclass(frozen=True)
class TrainViewport(Viewport):
    """The two input columns to draw."""

    across: int = 2
    up: int = 3


@dataclass(frozen=True)
class Verdict:
    """What one trainer's best network makes of the data. `confusion` is [true class][predicted class]."""

    score: float
    regions: Image
    outputs: Floats2
    predicted: Ints
    confusion: Ints2


@dataclass(frozen=True)
class TrainFrame:
    data: Dataset
    across: int
    up: int
    verdicts: dict[str, Verdict]


class Training(Engine[TrainSettings, TrainViewport]):
    """An RBF network that learns to classify, trained by a GA, a swarm or an ant colony."""

    name = "train"
    settings_type = TrainSettings
    viewport_type = TrainViewport
    input_help = "the data set: iris (the default)"
    is_search = True
    default_steps = 2000
    default_target = 0.05

    @classmethod
    def read(cls, name: str) -> Input:
        if name.lower() != "iris":
            raise unknown("data set", name, ["iris"])
        return iris()

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return digest(source.arrays) == digest(iris().arrays)

    def is_sound(self) -> bool:
        # A failed evaluation leaves an infinite score, but never as the best.
        return all(
            within(array, 0, np.inf) if name.endswith("scores") else within(array, -1e300, 1e300)
            for name, array in self.arrays().items()
        )

    def __init__(self, settings: TrainSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.data = data = Dataset.of(source or iris())
        self.shape = network.Shape(len(data.columns), settings.units, len(data.classes))
        inputs, targets = data.normalise(data.values), np.eye(len(data.classes))[data.labels]
        self._examples = network.Examples(network.blocked(inputs), network.blocked(targets), len(inputs))
        # Each method has its own stream, so it runs the same course alone as in a race.
        self._racers = {
            name: method(self.shape.parameters, settings, generator(seed, stream))
            for stream, (name, method) in enumerate(OPTIMIZERS.items())
            if settings.optimizer in (name, "race")
        }
        self.state: TrainState = TrainState({name: racer.state for name, racer in self._racers.items()})
        self._plane: tuple[tuple[int, int], Floats2] | None = None
        for _ in self.work():
            pass

    def work(self) -> Slices:
        rounds: list[tuple[Optimizer, Floats2, Floats]] = []
        for name, racer in self._racers.items():
            yield from (name for _ in self._play_round(racer, rounds))
            yield name
        for racer, candidates, scores in rounds:
            racer.tell(candidates, scores)

    def _play_round(self, racer: Optimizer, rounds: list[tuple[Optimizer, Floats2, Floats]]) -> Slices:
        candidates = yield from racer.ask(self.settings)
        scores = np.empty(len(candidates))
        yield from network.score(self.shape, candidates, self._examples, scores)
        rounds.append((racer, candidates, scores))

    def metrics(self) -> dict[str, float]:
        metrics = {}
        for name, racer in self._racers.items():
            metrics[f"{name}.best"] = racer.state.best_score
            metrics[f"{name}.mean"] = racer.mean_score()
            metrics[f"{name}.evaluations"] = racer.state.evaluations
        return metrics

    def _leader(self) -> str:
        return min(self.state.racers, key=lambda name: self.state.racers[name].best_score)

    def standing(self) -> Standing:
        leader = self.state.racers[self._leader()]
        evaluations = sum(racer.evaluations for racer in self.state.racers.values())
        return Standing(leader.best_score, evaluations)

    def _outputs(self, racer: Population) -> Floats2:
        return network.respond(self.shape, racer.best, self._examples.inputs, self._examples.rows)

    def _confusion(self, predicted: Ints) -> Ints2:
        classes = self.shape.outputs
        return np.bincount(self.data.labels * classes + predicted, minlength=classes**2).reshape(classes, classes)

    def result(self) -> dict[str, Any]:
        leader = self._leader()
        confusion = self._confusion(self._outputs(self.state.racers[leader]).argmax(axis=0))
        return {
            "optimizer": leader,
            "accuracy": float(confusion.trace() / confusion.sum()),
            "confusion": confusion.tolist(),
            "parameters": self.state.racers[leader].best.tolist(),
        }

    def frame(self, viewport: TrainViewport) -> TrainFrame:
        axes = viewport.across, viewport.up
        if self._plane is None or self._plane[0] != axes:
            self._plane = axes, network.blocked(self.data.normalise(self.data.plane(*axes, _REGION_SIDE)))
        verdicts = {}
        for name, racer in self.state.racers.items():
            over_plane = network.respond(self.shape, racer.best, self._plane[1], _REGION_SIDE**2)
            regions = painting.regions(over_plane, _REGION_SIDE, viewport.palette)
            outputs = self._outputs(racer)
            predicted = outputs.argmax(axis=0)
            verdicts[name] = Verdict(racer.best_score, regions, outputs, predicted, self._confusion(predicted))
        return TrainFrame(self.data, *axes, verdicts)
