"""Taking a file to the tab that it belongs in."""

from dataclasses import replace
from pathlib import Path

from lab.core.errors import LabError
from lab.engines import descriptors
from lab.formats.pictures import read_png_label
from lab.runs.lab_file import engine_of
from lab.runs.setup import refuse_zip
from lab.runs.sharing import private_settings, setup_in_picture
from lab.views.shell.tab_question import TabQuestion
from lab.views.shell.tabbed import TabbedWindow
from lab.views.stage.pages import siblings
from lab.views.widgets.dialogs import accepted
from lab.views.widgets.preferences import remember_file

_OWN_FILES = {
    "Saved runs": (".lab",),
    "Decks": (".deck",),
    "Studies": (".toml",),
    "PNG pictures": (".png",),
    "Your own code": (".py",),
}


def _files() -> dict[str, tuple[str, ...]]:
    return _OWN_FILES | {each.files.title: each.files.suffixes for each in descriptors().values() if each.files.title}


def file_kinds() -> str:
    """As a file dialog takes them."""
    kinds = {name: " ".join(f"*{suffix}" for suffix in suffixes) for name, suffixes in _files().items()}
    kinds = {"Everything that opens": " ".join(kinds.values()), **kinds, "All files": "*"}
    return ";;".join(f"{name} ({patterns})" for name, patterns in kinds.items())


def open_file(window: TabbedWindow, path: Path) -> None:
    if path.suffix.lower() == ".lab":
        window.show_tab(engine_of(path)).open_saved(path)
    elif path.suffix.lower() == ".toml":
        window.show_compare(lambda tab: tab.open(path))
    elif path.suffix.lower() == ".png" and not path.is_dir() and read_png_label(path) is not None:
        _open_picture(window, path)
    elif engine := _engine_for(window, path):
        tab = window.show_tab(engine)
        tab.control.attempt(lambda: tab.canvas.open(path))


def _open_picture(window: TabbedWindow, path: Path) -> None:
    setup, needs_files = setup_in_picture(
        path, lambda engine: window.built[engine].control.setup.source if engine in window.built else None
    )
    tab = window.show_tab(setup.engine)
    note = f"Started again from the settings and seed in {path.name}."
    if needs_files and setup.source:
        note += " A picture holds no font or tiles of yours, so open those too."
    elif needs_files:
        source = tab.control.setup.source
        note += f" A picture holds no input, so {f'{source.name} stays open' if source else 'open that too'}."
        of_input = tab.control.setup.settings.model_dump(include=private_settings(setup.engine))
        setup = replace(setup, source=source, settings=setup.settings.changed(of_input))
    tab.control.start_on(setup, lambda: tab.banner.note(note))
    remember_file(path)


def _engine_for(window: TabbedWindow, path: Path) -> str | None:
    """The tab in view has first claim. Otherwise, if several fit, the user is asked."""
    front = window.current_engine
    engines = [name for name, each in descriptors().items() if each.files.claims(path, in_view=name == front)]
    if not engines:
        refuse_zip(path)
        kinds = "; ".join(f"{name.lower()} ({', '.join(suffixes)})" for name, suffixes in _files().items())
        raise LabError(f"No tab opens {path.name}. These can be opened: {kinds}.")
    if nearby := [engine for engine in (front, *siblings(front)) if engine in engines]:
        return nearby[0]
    if len(engines) == 1:
        return engines[0]
    dialog = TabQuestion(window, path, engines)
    return dialog.engine if accepted(dialog) else None
