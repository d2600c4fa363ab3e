import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.core.errors import LabError
from lab.core.state import Arrays
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.model.description import Description, ModelSettings
from lab.engines.model.examples import FIRST
from lab.engines.model.instance import Instance
from lab.engines.model.painting import Drawing, paint
from lab.engines.model.reading import ReadingModel, named_input, notes_on_edits
from lab.engines.snapshots import Snapshot
from lab.engines.viewport import Viewport
from lab.usercode.layers import Layer
from lab.usercode.stepping import Move


class Click(Intervention):
    """On a grid, a column and a row."""

    x: int | float
    y: int | float

    @property
    def gesture(self) -> str:
        return "click"


@dataclass(frozen=True)
class ModelFrame(Drawing):
    """With no picture, `blank` says why."""

    metrics: list[str]
    takes_clicks: bool
    blank: str
    has_code: bool


class Modelling(Engine[ModelSettings, Viewport], ReadingModel):
    """A model of your own: a class that inherits from `lab.Model`. Its settings are those that it declares."""

    name = "model"
    settings_type = ModelSettings
    viewport_type = Viewport
    interventions = (Click,)
    is_free_form = True

    def __init__(self, settings: ModelSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._model = source or named_input(FIRST)
        self._described = Description.of(self._model.arrays)
        self._instance = Instance(self._model, self._move(0))
        if self._instance.has_code:
            self._instance.start()

    def _move(self, step: int, click: tuple[float, float] | None = None) -> Move:
        return Move(vars(self.settings), (self.seed,), step, click)

    def work(self) -> Slices:
        yield None
        self._instance.make(self._move(self.steps + 1))

    def react(self, intervention: Intervention) -> None:
        assert isinstance(intervention, Click)
        if not self._described.takes_clicks:
            raise LabError(f"{self._described.name} has no method click(self, x, y).")
        self._instance.make(self._move(self.steps, (intervention.x, intervention.y)))

    def metrics(self) -> dict[str, float]:
        return {name: value if math.isfinite(value) else math.nan for name, value in self._instance.metrics.items()}

    def result(self) -> dict[str, Any]:
        return {name: None if math.isnan(value) else value for name, value in self.metrics().items()}

    def notes(self) -> list[str]:
        return [*notes_on_edits(self._model), *self._instance.notes]

    def frame(self, viewport: Viewport) -> ModelFrame:
        layers: list[Layer] = []
        if self._instance.has_code:
            layers = self._instance.picture(vars(self.settings))
            blank = (
                ""
                if layers
                else f"{self._described.name} has drawn nothing. Its method picture(self) says what to show."
            )
        else:
            blank = f"The picture needs {self._model.name}."
        drawing = vars(paint(layers, viewport))
        return ModelFrame(
            **drawing,
            metrics=list(self.metrics()),
            takes_clicks=self._described.takes_clicks,
            blank=blank,
            has_code=self._instance.has_code,
        )

    def arrays(self) -> Arrays:
        return {"steps": np.asarray(self.steps), **self._instance.arrays()}

    def restore(self, snapshot: Snapshot) -> None:
        self._instance.restore({name: array for name, array in snapshot.arrays.items() if name != "steps"})
        self.settings = snapshot.settings  # type: ignore[assignment]
        self.steps = snapshot.steps

    def is_sound(self) -> bool:
        """No kernel reads the state, and the model's own errors are caught."""
        return True
