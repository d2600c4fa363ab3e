"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from time import monotonic

_QUIET_SECONDS, _BAR_SECONDS, _LINE_SECONDS = 0.5, 0.1, 5.0


@contextmanager
def progress_bar(title: str, interrupted: Event) -> Iterator[Callable[..., bool]]:
    """Gives a function that takes the progress, from 0 to 1, with any words on it, and says whether to carry on.

    A terminal gets a bar, and a log a line every few seconds. Quick work shows nothing.
    """
    terminal = sys.stderr.isatty()
    due = monotonic() + (_QUIET_SECONDS if terminal else _LINE_SECONDS)
    bar = None

    def carry_on(progress: float, words: str = "") -> bool:
        nonlocal due, bar
        if monotonic() >= due:
            due = monotonic() + (_BAR_SECONDS if terminal else _LINE_SECONDS)
            if not terminal:
                print(f"{title}: {words or f'{progress:.0%}'}", file=sys.stderr)
                return not interrupted.is_set()
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
                bar.add_task(title, total=1)
                bar.start()
            bar.update(bar.task_ids[0], completed=progress, description=words or title, refresh=True)
        return not interrupted.is_set()

    try:
        yield carry_on
    finally:
        if bar is not None:
            bar.stop()
