"""The book's operators on a physics, and the ones that it names."""

import tomllib
from collections.abc import Iterable
from functools import cache

import numpy as np

from lab.core.arrays import Floats
from lab.core.errors import unknown
from lab.core.resources import resource_text
from lab.formats.physics import GENES, format_physics, parse_physics


@cache
def named_rules() -> dict[str, str]:
    return tomllib.loads(resource_text("data/universes.toml"))


def name_of(physics: Floats) -> str | None:
    text = format_physics(physics)
    return next((name for name, rule in named_rules().items() if rule == text), None)


def rule_text(rule: object) -> str:
    """The book's text for a rule given as text, a name or numbers."""
    if isinstance(rule, Iterable) and not isinstance(rule, str):
        rule = f"[{', '.join(map(str, rule))}]"
    text = str(rule)
    if text.isalpha() and text.lower() not in named_rules():
        raise unknown("rule", text, named_rules())
    return format_physics(parse_physics(named_rules().get(text.strip().lower(), text)))


def random_physics(rng: np.random.Generator) -> Floats:
    return rng.uniform(-1, 1, GENES)


def mutant(physics: Floats, chance: float, reach: float, rng: np.random.Generator) -> Floats:
    nudges = rng.uniform(-reach, reach, GENES) * (rng.random(GENES) < chance)
    return np.clip(physics + nudges, -1, 1)


def child(father: Floats, mother: Floats, rng: np.random.Generator) -> Floats:
    first, last = np.sort(rng.integers(GENES, size=2))
    return np.concatenate([father[:first], mother[first : last + 1], father[last + 1 :]])
