"""What each command does."""

import json
import sys
import time
import warnings
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from lab.cli.arguments import USAGE, add_run_options, engine_parser, setup_from
from lab.cli.progress import Interruption, progress_bar
from lab.core.compiling import Compiler
from lab.core.errors import LabError, unknown
from lab.core.kernels import kernel_modules
from lab.core.threads import MAX_THREADS, using_threads
from lab.engines import engine_class
from lab.formats.files import check_writable
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.views.launch import launch

BAD_INPUT, INTERRUPTED = 2, 130
_ITEMS_SHOWN = 8


def dispatch(words: list[str]) -> int:
    warnings.formatwarning = lambda message, *_, **__: f"nature-lab: {message}\n"
    commands = {"run": run, "show": show}
    try:
        if {"-h", "--help"} & set(words[:2]):
            print(USAGE)
            return 0
        if words and words[0] in commands:
            return commands[words[0]](words[1:])
        if words and not Path(words[0]).exists():
            if Path(words[0]).suffix:
                raise LabError(f"There is no file called {words[0]}.")
            raise unknown("command or file", words[0], commands)
        if len(words) > 1:
            raise LabError("The window opens one file at a time. See `nature-lab --help`.")
        return launch(file=Path(words[0]) if words else None)
    except LabError as error:
        print(f"nature-lab: {error}", file=sys.stderr)
        return BAD_INPUT


def show(words: list[str]) -> int:
    parser = engine_parser("show", words)
    parser.add_argument("--rate", type=float, metavar="N", help="steps a second; inf for full speed")
    arguments = parser.read(words)
    if arguments.rate is not None and not arguments.rate >= 0.01:
        raise LabError(f"--rate must be at least 0.01 steps a second, not {arguments.rate}.")
    return launch(setup=setup_from(arguments), rate=arguments.rate)


def run(words: list[str]) -> int:
    parser = engine_parser("run", words)
    add_run_options(parser, words[0])
    arguments = parser.read(words)
    setup, engine = setup_from(arguments), engine_class(arguments.engine)
    limits = Limits(arguments.steps, arguments.seconds, arguments.evaluations, arguments.stop_at)
    limits.for_engine(engine)
    if arguments.threads is not None and not 1 <= arguments.threads <= MAX_THREADS:
        raise LabError(f"--threads must be from 1 to {MAX_THREADS}, not {arguments.threads}.")
    outputs = {name: Path(path) for name in engine.outputs if (path := getattr(arguments, name))}
    for path in outputs.values():
        check_writable(path)

    interruption = Interruption()
    _compile(engine.__module__, interruption)
    if interruption.happened:
        return INTERRUPTED
    with using_threads(arguments.threads), progress_bar(setup.engine, interruption) as carry_on:
        current = Run(setup)
        current.advance(limits, carry_on)
    _report(current.result(), arguments)
    for name, path in outputs.items():
        current.engine.write(name, path)
    return INTERRUPTED if interruption.happened else 0


def _compile(engine_module: str, interruption: Interruption) -> None:
    modules = kernel_modules(engine_module)
    with closing(Compiler()) as compiler, progress_bar("Compiling, this once", interruption) as carry_on:
        compiler.request(modules)
        while compiler.busy():
            done, count = compiler.progress(modules)
            if not carry_on(done / count):
                return
            time.sleep(0.02)
            compiler.poll()


def _report(result: dict[str, Any], arguments: Namespace) -> None:
    if arguments.json:
        print(json.dumps(result, allow_nan=False))
        return
    for name, value in result.items():
        if isinstance(value, list) and len(value) > _ITEMS_SHOWN:
            value = f"{len(value)} items; --json prints them"
        print(f"{name:<12}{value:.7g}" if isinstance(value, float) else f"{name:<12}{value}")
