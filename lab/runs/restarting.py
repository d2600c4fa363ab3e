"""What a change restarts. These functions are pure: they read no engine and change nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lab.engines import descriptor, engine_class
from lab.engines.inputs import Input
from lab.engines.presets import Preset, built_in_presets
from lab.engines.protocols import Declaring, Handiwork
from lab.runs.setup import Setup


class Restart(NamedTuple):
    """The next run's set-up, and the kinds of intervention that are made again in it."""

    setup: Setup
    redone: tuple[str, ...] = ()


class EditSetting(NamedTuple):
    name: str
    value: object


class UseInput(NamedTuple):
    """With `afresh`, every setting goes back to its default."""

    source: Input | None
    afresh: bool = False


Change = EditSetting | UseInput | Preset | Callable[[Setup], Setup]


def opening_setup(engine: str) -> Setup:
    """What a tab opens on."""
    return Setup.checked(engine, preset=next(iter(built_in_presets(engine))))


def is_as_opened(setup: Setup) -> bool:
    """The preset that a tab opens on is made for watching. The user's own problem deserves the defaults instead."""
    opening = next(iter(built_in_presets(setup.engine).values()))
    return setup.settings == setup.settings.checked(opening.settings)


def restart(setup: Setup, made: Handiwork, change: Change) -> Restart:
    """The run that follows one with this `setup`, in which the user has `made` something."""
    rules = descriptor(setup.engine).restarts
    setup = replace(setup, source=made.source or setup.source)
    settings = setup.settings
    match change:
        case EditSetting(name, value):
            resets = settings.defaults(rules.resets.get(name, ()))
            settings = settings.changed({**made.favourites, **resets, name: value, **settings.giving_way(name, value)})
            source = None if setup.source and name in rules.replaced_by(setup.source.name) else setup.source
            redone = () if name in rules.cleared_by else rules.redone
            return Restart(replace(setup, settings=settings, source=source), redone)
        case UseInput(source, _) if issubclass(kind := engine_class(setup.engine), Declaring):
            return Restart(replace(setup, settings=kind.settings_for(source)(), source=source))
        case UseInput(source, afresh):
            resets = settings.defaults(settings.declared() if afresh else rules.tied_to_input)
            implied = source.implied if source else {}
            return Restart(replace(setup, settings=settings.changed(resets | implied), source=source))
        case Preset():
            source = None if change.own_input or rules.presets_replace_input else setup.source
            return Restart(replace(setup, settings=settings.checked(change.settings), source=source))
    return Restart(change(setup))


def likeness(setup: Setup, made: Handiwork) -> Setup:
    """The set-up that starts on what the user has made, as it stands."""
    return replace(setup, settings=setup.settings.changed(made.settings), source=made.source or setup.source)
