"""Quicker ways through Numba's compiler, for a process that does nothing else. None changes the machine code."""

import sys
from functools import cache
from types import SimpleNamespace
from typing import Any

from numba.core import event, ir, types
from numba.core.codegen import CPUCodeLibrary
from numba.core.cpu import CPUContext
from numba.core.targetconfig import TargetConfig
from numba.core.typing.npydecl import NumpyRulesArrayOperator

_LEAVES = frozenset({str, int, bool, float, type(None), ir.Loc})


def _variables_in(statement: Any, value: Any) -> list[Any]:
    """Numba's `_rec_list_vars`, without a call for each leaf."""
    found = []
    for each in value.values() if isinstance(value, dict) else value:
        if type(each) in _LEAVES:
            continue
        if isinstance(each, ir.Var):
            found.append(each)
        elif isinstance(each, ir.Inst):
            found += each.list_vars()
        elif isinstance(each, list | tuple | dict):
            found += _variables_in(statement, each)
    return found


@cache
def _default_options(kind: Any) -> dict[str, Any]:
    return {name: option.default for name, option in kind.options.items()}


def skip_needless_work() -> None:
    optimise, type_operator = CPUCodeLibrary._optimize_functions, NumpyRulesArrayOperator.generic

    def optimise_definitions(library: Any, module: Any) -> None:
        """Numba builds a pipeline of passes for each function, also for one that is only declared."""
        module.data_layout = library.codegen._data_layout
        optimise(library, SimpleNamespace(functions=[each for each in module.functions if not each.is_declaration]))

    def type_array_operator(template: Any, arguments: Any, named: Any) -> Any:
        """Numba searches NumPy's loops for each sum of two numbers, and only then sees that there is no array."""
        has_array = any(isinstance(each, types.ArrayCompatible) for each in arguments)
        return type_operator(template, arguments, named) if has_array else None

    CPUCodeLibrary._optimize_functions = optimise_definitions
    NumpyRulesArrayOperator.generic = type_array_operator
    ir.Inst._rec_list_vars = _variables_in
    TargetConfig.values = lambda flags: _default_options(flags.__class__) | flags._values
    # Nothing calls Numba's own helpers from C, and nothing listens to its events.
    CPUContext.create_cfunc_wrapper = lambda *_, **__: None
    event.start_event = event.end_event = lambda *_, **__: None
    # Numba would import these, and all that they need, although no kernel calls BLAS or C.
    for unused in ("scipy.linalg.cython_blas", "cffi"):
        sys.modules[unused] = None  # type: ignore[assignment]
