"""Keeping one tab's session on the disk.

Writing the whole state every two seconds would wear a disk out. So a whole `.lab` file is written now and then, and in
between only a short tail: the interventions since, the step reached and the view. Recovery replays the tail.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from pydantic import BaseModel

from lab.core.errors import LabError
from lab.formats.files import make_folder, read_bytes, write_text
from lab.runs.aside import put_aside
from lab.runs.lab_file import extend_journal, format_journal, read_lab, write_lab
from lab.runs.manifest import Step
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
    view: dict[str, Any] = {}


@dataclass(frozen=True)
class _Base:
    """What the whole file holds."""

    token: str
    revision: int
    step: int
    entries: int
    good_until: float

    @classmethod
    def of(cls, session: Session, token: str, size: int) -> "_Base":
        run = session.run
        patience = max(_LEAST_REPLAY_SECONDS, size / _BYTES_PER_REPLAY_SECOND)
        return cls(token, session.revision, run.steps, len(run.timeline.journal), run.seconds + patience)


class Recovery(NamedTuple):
    """It `is_whole` only if the tab was closed with everything written."""

    session: Session
    saved_at: datetime
    is_whole: bool


class Autosave:
    def __init__(self, folder: Path, engine: str) -> None:
        self.file = folder / f"{engine}.lab"
        self._tail_file = folder / f"{engine}.tail.json"
        # A full disk may refuse to make this mark, but never to remove it, so it cannot claim too much.
        self._whole_mark = folder / f"{engine}.whole"
        self._base: _Base | None = None
        self._tail: _Tail | None = None

    def _needs_whole(self, session: Session, *, closing: bool) -> bool:
        run, base = session.run, self._base
        if base is None or base.revision != session.revision or base.step > session.goal:
            return True
        # The next launch may be of another release, whose replay of a tail would differ.
        has_tail = (run.steps, len(run.timeline.journal)) != (base.step, base.entries)
        return run.seconds > base.good_until or (closing and has_tail)

    def prepare(
        self, session: Session, *, paused: bool, view: dict[str, Any] | None = None, closing: bool = False
    ) -> Callable[[], None]:
        """Copy what needs saving. The function returned writes it, on any thread, before `prepare` is called again."""
        timeline, base, saved = session.run.timeline, self._base, None
        if base is None or self._needs_whole(session, closing=closing):
            saved = replace(session.capture(everything=True), token=uuid4().hex)
            base = _Base.of(session, saved.token, sum(each.own_bytes() for each in saved.timelines))
        tail = _Tail(
            token=base.token,
            step=session.goal,
            end=timeline.end,
            interventions=format_journal(timeline.journal[base.entries :]),
            paused=paused,
            view=session.view if view is None else view,
        )
        overflow = session.shelf.overflow
        waiting = overflow.copy()

        def write() -> None:
            make_folder(self.file.parent)
            # These go first, because the whole file no longer holds them.
            for group in waiting:
                put_aside(self.file.parent, group)
                overflow.remove(group)
            if saved:
                write_lab(self.file, saved)
                self._base = base
            if tail != self._tail:
                write_text(self._tail_file, tail.model_dump_json())
                self._tail = tail

        return write

    def mark_whole(self) -> None:
        """The tab has closed, and its last write has worked."""
        with suppress(OSError):
            self._whole_mark.touch()

    def exists(self) -> bool:
        return os.access(self.file, os.F_OK)  # Path.exists raises in a folder that may not be entered

    def _read_tail(self) -> _Tail:
        return _Tail.model_validate_json(read_bytes(self._tail_file, _TAIL_BYTES))

    def was_paused(self) -> bool:
        with suppress(ValueError):
            return self._read_tail().paused
        return False

    def recover(self) -> Recovery:
        """A file that cannot be read is set aside, so that the next save does not overwrite it."""
        is_whole = self._whole_mark.exists()
        with suppress(OSError):
            self._whole_mark.unlink()
        try:
            saved = read_lab(self.file)
            if saved.timelines[0].setup.engine != self.file.stem:
                raise LabError(f"{self.file.name} holds a run of another tab.")
            with suppress(ValueError):  # without its tail, the file is still a whole run
                tail = self._read_tail()
                if tail.token == saved.token:
                    longer = saved.timelines[0].branch(max(tail.end, saved.timelines[0].end))
                    extend_journal(longer, tail.interventions.encode())
                    session = Session(replace(saved, timelines=[longer, *saved.timelines[1:]], view=tail.view))
                    session.seek(tail.step)
                    if session.settled and not tail.interventions:
                        self._base = _Base.of(session, saved.token, self.file.stat().st_size)
                        self._tail = tail
                    return Recovery(session, _written_at(self._tail_file), is_whole)
            return Recovery(Session(saved), _written_at(self.file), False)
        except LabError as error:
            aside = self.file.with_stem(f"{self.file.stem}-unread-{uuid4().hex[:6]}")
            with suppress(OSError):
                self.file.rename(aside)
            raise LabError(f"Your last work here could not be brought back. {error} It is kept as {aside}") from None


def _written_at(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime)
