"""The `.lab` file. `docs/files.md` describes it; a change to it needs a new version, and a migration from the old."""

import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.engines import engine_class
from lab.engines.contract import AnyEngine
from lab.engines.inputs import Input
from lab.engines.interventions import parse_intervention
from lab.engines.protocols import ReadingInput, Stored, settings_type_of
from lab.engines.snapshots import Snapshot
from lab.formats.archive import Archive, open_archive, write_archive
from lab.formats.options import ReadOptions
from lab.runs.curves import MAX_ROWS, Curves
from lab.runs.maker import Maker, this_maker
from lab.runs.manifest import (
    FORMAT,
    MANIFEST,
    VERSION,
    WHAT,
    InputRecord,
    JournalLine,
    Manifest,
    StateRecord,
    TimelineRecord,
    read_manifest,
    up_to_date,
)
from lab.runs.saved import Saved
from lab.runs.setup import Setup
from lab.runs.timeline import MAX_ENTRIES, Checkpoint, Entry, Proof, Timeline, new_group

_JOURNAL_BYTES = 512 * 2**20
_UNFIT = "its state does not fit its history, so it is damaged."


def format_journal(entries: list[Entry]) -> str:
    return "".join(f'{{"step":{step},"action":"{kind}","details":{details}}}\n' for step, kind, details in entries)


def extend_journal(timeline: Timeline, text: bytes) -> None:
    """Add the interventions in `text`. Those of an older method are checked only if they are replayed."""
    engine, journal = engine_class(timeline.setup.engine), timeline.journal
    is_current = all(stretch.maker.revision == engine.revision for stretch in timeline.stretches)
    if len(journal) + text.count(b"\n") > MAX_ENTRIES:
        raise LabError(f"it is too large: a run holds up to {MAX_ENTRIES:,} interventions.")
    for line in map(JournalLine.model_validate_json, text.splitlines()):
        if not (journal[-1].step if journal else 0) <= line.step <= timeline.end:
            raise LabError("its interventions are out of order, so it is damaged.")
        if is_current:
            journal.append(
                Entry.of(line.step, parse_intervention(engine.name, engine.interventions, line.action, line.details))
            )
        else:
            journal.append(Entry(line.step, line.action, json.dumps(line.details, separators=(",", ":"))))


def write_lab(path: Path, saved: Saved) -> None:
    timelines = saved.timelines
    engine = timelines[0].setup.engine
    sources = list(dict.fromkeys(each.setup.source for each in timelines if each.setup.source))
    families = list(dict.fromkeys(each.family for each in timelines))
    # Only an autosave and a file of earlier runs hold runs that were never saved together.
    bundles = list(dict.fromkeys(each.bundle for each in timelines))
    keeps_apart = bool(saved.token or saved.title)
    makers = list(dict.fromkeys(stretch.maker for each in timelines for stretch in each.stretches))
    members: dict[str, str | NDArray[Any]] = {}
    for number, source in enumerate(sources):
        members |= {f"inputs/{number}/{name}": array for name, array in source.arrays.items()}
    records = []
    for number, timeline in enumerate(timelines):
        setup, folder = timeline.setup, f"timelines/{number}"
        members[f"{folder}/interventions.jsonl"] = format_journal(timeline.journal)
        members[f"{folder}/curves"] = timeline.curves.rows
        states = []
        for index, state in enumerate(timeline.stored):
            assert state.snapshot
            is_present = number <= saved.side_by_side and state.step == saved.step
            place = "state" if is_present else f"checkpoints/{index}"
            members |= {f"{folder}/{place}/{name}": array for name, array in state.snapshot.arrays.items()}
            states.append(
                StateRecord(
                    folder=place,
                    settings=state.snapshot.settings.model_dump(),
                    clocks=state.clocks,
                    entries=state.entries,
                    maker=makers.index(timeline.maker_at(state.step)),
                )
            )
        present = next((state for state in states if state.folder == "state"), None)
        records.append(
            TimelineRecord(
                settings=setup.settings.model_dump(),
                seed=setup.seed,
                input=sources.index(setup.source) if setup.source else None,
                end=timeline.end,
                curves=timeline.curves.names,
                state=present,
                checkpoints=[state for state in states if state is not present],
                proofs=list(timeline.proofs),
                family=families.index(timeline.family),
                bundle=bundles.index(timeline.bundle) if keeps_apart else 0,
                maker=makers.index(timeline.stretches[-1].maker),
            )
        )
    manifest = Manifest(
        format=FORMAT,
        version=VERSION,
        engine=engine,
        revision=this_maker(engine).revision,
        makers=makers,
        step=saved.step,
        side_by_side=saved.side_by_side,
        view=saved.view,
        token=saved.token,
        title=saved.title,
        inputs=list(map(_input_record, sources)),
        timelines=records,
    )
    write_archive(path, {MANIFEST: json.dumps(manifest.model_dump(), indent=1), **members})


def _input_record(source: Input) -> InputRecord:
    return InputRecord(
        name=source.name,
        built_in=source.built_in,
        comments=source.comments,
        notes=list(source.notes),
        options=source.options.given(),
    )


def manifest_of(path: Path) -> Manifest:
    """Quick, as it reads no arrays."""
    with open_archive(path, WHAT) as archive:
        return read_manifest(archive)


def engine_of(path: Path) -> str:
    return manifest_of(path).engine


def read_lab(path: Path) -> Saved:
    with open_archive(path, WHAT) as archive:
        manifest = read_manifest(archive)
        reader = _Reader(archive, manifest)
        timelines = [reader.timeline(number, each) for number, each in enumerate(manifest.timelines)]
        step = reader.present_steps[0] if manifest.step is None else manifest.step
        running = timelines[: 1 + manifest.side_by_side]
        if len(timelines) <= manifest.side_by_side or step > max(each.end for each in running):
            raise LabError(_UNFIT)
        return Saved(timelines, step, manifest.side_by_side, manifest.view, manifest.token, manifest.title)


class _Reader:
    def __init__(self, archive: Archive, manifest: Manifest) -> None:
        self._archive = archive
        self._manifest = manifest
        self._engine: type[AnyEngine] = engine_class(manifest.engine)
        self._inputs = [archive.arrays(f"inputs/{number}") for number in range(len(manifest.inputs))]
        self._sources: dict[int, Input] = {}
        self._families: dict[int, int] = defaultdict(new_group)
        self._bundles: dict[int, int] = defaultdict(new_group)
        self.present_steps: list[int] = []

    def _today(self, settings: dict[str, Any], record: TimelineRecord, state: str | None = None) -> Stored:
        source = None if record.input is None else self._inputs[record.input].copy()
        arrays = None if state is None else self._archive.arrays(state)
        return up_to_date(self._engine, Stored(dict(settings), source, arrays), self._manifest.revision)

    def _setup(self, record: TimelineRecord) -> Setup:
        stored = self._today(record.settings, record)
        if record.input is not None and record.input not in self._sources:
            described = self._manifest.inputs[record.input]
            source = Input(
                described.name,
                stored.source or {},
                described.built_in,
                comments=described.comments,
                notes=tuple(described.notes),
                options=ReadOptions.checked(described.options),
            )
            if not (issubclass(self._engine, ReadingInput) and self._engine.accepts(source)):
                raise LabError("its input is missing or damaged.")
            self._sources[record.input] = source
        used = None if record.input is None else self._sources[record.input]
        return Setup(self._engine.name, self._settings(stored, record), record.seed, used)

    def _settings(self, stored: Stored, record: TimelineRecord) -> Settings:
        source = None if record.input is None else self._sources[record.input]
        return settings_type_of(self._engine, source).checked(stored.settings)

    def _curves(self, folder: str, record: TimelineRecord) -> Curves:
        rows = self._archive.array(f"{folder}/curves")
        is_table = rows.dtype == float and rows.shape[1:] == (len(record.curves),) and 0 < len(rows) <= MAX_ROWS
        is_table = is_table and record.curves[:2] == ["step", "seconds"] and np.isfinite(rows[:, 0]).all()
        if not (is_table and (np.diff(rows[:, 0], prepend=-1) > 0).all() and rows[-1, 0] <= float(record.end)):
            raise LabError("its curves are damaged.")
        return Curves(record.curves, rows)

    def _state(self, folder: str, record: TimelineRecord, state: StateRecord) -> Checkpoint:
        stored = self._today(state.settings, record, f"{folder}/{state.folder}")
        snapshot = Snapshot(self._settings(stored, record), stored.state or {})
        if snapshot.arrays["steps"].ndim or not 0 <= snapshot.steps <= record.end:
            raise LabError(_UNFIT)
        return Checkpoint(snapshot.steps, state.entries or 0, state.clocks, snapshot, is_vetted=False)

    def timeline(self, number: int, record: TimelineRecord) -> Timeline:
        folder = f"timelines/{number}"
        makers: list[Maker] = self._manifest.makers
        timeline = Timeline(self._setup(record), self._curves(folder, record), end=record.end)
        timeline.family = self._families[record.family]
        timeline.bundle = self._bundles[record.bundle]
        timeline.proofs = sorted(Proof(*each) for each in record.proofs)
        described = list(filter(None, [record.state, *record.checkpoints]))
        states = {self._state(folder, record, each): each for each in described}
        in_order = sorted(states, key=lambda state: state.step)
        timeline.inherit([(state, makers[states[state].maker]) for state in in_order], makers[record.maker])
        extend_journal(timeline, self._archive.data(f"{folder}/interventions.jsonl", _JOURNAL_BYTES))

        for state, each in states.items():
            state.entries = timeline.entries_by(state.step) if each.entries is None else each.entries
        for step, entries in [(state.step, state.entries) for state in states] + [each[:2] for each in timeline.proofs]:
            if not timeline.entries_by(step - 1) <= entries <= timeline.entries_by(step):
                raise LabError(_UNFIT)
        if any(before.step == after.step for before, after in pairwise(in_order)):
            raise LabError(_UNFIT)
        if record.state:
            # The others are vetted on first use, since each costs the building of an engine.
            present = next(iter(states))
            present.vet(timeline.setup)
            self.present_steps.append(present.step)
        return timeline
