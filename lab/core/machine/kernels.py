"""Functions that Numba compiles.

A kernel has exactly one signature, read from its annotations. So a child process can compile a whole module ahead of
use, and a call with the wrong types fails instead of stalling the window with a second compilation.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_type_hints

import numba

from lab.core.machine.sources import dependencies
from lab.core.machine.stored_code import fetch, store

P = ParamSpec("P")
R = TypeVar("R")

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
# NumPy's error model drops the test for zero before each division, which would stop loops from vectorising.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_loading = threading.Lock()


class Kernel(Generic[P, R]):
    """A function that Python calls and Numba runs, loaded or compiled at its first call."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._compiled: Callable[P, R] | None = None
        update_wrapper(self, function)
        KERNELS[function.__module__].append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self.load())(*args, **kwargs)

    @property
    def name(self) -> str:
        return self._function.__name__

    def load(self) -> Callable[P, R]:
        with _loading:
            if self._compiled is None:
                code = fetch(self._function.__module__, self.name)
                if code is None:
                    code = self.compile()
                    with suppress(OSError):
                        store(self._function.__module__, self.name, code)
                # Numba keeps a copy of the code for other kernels to link to, and none does. In all that is 40 MB.
                code.library._shared_module = None
                dispatcher = numba.njit(**_OPTIONS)(self._function)
                dispatcher.add_overload(code)
                dispatcher.disable_compile()
                self._compiled = cast(Callable[P, R], dispatcher)
            return self._compiled

    def compile(self) -> Any:
        hints = get_type_hints(self._function, include_extras=True)
        signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
        return numba.njit(signature, **_OPTIONS)(self._function).overloads[signature]


KERNELS: defaultdict[str, list[Kernel[..., Any]]] = defaultdict(list)
kernel = Kernel


def _copied(function: Callable[P, R], **options: bool) -> Callable[P, R]:
    helper = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    template = helper.get_call_template
    # Numba would compile it anew for each constant that is passed. LLVM folds those in anyway, as it copies the helper.
    helper.get_call_template = lambda args, named: template([numba.types.unliteral(each) for each in args], named)
    return cast(Callable[P, R], helper)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that only kernels call. It is compiled into each of them."""
    return _copied(function)


def lean(function: Callable[P, R]) -> Callable[P, R]:
    """`inlined`, for a helper that makes and returns no array. It counts no references, which in branchy code on
    tuples of arrays would cost more than the work."""
    return _copied(function, _nrt=False)


def subroutine(function: Callable[P, R]) -> Callable[P, R]:
    """`lean`, but called and not copied, so that a long helper is compiled once."""
    return cast(
        Callable[P, R], numba.njit(forceinline=False, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
    )


def uncompiled(helper: Callable[P, R]) -> Callable[P, R]:
    """A helper of kernels, as Python can call it."""
    return cast(Callable[P, R], cast(Any, helper).py_func)


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        members = [_numba_type(member) for member in get_type_hints(hint, include_extras=True).values()]
        return numba.types.BaseTuple.from_types(members, hint)
    _, element, dimensions = get_args(hint)
    return numba.types.Array(getattr(numba, element), dimensions, "C")


def kernel_modules(module: str) -> list[str]:
    """The modules with kernels that an imported module needs."""
    return sorted(dependencies(module) & KERNELS.keys())


def load_kernels(module: str) -> None:
    for needed in kernel_modules(module):
        for each in KERNELS[needed]:
            each.load()
