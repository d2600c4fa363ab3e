"""The runs that a user has left. None is dropped unless nothing would be lost with it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from lab.core.errors import LabError
from lab.engines.presets import built_in_presets
from lab.runs.budget import budget
from lab.runs.timeline import Timeline

# The other futures of one run, and the earlier runs, that a tab keeps in memory.
MAX_FORKS, MAX_EARLIER = 50, 20
_LEAST_EARLIER = 3
_EARLIER_BYTES, _FORK_STATE_BYTES = 16 * 2**20, 8 * 2**20
# Engine time below which nobody has waited for a run.
_UNWAITED_SECONDS = 1.0


def is_work(timeline: Timeline) -> bool:
    """Whether the user supplied any of it, or waited for it. Otherwise a preset gives it again at once."""
    setup = timeline.setup
    seconds = timeline.curves.rows[-1, timeline.curves.names.index("seconds")]
    if timeline.journal or timeline.stretches or setup.source or setup.seed or seconds > _UNWAITED_SECONDS:
        return True
    for settings in ({}, *(preset.settings for preset in built_in_presets(setup.engine).values())):
        with suppress(LabError):
            if setup.settings.checked(settings) == setup.settings:
                return False
    return True


class Shelf:
    """`timelines` are oldest first. What does not fit waits in `overflow`, in groups, until it is on the disk."""

    def __init__(self) -> None:
        self.timelines: list[Timeline] = []
        self.overflow: list[list[Timeline]] = []

    def put(self, timeline: Timeline, running: list[Timeline]) -> None:
        """`running` are the timelines on show, the current one last."""
        relatives = [each for each in (*running, *self.timelines) if each.bundle == timeline.bundle]
        # A fork is saved with its own run, so another run's cannot stand in for it.
        rivals = relatives or [*running, *self.timelines]
        if any(each.covers(timeline) for each in rivals) or not (relatives or is_work(timeline)):
            if timeline not in rivals:
                _release_last_state(timeline)  # Undo holds on to the run, and would to its state
            return
        self.take(timeline)
        self.timelines = [*self.timelines, timeline]
        self.make_room(running[-1])

    def take(self, timeline: Timeline) -> None:
        """Remove whatever of its own run a timeline holds all of."""
        self.timelines = [
            each for each in self.timelines if each.family != timeline.family or not timeline.covers(each)
        ]

    def add_opened(self, running: list[Timeline], forks: list[Timeline]) -> None:
        """A file that is opened a second time takes the place of what came from it before."""
        opened = [*running, *forks]
        self.timelines = [each for each in self.timelines if not any(new.covers(each) for new in opened)] + forks

    def make_room(self, current: Timeline) -> None:
        forks = [each for each in self.timelines if each.family == current.family]
        if len(forks) > MAX_FORKS:
            # One with no action of its own is the first to go.
            plain_first = sorted(forks[:-1], key=lambda each: each.journal != current.journal[: len(each.journal)])
            self._put_aside(plain_first[: len(forks) - MAX_FORKS])
        _limit_last_states(forks)
        earlier = [each for each in reversed(self.timelines) if each.bundle != current.bundle]
        newest_first = list(dict.fromkeys(each.family for each in earlier))
        if _fitting(newest_first, earlier, current, 1) < len(newest_first):
            # Half at once, so that runs on one large input share a file.
            going = newest_first[_fitting(newest_first, earlier, current, 0.5) :]
            self._put_aside(each for each in earlier if each.family in going)

    def _put_aside(self, going: Iterable[Timeline]) -> None:
        groups: dict[object, list[Timeline]] = {}
        for timeline in going:
            source = timeline.setup.source
            groups.setdefault(source if source and not source.built_in else timeline.family, []).append(timeline)
        self.overflow += groups.values()
        self.timelines = [each for each in self.timelines if not any(each in group for group in groups.values())]


def _release_last_state(timeline: Timeline) -> None:
    """It becomes a checkpoint like any other, which may be dropped. Its digest stays."""
    if state := timeline.last_state:
        timeline.last_state = None
        budget.keep(timeline, replace(state))


def _limit_last_states(forks: list[Timeline]) -> None:
    """The older forks give theirs up."""
    size = 0
    for fork in reversed(forks):
        size += fork.last_state.size if fork.last_state else 0
        if size > _FORK_STATE_BYTES:
            _release_last_state(fork)


def _fitting(families: list[int], timelines: list[Timeline], current: Timeline, share: float) -> int:
    """How many of the families fit in a share of the room."""
    size = 0
    counted = {current.setup.source}
    for count, family in enumerate(families):
        for timeline in timelines:
            if timeline.family == family:
                size += timeline.own_bytes()
                if (source := timeline.setup.source) and source not in counted:
                    counted.add(source)
                    size += sum(array.nbytes for array in source.arrays.values())
        if count >= MAX_EARLIER * share or (count >= _LEAST_EARLIER and size > _EARLIER_BYTES * share):
            return count
    return len(families)
