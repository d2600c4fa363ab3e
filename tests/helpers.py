import io
import json
import os
import shlex
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from cases import CASES

from lab.engines import engine_class
from lab.engines.driving import slices_of
from lab.engines.protocols import Leaping
from lab.runs import maker, replay
from lab.runs.lab_file import write_lab
from lab.runs.session import Session
from lab.runs.setup import Setup

ROOT = Path(__file__).parents[1]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs the signals, limits or programs of POSIX")
IN_FORMAT_1 = sorted(set(CASES) - {"model", "breed"})
SQUARE_MAP = """NAME: square
TYPE: TSP
DIMENSION: 5
EDGE_WEIGHT_TYPE: EUC_2D
NODE_COORD_SECTION
1 0 0
2 100.4 100
3 0 100
4 50 0
5 100.4 0
EOF
"""


def shared(path):
    """A third-party test file, kept beside the project."""
    file = ROOT.parent / "shared" / path
    if not file.exists():
        pytest.skip(f"{path} is not here")
    return file


def engine(name, source=None, seed=0, preset=None, **settings):
    return Setup.checked(name, source, seed, preset, settings).build()


def step(engine, count=1):
    for _ in range(count):
        for _ in slices_of(engine):
            pass
    return engine


def command(*words):
    return [sys.executable, "-m", "lab", *map(str, words)]


def words_in(line):
    """Of a command that the lab has written for this system's shell."""
    if sys.platform == "win32":
        return [word.strip('"') for word in shlex.split(line, posix=False)]
    return shlex.split(line)


def cli(*words, **environment):
    environment = {name: value for name, value in (os.environ | environment).items() if value is not None}
    return subprocess.run(command(*words), capture_output=True, encoding="utf-8", env=environment)


def cli_json(*words):
    done = cli(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def settle(session):
    while not session.settled:
        list(session.slices())
    return session


def steered(name, **settings):
    """A session that has had each of its engine's interventions, and its digest and settings at every step."""
    session, moments = Session(Setup.checked(name, settings=CASES[name].settings | settings)), []
    for intervention in [None, *CASES[name].actions, None, None]:
        if moments:
            list(session.slices())
        if intervention:
            session.apply(intervention)
        moments.append((session.run.engine.digest(), session.run.engine.settings))
    return session, moments


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    if name.endswith(".npy"):
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()
    else:
        members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for each, data in members.items():
            archive.writestr(each, data)


@contextmanager
def elsewhere(name):
    """As on another processor, where an engine's runs take another course: each step counts double."""
    kind = engine_class(name)
    hook = "leap" if issubclass(kind, Leaping) else "work"
    usual = getattr(kind, hook)

    def twice(engine, *most):
        yield from usual(engine, *[1] * len(most))
        if name == "elementary":  # its second step would only write the same row again
            settings, engine.settings = engine.settings, engine.settings.changed({"rule": 110})
            try:
                return (yield from usual(engine, *most))
            finally:
                engine.settings = settings
        return (yield from usual(engine, *most))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, hook, twice)
        patch.setattr(maker, "processor", lambda: "another")
        maker.this_maker.cache_clear()
        try:
            yield
        finally:
            maker.this_maker.cache_clear()


def save_from_elsewhere(path):
    """A flock of 200 steps from another processor, with a checkpoint at every 25th. Returns each step's digest."""
    with elsewhere("flock"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "_LEAST_CHECKPOINT_SECONDS", 1e9)
        session = Session(Setup.checked("flock", settings={"boids": 60}))
        digests = [session.run.engine.digest()]
        for count in range(1, 201):
            list(session.slices())
            digests.append(session.run.engine.digest())
            if count % 25 == 0:
                session.run.keep_checkpoint()
        write_lab(path, session.capture())
    return digests
