"""An engine with a clock and curves. The window, the command line and Python all drive engines through this."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any

from lab.core.kernels import load_kernels
from lab.engines import engine_class
from lab.engines.contract import Intervention
from lab.runs.curves import Curves
from lab.runs.limits import Finish, Limits
from lab.runs.setup import Setup


class Run:
    def __init__(self, setup: Setup) -> None:
        load_kernels(engine_class(setup.engine).__module__)
        began = perf_counter()
        self.setup = setup
        self.engine = setup.build()
        metrics = self.engine.metrics()
        self.seconds = perf_counter() - began
        # Metrics named like "ga.best" belong to a racer, which gets a clock of its own.
        self._racer_seconds = {f"{name.partition('.')[0]}.seconds": 0.0 for name in metrics if "." in name}
        self.curves = Curves(["step", "seconds", *metrics, *self._racer_seconds])
        self._record(metrics)

    def present_setup(self) -> Setup:
        """The set-up with the live settings as they now are."""
        return replace(self.setup, settings=self.engine.settings)

    def _record(self, metrics: dict[str, float]) -> None:
        self.curves.add({"step": self.engine.steps, "seconds": self.seconds, **metrics, **self._racer_seconds})

    def slices(self) -> Iterator[None]:
        """One step, with pauses at which it may be dropped. Only the time between the pauses is counted."""
        began = perf_counter()
        for racer in self.engine.slices():
            spent = perf_counter() - began
            self.seconds += spent
            if racer:
                self._racer_seconds[f"{racer}.seconds"] += spent
            yield
            began = perf_counter()
        metrics = self.engine.metrics()
        self.seconds += perf_counter() - began
        self._record(metrics)

    def apply(self, intervention: Intervention) -> None:
        self.engine.apply(intervention)

    def advance(self, limits: Limits, carry_on: Callable[[float], bool] = lambda progress: True) -> None:
        """Step until a limit is reached, or until `carry_on`, which is told the progress at each pause, says no."""
        finish = Finish(limits, self.engine, self.seconds)
        while (progress := finish.progress(self.engine, self.seconds)) < 1:
            for _ in self.slices():
                if not carry_on(progress):
                    return

    def result(self) -> dict[str, Any]:
        engine, standing = self.engine, self.engine.standing()
        return {
            "engine": engine.name,
            "seed": engine.seed,
            "steps": engine.steps,
            "seconds": self.seconds,
            "digest": engine.digest(),
            **({"score": standing.score, "evaluations": standing.evaluations} if standing else {}),
            **engine.result(),
        }
