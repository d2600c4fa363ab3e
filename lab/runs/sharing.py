"""A run's set-up in forms that go elsewhere: a command, a script, a label inside a picture, and its curves."""

import json
import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lab.core.errors import LabError
from lab.engines.attachments import attached_paths
from lab.engines.contract import Adjust, Input
from lab.formats.files import naming
from lab.formats.pictures import read_png_label
from lab.formats.tables import write_csv
from lab.runs.curves import Curves
from lab.runs.lab_file import FORMAT, VERSION, Header
from lab.runs.run import Run
from lab.runs.setup import Setup


class _Label(Header):
    engine: str
    settings: dict[str, Any]
    seed: int
    needs_input: bool


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def was_steered(run: Run) -> bool:
    return run.timeline.entries_by(run.steps) > 0


def shared_setup(run: Run) -> Setup:
    """The set-up that comes closest to the run as it now is, without its interventions."""
    return replace(run.setup, settings=run.engine.settings_to_share()) if was_steered(run) else run.setup


def _unusual(setup: Setup) -> dict[str, Any]:
    usual = type(setup.settings)()
    changed = {name: value for name, value in setup.settings if value != getattr(usual, name)}
    return attached_paths(setup.source) | changed


def _input_name(source: Input) -> str:
    """A saved run does not know where its input came from, so that is looked for in the working folder."""
    # What was pasted or edited is named in words, and not like a file.
    if not (source.built_in or source.path or Path(source.name).suffix[1:].isalnum()):
        raise LabError(
            f"This run's input ({source.name}) is in no file that a command or a script could read. Save the run "
            "instead, and go on from it with nature-lab resume or lab.load."
        )
    return source.name if source.built_in else str(source.path or f".{os.sep}{source.name}")


def as_command(run: Run) -> str:
    setup = shared_setup(run)
    words = ["nature-lab", "run", setup.engine, *([_input_name(setup.source)] if setup.source else [])]
    for name, value in (*_unusual(setup).items(), ("seed", setup.seed), ("steps", run.steps)):
        words += [flag(name), str(value).lower() if isinstance(value, bool) else str(value)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _call(function: str, *positional: object, **named: object) -> str:
    return f"{function}({', '.join([*map(repr, positional), *(f'{name}={value!r}' for name, value in named.items())])})"


def as_python(run: Run) -> str:
    """A script that repeats the run exactly, with its interventions."""
    setup, steps = run.setup, 0
    inputs = [_input_name(setup.source)] if setup.source else []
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


def picture_label(run: Run) -> str:
    """Settings and seed only: nothing of the input, not even its name."""
    setup = shared_setup(run)
    needs_input = setup.source is not None and not setup.source.built_in
    details = {"engine": setup.engine, "settings": setup.settings.model_dump(), "seed": setup.seed}
    return _Label.model_validate(
        {"format": FORMAT, "version": VERSION, "needs_input": needs_input, **details}
    ).model_dump_json()


def setup_in_picture(path: Path) -> tuple[Setup, bool]:
    """The set-up, and whether the picture was made from an input file."""
    text = read_png_label(path)
    with naming(path):
        if text is None:
            raise LabError("this picture holds no experiment. Only a PNG exported from Nature Lab, unedited, does.")
        try:
            Header.model_validate_json(text).check()
            label = _Label.model_validate_json(text)
        except ValidationError:
            raise LabError("the experiment in this picture is damaged.") from None
        return Setup.checked(label.engine, seed=label.seed, settings=label.settings), label.needs_input


def write_curves(path: Path, tables: list[Curves]) -> None:
    """Two runs side by side are told apart by a first column."""
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    rows = (
        {"run": side, **dict(zip(table.names, row.tolist(), strict=True))}
        for side, table in zip(("left", "right"), tables, strict=False)
        for row in table.rows
    )
    write_csv(path, ["run", *names] if len(tables) > 1 else names, rows)
