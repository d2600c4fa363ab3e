"""The JSON parts of a `.lab` file, and their migration from older formats."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationError, model_validator

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.contract import MAX_STEPS, AnyEngine
from lab.engines.protocols import Migrating, Stored
from lab.formats.archive import Archive
from lab.runs.maker import FORMAT_1_MAKER, Maker
from lab.runs.saved import MAX_PROOFS

FORMAT, VERSION = "nature-lab", 2
WHAT = "a Nature Lab file"
MANIFEST, _MANIFEST_BYTES = "manifest.json", 16 * 2**20
_MAX_TIMELINES, _MAX_CHECKPOINTS = 2000, 1000
Step = Annotated[int, Field(ge=0, le=MAX_STEPS)]


class _Model(BaseModel, defer_build=True, allow_inf_nan=False):
    pass


class Header(_Model):
    """What every version of every stored thing starts with."""

    format: str
    version: int

    def check(self) -> None:
        if self.format != FORMAT or self.version < 1:
            raise LabError(f"it is not {WHAT}.")
        if self.version > VERSION:
            raise LabError(
                f"it is from a newer Nature Lab (format {self.version}; this reads up to {VERSION}). Please upgrade."
            )


def up_to_date(engine: type[AnyEngine], stored: Stored, revision: int) -> Stored:
    if revision > engine.revision:
        raise LabError(f"it is from a newer Nature Lab, in which {engine.name} has changed. Please upgrade.")
    return engine.migrate(stored, revision) if revision < engine.revision and issubclass(engine, Migrating) else stored


class JournalLine(_Model):
    step: Step
    action: Annotated[str, Field(pattern=r"^\w+$")]
    details: dict[str, Any]


class StateRecord(_Model):
    """With no number of `entries`, it comes after all the interventions of its step."""

    folder: str = "state"
    settings: dict[str, Any]
    clocks: dict[str, NonNegativeFloat]
    entries: NonNegativeInt | None = None
    maker: NonNegativeInt = 0


class TimelineRecord(_Model):
    settings: dict[str, Any]
    seed: int
    input: NonNegativeInt | None
    end: Step
    curves: list[str]
    state: StateRecord | None
    checkpoints: Annotated[list[StateRecord], Field(max_length=_MAX_CHECKPOINTS)] = []
    proofs: Annotated[list[tuple[Step, NonNegativeInt, str]], Field(max_length=MAX_PROOFS)] = []
    family: NonNegativeInt = 0
    bundle: NonNegativeInt = 0
    maker: NonNegativeInt = 0


class InputRecord(_Model):
    name: str
    built_in: bool
    comments: str = ""
    notes: list[str] = []
    options: dict[str, str | int] = {}


class Manifest(Header):
    """The defaults are what format 1 left unsaid. With no `step`, it is that of the first timeline's state."""

    engine: str
    revision: PositiveInt = 1
    makers: list[Maker] = [FORMAT_1_MAKER]
    step: Step | None = None
    side_by_side: bool = False
    view: dict[str, Any] = {}
    token: str = ""
    title: str = ""
    inputs: Annotated[list[InputRecord], Field(max_length=_MAX_TIMELINES)]
    timelines: Annotated[list[TimelineRecord], Field(min_length=1, max_length=_MAX_TIMELINES)]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for timeline in self.timelines:
            makers = [each.maker for each in (timeline, timeline.state, *timeline.checkpoints) if each]
            if max(makers) >= len(self.makers) or (timeline.input is not None and timeline.input >= len(self.inputs)):
                raise ValueError("a timeline refers to something that the file lacks")
        if self.step is None and self.timelines[0].state is None:
            raise ValueError("nothing says which step was saved")
        return self


def read_manifest(archive: Archive) -> Manifest:
    if MANIFEST not in archive.names:
        raise LabError(f"it is a zip file, but not {WHAT}.")
    text = archive.data(MANIFEST, _MANIFEST_BYTES)
    try:
        header = Header.model_validate_json(text)
    except ValidationError:
        raise LabError(f"it is a zip file, but not {WHAT}.") from None
    header.check()
    manifest = Manifest.model_validate_json(text)
    engine_class(manifest.engine)
    if manifest.version == 1:
        _migrate_format_1(manifest)
    return manifest


def _migrate_format_1(manifest: Manifest) -> None:
    """There a second state meant a run beside the first, and all runs with one set-up were forks of each other."""
    manifest.side_by_side = any(each.state for each in manifest.timelines[1:2])
    setups = [(each.settings, each.seed, each.input) for each in manifest.timelines]
    for timeline, setup in zip(manifest.timelines, setups, strict=True):
        timeline.family = setups.index(setup)
        timeline.bundle = timeline.family if manifest.token else 0
