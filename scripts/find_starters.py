"""Searches for striking universes, and writes a contact sheet and a list to choose starters from.

Usage: python -m scripts.find_starters FAMILY FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.judging import contact_sheet, film, verdicts
from lab.core.threads import finish
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.rules import Rule, starters
from lab.engines.merge.screening import Screen

family, folder = FAMILIES[sys.argv[1]], Path(sys.argv[2])
seen, found = [each.rule for each in starters().values() if each.rule.family is family], []
screen, rng = Screen(), np.random.default_rng(2027)
while len(found) < 60:
    rules = [Rule.of(family, each.rule.genes.round(3)) for each in finish(screen.surprises(family, 10, seen, rng))]
    seen += rules
    found += [rule for rule, verdict in zip(rules, verdicts(rules, 0)[0], strict=True) if verdict == "good"]
(folder / f"{family.name}.txt").write_text("".join(f"{rule.text}\n" for rule in found[:60]))
contact_sheet([np.vstack(each)[50:350] for each in film(found[:60], (120, 1200), 1)], folder / f"{family.name}.png", 12)
