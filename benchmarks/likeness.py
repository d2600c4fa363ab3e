"""Breeding towards a universe seen elsewhere, judged from pictures by DINOv2, of which the breeder knows nothing.

It needs `pip install torch transformers`, and fetches facebook/dinov2-small on first use.
"""

from functools import cache

import numpy as np

from benchmarks.breeding import families, new_pool, rules_of, seeds
from benchmarks.judging import PLAIN, contact_sheet, pane_picture, verdicts
from lab.core.threads import finish
from lab.engines.breeding.actions import Pick
from lab.engines.driving import intervene
from lab.engines.merge.actions import Breed
from lab.engines.merge.family import Rule
from lab.engines.merge.painting import Style
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.trials import GLANCE, RuleScout, try_out

BREEDS = 4
PICKS = 2
# Two panes are lookalikes within so many times the usual distance between two lives of one rule.
LOOKALIKE = 1.5


@cache
def model():
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


def picture(rule, grid):
    return pane_picture(rule, grid, 224, style=PLAIN if isinstance(rule.family, SmoothFamily) else Style())


@cache
def embedding(rule, grid=0):
    import torch

    pixels = (picture(rule, grid) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        vector = model()(torch.tensor(pixels).permute(2, 0, 1)[None].float()).pooler_output[0].double().numpy()
    return vector / np.linalg.norm(vector)


def gaps(rules, vector):
    """Cosine distances."""
    return np.array([1 - embedding(rule) @ vector for rule in rules])


def to_itself(rule):
    return 1 - embedding(rule) @ embedding(rule, 1)


def targets(family, starters, count, rng):
    """Of three times as many random rules that live, those furthest from every starter."""
    scout = RuleScout(family)
    found = []
    while len(found) < 3 * count:
        rules = [Rule.random(family, rng) for _ in range(10 if isinstance(family, SmoothFamily) else 200)]
        for trial in (scout.portrait,) if isinstance(family, SmoothFamily) else (GLANCE, scout.portrait):
            rules = [rule for rule, lives in zip(rules, finish(try_out(rules, trial)).is_alive, strict=True) if lives]
        found += [rule for rule in rules if verdicts([rule], 0)[0] == ["good"] and rule.text not in scout.atlas.rows]
    return sorted(found[: 3 * count], key=lambda rule: -gaps(starters, embedding(rule, 1)).min())[:count]


def pursue(target, seed, screening, near):
    """The nearest pane at first and at last, with their distances, and the share of panes that had a lookalike."""
    many = new_pool(seed, target.family, screening=screening)
    wanted = embedding(target, 1)
    nearest = []
    lookalikes = []
    for generation in range(BREEDS + 1):
        rules = rules_of(many)
        distances = gaps(rules, wanted)
        nearest.append((rules[distances.argmin()], distances.min()))
        if generation:
            lookalikes += [np.sort(gaps(rules, embedding(rule)))[1] < near for rule in rules]
        if generation < BREEDS:
            for pane in distances.argsort()[:PICKS].tolist():
                intervene(many, Pick(pane=pane))
            intervene(many, Breed())
    return nearest[0], nearest[-1], np.mean(lookalikes)


def towards_a_target(options):
    yield "Family", "Breeding", "Distance left", "The target to itself", "Left beyond that", "Panes with a lookalike"
    for family in families(options):
        starters = rules_of(new_pool(0, family))
        wanted = targets(family, starters, options.seeds, np.random.default_rng([options.first_seed, 7]))
        floors = np.array([to_itself(rule) for rule in wanted])
        near = LOOKALIKE * np.median([*floors, *map(to_itself, starters)])
        for title, screening in (("steered", True), ("the book's", False))[: 1 if options.quick else 2]:
            trials = [pursue(rule, seed, screening, near) for rule, seed in zip(wanted, seeds(options), strict=True)]
            first, last = (np.array([trial[at][1] for trial in trials]) for at in (0, 1))
            beyond = np.maximum(last - floors, 0).sum() / (first - floors).sum()
            shares = last.sum() / first.sum(), floors.sum() / first.sum(), beyond, np.mean([each[2] for each in trials])
            if options.sheets and screening:
                rows = [[trial[0][0] for trial in trials], [trial[1][0] for trial in trials], wanted]
                pictures = [picture(rule, 0) for row in rows for rule in row]
                contact_sheet(pictures, options.sheets / f"{family.name} targets.jpg", len(wanted))
            yield family.title, title, *(f"{share:.0%}" for share in shares)
