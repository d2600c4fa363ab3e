import os
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from helpers import ROOT, engine, step

from lab.core import streams
from lab.core.errors import LabError
from lab.core.machine import kernels
from lab.core.machine.compiling import Compiler
from lab.core.machine.kernels import KERNELS, Kernel, kernels_of, load_kernels, refuse_while_compiling, working_clock
from lab.core.machine.stored_code import is_stored
from lab.core.threads import using_threads
from lab.engines import descriptors
from lab.runs.warming import engine_kernels
from lab.search import outcomes, selection, space, species

CHOOSY = [name for name, each in descriptors().items() if each.first_kernels]


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """With one child, and nothing compiled."""
    monkeypatch.setenv("NATURE_LAB_CACHE", str(tmp_path))
    with using_threads(1), closing(Compiler()) as compiler:
        yield compiler


@pytest.fixture
def small():
    return [KERNELS[module.__name__][0] for module in (streams, outcomes, space, species)]


def test_one_child_compiles_group_after_group_and_gives_way_to_an_urgent_one(compiler, small, tmp_path):
    compiler.request(small[:1], urgent=False)
    compiler.request(small[3:], small[1:3])
    children = set()
    while compiler.busy():
        children |= {child.process.pid for child in compiler._children.copy()}
        time.sleep(0.02)
    order = [file.stem for file in sorted(tmp_path.rglob("*.kernel"), key=os.path.getmtime)]
    assert (order[0], order[3]) == (small[3].name, small[0].name) and len(children) == 1


def test_a_caller_waits_for_the_child_and_its_kernel_jumps_the_queue(compiler, small, monkeypatch, tmp_path):
    monkeypatch.setattr(small[0], "_compiled", None)
    monkeypatch.setattr(Kernel, "compile", lambda _: pytest.fail("compiled in place"))
    compiler.request(*([each] for each in reversed(small)))
    with pytest.raises(LabError, match="still being compiled"):
        refuse_while_compiling(streams.__name__)
    streams.subkey(1, 2)
    refuse_while_compiling(streams.__name__)
    order = [file.stem for file in sorted(tmp_path.rglob("*.kernel"), key=os.path.getmtime)]
    assert order[1] == small[0].name


def test_a_child_that_dies_holds_up_no_other_kernel(compiler, small):
    compiler.request(small[:1], small[1:2])
    compiler._children[0].process.kill()
    compiler.wait_for(small[1])
    assert [is_stored(each.module, each.name) for each in small[:2]] == [False, True] and not compiler.busy()


def test_the_working_clock_stands_still_while_a_kernel_is_awaited(small, monkeypatch):
    now = [100.0]
    monkeypatch.setattr(kernels, "perf_counter", lambda: now[0])
    monkeypatch.setattr(kernels, "SUPPLIERS", [SimpleNamespace(wait_for=lambda _: now.insert(0, now[0] + 5))])
    monkeypatch.setattr(small[0], "_compiled", None)
    monkeypatch.setattr(kernels._delay, "seconds", 0.0)
    streams.subkey(1, 2)
    now[0] += 1
    assert (now[0], working_clock()) == (106, 101)


@pytest.mark.parametrize("name", CHOOSY)
def test_a_tabs_first_steps_need_only_its_first_kernels(name, monkeypatch):
    called = set()
    monkeypatch.setattr(Kernel, "__call__", lambda self, *args: called.add(self) or self.load()(*args))
    step(engine(name), 1 if name in ("rules", "tsp") else 3)
    assert called <= set(engine_kernels(name, only_first=True)) < set(engine_kernels(name))


@pytest.mark.parametrize("name", CHOOSY)
def test_each_pattern_of_first_kernels_names_some(name):
    engine_kernels(name)
    described = descriptors()[name]
    assert all(kernels_of(described.module, [pattern]) for pattern in described.first_kernels)


PARTED = """
from typing import NamedTuple
import numpy as np
from lab.core.arrays import Floats
from lab.core.machine.kernels import kernel, lean
from lab.core.machine.parts import kernel_part
from lab.core.machine.references import reference

class Pair(NamedTuple):
    values: Floats
    factor: float

@kernel_part
def scale(pair: Pair, at: int) -> None:
    pair.values[at] *= pair.factor

@kernel_part
def scaled(pair: Pair, at: int) -> tuple[float, int]:
    scale(pair, at)
    return pair.values[at], at

@lean
def between(pair):
    return scaled(pair, 1)

@kernel
def whole(pair: Pair) -> tuple[float, int]:
    return between(reference(pair))
"""


def test_a_kernel_calls_parts_that_were_compiled_before_it_or_by_another_process(tmp_path):
    (tmp_path / "parted.py").write_text(PARTED)
    environment = os.environ | {"NATURE_LAB_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}

    def run(code):
        command = [sys.executable, "-Bc", f"from parted import *; {code}"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    run("from lab.core.machine.stored_code import store; store('parted', 'whole', whole.compile())")
    assert [run("print(whole(Pair(np.array([1.0, 2.0]), 3.0)))") for _ in range(2)] == ["(6.0, 1)"] * 2


def test_loading_a_kernel_imports_nothing_that_only_its_helpers_needed():
    load_kernels(selection.__name__)  # so that the child has nothing to compile
    code = (
        f"import sys, {selection.__name__}; from lab.core.machine.kernels import load_kernels; "
        f"load_kernels('{selection.__name__}'); print('numba.np.arrayobj' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "False"
