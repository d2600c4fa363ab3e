"""Keeping one tab's session on the disk.

Writing the whole state every two seconds would wear a disk out. So a whole `.lab` file is written now and then, and in
between only a short tail: the interventions since, and the step reached. Recovery replays the tail.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel

from lab.core.errors import LabError
from lab.formats.files import make_folder, read_bytes, write_text
from lab.runs.lab_file import Step, extend_journal, format_journal, read_lab, write_lab
from lab.runs.session import Session

# A state is written again once replaying would take a second for each so many bytes of it.
_BYTES_PER_REPLAY_SECOND = 4 * 2**20
_LEAST_REPLAY_SECONDS = 1.0
_TAIL_BYTES = 256 * 2**20


class _Tail(BaseModel, defer_build=True):
    token: str
    step: Step
    end: Step
    interventions: str
    paused: bool


@dataclass(frozen=True)
class _Base:
    token: str
    revision: int
    step: int
    entries: int
    good_until: float


class Autosave:
    def __init__(self, folder: Path, engine: str) -> None:
        self.file, self._tail_file = folder / f"{engine}.lab", folder / f"{engine}.tail.json"
        self._base: _Base | None = None
        self._tail: _Tail | None = None

    def prepare(self, session: Session, *, paused: bool, closing: bool = False) -> Callable[[], None]:
        """Copy what needs saving. The function returned writes it, on any thread, before `prepare` is called again."""
        run, base, saved = session.run, self._base, None
        current = base and base.revision == session.revision and base.step <= session.goal
        if base is None or not current or run.seconds > base.good_until or (closing and run.steps != base.step):
            saved = replace(session.capture(everything=True), token=uuid4().hex)
            size = sum(timeline.own_bytes() for timeline in saved.timelines)
            patience = max(_LEAST_REPLAY_SECONDS, size / _BYTES_PER_REPLAY_SECOND)
            base = _Base(saved.token, session.revision, run.steps, len(run.timeline.journal), run.seconds + patience)
        since = format_journal(run.timeline.journal[base.entries :])
        tail = _Tail(token=base.token, step=session.goal, end=run.timeline.end, interventions=since, paused=paused)

        def write() -> None:
            if saved:
                make_folder(self.file.parent)
                write_lab(self.file, saved)
                self._base = base
            if tail != self._tail:
                write_text(self._tail_file, tail.model_dump_json())
                self._tail = tail

        return write

    def exists(self) -> bool:
        return os.access(self.file, os.F_OK)  # Path.exists raises in a folder that may not be entered

    def _read_tail(self) -> _Tail:
        return _Tail.model_validate_json(read_bytes(self._tail_file, _TAIL_BYTES))

    def was_paused(self) -> bool:
        with suppress(ValueError):
            return self._read_tail().paused
        return False

    def recover(self) -> Session:
        """A file that cannot be read is set aside, so that the next save does not overwrite it."""
        try:
            saved = read_lab(self.file)
            if saved.timelines[0].setup.engine != self.file.stem:
                raise LabError(f"{self.file.name} holds a run of another tab.")
        except LabError as error:
            aside = self.file.with_stem(f"{self.file.stem}-unread-{uuid4().hex[:6]}")
            with suppress(OSError):
                self.file.rename(aside)
            raise LabError(f"Your last work here could not be brought back. {error} It is kept as {aside}") from None
        with suppress(ValueError):  # without its tail, the file is still a whole run
            tail = self._read_tail()
            if tail.token == saved.token:
                longer = saved.timelines[0].branch(max(tail.end, saved.timelines[0].end))
                extend_journal(longer, tail.interventions.encode())
                session = Session(replace(saved, timelines=[longer, *saved.timelines[1:]]))
                session.seek(tail.step)
                return session
        return Session(saved)
