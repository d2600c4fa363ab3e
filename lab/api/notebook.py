"""What a Jupyter cell shows. Only a kernel that is already running is used."""

import sys
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from time import monotonic

from lab.api.arguments import File, as_path, checking_methods
from lab.formats.destinations import Destination, check_suffix
from lab.formats.files import replacing

_QUIET_SECONDS, _UPDATE_SECONDS = 1.0, 0.25


def data_address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


@contextmanager
def progress_in_cell() -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the progress, from 0 to 1, and words on it. Quick work shows nothing."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield lambda progress, words: None
        return
    due, bar = monotonic() + _QUIET_SECONDS, None

    def show(progress: float, words: str) -> None:
        nonlocal due, bar
        if monotonic() >= due:
            due = monotonic() + _UPDATE_SECONDS
            page = {"text/html": f'<progress value="{progress:.3f}"></progress> {escape(words)}', "text/plain": words}
            if bar is None:
                bar = ipython.display.display(page, raw=True, display_id=True)
            else:
                bar.update(page, raw=True)

    try:
        yield show
    finally:
        if bar is not None:
            bar.update({"text/html": "", "text/plain": ""}, raw=True)


@checking_methods
class Animation:
    """Made by `Experiment.animate`. In a notebook it plays in the cell."""

    def __init__(self, film: bytes, frames: int) -> None:
        self._film = film
        self._frames = frames

    def __repr__(self) -> str:
        return f"<animation of {self._frames:,} frames>"

    def _repr_html_(self) -> str:
        source = data_address("video/mp4", self._film)
        return f'<video src="{source}" controls autoplay loop muted playsinline style="max-width: 100%"></video>'

    def save(self, path: File, *, overwrite: bool = False) -> None:
        """Write it as an `.mp4` file."""
        check_suffix(as_path(path), "Saving an animation", ".mp4")
        with Destination(as_path(path), "record", overwrite).writing() as out, replacing(out) as file:
            file.write(self._film)
