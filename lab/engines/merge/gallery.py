"""The user's own universes, one small file each, so that two windows never overwrite each other's."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from lab.core.errors import LabError
from lab.core.resources import home
from lab.engines.merge.rules import MAX_FILE_BYTES, Rule, read_rule
from lab.formats import recycling
from lab.formats.files import make_folder, naming, read_bytes, read_text, write_text

MAX_NAME, MAX_IMPORT = 80, 5000
# Either kind of rule, whole or broken, anywhere in a line.
_RULE = re.compile(
    r"\[(?:[^\[\],]*,){2}[^\]]*\]?|(?:-?[\d.]{3,}, *){5}.*|\b\w{3,5}(?:[-\u2013]\w{0,5}\b){5,}|\b[0-9a-fA-F]{24,}\b"
    r"|\b(?:[0-9a-fA-F]{4}-){2}\S*"
)


class Exhibit(NamedTuple):
    name: str
    rule: Rule


class _Stored(BaseModel, defer_build=True):
    version: Literal[1] = 1
    name: str
    rule: str


def _file(rule: Rule) -> Path:
    return home() / "gallery" / f"{hashlib.sha256(rule.text.encode()).hexdigest()[:16]}.json"


def _read(files: Iterable[Path]) -> dict[Path, Exhibit]:
    """A file that cannot be read is left where it is."""
    found = {}
    for file in files:
        with suppress(ValueError):
            stored = _Stored.model_validate_json(read_bytes(file, MAX_FILE_BYTES))
            found[file] = Exhibit(stored.name, read_rule(stored.rule))
    return found


def exhibits() -> list[Exhibit]:
    """By name."""
    return sorted(_read((home() / "gallery").glob("*.json")).values(), key=lambda exhibit: exhibit.name.casefold())


def deleted_exhibits() -> dict[Path, Exhibit]:
    return _read(recycling.discarded(home() / "gallery"))


def keep(exhibit: Exhibit) -> None:
    """A rule that is there already takes the new name."""
    name = " ".join(exhibit.name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise LabError(f"A name needs 1 to {MAX_NAME} characters.")
    make_folder(_file(exhibit.rule).parent)
    write_text(_file(exhibit.rule), _Stored(name=name, rule=exhibit.rule.text).model_dump_json())


def keep_new(offered: list[Exhibit]) -> int:
    """Those that are there already keep their names. Returns how many were not."""
    new = {exhibit.rule: exhibit for exhibit in reversed(offered) if not _file(exhibit.rule).exists()}
    for exhibit in new.values():
        keep(exhibit)
    return len(new)


def discard(rule: Rule) -> Path:
    """Returns what `restore` needs."""
    return recycling.discard(_file(rule))


def write_gallery(path: Path, chosen: list[Exhibit]) -> None:
    """The rule comes first and there is no tab, so a spreadsheet never takes a name for a formula.

    The byte-order mark leaves no doubt about the names' encoding.
    """
    write_text(path, "\ufeff" + "".join(f"{exhibit.rule.text}  {exhibit.name}\n" for exhibit in chosen))


def read_gallery(path: Path) -> list[Exhibit]:
    """A line holds a rule and, before or after it, a name. Lines with no rule are titles."""
    text = read_text(path, MAX_FILE_BYTES)
    found: list[Exhibit] = []
    with suppress(LabError):
        return [Exhibit(path.stem[:MAX_NAME], read_rule(text))]
    with naming(path):
        for number, line in enumerate(text.splitlines(), 1):
            if len(line) > 2000 or len(found) > MAX_IMPORT:
                raise LabError(f"line {number} passes the limit of {MAX_IMPORT:,} rules, or 2,000 characters a line.")
            if match := _RULE.search(line):
                try:
                    rule = read_rule(match[0])
                except LabError as error:
                    raise LabError(f"line {number}: {error}") from None
                before, after = (part.strip(' \t,;:"\ufeff') for part in (line[: match.start()], line[match.end() :]))
                name = " ".join((before or after).split())
                found.append(Exhibit(name[:MAX_NAME] or f"{path.stem[:60]} {number}", rule))
        if not found:
            raise LabError("it holds no rules. Each line should have a rule and its name.")
    return found
