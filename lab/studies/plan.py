"""A study as its user writes it, in a TOML file, a Python call or the Compare tab."""

import tomllib
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lab.core.errors import LabError, excerpt, unknown
from lab.core.resources import resource_text
from lab.engines.catalogue import Value
from lab.formats.files import naming, read_text
from lab.runs.limits import Limits
from lab.runs.own_code import MODEL, is_model
from lab.runs.setup import MAX_SEED
from lab.usercode.code import names_code

MAX_RUNS, MAX_CASES = 200_000, 10_000
BUDGETS = ("evaluations", "steps", "seconds")
MAX_BYTES = 2**20
_Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


def _key(default: Any, wanted: str, **rules: Any) -> Any:
    return Field(default, description=wanted, **rules)


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    title: str = _key("", "text")
    note: str = _key("", "text")
    engine: str = Field(description="the name of an engine")
    input: str | list[str] = _key([], "a name or a list of names")
    preset: str | None = _key(None, "the name of a preset")
    seeds: Annotated[int, Field(ge=1)] | Annotated[list[_Seed], Field(min_length=1)] = _key(
        10, "a whole number of 1 or more, or a list of seeds"
    )
    evaluations: int | None = _key(None, "a whole number of 1 or more", ge=1)
    steps: int | None = _key(None, "a whole number of 0 or more", ge=0)
    seconds: float | None = _key(None, "a number above 0", gt=0)
    target: float | None = _key(None, "a number")
    stop_at: float | None = _key(None, "a number")
    measure: str = _key("", "the name of a result")
    baseline: bool = _key(False, "true or false")
    settings: dict[str, Value] = _key({}, "a table with one value for each setting. Lists go under [vary]")
    vary: dict[str, list[Value] | Value] = _key({}, "a table with a list or a range for each setting")
    cases: list[dict[str, Value]] = _key([], "tables written [[cases]], with one value for each setting")

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(_tidied(values))
        except ValidationError as failure:
            error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
            name = str(error["loc"][0])
            if name not in cls.model_fields:
                raise unknown("key", name, cls.model_fields, otherwise="Settings go under [settings].") from None
            if error["type"] == "missing":
                raise LabError('A study needs an engine, such as engine = "optimize".') from None
            raise LabError(
                f"{name} must be {cls.model_fields[name].description}; it has {excerpt(error['input'])}."
            ) from None

    def changed(self, **changes: Any) -> Self:
        return self.checked(self.model_dump() | changes)

    @property
    def inputs(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) else self.input

    def with_code_renamed(self, rename: Callable[[str], str]) -> Self:
        """Changes each setting that names a file of code."""

        def renamed(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: each if name == "name" else renamed(each) for name, each in value.items()}
            return (
                list(map(renamed, value)) if isinstance(value, list) else rename(value) if names_code(value) else value
            )

        return self.changed(**renamed({"settings": self.settings, "vary": self.vary, "cases": self.cases}))

    @property
    def code_names(self) -> list[str]:
        """All the files of code that it names."""
        found = list(filter(names_code, self.inputs))

        def note(name: str) -> str:
            found.append(name)
            return name

        self.with_code_renamed(note)
        return list(dict.fromkeys(found))

    @property
    def seed_list(self) -> range | list[int]:
        return range(self.seeds) if isinstance(self.seeds, int) else list(dict.fromkeys(self.seeds))

    @property
    def limits(self) -> Limits:
        return Limits(self.steps, self.seconds, self.evaluations, self.stop_at, endings=True)

    @property
    def goal(self) -> float | None:
        """The score that counts as success."""
        return self.stop_at if self.target is None else self.target

    def as_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(self.model_dump(exclude_defaults=True) | {"seeds": self.seeds})


def _names_tidied(table: Any) -> Any:
    """Names may be written as on the command line, and in either case."""
    if not isinstance(table, Mapping):
        return table
    tidy = {str(name).strip().lower().replace("-", "_"): value for name, value in table.items()}
    if len(tidy) < len(table):
        raise LabError("One name is given twice, in two spellings.")
    return tidy


def _tidied(values: Mapping[str, Any]) -> dict[str, Any]:
    tidy = {name: _names_tidied(value) for name, value in _names_tidied(values).items()}
    if isinstance(engine := tidy.get("engine"), str) and is_model(engine.strip()):
        if tidy.get("input"):
            raise LabError("A model takes no input.")
        tidy |= {"engine": MODEL, "input": engine.strip()}
    elif isinstance(engine, str):
        tidy["engine"] = tidy["engine"].strip().lower()
    if isinstance(cases := tidy.get("cases"), list):
        tidy["cases"] = [_names_tidied(case) for case in cases]
    if isinstance(vary := tidy.get("vary"), dict) and "input" in vary:
        if tidy.get("input"):
            raise LabError("input is given twice: at the top and under [vary].")
        tidy["input"] = vary.pop("input")
    return tidy


def _parse(text: str) -> Plan:
    try:
        return Plan.checked(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise LabError(f"this is not valid TOML: {error}.") from None
    except RecursionError:
        raise LabError("its lists are nested too deeply.") from None


def shipped_studies() -> dict[str, Plan]:
    names = sorted(file.name for file in files("lab_resources").joinpath("studies").iterdir())
    return {name.removesuffix(".toml"): _parse(resource_text(f"studies/{name}")) for name in names}


def read_plan(path: Path) -> Plan:
    """From a file, or by the name of a shipped study."""
    if not path.suffix and not path.is_file():
        if (plan := shipped_studies().get(str(path))) is None:
            raise unknown("study or file", str(path), shipped_studies())
        return plan
    text = read_text(path, MAX_BYTES)
    with naming(path):
        return _parse(text)
