"""Settings are declared once; forms, flags, validation and the reference page all read the declaration."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lab.core.errors import LabError, excerpt, unknown
from lab.core.numbers import describe_range, plain_number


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
    name: str = ""
    kind: Any = str

    def text(self, value: Any) -> str:
        """A value as the form would show it."""
        if self.kind is bool:
            return "on" if value else "off"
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
            return "one of " + ", ".join(self.choices)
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
) -> Any:
    """Declare a field of a `Settings` model.

    A `live` setting acts on a running engine; any other restarts it. The form tucks a `folded` one away, and hides one
    whose `shown_if` other settings have none of the listed values. `choices` maps each value to its label.
    """
    declared = Field(default, ge=low, le=high, pattern=f"^({'|'.join(choices)})$" if choices else None)
    declared.metadata.append(
        Setting(label, help, default, low, high, unit, live, folded, choices or {}, shown_if or {}, zero_means)
    )
    return declared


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
        return self.checked({**self.model_dump(), **changes})

    @classmethod
    def like(cls, name: str, **differences: Any) -> Any:
        """Declare a field of another model as one of this model's, but for some arguments of `setting`."""
        arguments = {key: value for key, value in vars(cls.declared()[name]).items() if key not in ("name", "kind")}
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
