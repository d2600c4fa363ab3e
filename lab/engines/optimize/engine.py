import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.core.errors import LabError, excerpt, unknown
from lab.core.settings import OWN, choice_of
from lab.core.state import Arrays
from lab.core.threads import finish
from lab.engines.contract import Engine
from lab.engines.inputs import Input, code_input
from lab.engines.optimize import landscape
from lab.engines.optimize.frames import LandscapeFrame, LandscapeViewport, landscape_frame
from lab.engines.optimize.settings import OptimizeSettings
from lab.engines.optimize.standard import FUNCTIONS
from lab.engines.protocols import Automatic, Calling, Listing, ReadingInput, Searching
from lab.engines.racing import as_racer
from lab.search.methods import make_optimizer
from lab.search.optimizer import Population, chosen_stop_rules
from lab.search.stopping import Patience, Progress, StopRule
from lab.usercode.code import Code, split_name

_USUAL_PATIENCE = 500


@dataclass
class OptimizeState:
    racers: dict[str, Population]


class Optimization(Engine[OptimizeSettings, LandscapeViewport], ReadingInput, Calling, Searching, Automatic, Listing):
    """The least, or greatest, value of a standard test function or of your own."""

    name = "optimize"
    settings_type = OptimizeSettings
    viewport_type = LandscapeViewport
    resizable = (f"{OWN}.",)
    input_help = f"a standard function ({', '.join(FUNCTIONS)}), or your own as FILE.py:FUNCTION"

    @classmethod
    def read(cls, name: str) -> Input:
        if name.lower() in FUNCTIONS:
            return Input(name.lower(), {}, built_in=True)
        if ".py" not in name.lower():
            raise unknown("function", name, FUNCTIONS)
        if not split_name(name)[1]:
            raise LabError(f"Name a function as FILE.py:FUNCTION, not as {excerpt(name)}.")
        return code_input(Code.of(name))

    @classmethod
    def from_function(cls, function: Callable[..., Any]) -> Input:
        return code_input(Code.of(function))

    @classmethod
    def accepts(cls, source: Input) -> bool:
        return not source.arrays and (source.name in FUNCTIONS or not source.built_in)

    def __init__(self, settings: OptimizeSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.landscape = self._survey()
        self.maximises = self.landscape.space.maximising
        self._racers = {
            choice_of(name): make_optimizer(name, self.landscape.space, settings, seed) for name in settings.optimizers
        }
        self.state: OptimizeState = OptimizeState({name: racer.blank(settings) for name, racer in self._racers.items()})
        self._has_met_function = source is None or source.built_in
        self._notes: list[str] = []
        # The user's program waits for the first step, where it can be stopped.
        if self._has_met_function and OWN not in self._racers:
            finish(self.work())

    def _survey(self) -> landscape.Landscape:
        source, settings = self.source, self.settings
        if source and not source.built_in:
            return landscape.program_landscape(source.name, source.needed_code, settings)
        if not source and (settings.function == "formula" or settings.formula):
            return landscape.formula_landscape(settings)
        if (settings.maximise, settings.bounds) != (False, OptimizeSettings().bounds):
            raise LabError("A standard function has its own bounds, and is minimised. For others, give a formula.")
        return landscape.standard_landscape(source.name if source else settings.function, settings, self.seed)

    def automatic(self) -> dict[str, int]:
        first, *others = self._racers.values()
        return ({} if others else {"population": first.size}) | {"patience": _USUAL_PATIENCE}

    def is_sound(self) -> bool:
        return all(racer.is_sound(self.state.racers[name]) for name, racer in self._racers.items())

    def _check_function(self) -> Generator[None, None, None]:
        """A saved run holds only its function's name, and the function may have been edited since."""
        leader = min(self.state.racers.values(), key=lambda state: state.best_score)
        if leader.best_score < math.inf:
            (score,) = yield from self.landscape.score(leader.best[None])
            if not math.isclose(score, leader.best_score, rel_tol=1e-9):
                self._notes.append(
                    f"Your function now gives {self._own_score(score):.7g} at the best point so far, where it gave "
                    f"{self._own_score(leader.best_score):.7g}. Unless it is noisy, it has changed, and this run's "
                    "scores mix the two. Start a new run."
                )
        self._has_met_function = True

    def notes(self) -> list[str]:
        return list(self._notes)

    def work(self) -> Generator[str | None, None, None]:
        if not self._has_met_function:
            yield from self._check_function()
        states = {}
        for name, racer in self._racers.items():
            states[name] = yield from as_racer(
                name, racer.advance(self.state.racers[name], self.settings, self.landscape.score)
            )
        self.state.racers = states

    def _own_score(self, score: float) -> float:
        return (-score if self.maximises else score) if score < math.inf else math.nan

    def metrics(self) -> dict[str, float]:
        metrics = {}
        for name, state in self.state.racers.items():
            metrics[f"{name}.best"], metrics[f"{name}.mean"] = (
                self._own_score(state.best_score),
                self._own_score(state.mean),
            )
            metrics[f"{name}.evaluations"] = state.evaluations
        return metrics

    def progress(self) -> Progress:
        racers = [state.progress for state in self.state.racers.values()]
        best = self._own_score(min(each.best for each in racers))
        return Progress(best, sum(each.evaluations for each in racers), min(each.stall for each in racers))

    def stop_rules(self) -> list[StopRule]:
        return chosen_stop_rules(self.settings, self.state.racers.values())

    def usual_stop_rules(self) -> list[StopRule]:
        return [Patience(self.settings.patience or _USUAL_PATIENCE)]

    def result(self) -> dict[str, Any]:
        name, leader = min(self.state.racers.items(), key=lambda item: item[1].best_score)
        best, optimum = self.landscape.real(leader.best[None])[0].tolist(), self.landscape.optimum
        known = {} if optimum is None else {"optimum": self.landscape.real(np.array([optimum]))[0].tolist()}
        name = self.settings.optimizers[-1] if name == OWN else name
        return {"optimizer": name, "best": best if leader.best_score < math.inf else None} | known

    def members(self) -> Arrays:
        parts = [
            (str(method), part)
            for method, (name, racer) in zip(self.settings.optimizers, self._racers.items(), strict=True)
            for _, part in racer.parts(self.state.racers[name])
        ]
        points = self.landscape.real(np.vstack([part.members for _, part in parts]))
        return {
            "optimizer": np.concatenate([np.full(len(part.scores), method) for method, part in parts]),
            **{f"x{number}": column for number, column in enumerate(points.T, 1)},
            "score": np.array([self._own_score(score) for _, part in parts for score in part.scores]),
        }

    def frame(self, viewport: LandscapeViewport) -> LandscapeFrame:
        racers = {name: (racer, self.state.racers[name]) for name, racer in self._racers.items()}
        return landscape_frame(viewport, self.landscape, racers, self.settings)
