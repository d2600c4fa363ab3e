import gc
import os
import subprocess
import sys

import pytest
from helpers import SQUARE_MAP
from hypothesis import settings

from lab.engines import descriptors
from lab.engines.merge import objective
from lab.runs.warming import compile_kernels
from lab.views.shell.launch import application

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the processes that share out the tests, which fill the cores
settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--lazy", action="store_true", help="compile only the kernels that the chosen tests use")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Kernels are compiled once, before the tests are shared out among processes."""
    if not (hasattr(session.config, "workerinput") or session.config.getoption("lazy")):
        compile_kernels(*descriptors())


def pytest_collection_finish():
    """As a launch does, so that no collection looks through all that was imported."""
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NATURE_LAB_HOME", str(folder))
    return folder


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        with pytest.raises(OSError, match="No space"), (self.folder / "ballast").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(4096))

    def free(self):
        (self.folder / "ballast").unlink()


@pytest.fixture
def disk(tmp_path):
    """A real disk of 2 MB."""
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("no small disk can be mounted here")
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def small_trials(monkeypatch):
    """The `rules` engine scores on smaller grids. Only this process does, so its digests differ from a child's."""
    monkeypatch.setattr(objective, "SIDE", 16)


@pytest.fixture
def square_map(tmp_path):
    path = tmp_path / "square.tsp"
    path.write_text(SQUARE_MAP)
    return path


@pytest.fixture(scope="session")
def qapp():
    return application(offscreen=True)
