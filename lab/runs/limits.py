"""When a run ends."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from lab.core.errors import LabError
from lab.engines.contract import MAX_STEPS, AnyEngine


@dataclass(frozen=True)
class Limits:
    """The first limit reached ends a run. Steps, seconds and evaluations count from where the run stands."""

    steps: int | None = None
    seconds: float | None = None
    evaluations: int | None = None
    stop_at: float | None = None
    convergence: bool = False
    # Whether the engine's own `ending` counts. It must not cut a replay short.
    endings: bool = False

    def __post_init__(self) -> None:
        for name, kind in (("steps", Integral), ("seconds", Real), ("evaluations", Integral)):
            value = getattr(self, name)
            if value is not None and not (issubclass(type(value), kind) and 0 <= value < math.inf):
                raise LabError(f"{name} must be a {'whole ' * (kind is Integral)}number of 0 or more, not {value!r}.")
        if self.steps is not None and self.steps > MAX_STEPS:
            raise LabError(f"A run can have up to {MAX_STEPS:.0e} steps.")
        if self.stop_at is not None and not (isinstance(self.stop_at, Real) and math.isfinite(self.stop_at)):
            raise LabError(f"The score to stop at must be a finite number, not {self.stop_at!r}.")

    def for_engine(self, engine: type[AnyEngine] | AnyEngine) -> "Limits":
        """These limits or, if none of them is sure to end the run, the engine's own as well."""
        if not engine.is_search and (self.evaluations is not None or self.stop_at is not None):
            raise LabError(f"{engine.name} is not a search, so it has no score or evaluations. Limit steps or seconds.")
        if (self.steps, self.seconds, self.evaluations) != (None, None, None):
            return self
        target = engine.default_target if self.stop_at is None else self.stop_at
        return replace(self, steps=engine.default_steps, stop_at=target, convergence=True, endings=True)


class Finish:
    """Watches one run approach its limits."""

    def __init__(self, limits: Limits, engine: AnyEngine, seconds: float) -> None:
        self._limits = limits.for_engine(engine)
        standing = engine.standing()
        self._steps, self._seconds, self._evaluations = 0, 0.0, 0
        if engine.steps:  # otherwise the set-up, which scores the first population, counts too
            self._steps, self._seconds = engine.steps, seconds
            self._evaluations = standing.evaluations if standing else 0

    def steps_left(self, engine: AnyEngine) -> int | None:
        return None if self._limits.steps is None else int(self._limits.steps) + self._steps - engine.steps

    def progress(self, engine: AnyEngine, seconds: float) -> float:
        """From 0 to 1, which means stop."""
        limits, standing = self._limits, engine.standing()
        spent = [(engine.steps - self._steps, limits.steps), (seconds - self._seconds, limits.seconds)]
        if engine.steps > self._steps and (
            (limits.convergence and engine.has_converged()) or (limits.endings and engine.ending())
        ):
            return 1.0
        if standing:
            if limits.stop_at is not None and (limits.stop_at - standing.score) * (-1 if engine.maximises else 1) >= 0:
                return 1.0
            spent.append((standing.evaluations - self._evaluations, limits.evaluations))
        return max(min(used / limit, 0.999) if used < limit else 1.0 for used, limit in spent if limit is not None)
