"""The experiments, by name. Listing them imports no engine."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lab.core.errors import LabError, excerpt, unknown
from lab.engines.catalogue import Descriptor

if TYPE_CHECKING:
    from lab.engines.contract import AnyEngine

# Another package adds an experiment with an entry point in this group: NAME = "module:MODEL_OR_DESCRIPTOR".
ENTRY_POINTS = "nature_lab.experiments"


@cache
def _built_in() -> dict[str, Descriptor]:
    packages = [file.parent.name for folder in __path__ for file in Path(folder).glob("*/experiment.py")]
    modules = [import_module(f"{__name__}.{package}.experiment") for package in packages]
    return {each.name: each for module in modules for each in vars(module).values() if isinstance(each, Descriptor)}


@cache
def _installed() -> dict[str, Descriptor | type | str]:
    """One that cannot be loaded has the reason in its place, and holds up no other."""
    found: dict[str, Descriptor | type | str] = {}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            loaded = entry.load()
        except Exception as error:
            found[entry.name] = f"{type(error).__name__}: {error}"
            continue
        is_fit = isinstance(loaded, type) or (isinstance(loaded, Descriptor) and loaded.name == entry.name)
        unfit = f"{entry.value} is neither a lab.Model nor a Descriptor with that one word as its name"
        found[entry.name] = loaded if is_fit and entry.name.isidentifier() else unfit
    return found


def installed_models() -> dict[str, type]:
    return {name: each for name, each in _installed().items() if isinstance(each, type)}


@cache
def descriptors() -> dict[str, Descriptor]:
    """In the order of the tabs."""
    found = [each for each in (_installed() | _built_in()).values() if isinstance(each, Descriptor)]
    return {each.name: each for each in sorted(found, key=lambda each: (each.order, each.name))}


def _unknown_engine(name: str) -> LabError:
    """People type what the window calls an experiment, which can be spelt more like another engine than its own."""
    typed = name.casefold().replace("-", " ")
    meant = [each.name for each in descriptors().values() if typed in (each.tab.casefold(), each.part.casefold())]
    if typed and meant:
        return LabError(f"There is no engine called {excerpt(name)}. Did you mean {' or '.join(meant)}?")
    return unknown("engine", name, descriptors())


def descriptor(name: str) -> Descriptor:
    if not isinstance(name, str):
        raise LabError(f"An experiment is given by its name or as a lab.Model, not as {excerpt(name)}.")
    found = _built_in().get(name) or _installed().get(name)
    if found is None or isinstance(found, type):
        raise _unknown_engine(name)
    if isinstance(found, str):
        raise LabError(f"The installed experiment {name} cannot be loaded ({found}).")
    return found


def engine_class(name: str) -> "type[AnyEngine]":
    found: type[AnyEngine] = resolve_name(descriptor(name).engine)
    return found
