"""What a tab does when the user chooses a setting, a preset or an input."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.engines import engine_class
from lab.engines.contract import Adjust, Input, Intervention
from lab.engines.presets import presets
from lab.runs.run import Run
from lab.runs.setup import Setup

if TYPE_CHECKING:
    from lab.views.tab import Tab


def edit(tab: "Tab", name: str, value: Any) -> None:
    def following(run: Run) -> Setup:
        source = None if name in run.engine.replaced_by_input else run.engine.source_to_keep()
        return replace(run.setup, settings=run.engine.settings_after(name, value), source=source)

    settings = tab.setup.settings
    if settings.declared()[name].live:
        tab.intervene(Adjust(changes={name: getattr(settings.changed({name: value}), name)}))
    elif value != getattr(settings, name):
        tab.begin_after(following, edited=name)
    # A frame may never show this edit, if it is rewound at once, and the form would then keep it.
    tab.worker.ask(lambda session: session.run.present_setup(), tab.note_setup)


def use_preset(tab: "Tab", name: str) -> None:
    preset, source, note = presets(tab.setup.engine)[name], tab.setup.source, None
    settings = tab.setup.settings.checked(preset.settings)
    keeps_input = not (preset.own_input or engine_class(tab.setup.engine).presets_replace_input)
    if source and preset.own_input:
        note = partial(tab.banner.note, f"This preset has put {source.name} aside.", ("Undo", tab.undo))
    tab.begin(lambda setup: replace(setup, settings=settings, source=setup.source if keeps_input else None), note)


def restart(tab: "Tab", changes: dict[str, Any], first: Intervention | None) -> None:
    then = partial(tab.intervene, first) if first else None
    tab.begin(lambda setup: replace(setup, settings=setup.settings.changed(changes)), then)


def use_input(tab: "Tab", chosen: Path | Input | None) -> None:
    def following(setup: Setup) -> Setup:
        source = engine.read(str(chosen)) if isinstance(chosen, Path) else chosen
        return replace(setup, source=source, settings=setup.settings.changed(resets))

    path = chosen.path if isinstance(chosen, Input) else chosen
    engine = engine_class(tab.setup.engine)
    # The opening preset is made for watching. The user's own data deserves the defaults.
    is_fresh = path and tab.sidebar.preset.currentIndex() == 0
    resets = engine.settings_type().model_dump(include=None if is_fresh else set(engine.tied_to_input))
    tab.close_fork()
    tab.begin(following, partial(tab.file_used.emit, path) if path else None)
