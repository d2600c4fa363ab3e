"""Parts of a long kernel that are compiled and stored by themselves, so that several processes can share the work."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

import numba
from llvmlite import binding
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global

from lab.core.machine.kernels import OPTIONS, Kernel, numba_type
from lab.core.machine.references import Reference

P = ParamSpec("P")
R = TypeVar("R")


def _part_type(hint: Any) -> Any:
    if hint is type(None):
        return numba.types.none
    if get_origin(hint) is tuple:
        return numba.types.BaseTuple.from_types([numba_type(member) for member in get_args(hint)])
    return Reference(numba_type(hint)) if hasattr(hint, "_fields") else numba_type(hint)


class KernelPart(Kernel[P, R]):
    """A `subroutine` with one signature, which kernels call by its symbol. It takes named tuples as references."""

    def __init__(self, function: Callable[P, R]) -> None:
        super().__init__(function)
        self._symbol = f"{self.module}.{self.name}"
        # LLVM aborts on a symbol that it does not know, even in a process that only stores the code.
        binding.add_symbol(self._symbol, 1)
        typing = type(self.name, (AbstractTemplate,), {"key": self, "generic": lambda *_: self._signature})
        infer_global(self, numba.types.Function(typing))
        lower_builtin(self, numba.types.VarArg(numba.types.Any))(self._lower_call)

    @cached_property
    def _signature(self) -> Any:
        *arguments, result = map(_part_type, get_type_hints(self.py_func, include_extras=True).values())
        return result(*arguments)

    def _lower_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, (signature.return_type, signature.args)
        function = cgutils.get_or_insert_function(builder.module, convention.get_function_type(*kinds), self._symbol)
        status, result = convention.call_function(builder, function, *kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def compile(self) -> Any:
        compiled = numba.njit(self._signature, no_cpython_wrapper=True, _nrt=False, **OPTIONS)(self.py_func)
        return compiled.overloads[self._signature.args]

    def _install(self, code: Any) -> Callable[P, R]:
        binding.add_symbol(self._symbol, code.library.get_pointer_to_function(code.fndesc.llvm_func_name))
        self._library = code.library  # which owns the machine code
        return self.py_func


kernel_part = KernelPart
