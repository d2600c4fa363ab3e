"""The window under a random user. Needs Linux, but no display."""

import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

SITTINGS = 6
# By the end of the second sitting every tab has loaded its code. Beyond that, caches of fixed size may fill.
_GROWTH_MEGABYTES = 150
_ACTIONS_RECALLED, _FREEZES_TOLD = 5, 12


def _distinct(faults):
    """A fault in drawing comes again with every frame."""
    return list({fault.splitlines()[-1]: fault for fault in reversed(faults)}.values())[::-1]


def sittings(seed, *words):
    """Each sitting's figures, with its `faults`: what went to standard error, each after the actions that led to it."""
    command = [sys.executable, "-m", "benchmarks.random_user", *map(str, (seed, *words))]
    recent, faults = deque(maxlen=_ACTIONS_RECALLED), []
    environment = os.environ | {"PYTHONMALLOC": "malloc"}  # so that Python's objects are counted with the rest
    with subprocess.Popen(
        command,
        cwd=Path(__file__).parents[1],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as user:
        for line in user.stdout:
            if line.startswith('{"action":'):
                recent.append(json.loads(line)["action"])
            elif line.startswith('{"actions":'):
                yield json.loads(line) | {"faults": _distinct(faults)}
                faults = []
            else:
                if recent or not faults:
                    faults.append("".join(f"> {action}\n" for action in recent))
                    recent.clear()
                faults[-1] += line
    if faults or user.returncode:
        last = "".join(f"> {action}\n" for action in recent)
        raise RuntimeError(f"{''.join(_distinct(faults))}{last}The random user ended with code {user.returncode}.")


def random_user(options):
    sizes = "Peak resident MB", "Resident after closing", "Still allocated"
    yield "Sitting", "Actions", "Tabs", "Faults", "Freezes", "Longest, s", "Longest wait for a pause, s", *sizes
    held, faults = [], 0
    for number, each in enumerate(sittings(options.first_seed, "--minutes", options.minutes, "--sittings", SITTINGS)):
        print(*each["faults"], sep="\n", end="", file=sys.stderr)
        print(f"The peak came after {each['peak_after']}.", file=sys.stderr)
        print(f"The longest wait for a pause was for {each['wait_for']}.", file=sys.stderr)
        for seconds, busy, action, place in each["freezes"][:_FREEZES_TOLD]:
            print(f"Frozen for {seconds:.2f} s, and busy for {busy:.2f}, after {action}, in {place}", file=sys.stderr)
        held, faults = [*held, each["held"]], faults + len(each["faults"])
        counts = number + 1, each["actions"], len(each["pages"]), len(each["faults"]), len(each["freezes"])
        longest = max((freeze[0] for freeze in each["freezes"]), default=0)
        seconds, megabytes = (longest, each["wait"]), (each["peak"], each["left"], each["held"])
        yield *(f"{n:,}" for n in counts), *(f"{s:.1f}" for s in seconds), *(f"{mb:,.0f}" for mb in megabytes)
    if faults or held[-1] > held[1] + _GROWTH_MEGABYTES:
        sys.exit(f"{faults} faults, and {held[-1] - held[1]:.0f} MB more allocated than after the second sitting.")
