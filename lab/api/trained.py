"""A trained model from a file, and predictions."""

from typing import TYPE_CHECKING, Any

from lab.api.arguments import File, as_path, as_reading, as_rows, checking_arguments, checking_methods, warn
from lab.core.errors import LabError
from lab.formats.predictions import Predictions

if TYPE_CHECKING:
    from lab.engines.protocols import Predicting
    from lab.engines.train.model import Model


@checking_arguments
def load_model(path: File) -> "TrainedModel":
    """The model in a file from `--model-out` or `write("model-out", …)`."""
    from lab.engines.train.model_file import read_model  # other experiments start sooner without it

    return TrainedModel(read_model(as_path(path)))


def predictions_of(model: "Model | Predicting", table: object, reading: dict[str, Any]) -> Predictions:
    predictions = model.predict(as_rows(table), as_reading(reading))
    for note in predictions.notes:
        warn(note)
    return predictions


def probabilities_in(predictions: Predictions) -> dict[str, list[float]]:
    if not predictions.probabilities:
        raise LabError("Only a network for classes gives probabilities, and only with its `probabilities` setting on.")
    return dict(predictions.probabilities)


@checking_methods
class TrainedModel:
    """Made by `load_model`."""

    def __init__(self, model: "Model") -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<trained model: {self._model.description.summary}>"

    @property
    def inputs(self) -> list[str]:
        """The columns that a table must have."""
        return [column.name for column in self._model.inputs]

    def predict(self, table: Any, **reading: Any) -> list[str] | list[float]:
        """What it says of each row of a table: a file, a DataFrame, a dict of columns or an array."""
        return predictions_of(self._model, table, reading).values

    def probabilities(self, table: Any, **reading: Any) -> dict[str, list[float]]:
        """For each class, its probability in each row of a table."""
        return probabilities_in(predictions_of(self._model, table, reading))
