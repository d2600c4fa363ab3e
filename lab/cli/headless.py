"""Running without a window, for `run` and `resume`."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from lab.cli.pictures import Camera
from lab.cli.progress import progress_bar
from lab.core.errors import LabError
from lab.core.threads import check_threads, using_threads
from lab.engines import engine_class
from lab.formats.files import check_writable
from lab.formats.pictures import check_film
from lab.runs.interruption import deferred_interrupt
from lab.runs.lab_file import write_lab
from lab.runs.limits import Limits
from lab.runs.session import Saved, Session
from lab.runs.setup import Setup
from lab.runs.sharing import write_curves
from lab.runs.warming import compile_kernels

BAD_INPUT, INTERRUPTED = 2, 130
_ITEMS_SHOWN = 8


def run_headless(engine: str, start: Callable[[], Setup | Saved], arguments: Namespace) -> int:
    limits = Limits(arguments.steps, arguments.seconds, arguments.evaluations, arguments.stop_at, endings=True)
    limits.for_engine(engine_class(engine))
    check_threads(arguments.threads)
    camera = _check_files(engine, arguments)
    with deferred_interrupt() as interrupted, using_threads(arguments.threads):
        with progress_bar("Compiling, this once", interrupted) as carry_on:
            compile_kernels(engine, carry_on)
        if interrupted.is_set():
            return INTERRUPTED
        # A picture may show earlier steps, such as trails, which it gets by rewinding.
        session = Session(start(), rewindable=arguments.image is not None)
        session.keep(left=False)
        run = session.run

        def advance() -> None:
            with progress_bar(engine, interrupted) as carry_on, ExitStack() as stack:
                if camera and arguments.record:
                    run.advance(
                        limits, carry_on, stack.enter_context(camera.recording(run, arguments.record, arguments.fps))
                    )
                else:
                    # Curves need every step, which an engine that leaps would otherwise skip.
                    run.advance(limits, carry_on, (lambda: None) if arguments.curves else None)

        jobs: list[Callable[[], None]] = [advance]
        if arguments.save:
            jobs.append(lambda: write_lab(arguments.save, session.capture()))
        if arguments.curves:
            jobs.append(lambda: write_curves(arguments.curves, [run.curves.until(run.steps)]))
        for name in run.engine.outputs:
            if path := getattr(arguments, name):
                jobs.append(partial(run.engine.write, name, path))
        if camera and arguments.image:
            jobs.append(partial(camera.photograph, run, arguments.image))
        # One file that cannot be written must not cost the others, or the result.
        failures = [message for job in jobs if (message := _failure(job))]
        _report(run.result(), as_json=arguments.json)
        for message in failures:
            print(f"nature-lab: {message}", file=sys.stderr)
        return BAD_INPUT if failures else INTERRUPTED if interrupted.is_set() else 0


def _failure(job: Callable[[], None]) -> str | None:
    try:
        job()
    except LabError as error:
        return str(error)
    return None


def _check_files(engine: str, arguments: Namespace) -> Camera | None:
    """Refuse what cannot work before the run, not after it."""
    names = ("save", "image", "record", "curves", *engine_class(engine).outputs)
    paths: list[Path] = [path for name in names if (path := getattr(arguments, name))]
    for path in paths:
        check_writable(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise LabError("Two of the files to write have the same name.")
    for path in paths if getattr(arguments, "input", None) else ():
        if path.resolve() == Path(arguments.input).resolve():
            raise LabError(f"Writing {path.name} would overwrite the input. Choose another name.")
    for name, suffix in (("save", ".lab"), ("curves", ".csv")):
        if (path := getattr(arguments, name)) and path.suffix.lower() != suffix:
            raise LabError(f"--{name} takes a file that ends in {suffix}, not {path.name}.")
    for output in engine_class(engine).outputs:
        if path := getattr(arguments, output):
            engine_class(engine).check_output(output, path)
    if arguments.record:
        check_film(arguments.record, arguments.pixels, arguments.fps)
    camera = Camera(engine, arguments.pixels) if arguments.image or arguments.record else None
    if camera and arguments.image and arguments.image.suffix.lower() not in camera.suffixes:
        raise LabError(f"A picture of {engine} is a {' or '.join(camera.suffixes)} file, not {arguments.image.name}.")
    return camera


def _report(result: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, allow_nan=False))
        return
    for name, value in result.items():
        if isinstance(value, list) and len(value) > _ITEMS_SHOWN and not isinstance(value[0], str):
            value = f"{len(value)} items; --json prints them"
        print(f"{name:<11} {value:.7g}" if isinstance(value, float) else f"{name:<11} {value}")
