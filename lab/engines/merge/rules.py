"""Rules of any family, as text and by name."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from lab.core.arrays import Floats
from lab.core.errors import LabError, excerpt, unknown
from lab.core.resources import resource_text
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Family
from lab.engines.merge.sub_rules import KeyColourFamily, SubRule
from lab.formats.files import naming, read_text

MAX_FILE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Rule:
    family: Family
    numbers: tuple[float, ...]

    @classmethod
    def of(cls, family: Family, genes: Floats) -> "Rule":
        return cls(family, tuple(family.snap(family.genes.clip(genes)).tolist()))

    @classmethod
    def random(cls, family: Family, rng: np.random.Generator) -> "Rule":
        return cls.of(family, family.genes.random(rng))

    @cached_property
    def genes(self) -> Floats:
        return np.array(self.numbers)

    @property
    def text(self) -> str:
        return self.family.format(self.genes)

    @property
    def sub_rules(self) -> list[SubRule]:
        return self.family.sub_rules(self.genes) if isinstance(self.family, KeyColourFamily) else []


@dataclass(frozen=True)
class Starter:
    """`opening` ones fill the first generation."""

    name: str
    rule: Rule
    credit: str
    opening: bool = True


def _parse(text: str) -> Rule:
    for family in FAMILIES.values():
        if family.claims(text):
            return Rule.of(family, family.parse(text))
    raise LabError(f"A rule is 16 numbers between [ and ], or a code of 32 hex digits, not {excerpt(text)}.")


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.lower())


@cache
def starters() -> dict[str, Starter]:
    """By a name fit for the command line, such as `red-world`."""
    listed = tomllib.loads(resource_text("data/universes.toml"))["starters"]
    return {_key(entry["name"]): Starter(**entry | {"rule": _parse(entry["rule"])}) for entry in listed}


@cache
def starter_names() -> dict[Rule, str]:
    return {starter.rule: starter.name for starter in starters().values()}


def read_rule(rule: object) -> Rule:
    """From its text, a starter's name, or 16 numbers."""
    if isinstance(rule, Rule):
        return rule
    if isinstance(rule, Iterable) and not isinstance(rule, str):
        rule = f"[{', '.join(map(str, rule))}]"
    text = str(rule).replace("\ufeff", "").strip().strip("\"'")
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
    return re.findall(r"\[[^\]]*\]?|[^\s,;\[]+", text)
