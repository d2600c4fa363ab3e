"""Named tuples that a kernel hands on by address.

Numba passes each field of each array as an argument of its own, so a call with three such tuples copies some 200 words.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, models, register_model

from lab.core.machine.lanes import operation


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"Reference({record})")


@register_model(Reference)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Reference) -> Any:
    return models.PrimitiveModel(manager, kind, manager.lookup(kind.record).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.record[kind.record.fields.index(name)] if name in kind.record.fields else None


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    index = kind.record.fields.index(name)
    value = _read(builder, cgutils.gep_inbounds(builder, address, 0, index))
    return impl_ret_borrowed(context, builder, kind.record[index], value)


def _read(builder: Any, address: Any) -> Any:
    """Word by word, each marked as unchanging, so that a loop which writes to an array need not read them again."""
    kind = address.type.pointee
    if not hasattr(kind, "elements"):
        word = builder.load(address)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word
    whole = kind(None)
    for index in range(len(kind.elements)):
        whole = builder.insert_value(whole, _read(builder, cgutils.gep_inbounds(builder, address, 0, index)), index)
    return whole


@operation
def reference(_: Any, record: Any) -> Any:
    """It has the tuple's fields, and lasts until the kernel returns. Take it once, outside any loop.

    It does not keep arrays alive. So the tuple must be an argument of the kernel, or be used again at its end.
    """

    name = f"address_of_{record.instance_class.__name__}"

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # The address comes from a call that LLVM cannot see into, so no read can be moved ahead of the copying.
        address = cgutils.alloca_once_value(builder, values[0])
        hide = cgutils.get_or_insert_function(builder.module, ir.FunctionType(address.type, [address.type]), name)
        if hide.is_declaration:
            hide.linkage = "linkonce"
            hide.attributes.add("noinline")
            ir.IRBuilder(hide.append_basic_block()).ret(hide.args[0])
        return builder.call(hide, [address])

    return Reference(record)(record), generate
