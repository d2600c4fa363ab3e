"""Every module here is a family of automata."""

from importlib import import_module
from pkgutil import iter_modules

from lab.engines.merge.family import Family

_FOUND: list[Family] = [import_module(f"{__name__}.{module.name}").FAMILY for module in iter_modules(__path__)]
FAMILIES = {family.name: family for family in sorted(_FOUND, key=lambda family: family.number)}
BY_NUMBER = {family.number: family for family in _FOUND}
