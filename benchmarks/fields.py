"""The smooth families beside heaton-life, and in the window."""

from time import process_time

import numpy as np

from benchmarks.timing import figure, of_three
from benchmarks.window import opened
from lab.core.threads import using_threads
from lab.engines.merge.families.reaction_diffusion import UPDATES
from lab.engines.merge.rules import read_rule
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup

SIDES = (128, 256, 500)
_CELLS = 12_000_000


def _peers_rate(world, steps):
    began = process_time()
    world.step(steps)
    return steps / (process_time() - began)


def _our_rate(setup, steps):
    run = Run(setup)
    run.advance(Limits(steps=2))
    with using_threads(1):
        began = process_time()
        run.advance(Limits(steps=steps))
        return steps / (process_time() - began)


def beside_heaton_life(options):
    """Each pair has the same rule. The peer's Flow-Lenia has one channel and one kernel, so ours has too."""
    from heaton_life.lenia.classic import ClassicLenia
    from heaton_life.lenia.flow import FlowLenia
    from heaton_life.rd import GrayScott

    yield (
        "Cells a second, one thread",
        "Nature Lab",
        "heaton-life",
        f"At {SIDES}",
        "Mean",
        "Target",
    )
    for title, rule, peer, updates, target in (
        ("Lenia", "lenia[s=0.017,kn=2,gn=2]", ClassicLenia, 1, "4x"),
        ("Flow-Lenia", "flow-lenia[matters=1,R=13,AAh=1,AAm=0.3,AAr=1]", FlowLenia, 1, "8x"),
        ("Reaction-diffusion", "reaction-diffusion[f=0.0545,k=0.062]", GrayScott, UPDATES, "20x"),
    ):
        rates = {}
        for side in SIDES:
            setup = Setup.checked("universe", settings={"rule": read_rule(rule).text, "size": side})
            steps = _CELLS // side**2
            ours, theirs = of_three(
                lambda setup=setup, steps=steps: _our_rate(setup, 2 * steps),
                lambda peer=peer, side=side, steps=steps: _peers_rate(peer(size=(side, side)), steps // 2),
            )
            rates[side] = ours * updates * side**2, theirs * side**2
        ratios = np.array([ours / theirs for ours, theirs in rates.values()])
        each = ", ".join(f"{ratio:.1f}x" for ratio in ratios)
        yield title, *map(figure, rates[256]), each, f"{np.exp(np.log(ratios).mean()):.1f}x", target


def frames(options):
    yield "Twelve panes", "New frames a second, at 60 steps a second"
    for preset in ("mixed", "lenia", "flow-lenia", "reaction-diffusion", "slime"):
        with opened("show", "multiverse", "--preset", preset, "--panes", 12, "--rate", 60) as window:
            yield preset, f"{window.pace(5)[0]:.1f}"
