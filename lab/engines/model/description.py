"""What a model declares. It is stored with a run, which can so be opened without running its code."""

import keyword
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError, create_model

from lab.core.errors import LabError, excerpt
from lab.core.settings import Settings, setting
from lab.core.state import Arrays

MAX_SETTINGS = 100
_KINDS = {"bool": bool, "int": int, "float": float, "str": str}
# Flags of the command line and arguments of `lab.start` that every experiment has.
_TAKEN = (
    *("steps", "seconds", "evaluations", "stop_at", "threads", "json", "save", "image", "record", "curves", "pixels"),
    *("fps", "overwrite", "seed", "preset", "input", "engine", "source", "help", "panes", "gene_change"),
)
_Limit = Annotated[float, Field(ge=-1e300, le=1e300)] | None


class Declared(BaseModel, frozen=True, defer_build=True, allow_inf_nan=False):
    name: Annotated[str, Field(max_length=100)]
    kind: Literal["bool", "int", "float", "str"]
    default: bool | int | float | str
    label: str
    help: str
    low: _Limit
    high: _Limit
    live: bool
    gene: bool
    choices: dict[str, str]

    def field(self, *, is_bred: bool) -> tuple[type, Any]:
        """For pydantic. A gene that `is_bred` only says where breeding starts."""
        name = self.name
        if name in _TAKEN or name[:1] == "_" or hasattr(Settings, name) or keyword.iskeyword(name):
            raise LabError(f"The lab uses the name {name} itself. Call that setting something else.")
        if not name.isidentifier():
            raise LabError(f"{excerpt(name)} is no name for a setting.")
        low, high = (self.low, self.high) if self.kind in ("int", "float") else (None, None)
        if self.kind in ("int", "float") and (low is None or high is None or low >= high):
            raise LabError(f"The setting {name} needs a number as its default, and a low that is below its high.")
        if self.kind == "int" and low is not None and high is not None:
            low, high = int(low), int(high)
        if self.gene and self.kind == "str" and not self.choices:
            raise LabError(f"The setting {name} is free text, so it cannot be a gene. Give it choices.")
        choices = self.choices if self.kind == "str" else None
        details: dict[str, Any] = {"low": low, "high": high, "live": self.live and not is_bred, "choices": choices}
        return _KINDS[self.kind], setting(self.default, self.label, help=self.help or self.label, **details)


class Description(BaseModel, frozen=True, defer_build=True):
    """`text` is a hash of the file, by which a saved run knows that it has been edited."""

    name: str
    explanation: str
    takes_clicks: bool
    settings: Annotated[list[Declared], Field(max_length=MAX_SETTINGS)]
    text: str = ""

    @classmethod
    def checked(cls, values: dict[str, Any]) -> "Description":
        try:
            return cls.model_validate(values)
        except ValidationError as failure:
            _, *place = failure.errors()[0]["loc"]
            if not place:
                raise LabError(f"A model can have up to {MAX_SETTINGS} settings.") from None
            name = values["settings"][place[0]]["name"]
            raise LabError(f"The setting {name} needs finite numbers for its default, low and high.") from None

    def arrays(self) -> Arrays:
        return {"description": np.frombuffer(self.model_dump_json().encode(), np.uint8)}

    @staticmethod
    def of(arrays: Arrays) -> "Description":
        return _parsed(arrays["description"].tobytes())

    @property
    def genes(self) -> list[Declared]:
        return [each for each in self.settings if each.gene]

    def settings_type(self, base: "type[ModelSettings]") -> "type[ModelSettings]":
        return _settings_type(base, self.model_dump_json(include={"settings"}))


class _Declarations(BaseModel, defer_build=True):
    settings: list[Declared]


@lru_cache(maxsize=64)
def _parsed(text: bytes) -> Description:
    return Description.model_validate_json(text)


class ModelSettings(Settings):
    """Each model has its own subclass, which is made from its description."""

    model_config = Settings.model_config | {"protected_namespaces": ()}
    _recipe: ClassVar[tuple[type, str]]
    _breeds: ClassVar[bool] = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has no such class until it makes one."""
        return _remade, (*self._recipe, self.model_dump())


# One class for each list of settings, because instances of different classes are never equal.
@lru_cache(maxsize=1024)
def _settings_type(base: type[ModelSettings], declarations: str) -> type[ModelSettings]:
    fields: dict[str, Any] = {
        each.name: each.field(is_bred=each.gene and base._breeds)
        for each in _Declarations.model_validate_json(declarations).settings
    }
    kind: type[ModelSettings] = create_model("ModelSettings", __base__=base, **fields)
    kind._recipe = base, declarations
    try:
        kind()
    except ValidationError as failure:
        wrong = kind.declared()[str(failure.errors()[0]["loc"][0])]
        raise LabError(f"The default of {wrong.name} must be {wrong.allowed}, not {wrong.default!r}.") from None
    return kind


def _remade(base: type[ModelSettings], declarations: str, values: dict[str, Any]) -> ModelSettings:
    return _settings_type(base, declarations)(**values)
