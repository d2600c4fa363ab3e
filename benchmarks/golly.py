"""Golly's whole collection of patterns: whether each runs as it does in bgolly, and how fast."""

import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter, process_time

import numpy as np

from lab.core.machine.processor import target
from lab.core.threads import using_threads
from lab.engines.driving import slices_of
from lab.formats.life.reading import read_pattern
from lab.formats.life.rule_folders import golly_folders
from lab.formats.life.rules import RangeRule, TableRule
from lab.formats.life.von_neumann import NAMES as VON_NEUMANN
from lab.runs.run import Run
from lab.runs.setup import Setup

# A run that took fewer seconds than this did not wait for other work, whose turns are longer.
_UNBROKEN = 0.001


def collection():
    """Without its scripts and zips."""
    folders = golly_folders("Patterns")[-1:] if shutil.which("bgolly") else []
    paths = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return [path for path in paths if path.suffix not in (".lua", ".py", ".pl", ".zip")]


def soup_file(folder, size, rule):
    cells = np.where(np.random.default_rng(0).random((size, size)) < 0.5, "o", "b")
    path = Path(folder, "soup.rle")
    path.write_text(f"x = {size}, y = {size}, rule = {rule}\n" + "$\n".join(map("".join, cells)) + "!\n")
    return path


def algorithms_for(rule):
    if isinstance(rule, TableRule):
        return ["JvN" if rule.spelling in VON_NEUMANN else "RuleLoader"]
    if isinstance(rule, RangeRule):
        return ["Larger than Life"]
    return ["Generations"] if rule.states > 2 else ["QuickLife"] if rule.strobes else ["HashLife", "QuickLife"]


@cache
def _first_generation(path):
    return read_pattern(path).generation


def bgolly(path, algorithm, generations, *words, patience=60):
    """Its processor time without reading the file, and its population; or None if it fails or is too slow."""
    command = ["bgolly", "-a", algorithm, "-s", f"{golly_folders('Rules')[-1]}/", "-M", 2000, "-b", *words]
    command += ["-i", max(generations, 1), "-m", _first_generation(path) + generations, path]
    began, before = perf_counter(), _children_seconds()
    try:
        printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return None
    # It prints the time of day, of which it had only this share if other work was running.
    share = min((_children_seconds() - before) / (perf_counter() - began), 1)
    found = re.findall(r"^(\S+) pop (\S+)$", printed.stdout, re.MULTILINE)
    if printed.returncode or not found:
        return None
    seconds = float(found[-1][0]) - float(found[0][0])
    return seconds if seconds < _UNBROKEN else seconds * share, int(found[-1][1].replace(",", ""))


def _children_seconds():
    import resource

    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def leap_to(life, steps):
    while life.steps < steps:
        list(slices_of(life, steps - life.steps))


def _shape(cells):
    box = cells.box()
    return cells.shifted(-box.left, -box.top).cells().tolist()


def differences(path, most_cells=200_000):
    """How a file's run differs from bgolly's, and whether their cells were compared. None if bgolly cannot run it."""
    life, found = Setup.checked("life", path).build(), []
    with tempfile.TemporaryDirectory() as folder:
        for generation in (0, 1, 200):
            leap_to(life, generation)
            is_small = (
                generation == 200 and 0 < life.world.population() <= most_cells and life.world.box().width < 10**6
            )
            words = ["-o", Path(folder, "theirs.rle")] if is_small else []
            tries = (bgolly(path, name, generation, *words) for name in algorithms_for(life.world.rule))
            if not (theirs := next(filter(None, tries), None)):
                return None
            if theirs[1] != life.world.population():
                found.append(f"{life.world.population():,} cells at generation {generation}, not {theirs[1]:,}")
        if is_small and _shape(read_pattern(words[1]).cells) != _shape(life.world.tiling()):
            found.append("other cells at generation 200")
    return found, is_small


def agreement(options):
    yield "Folder", "Files that open and run", "Run by bgolly", "Same populations", "Cells compared", "Differences"
    folders = {}
    for path in collection():
        folders.setdefault(path.relative_to(golly_folders("Patterns")[-1]).parts[0], []).append(path)
    for folder, paths in folders.items():
        compared = {path: found for path in paths if (found := differences(path))}
        faults = [f"{path.name}: {'; '.join(found)}" for path, (found, _) in compared.items() if found]
        cells = sum(is_small for _, is_small in compared.values())
        yield folder, *map(str, (len(paths), len(compared), len(compared) - len(faults), cells)), ". ".join(faults)


def ours(setup, generations):
    """As for bgolly. The engine is new each time, and has assembled its rule."""
    life = Run(setup).engine
    with using_threads(1):
        began = process_time()
        leap_to(life, generations)
        return process_time() - began, life.world.population()


def quickest(path, algorithms, generations, patience):
    """Golly's faster algorithm, and its result. If all are too slow, the run is cut to a tenth."""
    best = None
    for algorithm in algorithms:
        wait = min(patience, 3 * best[2][0] + 0.3) if best else patience
        if (result := bgolly(path, algorithm, generations, patience=wait)) and not (best and best[2] < result):
            best = algorithm, generations, result
    return best or quickest(path, algorithms, generations // 10, patience)


def ratio(path, generations, algorithms=(), patience=3):
    """The median of three, or of one where Golly takes over a second. Also whether the run was cut."""
    setup = Setup.checked("life", path, settings={"memory": 2000})
    algorithm, taken, first = quickest(
        path, algorithms or algorithms_for(setup.build().world.rule), generations, patience
    )
    theirs, mine = [first], [ours(setup, taken)]
    for _ in range(2 if first[0] < 1 else 0):
        theirs.append(bgolly(path, algorithm, taken))
        mine.append(ours(setup, taken))
    assert len({population for _, population in theirs + mine}) == 1, path
    return median(each[0] for each in theirs) / median(each[0] for each in mine), taken < generations


def groups():
    """For each row: its files, generations, Golly's algorithms, patience and target."""
    files = {path: path.relative_to(golly_folders("Patterns")[-1]).parts[0] for path in collection()}

    def within(*folders):
        return [path for path, folder in files.items() if folder in folders]

    tables = within("Loops", "Margolus", "Other-Rules", "Patersons-Worms", "Self-Rep", "Turmites", "WireWorld")
    tables = [path for path in tables if isinstance(read_pattern(path).rule, TableRule)]
    return {
        "Life, Life-Like and Non-Totalistic, 30,000 generations": (
            within("Life", "Life-Like", "Non-Totalistic"),
            30_000,
            (),
            3,
            "mean 5x, none below 1x",
        ),
        "The HashLife folder, to 2^20": (within("HashLife"), 2**20, ["HashLife"], 20, "3x on each big one"),
        "Rule tables, 10,000 generations": (tables, 10_000, (), 2, "2x"),
        "Larger than Life, 1,000 generations": (within("Larger-than-Life"), 1000, (), 2, "2x"),
        "Generations, 1,000 generations": (within("Generations"), 1000, (), 2, ""),
    }


def _row(title, found, wanted):
    ratios = {name: each for name, (each, _) in found.items()}
    worst = sorted(ratios, key=ratios.get)[:3]
    return (
        title,
        f"{len(ratios)} ({sum(was_cut for _, was_cut in found.values())})",
        f"{geometric_mean(ratios.values()):.1f}x",
        f"{median(ratios.values()):.1f}x",
        ", ".join(f"{ratios[name]:.1f}x {Path(name).name.partition('.')[0]}" for name in worst),
        str(sum(each < 1 for each in ratios.values())),
        wanted,
    )


def speed(options):
    yield f"{64 * target().lanes}-bit registers", "Files (cut short)", "Mean", "Median", "Worst", "Below 1x", "Target"
    if not collection():
        return
    with tempfile.TemporaryDirectory() as folder:
        sides = (1000, 1500, 2500, 4000)
        found = {f"at {side}": ratio(soup_file(folder, side, "B3/S23"), 1000, ["QuickLife"], 60) for side in sides}
    yield _row("Soups, 1,000 generations", found, "8x" if target().has_ternary else "4x")
    for title, (paths, generations, algorithms, patience, wanted) in groups().items():
        yield _row(title, {path: ratio(path, generations, algorithms, patience) for path in paths}, wanted)
