"""Earlier runs that a tab has no more room for. They go into files beside its autosave."""

import hashlib
from pathlib import Path

from lab.core.state import digest
from lab.runs.describing import describe_run
from lab.runs.lab_file import write_lab
from lab.runs.saved import Freezer, Saved
from lab.runs.timeline import Timeline

ASIDE = "earlier-"
_CHECKPOINT_BYTES = 64 * 2**20


def put_aside(folder: Path, timelines: list[Timeline]) -> None:
    """The newest opens first. Runs that are opened and put aside again get the same file."""
    freezer = Freezer(_CHECKPOINT_BYTES)
    frozen = [freezer.freeze(timeline, 1) for timeline in (timelines[-1], *timelines[:-1])]
    first, others = frozen[0], len(frozen) - 1
    title = f"{describe_run(first)}; and {others} more" if others else describe_run(first)
    name = hashlib.sha256("".join(sorted(map(_identity, frozen))).encode()).hexdigest()[:16]
    write_lab(folder / f"{ASIDE}{name}.lab", Saved(frozen, first.end, title=title))


def _identity(timeline: Timeline) -> str:
    setup = timeline.setup
    source = digest(setup.source.arrays) if setup.source else ""
    # Its clock tells a run from another with the same actions.
    return repr((setup, source, timeline.journal, timeline.end, timeline.curves.rows[-1].tolist()))
