"""The model file. `docs/files.md` describes it; a change to it needs a new version, and a migration from the old."""

import json
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from lab.core.errors import LabError, excerpt, listing
from lab.core.state import within
from lab.engines.train.model import Description, Model
from lab.engines.train.settings import LEAST_ROWS_A_LEVEL
from lab.engines.train.trainers import Trainer
from lab.engines.train.units import Network, Units
from lab.formats.archive import open_archive, write_archive

FORMAT, VERSION = "nature-lab-model", 2
_WHAT = "a Nature Lab model"
_DESCRIPTION, _DESCRIPTION_BYTES = "model.json", 256 * 2**20
_LARGEST_PARAMETER = 1e100
# Format 1 put every unit on a row, so a few tell.
_UNITS_CHECKED = 4


class _Header(BaseModel, defer_build=True):
    format: str
    version: int


class _Contents(_Header):
    model: Description


def check_holds_no_row(model: Model, trainer: Trainer) -> None:
    """Format 1 put units on rows, and some settings keep text that few rows share."""
    task = trainer.preparation.task
    for column in task.inputs:
        if not (levels := task.table.columns[column].levels):
            continue
        codes = task.table.values[:, column]
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels))
        rare = {level for level, count in zip(levels, counts, strict=True) if count < LEAST_ROWS_A_LEVEL}
        if rare.intersection(model.description.columns[column].levels or []):
            raise LabError(
                f"This model holds values of {excerpt(task.table.names[column])} that only a few rows share. "
                f"Set Preparation to Full and Rows a text value to {LEAST_ROWS_A_LEVEL} or more, and train it again; "
                "then it can be saved without them."
            )
    rows = trainer.rows(trainer.split.unlocked)
    varies = np.ptp(rows, axis=0) > 0
    units = Network.of(model.shape, model.parameters).units
    whole = np.flatnonzero((units.slopes[:, varies] != 0).all(axis=1) & varies.any())[:_UNITS_CHECKED]
    nearest = Units(units.slopes[whole], units.offsets[whole]).squared_distances(rows).argmin(axis=1)
    gaps = np.abs(units.offsets[whole] - units.slopes[whole] * rows[nearest])[:, varies]
    if (gaps <= 1e-12 * np.abs(units.slopes[whole][:, varies])).all(axis=1).any():
        raise LabError(
            "This network is from an earlier Nature Lab, which centred its units on rows of the table. "
            "Train it again; then it can be saved without them."
        )


def text_listed(model: Model) -> str:
    """What someone who is handed the file can read of the table's text."""
    sentences = []
    if columns := [column.name for column in model.description.columns if column.levels]:
        sentences.append(
            f"It lists the values of {listing(columns, len(columns))} that {LEAST_ROWS_A_LEVEL} or more rows share, "
            "with figures about them."
        )
    if model.description.outcome.classes:
        sentences.append(
            f"It names the classes of {excerpt(model.description.columns[model.description.target].name)}."
        )
    return " ".join(sentences)


def write_model(path: Path, model: Model) -> None:
    contents = _Contents(format=FORMAT, version=VERSION, model=model.description)
    write_archive(path, {_DESCRIPTION: json.dumps(contents.model_dump(), indent=1), "parameters": model.parameters})


def is_model(path: Path) -> bool:
    """Whatever its name."""
    with open_archive(path, "a Nature Lab file or model") as archive:
        return _DESCRIPTION in archive.names


def read_model(path: Path) -> Model:
    with open_archive(path, _WHAT) as archive:
        text = archive.data(_DESCRIPTION, _DESCRIPTION_BYTES) if _DESCRIPTION in archive.names else b""
        try:
            header = _Header.model_validate_json(text)
        except ValidationError:
            raise LabError(f"it is a zip file, but not {_WHAT}.") from None
        if header.format != FORMAT or header.version < 1:
            raise LabError(f"it is not {_WHAT}.")
        if header.version > VERSION:
            raise LabError(
                f"it is from a newer Nature Lab (model format {header.version}; this reads up to {VERSION}). "
                "Please upgrade."
            )
        parameters = archive.array("parameters")
        if parameters.dtype != float or parameters.ndim != 1:
            raise LabError("its network is damaged.")
        model = Model(_Contents.model_validate_json(text).model, parameters)
        # The kernels do not check indices.
        is_whole = model.shape.units > 0 and model.shape.parameters == len(parameters)
        if not (is_whole and within(parameters, -_LARGEST_PARAMETER, _LARGEST_PARAMETER)):
            raise LabError("its network is damaged.")
        return model
