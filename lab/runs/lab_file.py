"""The `.lab` file. `docs/files.md` describes it; a change to it needs a new version, and a migration from the old."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, ValidationError

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.contract import MAX_STEPS, Input, Snapshot
from lab.formats.archive import Archive, open_archive, write_archive
from lab.runs.curves import MAX_ROWS, Curves
from lab.runs.run import Run
from lab.runs.session import MAX_FORKS, Saved
from lab.runs.setup import Setup
from lab.runs.timeline import MAX_ENTRIES, Checkpoint, Entry, Timeline

FORMAT, VERSION = "nature-lab", 1
_WHAT = "a Nature Lab file"
_MANIFEST, _MANIFEST_BYTES, _JOURNAL_BYTES = "manifest.json", 16 * 2**20, 512 * 2**20
Step = Annotated[int, Field(ge=0, le=MAX_STEPS)]


class _Model(BaseModel, defer_build=True, allow_inf_nan=False):
    pass


class Header(_Model):
    """What every version of every stored thing starts with."""

    format: str
    version: int

    def check(self) -> None:
        if self.format != FORMAT or self.version < 1:
            raise LabError(f"it is not {_WHAT}.")
        if self.version > VERSION:
            raise LabError(
                f"it is from a newer Nature Lab (format {self.version}; this reads up to {VERSION}). Please upgrade."
            )


class _State(_Model):
    settings: dict[str, Any]
    clocks: dict[str, NonNegativeFloat]


class _Timeline(_Model):
    settings: dict[str, Any]
    seed: int
    input: NonNegativeInt | None
    end: Step
    curves: list[str]
    state: _State | None


class _Input(_Model):
    name: str
    built_in: bool


class _Manifest(Header):
    engine: str
    token: str = ""
    inputs: Annotated[list[_Input], Field(max_length=MAX_FORKS + 2)]
    timelines: Annotated[list[_Timeline], Field(min_length=1, max_length=MAX_FORKS + 2)]


class _Line(_Model):
    step: Step
    action: str
    details: dict[str, Any]


def format_journal(entries: list[Entry]) -> str:
    return "".join(f'{{"step":{step},"action":"{kind}","details":{details}}}\n' for step, kind, details in entries)


def extend_journal(timeline: Timeline, text: bytes) -> None:
    """Add the interventions in `text`, checking each."""
    engine, journal = engine_class(timeline.setup.engine), timeline.journal
    if len(journal) + text.count(b"\n") > MAX_ENTRIES:
        raise LabError(f"it is too large: a run holds up to {MAX_ENTRIES:,} interventions.")
    for line in map(_Line.model_validate_json, text.splitlines()):
        if not (journal[-1].step if journal else 0) <= line.step <= timeline.end:
            raise LabError("its interventions are out of order, so it is damaged.")
        journal.append(Entry.of(line.step, engine.intervention(line.action, line.details)))


def write_lab(path: Path, saved: Saved) -> None:
    sources = list(dict.fromkeys(each.setup.source for each in saved.timelines if each.setup.source))
    members: dict[str, str | NDArray[Any]] = {}
    for number, source in enumerate(sources):
        members |= {f"inputs/{number}/{name}": array for name, array in source.arrays.items()}
    described = []
    for number, timeline in enumerate(saved.timelines):
        setup, folder, state = timeline.setup, f"timelines/{number}", None
        members[f"{folder}/interventions.jsonl"] = format_journal(timeline.journal)
        members[f"{folder}/curves"] = timeline.curves.rows
        if (held := timeline.saved) and held.snapshot:
            members |= {f"{folder}/state/{name}": array for name, array in held.snapshot.arrays.items()}
            state = _State(settings=held.snapshot.settings.model_dump(), clocks=held.clocks)
        described.append(
            _Timeline(
                settings=setup.settings.model_dump(),
                seed=setup.seed,
                input=sources.index(setup.source) if setup.source else None,
                end=timeline.end,
                curves=timeline.curves.names,
                state=state,
            )
        )
    manifest = _Manifest(
        format=FORMAT,
        version=VERSION,
        engine=saved.timelines[0].setup.engine,
        token=saved.token,
        inputs=[_Input(name=source.name, built_in=source.built_in) for source in sources],
        timelines=described,
    )
    write_archive(path, {_MANIFEST: json.dumps(manifest.model_dump(), indent=1), **members})


def _read_manifest(archive: Archive) -> _Manifest:
    if _MANIFEST not in archive.names:
        raise LabError(f"it is a zip file, but not {_WHAT}.")
    text = archive.data(_MANIFEST, _MANIFEST_BYTES)
    try:
        header = Header.model_validate_json(text)
    except ValidationError:
        raise LabError(f"it is a zip file, but not {_WHAT}.") from None
    header.check()
    return _Manifest.model_validate_json(text)


def engine_of(path: Path) -> str:
    """Quick, as it reads no arrays."""
    with open_archive(path, _WHAT) as archive:
        return engine_class(_read_manifest(archive).engine).name


def read_lab(path: Path) -> Saved:
    with open_archive(path, _WHAT) as archive:
        manifest = _read_manifest(archive)
        engine = engine_class(manifest.engine)
        sources = {
            number: Input(each.name, archive.arrays(f"inputs/{number}"), each.built_in)
            for number, each in enumerate(manifest.inputs)
        }
        with_state = [number for number, each in enumerate(manifest.timelines) if each.state]
        if not all(map(engine.accepts, sources.values())) or with_state not in ([0], [0, 1]):
            raise LabError("its input or its state is missing or damaged.")
        timelines = []
        for number, each in enumerate(manifest.timelines):
            source = None if each.input is None else sources[each.input]
            setup = Setup(engine.name, engine.settings_type.checked(each.settings), each.seed, source)
            timelines.append(_read_timeline(archive, f"timelines/{number}", each, setup))
        return Saved(timelines, manifest.token)


def _read_timeline(archive: Archive, folder: str, described: _Timeline, setup: Setup) -> Timeline:
    rows = archive.array(f"{folder}/curves")
    is_table = rows.dtype == float and rows.shape[1:] == (len(described.curves),) and 0 < len(rows) <= MAX_ROWS
    is_table = is_table and described.curves[:1] == ["step"] and np.isfinite(rows[:, 0]).all()
    if not (is_table and (np.diff(rows[:, 0], prepend=-1) > 0).all() and rows[-1, 0] <= float(described.end)):
        raise LabError("its curves are damaged.")
    timeline = Timeline(setup, Curves(described.curves, rows), end=described.end)
    extend_journal(timeline, archive.data(f"{folder}/interventions.jsonl", _JOURNAL_BYTES))
    if (state := described.state) is None:
        return timeline

    snapshot = Snapshot(setup.settings.checked(state.settings), archive.arrays(f"{folder}/state"))
    trial = Run(setup)
    columns = trial.curves.names
    clocks = {name for name in columns if name.endswith("seconds")}
    trial.engine.restore_saved(snapshot)
    if not 0 <= snapshot.steps <= timeline.end or described.curves != columns or state.clocks.keys() != clocks:
        raise LabError("its state does not fit its history, so it is damaged.")
    return replace(
        timeline, saved=Checkpoint(snapshot.steps, timeline.entries_by(snapshot.steps), state.clocks, snapshot)
    )
