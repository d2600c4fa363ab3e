"""What each command does."""

import sys
from codecs import BOM_UTF8
from pathlib import Path

from lab.cli.arguments import (
    Parser,
    add_overwrite,
    add_read_options,
    add_run_options,
    engine_parser,
    idle_flags,
    setup_from,
    with_engine,
)
from lab.cli.headless import BAD_INPUT, run_headless, tell
from lab.core.errors import LabError, explain, unknown
from lab.engines import descriptor, descriptors
from lab.formats.destinations import Destination
from lab.formats.files import noting_reads, replacing
from lab.formats.options import TABLE_OPTIONS, ReadOptions
from lab.runs.lab_file import engine_of, read_lab
from lab.runs.outputs import Outputs
from lab.runs.session import Session
from lab.usercode.code import Code
from lab.usercode.hosts import children
from lab.views.shell.launch import launch


def dispatch(words: list[str]) -> int:
    try:
        if words and words[0] in _COMMANDS:
            return _COMMANDS[words[0]](words[1:])
        files = [word for word in words if word != "--fresh"]
        if files and not Path(files[0]).exists():
            if Path(files[0]).suffix:
                raise LabError(f"There is no file called {files[0]}.")
            if files[0] in descriptors():
                raise LabError(f"Say what to do with it: `nature-lab show {files[0]}` or `nature-lab run {files[0]}`.")
            raise unknown("command or file", files[0], _COMMANDS)
        if len(files) > 1:
            raise LabError("The window opens one file at a time. See `nature-lab --help`.")
        return launch(file=Path(files[0]) if files else None, fresh="--fresh" in words)
    except (LabError, MemoryError) as error:
        print(f"nature-lab: {explain(error)}", file=sys.stderr)
        return BAD_INPUT


@children.using()
def show(words: list[str]) -> int:
    words = with_engine("show", words)
    parser = engine_parser("show", words)
    for word in {"--steps", "--seconds", "--evaluations", "--stop-at", "--json", "--save"}.intersection(words):
        raise LabError(f"{word} goes with `run`, not with `show`.")
    if not parser.has("--rate"):  # a model may have a setting of that name
        parser.add_argument("--rate", dest="_rate", type=float, metavar="N", help="steps a second; inf for full speed")
    arguments = parser.read(words)
    if (rate := getattr(arguments, "_rate", None)) is not None and not rate >= 0.01:
        raise LabError(f"--rate must be at least 0.01 steps a second, not {rate}.")
    setup = setup_from(arguments)
    tell(setup.all_notes)
    return launch(start=setup, rate=rate)


def run(words: list[str]) -> int:
    words = with_engine("run", words)
    with noting_reads() as inputs:
        parser = engine_parser("run", words)
        add_run_options(parser, descriptor(words[0]).outputs)
        arguments = parser.read(words)
        setup = setup_from(arguments)
    tell(idle_flags(arguments))
    return run_headless(Outputs(setup.engine, frozenset(inputs)), lambda: setup, arguments)


def resume(words: list[str]) -> int:
    parser = Parser("resume", "Go on with a saved run. Limits count from where it stands.", "FILE.lab [options]")
    parser.add_argument("file", type=Path, metavar="FILE.lab", help="it changes only if --save names it")
    parser.add_argument(
        "--function",
        action="append",
        default=[],
        metavar="FILE.py:NAME",
        help="your code, if the run was made with any",
    )
    outputs = {name: output for each in descriptors().values() for name, output in each.outputs.items()}
    add_run_options(parser, outputs)
    arguments = parser.read(words)
    engine = engine_of(arguments.file)
    files = Outputs.resuming(arguments.file, engine)
    for name in outputs.keys() - descriptor(engine).outputs:
        if getattr(arguments, name):
            raise LabError(f"--{name} does not apply to {engine}, which {arguments.file.name} holds.")
    return run_headless(files, lambda: read_lab(arguments.file).given(*map(Code.of, arguments.function)), arguments)


def study(words: list[str]) -> int:
    from lab.cli import study  # the window starts sooner without it

    return study.study(words)


def present(words: list[str]) -> int:
    from lab.cli import present

    return present.present(words)


def launcher(words: list[str]) -> int:
    from lab.views.shell.launchers import add_launcher, remove_launcher

    parser = Parser("launcher", "Add the lab to this computer's menu of programs, and let it open its files.", "")
    parser.add_argument("--remove", action="store_true", help="take it away again")
    print(remove_launcher() if parser.read(words).remove else add_launcher())
    return 0


def predict(words: list[str]) -> int:
    from lab.engines.train.model_file import is_model, read_model  # the window starts sooner without it

    parser = Parser("predict", "A trained model's predictions, as CSV.", "MODEL TABLE [--out FILE.csv]")
    parser.add_argument("file", type=Path, metavar="MODEL", help="a file from --model-out, or a saved run (.lab)")
    parser.add_argument("table", type=Path, metavar="TABLE", help="rows with the columns that it was trained on")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="where to write them (default: standard output)")
    add_overwrite(parser)
    add_read_options(parser, TABLE_OPTIONS)
    arguments = parser.read(words)
    options = ReadOptions.checked({name: value for name, value in vars(arguments).items() if name in TABLE_OPTIONS})
    out = None
    if arguments.out:
        if arguments.out.suffix.lower() in (".lab", ".model"):
            raise LabError(f"Predictions are a CSV file, so {arguments.out.name} cannot hold them.")
        out = Destination(arguments.out, "predictions", arguments.overwrite, inputs=[arguments.file, arguments.table])
        out.check()
    if is_model(arguments.file):
        predictions = read_model(arguments.file).predict(arguments.table, options)
    else:
        predictions = (
            Session(read_lab(arguments.file), rewindable=False).run.predictor().predict(arguments.table, options)
        )
    tell(predictions.notes)
    if out:
        with out.writing() as path, replacing(path) as file:
            file.write(predictions.as_csv())
    else:
        # The mark is for Excel. In a pipe it would become a part of the first name.
        sys.stdout.buffer.write(predictions.as_csv().removeprefix(BOM_UTF8))
    return 0


_COMMANDS = {each.__name__: each for each in (run, show, resume, predict, study, present, launcher)}
