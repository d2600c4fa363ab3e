"""A study's inputs, read once and in a form that can travel to another computer."""

from collections.abc import Collection, Mapping
from pathlib import Path

from lab.core.errors import LabError
from lab.engines import engine_class
from lab.engines.attachments import attachments_of
from lab.engines.inputs import Input
from lab.runs.lab_file import read_lab
from lab.runs.setup import Setup
from lab.usercode.code import names_code, split_name


def located(name: str, folder: Path) -> str:
    """A name in a study's file is looked for beside that file. Otherwise it may be built in."""
    file = split_name(name)[0]
    return str(folder / name) if (folder / file).is_file() else str(Path(name).expanduser())


class UnconfirmedError(LabError):
    """A study names code, and the user has not."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"This study names the code {name}. The lab runs code only when you say so. "
            "To allow it, name it too: with --function, or in Python with function=."
        )
        self.name = name


def check_allowed(name: str, folder: Path, allowed: Collection[str]) -> None:
    """The user may name it as the study does or by another path, and may allow a whole file."""

    def is_meant(given: str) -> bool:
        (file, within), (theirs, wanted) = split_name(located(name, folder)), split_name(given)
        is_same_file = theirs == split_name(name)[0] or Path(theirs).expanduser().resolve() == Path(file).resolve()
        return is_same_file and (wanted in ("", within) or not within)

    if not any(map(is_meant, allowed)):
        raise UnconfirmedError(name)


def read_source(
    engine: str, name: str | None, attached: Mapping[str, object], folder: Path, allowed: Collection[str]
) -> Input | None:
    """`attached` are further files and options of reading. Code is taken only if it is among those `allowed`."""
    if name and name.lower().endswith(".lab"):
        setup = read_lab(Path(located(name, folder))).timelines[0].setup
        if setup.engine != engine or setup.source is None or attached:
            raise LabError(f"{Path(name).name} holds no input for this study.")
        return setup.source
    if name and names_code(name):
        check_allowed(name, folder, allowed)
    files = attached.keys() & attachments_of(engine_class(engine))
    given = {**attached, **{key: folder / Path(str(attached[key])).expanduser() for key in files}}
    return Setup.checked(engine, name and located(name, folder), settings=given).source
