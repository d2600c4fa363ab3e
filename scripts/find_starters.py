"""Writes a numbered contact sheet of good and unlike entries of an atlas, and their rules, to choose starters from.

Usage: python -m scripts.find_starters FAMILY FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.judging import contact_sheet, pane_picture
from lab.core.threads import finish
from lab.engines.breeding.steering import strangers
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.trials import RuleScout

family = FAMILIES[sys.argv[1]]
folder = Path(sys.argv[2])
rules = [each.genome for each in finish(strangers(RuleScout(family), 60, [], np.random.default_rng(2027)))]
(folder / f"{family.name}.txt").write_text("".join(f"{rule.text}\n" for rule in rules))
pictures = [pane_picture(rule, 0, 186, steps=2 * family.ripe) for rule in rules]
contact_sheet(pictures, folder / f"{family.name}.jpg", 10, numbered=True)
