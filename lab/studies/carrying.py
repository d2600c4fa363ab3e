"""Plans that are made from a run's set-up, and plans that move from one folder to another."""

import hashlib
import os
from pathlib import Path

from lab.core.state import digest
from lab.engines import descriptor, engine_class
from lab.engines.attachments import attached_paths, attachments_of
from lab.engines.catalogue import Value
from lab.formats.files import make_folder, read_text, write_text
from lab.runs.aside import ASIDE
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.studies.inputs import is_function, located
from lab.studies.plan import MAX_BYTES, Plan, shipped_studies

KEPT_PLAN = "compare.toml"
_HELD = "input-"


def plan_for(setup: Setup, folder: Path) -> Plan:
    """A first study of a set-up. An input that no file holds, such as a pasted table, is saved in `folder`."""
    subject, source, usual = descriptor(setup.engine).study, setup.source, type(setup.settings)()
    name, values = subject.usual
    settings: dict[str, Value] = {key: value for key, value in setup.settings if value != getattr(usual, key)}
    if (own := getattr(setup.settings, name)) == "race":
        values = list(getattr(setup.settings, f"{name}s"))
    elif isinstance(values, list) and own not in values and (name, own) != ("rule", "auto"):
        values = [own, *values] if isinstance(own, str) else sorted([own, *values])
    settings.pop(name, None)
    inputs = []
    if source and source.built_in:
        inputs = [source.name]
    elif (
        source
        and source.path
        and attached_paths(source).keys() == attachments_of(engine_class(setup.engine)).keys() & source.arrays.keys()
    ):
        inputs, settings = [str(source.path)], settings | attached_paths(source) | source.options.given()
    elif source:
        inputs = [f"{_HELD}{digest(source.arrays)[:12]}.lab"]
        make_folder(folder)
        write_lab(folder / inputs[0], Session(setup, rewindable=False).capture())
    return Plan.checked(
        {
            "engine": setup.engine,
            "input": inputs,
            subject.budget[0]: subject.budget[1],
            "baseline": bool(subject.baseline),
            "settings": settings,
            "vary": {name: values},
        }
    )


def keep_plan(plan: Plan, folder: Path, *, replaces: bool) -> None:
    """Autosave a plan. If it `replaces` the last one, and is no edit of it, that is put aside."""
    kept = folder / KEPT_PLAN
    if replaces and kept.exists():
        text = read_text(kept, MAX_BYTES)
        if text not in (each.as_toml() for each in (plan, *shipped_studies().values())):
            write_text(folder / f"{ASIDE}{hashlib.sha256(text.encode()).hexdigest()[:16]}.toml", text)
    write_text(kept, plan.as_toml())


def is_held(name: str) -> bool:
    return name.startswith(_HELD) and name.endswith(".lab")


def _attached(plan: Plan) -> set[str]:
    return plan.settings.keys() & attachments_of(engine_class(plan.engine))


def anchored(plan: Plan, folder: Path) -> Plan:
    """With its files named from anywhere, and not from `folder`."""
    folder = folder.absolute()
    return plan.changed(
        input=[located(name, folder) for name in plan.inputs],
        settings=plan.settings
        | {name: str(folder / Path(str(plan.settings[name])).expanduser()) for name in _attached(plan)},
    )


def _seen_from(folder: Path, name: str) -> str:
    """A whole path would name the user's home, and break when the folders are moved together."""
    file = Path(name.rpartition(":")[0] if is_function(name) else name)
    if file.is_absolute() and file.exists() and file.anchor == folder.anchor:
        return os.path.relpath(name, folder)
    return name


def save_plan(plan: Plan, folder: Path, path: Path) -> list[str]:
    """Inputs that only `folder` holds are copied beside `path`. Returns the names of files that lie elsewhere."""
    beside = path.absolute().parent
    for name in filter(is_held, plan.inputs):
        write_lab(beside / name, read_lab(folder / name))
    inputs = [_seen_from(beside, name) for name in plan.inputs]
    files = {name: _seen_from(beside, str(plan.settings[name])) for name in _attached(plan)}
    saved = plan.changed(input=inputs[0] if len(inputs) == 1 else inputs, settings=plan.settings | files)
    write_text(path, saved.as_toml())
    return [name for name in (*inputs, *files.values()) if Path(name).is_absolute() or name.startswith("..")]
