"""How well the multiverse breeds: what it offers, how fast it learns a taste, and what it finds alone."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.judging import as_rgb, coarse, contact_sheet, film, is_formless, packed_size, patches, verdicts
from lab.core.threads import CORES, finish, using_threads
from lab.engines.breeding.actions import Pick
from lab.engines.driving import intervene
from lab.engines.merge.actions import Breed, Surprise
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.objective import RUNS, WORTH_KEEPING, best_of
from lab.engines.merge.painting import CellViewport
from lab.engines.merge.rules import read_rule
from lab.runs.limits import Limits
from lab.runs.run import Run
from lab.runs.setup import Setup

GENERATIONS, PICKS, SEEN_AT = 15, 2, 120


def seeds(options):
    return range(options.first_seed, options.first_seed + options.seeds)


def families(options):
    return [FAMILIES[name] for name in options.family or FAMILIES]


def new_pool(seed, family, **settings):
    """As the family's preset has it."""
    preset = "starters" if family.name == "physics" else family.name
    return Setup.checked("multiverse", seed=seed, preset=preset, settings=settings).build()


def rules_of(many):
    return [many.state.rule(pane) for pane in range(many.settings.panes)]


def offers(seed, family, screening, actions):
    """The last new panes, and each wait, for a user who picks one to three at random."""
    many, rng, waits = new_pool(seed, family, screening=screening), np.random.default_rng(seed), []
    for action in actions:
        picks = (
            []
            if isinstance(action, Surprise)
            else rng.choice(many.settings.panes, rng.integers(1, 4), replace=False).tolist()
        )
        for pane in picks:
            intervene(many, Pick(pane=pane))
        began = process_time()
        with using_threads(1):
            intervene(many, action)
        waits.append(process_time() - began)
    return [rule for pane, rule in enumerate(rules_of(many)) if pane not in picks], waits


def offered_panes(options):
    yield "Panes offered", "Alive and structured", "Dead, strobing, formless", "Work on one thread: median (most)"
    for family in families(options):
        for title, screening, actions in (
            ("third Breed", True, [Breed()] * 3),
            ("Surprise me", True, [Surprise()]),
            ("first Breed, unscreened", False, [Breed()]),
        ):
            found = Counter()
            waits = []
            for seed in seeds(options):
                rules, times = offers(seed, family, screening, actions)
                found.update(verdicts(rules, seed)[0])
                waits += times
            faults = ", ".join(str(found[kind]) for kind in ("dead", "strobing", "formless"))
            share = f"{found['good'] / found.total():.1%} of {found.total()}"
            yield f"{family.title}, {title}", share, faults, f"{np.median(waits):.2f} s ({max(waits):.2f})"


def generations(options):
    """Sheets to look at, of the panes as they are shown, for a user who picks two at random."""
    yield ("Written",)
    for family in families(options):
        many = new_pool(options.first_seed, family)
        rng = np.random.default_rng(options.first_seed)
        frames = []
        for generation in range(1, 9):
            for pane in rng.choice(many.settings.panes, PICKS, replace=False).tolist():
                intervene(many, Pick(pane=pane))
            intervene(many, Breed())
            if generation in (1, 4, 8):
                frames.append(as_rgb(many.frame(CellViewport(1500, 540)).image))
        contact_sheet(frames, path := (options.sheets or Path()) / f"{family.name} generations.jpg", 1)
        yield (path.name,)


def mid_sized_patches(now):
    sizes = patches(now)
    return ((sizes >= 12) & (sizes <= 150)).sum()


def fine_detail(now):
    """Packed bytes, in so far as there is order to be lost by shuffling."""
    image = coarse(now)
    return packed_size(np.random.default_rng(0).permutation(image.ravel())) - packed_size(image)


def many_colours(now):
    shares = np.bincount(coarse(now).ravel()) / coarse(now).size
    return np.exp(-(shares * np.log(np.maximum(shares, 1e-12))).sum())


def straight_lines(now):
    """Spectral power along the two axes, at wavelengths of 4 to 25 cells, beyond that on the diagonals."""
    grey = now.mean(axis=2)
    power, waves = abs(np.fft.fft2(grey - grey.mean())) ** 2 / grey.size**2, np.arange(8, 50)
    axes = power[waves][:, [0, 1, -1]].sum() + power[:, waves][[0, 1, -1]].sum()
    slant = (waves / 2**0.5).astype(int)
    return np.sqrt(
        max(axes - sum(power[slant, sign * slant + shift].sum() for sign in (1, -1) for shift in (-1, 0, 1)), 0)
    )


# None of these is among the looks that the breeder sees.
TASTES = {
    "Many small creatures (connected patches)": mid_sized_patches,
    "Intricate but orderly (compression)": fine_detail,
    "Many colours (entropy)": many_colours,
    "Straight lines (Fourier power)": straight_lines,
}
# What a user with each taste would ask for.
NUDGES = dict(zip(TASTES, [("smaller",), ("smaller", "denser"), ("more colourful",), ("straighter",)], strict=True))
# A user is content with a universe that beats every starter by this much.
AMBITION = 1.25


def likings(taste, rules, seed):
    """Plain noise would top several of the measures, but no user is after that."""
    return np.array([0 if is_formless(now) else TASTES[taste](now) for (now,) in film(rules, (SEEN_AT,), seed)], float)


def picks_needed(job):
    """Each generation the user picks their two favourites. None if they are not content after the last."""
    taste, screening, nudges, seed = job
    with using_threads(1):
        many, goal = new_pool(seed, FAMILIES["physics"], screening=screening), None
        for generation in range(GENERATIONS + 1):
            liked = likings(taste, rules_of(many), seed)
            goal = goal or AMBITION * liked.max()
            if liked.max() >= goal:
                return generation * PICKS
            for pane in liked.argsort()[-PICKS:].tolist():
                intervene(many, Pick(pane=pane))
            intervene(many, Breed(nudges=nudges))
    return None


def simulated_users(options):
    yield "Hidden taste", "Mean picks", "With nudges", "With the book's operators", "Ratios"
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("fork")) as workers:
        for taste in TASTES:
            means, cells = [], []
            for screening, nudges in ((True, ()), (True, NUDGES[taste]), (False, ())):
                needed = list(workers.map(picks_needed, [(taste, screening, nudges, seed) for seed in seeds(options)]))
                means.append(np.mean([GENERATIONS * PICKS if picks is None else picks for picks in needed]))
                cells.append(f"{means[-1]:.1f}" + (f" ({needed.count(None)} gave up)" if None in needed else ""))
            yield taste, *cells, f"{means[0] / means[2]:.2f}, {means[1] / means[2]:.2f}"


def hands_off(options):
    yield (
        "Search, until a confirmed 3.8 or 30 s",
        "Above 3.5 on fresh grids",
        "Lowest fresh score",
        "Seconds: median (longest)",
    )
    fresh, seconds = [], []
    for seed in seeds(options):
        run = Run(Setup.checked("rules", seed=seed))
        run.advance(Limits(seconds=29.5, stop_at=3.8))
        genes = np.tile(read_rule(run.result()["rule"]).genes, (9, 1))
        fresh.append(np.median(finish(best_of(RUNS, genes, np.random.default_rng([seed, 2027])))))
        seconds.append(run.seconds)
    count = f"{sum(score > WORTH_KEEPING for score in fresh)} of {len(fresh)}"
    yield "Default settings", count, f"{min(fresh):.2f}", f"{np.median(seconds):.1f} ({max(seconds):.1f})"
