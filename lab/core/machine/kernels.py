"""Functions that Numba compiles.

A kernel has exactly one signature, read from its annotations. So a child process can compile it ahead of use,
and a call with the wrong types fails instead of stalling the window with a second compilation.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, update_wrapper
from time import perf_counter
from types import ModuleType
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, cast, get_args, get_type_hints

import numba
from numba.core.dispatcher import Dispatcher

from lab.core.errors import LabError
from lab.core.machine.sources import dependencies
from lab.core.machine.stored_code import fetch, store

P = ParamSpec("P")
R = TypeVar("R")

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
# NumPy's error model drops the test for zero before each division, which would stop loops from vectorising.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_loading = threading.Lock()


class _Delay(threading.local):
    seconds = 0.0


_delay = _Delay()


class Supplier(Protocol):
    """It has kernels compiled elsewhere."""

    def is_compiling(self, kernel: "AnyKernel") -> bool: ...

    def wait_for(self, kernel: "AnyKernel") -> None: ...


SUPPLIERS: list[Supplier] = []


def working_clock() -> float:
    """Seconds, on a clock that stands still while the calling thread loads a kernel or waits for one."""
    return perf_counter() - _delay.seconds


class Kernel(Generic[P, R]):
    """A function that Python calls and Numba runs, loaded or compiled at its first call."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.py_func = function  # Numba's name for it
        self.module = function.__module__
        self.name = function.__name__
        self._compiled: Callable[P, R] | None = None
        update_wrapper(self, function)
        KERNELS[self.module].append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self.load())(*args, **kwargs)

    @cached_property
    def parts(self) -> "list[AnyKernel]":
        """What is compiled apart from it, and called by it."""
        return [each for each in helpers_of(self.py_func) if isinstance(each, Kernel)]

    @cached_property
    def functions(self) -> frozenset[Any]:
        """Itself, and the helpers that are compiled with it."""
        own = [each for each in helpers_of(self.py_func) if not isinstance(each, Kernel)]
        return frozenset(each.py_func for each in (self, *own))

    def load(self) -> Callable[P, R]:
        if self._compiled is None:
            stopped_at = working_clock()
            for part in self.parts:
                part.load()
            for supplier in SUPPLIERS.copy():
                supplier.wait_for(self)
            with _loading:
                self._compiled = self._compiled or self._install(self._code())
            _delay.seconds = perf_counter() - stopped_at
        return self._compiled

    def _code(self) -> Any:
        code = fetch(self.module, self.name)
        if code is None:
            code = self.compile()
            with suppress(OSError):
                store(self.module, self.name, code)
        # Numba keeps a copy of the code for other kernels to link to, and none does. In all that is 40 MB.
        code.library._shared_module = None
        return code

    def _install(self, code: Any) -> Callable[P, R]:
        dispatcher = numba.njit(**OPTIONS)(self.py_func)
        dispatcher.add_overload(code)
        dispatcher.disable_compile()
        return cast(Callable[P, R], dispatcher)

    def compile(self) -> Any:
        hints = get_type_hints(self.py_func, include_extras=True)
        signature = tuple(numba_type(hint) for name, hint in hints.items() if name != "return")
        return numba.njit(signature, **OPTIONS)(self.py_func).overloads[signature]


AnyKernel = Kernel[..., Any]
KERNELS: defaultdict[str, list[AnyKernel]] = defaultdict(list)
kernel = Kernel


def _helper(function: Callable[P, R], **options: bool) -> Callable[P, R]:
    helper = numba.njit(no_cpython_wrapper=True, **OPTIONS, **options)(function)
    template = helper.get_call_template
    # Numba would compile it anew for each constant that is passed, and for each variable that starts as one.
    helper.get_call_template = lambda args, named: template([numba.types.unliteral(each) for each in args], named)
    return cast(Callable[P, R], helper)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A helper that only kernels call. It is compiled into each of them."""
    return _helper(function, forceinline=True)


def lean(function: Callable[P, R]) -> Callable[P, R]:
    """`inlined`, for a helper that makes and returns no array. It counts no references, which in branchy code on
    tuples of arrays would cost more than the work."""
    return _helper(function, forceinline=True, _nrt=False)


def subroutine(function: Callable[P, R]) -> Callable[P, R]:
    """`lean`, but called and not copied, so that a long helper is compiled once."""
    return _helper(function, forceinline=False, _nrt=False)


def uncompiled(helper: Callable[P, R]) -> Callable[P, R]:
    """A helper of kernels, as Python can call it."""
    return cast(Callable[P, R], cast(Any, helper).py_func)


def numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):
        members = [numba_type(member) for member in get_type_hints(hint, include_extras=True).values()]
        return numba.types.BaseTuple.from_types(members, hint)
    _, element, dimensions = get_args(hint)
    return numba.types.Array(getattr(numba, element), dimensions, "C")


def helpers_of(function: Any) -> list[Any]:
    """Those that it names, and theirs in turn, as far as any that are compiled apart."""
    found: list[Any] = []
    unread = [function]
    while unread:
        caller = unread.pop()
        names = caller.__code__.co_names
        named = [*map(caller.__globals__.get, names), *(cell.cell_contents for cell in caller.__closure__ or ())]
        named += [vars(each).get(name) for each in named if isinstance(each, ModuleType) for name in names]
        for each in named:
            if isinstance(each, Kernel | Dispatcher) and each not in found:
                found.append(each)
                if not isinstance(each, Kernel):
                    unread.append(each.py_func)
    return found


def kernels_of(module: str, patterns: Collection[str] = ()) -> list[AnyKernel]:
    """Those that an imported module needs or, of these, only the ones that match a pattern like `painting.*`."""
    every = [each for needed in sorted(dependencies(module)) for each in KERNELS.get(needed, ())]
    if not patterns:
        return every
    chosen = [each for each in every if any(fnmatchcase(f"{each.module}.{each.name}", f"*.{end}") for end in patterns)]
    for each in chosen:
        chosen += [part for part in each.parts if part not in chosen]
    return chosen


def load_kernels(module: str, patterns: Collection[str] = ()) -> None:
    for each in kernels_of(module, patterns):
        each.load()


def refuse_while_compiling(module: str) -> None:
    """For the GUI thread, before it calls kernels that its tab did not wait for."""
    if any(supplier.is_compiling(each) for supplier in SUPPLIERS for each in kernels_of(module)):
        raise LabError("This is still being compiled for your computer. Try again in a few seconds.")
