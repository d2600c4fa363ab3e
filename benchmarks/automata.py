"""Life beside Golly and lifelib, and the elementary automaton beside cellpylib."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.timing import figure, of_three


def ours(*words):
    """By the command line's own clock, in a new process and on one thread."""
    command = [sys.executable, "-m", "lab", "run", *map(str, words), "--threads=1", "--json"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def soup_file(folder, size, rule):
    """The peers' soup."""
    cells = np.where(np.random.default_rng(0).random((size, size)) < 0.5, "o", "b")
    path = Path(folder, "soup.rle")
    path.write_text(f"x = {size}, y = {size}, rule = {rule}\n" + "$\n".join(map("".join, cells)) + "!\n")
    return path


def beside_golly(options):
    def peer(*words):
        command = [sys.executable, options.reference / "peers.py", *map(str, words)]
        printed = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        return json.loads(printed[printed.rindex('{"peer"') :])

    def row(title, path, generations, rival, target=""):
        populations = set()

        def seconds(run, *words):
            result = run(*words)
            populations.add(result["population"])
            return result["seconds"]

        theirs = (
            ("lifelib", path, generations) if rival == "lifelib" else ("golly", path, generations, "--algorithm", rival)
        )
        times = of_three(partial(seconds, ours, "life", path, "--steps", generations), partial(seconds, peer, *theirs))
        assert len(populations) == 1, (title, populations)
        name = rival if rival == "lifelib" else f"Golly {rival}"
        return (
            title,
            f"{figure(times[0] * 1000)} ms",
            f"{name}, {figure(times[1] * 1000)} ms",
            f"{times[1] / times[0]:.1f}x",
            target,
        )

    yield "Work", "Nature Lab", "Peer", "Ratio", "Target"
    if not (options.reference / "peers.py").exists():
        return
    data = options.reference / "data/life"
    with tempfile.TemporaryDirectory() as folder:
        for size, rule, generations, target in (
            (2048, "B3/S23", 1000, "5x"),
            (300, "B3/S23", 5000, ""),
            (1000, "B3/S23:T1000,1000", 1000, ""),
            (1000, "B3678/S34678", 1000, ""),
            (1000, "B37/S2-i34q", 1000, ""),
        ):
            title = f"Soup of {size} x {size}, {rule}, {generations:,} generations"
            yield row(title, soup_file(folder, size, rule), generations, "QuickLife", target)
        yield row("Soup of 1000 x 1000 to 2^20", soup_file(folder, 1000, "B3/S23"), 2**20, "HashLife")
    yield row("Blom to 23,314", data / "blom.rle", 23314, "QuickLife", "2x")
    yield row("Metapixel galaxy to 2^20", data / "metapixel-galaxy.mc.gz", 2**20, "HashLife", "2x")
    if find_spec("lifelib"):
        yield row("Metapixel galaxy to 2^20", data / "metapixel-galaxy.mc.gz", 2**20, "lifelib", "1x")
    yield row("Turing machine to 2^20", data / "turingmachine.rle", 2**20, "HashLife")
    yield row("Catacryst to 2^24", data / "catacryst.mc", 2**24, "HashLife")
    if find_spec("cellpylib"):
        cells, rows = 100_001 * 10_000, 100
        rates = of_three(
            lambda: cells / ours("elementary", "--width", 100_001, "--steps", 10_000)["seconds"],
            lambda: peer("cellpylib", "--width", 100_001, "--rows", rows)["cell_updates_per_second"],
        )
        ratio = f"{figure(rates[0] / rates[1])}x"
        yield (
            "Rule 30, 100,001 wide, cells a second",
            figure(rates[0]),
            f"cellpylib, {figure(rates[1])}",
            ratio,
            "1,000x",
        )
