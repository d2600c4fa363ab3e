"""A truth table as machine code that works on whole blocks.

Compiling a kernel for each rule would take seconds, and interpreting the table is several times slower than Conway's
rule. So the table becomes a decision diagram, which LLVM assembles in milliseconds, and kernels call that by address.
"""

import threading
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import types

from lab.core.machine.blocks import ROWS
from lab.core.machine.lanes import LANES, address_of, operation

_WORD = ir.IntType(64)
_REGISTER = ir.VectorType(_WORD, LANES)
_SIGNATURE = ir.FunctionType(ir.VoidType(), [_REGISTER.as_pointer()])
_REGISTERS = ROWS // LANES
# Of two threads that assembled one table, the slower would free the other's code.
_assembling = threading.Lock()


def _module(table: tuple[bool, ...]) -> Any:
    module = ir.Module()
    function = ir.Function(module, _SIGNATURE, "circuit")
    start, loop, end = (function.append_basic_block() for _ in range(3))
    ir.IRBuilder(start).branch(loop)
    builder = ir.IRBuilder(loop)
    register = builder.phi(_WORD)
    places = [
        builder.gep(function.args[0], [builder.add(register, _WORD(block * _REGISTERS))])
        for block in range(len(table).bit_length() - 1)
    ]
    inputs = [builder.load(place, align=8) for place in places]

    @cache
    def value(part: tuple[bool, ...]) -> Any:
        if len(part) == 1:
            return ir.Constant(_REGISTER, -part[0])
        if_clear, if_set = value(part[: len(part) // 2]), value(part[len(part) // 2 :])
        if if_clear is if_set:
            return if_set
        choice = inputs[1 - len(part).bit_length()]
        return builder.or_(builder.and_(choice, if_set), builder.and_(builder.not_(choice), if_clear))

    builder.store(value(table), places[0], align=8)
    following = builder.add(register, _WORD(1))
    register.add_incoming(_WORD(0), start)
    register.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", following, _WORD(_REGISTERS)), loop, end)
    ir.IRBuilder(end).ret_void()
    return module


@cache
def _assembled(table: tuple[bool, ...]) -> Any:
    """Kept for good, since the code lives only as long as this."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(
        cpu=binding.get_host_cpu_name(), features=binding.get_host_cpu_features().flatten(), jit=True
    )
    code = binding.create_mcjit_compiler(binding.parse_assembly(str(_module(table))), machine)
    code.finalize_object()
    return code


def circuit(table: tuple[bool, ...]) -> int:
    """The address of code that takes a block for each bit of the table's index, highest first, and overwrites the
    first of them with the table's value."""
    with _assembling:
        return int(_assembled(table).get_function_address("circuit"))


@operation
def run_circuit(_: Any, address: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        blocks = builder.bitcast(address_of(context, builder, array, values[1], values[2]), _REGISTER.as_pointer())
        builder.call(builder.inttoptr(values[0], _SIGNATURE.as_pointer()), [blocks])

    return types.none(types.int64, array, types.intp), generate
