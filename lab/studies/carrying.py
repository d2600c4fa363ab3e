"""Plans that are made from a run's set-up, and plans that move from one folder to another."""

import hashlib
import os
from pathlib import Path

from lab.core.errors import LabError
from lab.core.settings import CodeName
from lab.core.state import digest
from lab.engines import descriptor, engine_class
from lab.engines.attachments import attached_paths, attachments_of
from lab.engines.catalogue import Value
from lab.formats.files import make_folder, read_text, write_text
from lab.runs.aside import ASIDE
from lab.runs.lab_file import read_lab, write_lab
from lab.runs.own_code import code_in
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.studies.inputs import located
from lab.studies.plan import MAX_BYTES, Plan, shipped_studies
from lab.usercode.code import split_name

KEPT_PLAN = "compare.toml"
_HELD = "input-"


def _spelt(value: Value) -> Value:
    """Code is named by its whole path."""
    if not isinstance(value, CodeName):
        return value
    if not (value.code and value.code.path):
        raise LabError(f"To study {value.name}, open its file first.")
    return str(value.code.whole_name)


def _usual_factor(setup: Setup) -> dict[str, list[Value] | str]:
    settings = setup.settings
    if not (usual := descriptor(setup.engine).study.usual):
        numbers = [each for each in settings.declared().values() if each.low is not None]
        return {each.name: f"{each.low:g} to {each.high:g} in 5" for each in numbers[:1]}
    name, values = usual
    if (own := getattr(settings, name)) == "race":
        values = list(getattr(settings, f"{name}s"))
    elif isinstance(values, list) and own not in values and (name, own) != ("rule", "auto"):
        values = [own, *values] if isinstance(own, str) else sorted([own, *values])
    return {name: list(map(_spelt, values)) if isinstance(values, list) else values}


def plan_for(setup: Setup, folder: Path) -> Plan:
    """A first study of a set-up. An input that no file holds, such as a pasted table, is saved in `folder`."""
    subject, source, usual = descriptor(setup.engine).study, setup.source, type(setup.settings)()
    settings = {key: _spelt(value) for key, value in setup.settings if value != getattr(usual, key)}
    vary = _usual_factor(setup)
    for name in (*vary, "rival"):
        settings.pop(name, None)
    inputs = []
    if source and source.built_in:
        inputs = [source.name]
    elif source and source.code and source.code.path:
        inputs = [source.code.whole_name]
    elif (
        source
        and source.path
        and attached_paths(source).keys() == attachments_of(engine_class(setup.engine)).keys() & source.arrays.keys()
    ):
        inputs, settings = [str(source.path)], settings | attached_paths(source) | source.options.given()
    elif source and code_in(setup).keys() & {source.name}:
        raise LabError(f"To study {source.name}, open its file first.")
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
            "vary": vary,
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
    plan = plan.with_code_renamed(lambda name: located(name, folder))
    return plan.changed(
        input=[located(name, folder) for name in plan.inputs],
        settings=plan.settings
        | {name: str(folder / Path(str(plan.settings[name])).expanduser()) for name in _attached(plan)},
    )


def _seen_from(folder: Path, name: str) -> str:
    """A whole path would name the user's home, and break when the folders are moved together."""
    file = Path(split_name(name)[0])
    if file.is_absolute() and file.exists() and file.anchor == folder.anchor:
        return os.path.relpath(name, folder)
    return name


def save_plan(plan: Plan, folder: Path, path: Path) -> list[str]:
    """Inputs that only `folder` holds are copied beside `path`. Returns the names of files that lie elsewhere."""
    beside = path.absolute().parent
    for name in filter(is_held, plan.inputs):
        write_lab(beside / name, read_lab(folder / name))
    plan = plan.with_code_renamed(lambda name: _seen_from(beside, name))
    inputs = [_seen_from(beside, name) for name in plan.inputs]
    files = {name: _seen_from(beside, str(plan.settings[name])) for name in _attached(plan)}
    saved = plan.changed(input=inputs[0] if len(inputs) == 1 else inputs, settings=plan.settings | files)
    write_text(path, saved.as_toml())
    return [
        name
        for name in dict.fromkeys((*inputs, *files.values(), *saved.code_names))
        if Path(name).is_absolute() or name.startswith("..")
    ]
