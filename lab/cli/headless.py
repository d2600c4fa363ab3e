"""Running without a window, for `run` and `resume`."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from lab.cli.progress import progress_bar
from lab.core.errors import LabError
from lab.core.threads import check_threads, using_threads
from lab.engines import descriptor, engine_class
from lab.formats.destinations import Destination, check_suffix
from lab.formats.notations import measured
from lab.formats.pictures import check_film
from lab.runs.interruption import deferred_interrupt
from lab.runs.lab_file import write_lab
from lab.runs.limits import Limits
from lab.runs.outputs import Outputs, check_output, write_output
from lab.runs.replay import Keeping
from lab.runs.run import Run
from lab.runs.saved import Saved
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.runs.sharing import write_curves
from lab.runs.warming import compile_kernels
from lab.usercode.failures import StoppedError
from lab.views.shell.camera import Camera

BAD_INPUT, INTERRUPTED = 2, 130
_ITEMS_SHOWN, _STOPS_SHOWN = 8, 60
_BY_LINE = ("variables", "objectives", "constraints", "sensitivity", "constants", "units")
_SUFFIXES = {"save": ".lab", "curves": ".csv"}


def run_headless(outputs: Outputs, start: Callable[[], Setup | Saved], arguments: Namespace) -> int:
    engine = outputs.engine
    limits = Limits(arguments.steps, arguments.seconds, arguments.evaluations, arguments.stop_at, endings=True)
    limits.check_for(engine_class(engine))
    check_threads(arguments.threads)
    files = _destinations(outputs, arguments)
    camera = _camera(engine, arguments)
    # What the user's code prints must not get into the result.
    output = sys.stdout
    with deferred_interrupt() as interrupted, using_threads(arguments.threads), redirect_stdout(sys.stderr):
        with progress_bar("Compiling, this once", interrupted) as carry_on:
            compile_kernels(engine, carry_on=carry_on)
        if interrupted.is_set():
            return INTERRUPTED
        begun = start()
        # Before anything can fail, since a wrong guess in reading may be why.
        told = tell(begun.all_notes if isinstance(begun, Setup) else [])
        session = _session(begun, arguments)
        run = session.run
        told += tell(note for note in run.notes() if note not in told) if not run.steps else []
        if camera:
            camera.use_view(session.view)
        # One file that cannot be written must not cost the run, the other files or the result.
        failures: list[str] = []

        with _noting_failure(failures), progress_bar(engine, interrupted) as carry_on:
            # Curves need every step, which an engine that leaps would otherwise skip.
            each_step = (lambda: None) if arguments.curves else None
            if camera and arguments.record:
                with _recording(camera, run, files["record"], arguments.fps, failures) as record:
                    session.advance(limits, carry_on, record)
            else:
                session.advance(limits, carry_on, each_step)

        writers: dict[str, Callable[[Path], str | None]] = {
            "save": partial(_save, session),
            "curves": lambda path: write_curves(path, [run.curves.until(run.steps)]),
            **{name: partial(write_output, run.engine, name) for name in descriptor(engine).outputs},
            **({"image": partial(camera.photograph, run)} if camera else {}),
        }
        for name, write in writers.items():
            if name in files:
                with _noting_failure(failures), files[name].writing() as path:
                    if held := write(path):
                        tell([f"Saved {path.name}. {held}"])
        result, remarks = run.result(), session.take_remarks()
        result["notes"] += remarks
        with redirect_stdout(output):
            _report(result, as_json=arguments.json)
        tell([*(note for note in result["notes"] if note not in told), *failures])
        return BAD_INPUT if failures else INTERRUPTED if interrupted.is_set() else 0


def tell(sentences: Iterable[str]) -> list[str]:
    """Print them on standard error, and return them."""
    sentences = list(sentences)
    for sentence in sentences:
        print(f"nature-lab: {sentence}", file=sys.stderr)
    return sentences


def _save(session: Session, path: Path) -> str:
    """Returns a warning if the file holds a table that `--model-out` would leave out."""
    write_lab(path, session.capture())
    setup = session.run.setup
    held = setup.saved_with() if "model-out" in descriptor(setup.engine).outputs else ""
    return f"{held} Use --model-out for that." if held else ""


def _session(start: Setup | Saved, arguments: Namespace) -> Session:
    # A picture may show earlier steps, such as trails, which it gets by rewinding.
    keeps: Keeping = "many" if arguments.image else "few" if arguments.save else "none"
    session = Session(Run(start, keeps=keeps) if isinstance(start, Setup) else start, rewindable=False)
    session.run.keeps = keeps
    return session


@contextmanager
def _noting_failure(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except StoppedError as stop:
        tell([str(stop)])
    except LabError as error:
        failures.append(str(error))


@contextmanager
def _recording(
    camera: Camera, run: Run, file: Destination, rate: int, failures: list[str]
) -> Iterator[Callable[[], None]]:
    """Gives a function that records the run as it stands. If the film fails, the run goes on without it."""

    def frames() -> Generator[None, bool, None]:
        with _noting_failure(failures), file.writing() as path, camera.recording(run, path, rate) as record:
            while (yield):
                record()

    def send(is_frame: bool) -> None:
        with suppress(StopIteration):
            film.send(is_frame)

    with closing(frames()) as film:
        next(film, None)
        yield partial(send, True)
        send(False)


def _destinations(outputs: Outputs, arguments: Namespace) -> dict[str, Destination]:
    """Refuse what cannot work before the run, not after it."""
    own = descriptor(outputs.engine).outputs
    names = ("save", "image", "record", "curves", *own)
    paths = {name: path for name in names if (path := getattr(arguments, name))}
    files = {name: outputs.destination(path, name, overwrite=arguments.overwrite) for name, path in paths.items()}
    if len({file.path.resolve() for file in files.values()}) < len(files):
        raise LabError("Two of the files to write have the same name.")
    for name, file in files.items():
        if name in own:
            check_output(outputs.engine, name, file.path)
        elif name in _SUFFIXES:
            check_suffix(file.path, f"--{name}", _SUFFIXES[name])
        file.check()
    return files


def _camera(engine: str, arguments: Namespace) -> Camera | None:
    if arguments.record:
        check_film(arguments.record, arguments.pixels, arguments.fps)
    camera = Camera(engine, arguments.pixels) if arguments.image or arguments.record else None
    if camera and arguments.image and arguments.image.suffix.lower() not in camera.suffixes:
        raise LabError(f"A picture of {engine} is a {' or '.join(camera.suffixes)} file, not {arguments.image.name}.")
    return camera


def _fits_a_line(items: list[Any]) -> bool:
    if not items or isinstance(items[0], str):
        return True
    return len(items) <= _ITEMS_SHOWN and not isinstance(items[0], dict | list)


def _rival_line(rival: dict[str, Any]) -> str:
    where = ", ".join(f"{name} = {value:.6g}" for name, value in rival["measure_at"].items())
    return f"{rival['formula']}  (odds {rival['odds_against']:.3g} to 1 against; measure at {where})"


def _snapped_line(snapped: list[Any]) -> str:
    number, fitted, error = snapped
    return f"{number}  (fitted, {measured(fitted, error)})"


_ITEM_LINES: dict[str, Callable[[Any], str]] = {"rivals": _rival_line, "snapped": _snapped_line}


def _report(result: dict[str, Any], *, as_json: bool) -> None:
    print(json.dumps(result, allow_nan=False) if as_json else "\n".join(_lines(result)))


def _lines(result: dict[str, Any]) -> Iterator[str]:
    for name, value in result.items():
        if name == "notes" or value == {}:
            continue
        if name == "found" and isinstance(value, dict):
            yield name
            yield from (f"  {line}" for line in _lines(value))
            continue
        if name in _ITEM_LINES and isinstance(value, list):
            yield name if value else f"{name:<11} none"
            yield from (f"  {_ITEM_LINES[name](each)}" for each in value)
            continue
        if name in _BY_LINE and isinstance(value, dict):
            yield name
            width = max(map(len, value), default=0)
            for key, each in value.items():
                if name == "constants":
                    each = f"{each[0]:.10g}" + (f" ± {each[1]:.3g}" if each[1] else "")
                yield f"  {key:<{width}}  {each:.10g}" if isinstance(each, float) else f"  {key:<{width}}  {each}"
            continue
        if name == "stops" and len(value) <= _STOPS_SHOWN:
            width = max(len(each["name"]) for each in value)
            yield f"{name:<{width + 6}} {'leg':>10} {'total':>10}"
            for each in value:
                yield f"{each['stop']:>5} {each['name']:<{width}} {each['leg']:>10.6g} {each['total']:>10.6g}"
            continue
        if isinstance(value, list) and not _fits_a_line(value):
            value = f"{len(value)} items; --json prints them"
        yield f"{name:<11} {value:.7g}" if isinstance(value, float) else f"{name:<11} {value}"
