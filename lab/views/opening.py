"""Taking a file to the tab that it belongs in."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lab.core.errors import LabError
from lab.formats.pictures import read_png_label
from lab.runs.lab_file import engine_of
from lab.runs.sharing import private_settings, setup_in_picture
from lab.views.dialogs import choose_one
from lab.views.preferences import remember_file
from lab.views.tabs import VIEWS, siblings

if TYPE_CHECKING:
    from lab.views.window import LabWindow

_FILES: dict[str, tuple[str, ...]] = {"Saved runs": (".lab",), "Studies": (".toml",), "PNG pictures": (".png",)}
_FILES |= {view.files: view.suffixes for view in VIEWS.values() if view.files}


def _engines_for(path: Path) -> list[str]:
    """The tabs that take a file as their input. The book gives its rule files no suffix."""
    if engines := [engine for engine, view in VIEWS.items() if (path.suffix.lower() or ".txt") in view.suffixes]:
        return engines
    kinds = "; ".join(f"{name.lower()} ({', '.join(suffixes)})" for name, suffixes in _FILES.items())
    raise LabError(f"No tab opens {path.name}. These can be opened: {kinds}.")


def file_kinds() -> str:
    """As a file dialog takes them."""
    kinds = {name: " ".join(f"*{suffix}" for suffix in suffixes) for name, suffixes in _FILES.items()}
    kinds = {"Everything that opens": " ".join(kinds.values()), **kinds, "All files": "*"}
    return ";;".join(f"{name} ({patterns})" for name, patterns in kinds.items())


def open_file(window: "LabWindow", path: Path) -> None:
    if path.suffix.lower() == ".lab":
        window.show_tab(engine_of(path)).open_saved(path)
    elif path.suffix.lower() == ".toml":
        window.show_compare(lambda tab: tab.open(path))
    elif path.is_dir() or (path.suffix.lower() == ".png" and read_png_label(path) is None):
        tab = window.show_tab("mosaic")
        tab.attempt(lambda: tab.canvas.open(path))
    elif path.suffix.lower() == ".png":
        _open_picture(window, path)
    elif engine := _engine_for(window, path):
        tab = window.show_tab(engine)
        tab.attempt(lambda: tab.canvas.open(path))


def _open_picture(window: "LabWindow", path: Path) -> None:
    setup, needs_files = setup_in_picture(path)
    tab = window.show_tab(setup.engine)
    note = f"Started again from the settings and seed in {path.name}."
    if needs_files and setup.source:
        note += " A picture holds no font or tiles of yours, so open those too."
    elif needs_files:
        source = tab.setup.source
        note += f" A picture holds no input, so {f'{source.name} stays open' if source else 'open that too'}."
        of_input = tab.setup.settings.model_dump(include=private_settings(setup.engine))
        setup = replace(setup, source=source, settings=setup.settings.changed(of_input))
    tab.close_fork()
    tab.begin(lambda _: setup, lambda: tab.banner.note(note))
    remember_file(path)


def _engine_for(window: "LabWindow", path: Path) -> str | None:
    """The tab in view has first claim. Otherwise, if several fit, the user is asked."""
    # Loggers write tables as .txt, but so much else is too that only a tab in view takes them for that.
    if path.suffix.lower() == ".txt" and window.current_engine in VIEWS and VIEWS[window.current_engine].reads_tables:
        return window.current_engine
    engines = _engines_for(path)
    if nearby := [engine for engine in (window.current_engine, *siblings(window.current_engine)) if engine in engines]:
        return nearby[0]
    titles = {VIEWS[engine].full_title: engine for engine in engines}
    return (
        engines[0]
        if len(engines) == 1
        else titles.get(choose_one(window, f"Where should {path.name} be opened?", list(titles)))
    )
