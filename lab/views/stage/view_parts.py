"""The parts of a canvas's view that a saved run keeps, such as its zoom, layers and selection."""

from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QComboBox

Index = Annotated[int, Field(ge=0, lt=2**31)]
Coordinate = Annotated[float, Field(ge=-1e150, le=1e150)]


class Attribute(NamedTuple):
    """One of the canvas's, with the type that a value from a file must have."""

    name: str
    kind: Any


ViewPart = QAbstractButton | QAction | QComboBox | Attribute


def value_of(canvas: object, part: ViewPart) -> Any:
    """As JSON has it."""
    if isinstance(part, Attribute):
        value = getattr(canvas, part.name)
        return list(value) if isinstance(value, tuple) else value
    return part.currentData() if isinstance(part, QComboBox) else part.isChecked()


def set_value(canvas: object, part: ViewPart, value: Any) -> None:
    """A value that makes no sense here is passed over."""
    if isinstance(part, Attribute):
        with suppress(ValidationError):
            setattr(canvas, part.name, TypeAdapter(part.kind).validate_python(value))
    elif isinstance(part, QComboBox):
        if isinstance(value, str) and part.findData(value) >= 0:
            part.setCurrentIndex(part.findData(value))
    elif isinstance(value, bool):
        part.setChecked(value)
