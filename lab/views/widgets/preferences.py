"""What the window remembers between launches, besides work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from lab.core.errors import LabError
from lab.core.resources import home
from lab.formats.files import make_folder, read_bytes, write_text

_RECENT_FILES = 10


class TabLayout(BaseModel, defer_build=True):
    plot_height: int
    unfolded: bool
    is_plot_dragged: bool = False


class Layout(BaseModel, defer_build=True):
    dark: bool | None = None
    geometry: str = ""
    tab: str = ""
    tabs: dict[str, TabLayout] = {}


class Preferences(BaseModel, defer_build=True):
    version: int = 1
    layout: Layout = Layout()
    palette: str = ""
    text_size: float = 1.0
    was_offered_a_deck: bool = False
    own_palettes: list[str] = []
    recent: list[str] = []


def _file() -> Path:
    return home() / "preferences.json"


def preferences() -> Preferences:
    try:
        return Preferences.model_validate_json(read_bytes(_file(), 2**20))
    except ValueError:
        return Preferences()


@contextmanager
def changing_preferences() -> Iterator[Preferences]:
    """Read afresh, so that another window's changes are kept. Failing to store them is not worth an interruption."""
    chosen = preferences()
    yield chosen
    with suppress(LabError):
        make_folder(home())
        write_text(_file(), chosen.model_dump_json(indent=1))


def remember_file(path: Path) -> None:
    name = str(path.absolute())
    with changing_preferences() as chosen:
        chosen.recent = [name, *(other for other in chosen.recent if other != name)][:_RECENT_FILES]
