from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.lesson import sine
from lab.engines.lesson.elitism import Elitism, ElitismFrame
from lab.engines.lesson.picking import Picking, PickingFrame
from lab.engines.lesson.settings import LessonSettings
from lab.engines.protocols import Stopping
from lab.engines.viewport import Viewport
from lab.search.stopping import StopRule, When

LessonFrame = sine.SineFrame | PickingFrame | ElitismFrame
_TOPICS: dict[str, type[sine.Sine | Picking | Elitism]] = {"sine": sine.Sine, "selection": Picking, "elitism": Elitism}
_USUAL_STEPS = 100


class Lesson(Engine[LessonSettings, Viewport], Stopping):
    """A genetic algorithm one operation at a time, the four selections side by side, and elitism on and off."""

    name = "lesson"
    settings_type = LessonSettings
    viewport_type = Viewport

    def __init__(self, settings: LessonSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self.state: sine.Sine | Picking | Elitism = _TOPICS[settings.topic].new(settings, seed)

    def is_sound(self) -> bool:
        return self.state.is_sound()

    def adjusted(self) -> None:
        if isinstance(self.state, Picking):
            self.state.totals[:] = 0

    def work(self) -> Slices:
        yield None
        self.state.step(self.settings, self.seed, self.steps)

    def metrics(self) -> dict[str, float]:
        return self.state.metrics()

    def stop_rules(self) -> list[StopRule]:
        is_solved = isinstance(self.state, sine.Sine) and self.metrics()["best"] > sine.TARGET
        return [When(is_solved, f"A member's fitness has passed {sine.TARGET}, so the search ends here.")]

    def usual_stop_rules(self) -> list[StopRule]:
        return [When(not isinstance(self.state, sine.Sine) and self.steps >= _USUAL_STEPS)]

    def frame(self, viewport: Viewport) -> LessonFrame:
        return self.state.frame(self.settings, self.seed)
