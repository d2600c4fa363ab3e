"""A case for each engine, in a module named after its package."""

from importlib import import_module
from pkgutil import iter_modules

from cases.case import Case

_MODULES = [import_module(f"cases.{module.name}") for module in iter_modules(__path__)]
CASES = {each.name: each for module in _MODULES for each in vars(module).values() if isinstance(each, Case)}
