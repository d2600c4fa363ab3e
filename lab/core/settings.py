"""Settings are declared once; forms, flags, validation and the reference page all read the declaration."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator

from lab.core.errors import LabError, excerpt, unknown
from lab.core.numbers import describe_range, plain_number

# What a choice of the user's own code is called in `shown_if`, and in the names of curves and arrays.
OWN = "own"
_CODE_NAME = re.compile(r"[^/\\]+\.py:\w+|python:[\w<>]+", re.IGNORECASE)


class CodeName(str):
    """A choice that names the user's own code, such as mine.py:Climber. Only the name is ever stored.

    So one that comes from a file has no `code`, and can run nothing until the user has named it too.
    """

    code: Any = None

    @property
    def name(self) -> str:
        return self.rpartition(":")[2]

    def __eq__(self, other: object) -> bool:
        theirs = getattr(other, "code", None)
        is_edited = self.code and theirs and self.code.fingerprint != theirs.fingerprint
        return str.__eq__(self, other) is True and not is_edited

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def choice_of(value: Any) -> Any:
    return OWN if isinstance(value, CodeName) else value


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    default: Any
    low: float | None
    high: float | None
    unit: str
    live: bool
    folded: bool
    choices: Mapping[str, str]
    shown_if: Mapping[str, tuple[object, ...]]
    zero_means: str
    code: str
    name: str = ""
    kind: Any = str

    def text(self, value: Any) -> str:
        """A value as the form would show it."""
        if self.kind is bool:
            return "on" if value else "off"
        if isinstance(value, CodeName):
            return value.name
        if self.kind is str:
            return self.choices.get(value) or excerpt(value, 12)
        return self.zero_means if self.zero_means and not value else f"{value:,.7g}"

    @property
    def default_text(self) -> str:
        return f"{self.default:g}" if self.kind is float else str(self.default).lower() or "none"

    @property
    def allowed(self) -> str:
        """The values it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices) + (", or your own as FILE.py:NAME" if self.code else "")
        if self.kind is bool:
            return "true or false"
        if self.low is None or self.high is None:
            return "text"
        return describe_range(self.low, self.high, whole=self.kind is int)


def setting(
    default: Any,
    label: str,
    *,
    help: str,
    low: float | None = None,
    high: float | None = None,
    unit: str = "",
    live: bool = False,
    folded: bool = False,
    choices: Mapping[str, str] | None = None,
    shown_if: Mapping[str, tuple[object, ...]] | None = None,
    zero_means: str = "",
    code: str = "",
) -> Any:
    """Declare a field of a `Settings` model.

    A `live` setting acts on a running engine; any other restarts it. The form tucks a `folded` one away, and hides one
    whose `shown_if` other settings have none of the listed values. `choices` maps each value to its label.
    With a role for `code`, such as "crossover", the choice can also be the user's own.
    """
    declared = Field(default, ge=low, le=high)
    if choices:
        declared.metadata.append(WrapValidator(partial(_check_choice, choices, code)))
    declared.metadata.append(
        Setting(label, help, default, low, high, unit, live, folded, choices or {}, shown_if or {}, zero_means, code)
    )
    return declared


def _check_choice(choices: Mapping[str, str], code: str, value: object, as_text: Callable[[object], str]) -> str:
    if code and isinstance(value, CodeName):
        return value
    if code and _CODE_NAME.fullmatch(as_text(value)):
        return CodeName(value)
    if as_text(value) not in choices:
        raise AssertionError  # `checked` says what is allowed
    return as_text(value)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True)

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        return {
            name: replace(item, name=name, kind=info.annotation)
            for name, info in cls.model_fields.items()
            for item in info.metadata
            if isinstance(item, Setting)
        }

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> Self:
        """Build from values or their text, or raise a `LabError` about the first bad one."""
        numeric = {name: setting.kind is int for name, setting in cls.declared().items() if setting.low is not None}
        typed = {
            name: plain_number(value, whole=numeric[name])
            for name, value in values.items()
            if name in numeric and isinstance(value, str)
        }
        try:
            return cls.model_validate({**values, **typed})
        except ValidationError as failure:
            error = failure.errors()[0]
            if error["type"] == "value_error":
                raise LabError(str(error["ctx"]["error"])) from None
            name = str(error["loc"][0])
            if name not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields) from None
            raise LabError(f"{name} must be {cls.declared()[name].allowed}, not {excerpt(values[name])}.") from None

    def changed(self, changes: Mapping[str, object]) -> Self:
        return self.checked({**vars(self), **changes})

    def code_names(self) -> list[CodeName]:
        return [value for value in vars(self).values() if isinstance(value, CodeName)]

    @classmethod
    def like(cls, name: str, **differences: Any) -> Any:
        """Declare a field of another model as one of this model's, but for some arguments of `setting`."""
        own = ("name", "kind", "code")
        arguments = {key: value for key, value in vars(cls.declared()[name]).items() if key not in own}
        return setting(**arguments | differences)

    @classmethod
    def defaults(cls, names: Iterable[str]) -> dict[str, Any]:
        return {name: cls.model_fields[name].default for name in names}

    def spelt_out(self) -> Self:
        """For the form: with whatever one setting implies for the others."""
        return self

    def giving_way(self, name: str, value: object) -> dict[str, object]:
        """The further changes that an edit in the window needs, so that it is not refused."""
        return {}
