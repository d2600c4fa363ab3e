"""A run's set-up in forms that go elsewhere: a command, a script, a label inside a picture, and its curves."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, ValidationError

from lab.core.errors import LabError
from lab.engines import descriptor, engine_class
from lab.engines.attachments import attached_paths, attachments_of
from lab.engines.inputs import Input
from lab.engines.interventions import Adjust
from lab.engines.protocols import Declaring, Stored, settings_type_of
from lab.formats.files import naming
from lab.formats.pictures import read_png_label
from lab.formats.shell_words import command_line
from lab.formats.tables import write_csv
from lab.runs.curves import Curves
from lab.runs.maker import this_maker
from lab.runs.manifest import FORMAT, VERSION, Header, up_to_date
from lab.runs.run import Run
from lab.runs.setup import Setup, read_input
from lab.usercode.code import names_code


class _Label(Header):
    engine: str
    settings: dict[str, Any]
    seed: int
    needs_input: bool
    built_in: Annotated[str, Field(pattern=r"^[\w-]*$")] = ""
    revision: PositiveInt = 1


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def was_steered(run: Run) -> bool:
    return run.timeline.entries_by(run.steps) > 0


def repeats_here(run: Run) -> bool:
    """Whether the steps so far, as far as is known, come out the same on this computer."""
    here = this_maker(run.setup.engine)
    stretches = [each for each in run.timeline.stretches if each.start is None or each.start.step < run.steps]
    unconfirmed = [each for each in stretches if each.confirmed < min(each.last, run.steps)]
    return not any(each.failed or each.maker != here for each in unconfirmed)


def shared_setup(run: Run) -> Setup:
    """The set-up that comes closest to the run as it now is, without its interventions."""
    if not was_steered(run):
        return run.setup
    return replace(run.setup, settings=run.engine.settings.changed(run.handiwork().settings))


def _unusual(setup: Setup) -> dict[str, Any]:
    usual = type(setup.settings)()
    changed = {name: value for name, value in setup.settings if value != getattr(usual, name)}
    for name in setup.settings.code_names():
        if not names_code(name):
            raise LabError(f"{name.name} is in no file that a command or a script could name. Save the run instead.")
    attached = {name: _in_working_folder(Path(path)) for name, path in attached_paths(setup.source).items()}
    return (setup.source.options.given() if setup.source else {}) | attached | changed


def _in_working_folder(path: Path) -> str:
    """What is copied may be passed on, so it names a file but not where the user keeps it."""
    return f".{os.sep}{path.name}"


def _built_in_name(setup: Setup) -> str:
    """Also when a file, such as a font, is attached to the built-in input."""
    source = setup.source
    if source is None:
        return ""
    only_attached = source.arrays and source.arrays.keys() <= attachments_of(engine_class(setup.engine)).keys()
    return source.name if source.built_in or only_attached else ""


def _input_name(setup: Setup, source: Input) -> str:
    if name := _built_in_name(setup):
        return name
    # What was pasted or edited is named in words, and not like a file.
    if not (source.path or names_code(source.name) or Path(source.name).suffix[1:].isalnum()):
        raise LabError(
            f"This run's input ({source.name}) is in no file that a command or a script could read. Save the run "
            "instead, and go on from it with nature-lab resume or lab.load."
        )
    return "+".join(map(_in_working_folder, source.files or [Path(source.name)]))


def needs_files(setup: Setup) -> bool:
    """Whether a copied command or script must be run in the folder of the user's files."""
    return _has_own_input(setup) or bool(setup.settings.code_names())


def _has_own_input(setup: Setup) -> bool:
    return setup.source is not None and not setup.source.built_in


def as_command(run: Run) -> str:
    setup = shared_setup(run)
    words = ["nature-lab", "run", setup.engine, *([_input_name(setup, setup.source)] if setup.source else [])]
    for name, value in (*_unusual(setup).items(), ("seed", setup.seed), ("steps", run.steps)):
        words += [flag(name), str(value).lower() if isinstance(value, bool) else str(value)]
    return command_line(words)


def _call(function: str, /, *positional: object, **named: object) -> str:
    return f"{function}({', '.join([*map(repr, positional), *(f'{name}={value!r}' for name, value in named.items())])})"


def as_python(run: Run) -> str:
    """A script that repeats the run exactly, with its interventions."""
    setup, steps = run.setup, 0
    inputs = [_input_name(setup, setup.source)] if setup.source else []
    lines = [
        "import lab",
        "",
        _call("run = lab.start", setup.engine, *inputs, seed=setup.seed, **_unusual(setup)),
    ]
    for entry in run.timeline.journal[: run.timeline.entries_by(run.steps)]:
        if entry.step > steps:
            lines.append(_call("run.step", entry.step - steps))
        details, steps = json.loads(entry.details), entry.step
        is_setting = entry.kind == Adjust.kind()
        lines.append(
            _call("run.adjust", **details["changes"]) if is_setting else _call("run.act", entry.kind, **details)
        )
    if run.steps > steps:
        lines.append(_call("run.step", run.steps - steps))
    return "\n".join([*lines, "print(run.result())", ""])


def private_settings(engine: str) -> set[str]:
    """Those that can repeat a word or a figure of the user's input, such as a column or the home city."""
    rules = descriptor(engine).restarts
    declared = engine_class(engine).settings_type.declared()
    return {name for name in rules.tied_to_input if not declared[name].choices}.difference(rules.public)


def picture_label(run: Run) -> str:
    """Settings and seed only: nothing of the user's own input, not even its name."""
    setup = shared_setup(run)
    built_in = _built_in_name(setup)
    is_own = setup.source is not None and not built_in
    return _Label(
        format=FORMAT,
        version=VERSION,
        engine=setup.engine,
        revision=engine_class(setup.engine).revision,
        settings=setup.settings.model_dump(exclude=private_settings(setup.engine) if is_own else None),
        seed=setup.seed,
        needs_input=_has_own_input(setup),
        built_in=built_in,
    ).model_dump_json()


def setup_in_picture(path: Path, open_input: Callable[[str], Input | None] = lambda _: None) -> tuple[Setup, bool]:
    """The set-up, and whether it was made from a file of the user's. `open_input` gives what an engine has open."""
    text = read_png_label(path)
    with naming(path):
        if text is None:
            raise LabError("this picture holds no experiment. Only a PNG exported from Nature Lab, unedited, does.")
        damaged = LabError("the experiment in this picture is damaged.")
        try:
            Header.model_validate_json(text).check()
            label = _Label.model_validate_json(text)
        except ValidationError:
            raise damaged from None
        kind = engine_class(label.engine)
        # A label names settings and built-in data, and never a file to read.
        source = read_input(label.engine, label.built_in) if label.built_in else None
        if source and not source.built_in:
            raise damaged
        values = up_to_date(kind, Stored(label.settings), label.revision).settings
        if label.needs_input and issubclass(kind, Declaring):
            source = open_input(label.engine)
            if not (source and source.code and values.keys() == kind.settings_for(source).declared().keys()):
                raise LabError(
                    "it holds only a model's settings, and not which model. Open that model's file, then this."
                )
            return Setup(label.engine, kind.settings_for(source).checked(values), label.seed, source), False
        settings = settings_type_of(kind, source).checked(values)
        return Setup(label.engine, settings, label.seed, source), label.needs_input


def write_curves(path: Path, tables: list[Curves]) -> None:
    """Two runs side by side are told apart by a first column."""
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    rows = (
        {"run": side, **dict(zip(table.names, row.tolist(), strict=True))}
        for side, table in zip(("left", "right"), tables, strict=False)
        for row in table.rows
    )
    write_csv(path, ["run", *names] if len(tables) > 1 else names, rows)
