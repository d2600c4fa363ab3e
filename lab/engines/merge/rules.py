"""Rules of any family, as text and by name."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats2, Ints
from lab.core.errors import LabError, excerpt, unknown
from lab.core.resources import resource_text
from lab.core.state import within
from lab.engines.merge.families import BY_NUMBER, FAMILIES
from lab.engines.merge.family import Family, Rule
from lab.formats.files import naming, read_text
from lab.formats.lenia import MAX_BODY_SIDE

MAX_FILE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Starter:
    """`opening` ones fill their family's first generation, and `mixed` ones that of the mixed pool."""

    name: str
    rule: Rule
    credit: str
    opening: bool = True
    mixed: bool = False


def _parse(text: str) -> Rule:
    # Merge physics comes last, as it claims anything with brackets.
    for family in reversed(FAMILIES.values()):
        if family.claims(text):
            return family.read(text)
    raise LabError(
        "A rule is 16 numbers between [ and ], a code of 32 hex digits, or a family and its genes such as "
        f"slime[sight=9], not {excerpt(text)}."
    )


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.lower())


@cache
def starters() -> dict[str, Starter]:
    """By a name fit for the command line, such as `red-world`."""
    listed = tomllib.loads(resource_text("data/universes.toml"))["starters"]
    return {_key(entry["name"]): Starter(**entry | {"rule": _parse(entry["rule"])}) for entry in listed}


def opening_rules(family: Family) -> list[Rule]:
    return [each.rule for each in starters().values() if each.opening and each.rule.family is family]


@cache
def starter_names() -> dict[Rule, str]:
    return {starter.rule: starter.name for starter in starters().values()}


def read_rule(rule: object) -> Rule:
    """From its text, a starter's name, or 16 numbers."""
    if isinstance(rule, Rule):
        return rule
    if isinstance(rule, Iterable) and not isinstance(rule, str):
        rule = f"[{', '.join(map(str, rule))}]"
    text = str(rule).replace("\ufeff", "").strip().strip("\"'`“”‘’").strip()  # noqa: RUF001
    if _key(text) in starters():
        return starters()[_key(text)].rule
    if re.fullmatch(r"[A-Za-z][A-Za-z _-]{0,29}", text) and not any(each.claims(text) for each in FAMILIES.values()):
        raise unknown("starter", _key(text), starters())
    return _parse(text)


def rule_text(rule: object) -> str:
    return read_rule(rule).text


def read_rule_file(path: Path) -> Rule:
    text = read_text(path, MAX_FILE_BYTES)
    with naming(path):
        return read_rule(text)


def split_rules(text: str) -> list[str]:
    """Several rules or names on one line."""
    families = "|".join(FAMILIES).replace("-", "[-_ ]?")
    return re.findall(rf"(?i:{families})?\[[^\]]*\]?|[^\s,;\[]+", text)


def widened(rows: Floats2, width: int) -> Floats2:
    """With zeros added to one row or to each, if it is narrower."""
    missing = width - rows.shape[-1]
    return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, missing)]) if missing > 0 else rows


def are_rules(rows: Floats2, families: Ints) -> bool:
    """Whether rows from a saved state are those of rules, given their families' numbers."""
    if len(rows) != len(families) or not set(families.tolist()) <= BY_NUMBER.keys():
        return False
    for number in set(families.tolist()):
        genes = BY_NUMBER[number].genes
        own, bodies = np.split(rows[families == number], [len(genes)], axis=1)
        if not (own.shape[1] == len(genes) and genes.hold(own) and within(bodies, 0, 2**32 - 1)):
            return False
        heads = bodies[:, :1].astype(np.int64)
        if not within(np.array(np.divmod(heads[heads > 0], 2**16)), 1, MAX_BODY_SIDE):
            return False
    return True
