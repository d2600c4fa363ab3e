import os
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from helpers import ROOT
from numba import njit

from lab.core import streams
from lab.core.errors import LabError
from lab.core.machine import lane_math
from lab.core.machine.lanes import LANES, load, store
from lab.core.threads import sliced, spread, using_threads
from lab.engines.flock.settings import FlockSettings
from lab.engines.raster import draw_strokes
from lab.formats.files import read_bytes


def test_lane_functions_agree_with_numpy():
    @njit
    def evaluate(x, y, out):
        for at in range(0, len(x), LANES):
            a, b = load(x, at), load(y, at)
            store(out[0], at, lane_math.sin(a))
            store(out[1], at, lane_math.cos(a))
            store(out[2], at, lane_math.bearing(a, b))
            store(out[3], at, lane_math.half_power(a * a))

    x, y = np.random.default_rng(0).uniform(-7, 7, (2, 80_000))
    x[:4], y[:4] = (1, 0, 0, -1), (0, 1, -1, -0.0)
    out = np.empty((4, len(x)))
    evaluate(x, y, out)
    assert abs(out[:3] - [np.sin(x), np.cos(x), np.arctan2(y, x)]).max() < 3e-15
    assert abs(out[3] / 2 ** (-x * x) - 1).max() < 1e-14


def test_streams_are_splitmix64_and_have_the_right_shape():
    assert streams.subkey(0, 0) % 2**64 == 0xE220A8397B1DCDAF
    draws = np.array(njit(lambda: [(streams.uniform(7, n), streams.normal(8, n)) for n in range(100_000)])())
    assert draws.mean(axis=0) == pytest.approx([0.5, 0], abs=0.01)
    assert draws.var(axis=0) == pytest.approx([1 / 12, 1], rel=0.02)


@pytest.mark.parametrize("threads", [2, 3, 8])
@pytest.mark.parametrize("count", [2, 5, 64, 1001])
def test_spread_work_covers_each_item_once_in_pieces(threads, count):
    pieces = []
    with using_threads(threads):
        spread(lambda start, stop: pieces.append(range(start, stop)), range(7, 7 + count), 1e6)
    assert sorted(item for piece in pieces for item in piece) == list(range(7, 7 + count))
    assert len(pieces) > 1 and all(pieces)


@pytest.mark.parametrize("threads", [1, 3])
def test_sliced_work_covers_each_item_once_and_pauses(threads):
    done = []
    with using_threads(threads):
        pauses = list(sliced(lambda start, stop: done.extend(range(start, stop)), 1001, 1e5))
    assert sorted(done) == list(range(1001))
    assert pauses


def test_slices_grow_while_items_are_cheap_and_shrink_when_they_turn_dear(monkeypatch):
    sizes, clock = [], [0]
    monkeypatch.setattr("lab.core.threads.perf_counter_ns", lambda: clock[0])

    def work(start, stop):
        sizes.append(stop - start)
        clock[0] += (stop - start) * (1_000 if start < 230 else 2_000_000)

    with using_threads(1):
        list(sliced(work, 390, 2e6))
    assert sizes == [10, 20, 40, 80, 80, 80, 40, 20, 10, 10]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"boids": 0}, "boids must be a whole number from 1 to 1,000,000, not '0'"),
        ({"speed": "nan"}, "speed must be a number from 0 to 20"),
        ({"vision": "x-ray"}, "one of nearest, radius"),
        ({"cohesian": 1}, "Did you mean cohesion"),
    ],
)
def test_a_bad_setting_is_told_what_would_do(values, message):
    with pytest.raises(LabError, match=message):
        FlockSettings.checked(values)


def test_a_stroke_covers_its_area_and_may_leave_the_image():
    image = np.zeros((60, 60), np.uint32)
    draw_strokes(image, np.array([[10.0, 10], [-1e15, 1e15]]), np.array([[40.0, 50], [1e15, 1e15]]), 255, 6.0)
    assert (image & 255).sum() / 255 == pytest.approx(50 * 6 + np.pi * 9, rel=0.01)


@pytest.fixture
def copied_project(tmp_path):
    """Runs a kernel that calls a helper in another file, in a copy that can be edited."""
    shutil.copytree(ROOT / "lab", tmp_path / "lab", ignore=shutil.ignore_patterns("__pycache__"))
    header = "from lab.core.machine.kernels import inlined, kernel\n"
    (tmp_path / "lab/inner.py").write_text(header + "@inlined\ndef inner():\n    return 1\n")
    (tmp_path / "lab/outer.py").write_text(
        header + "from lab.inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    # Only compiling imports that part of Numba.
    script = "import sys; from lab.outer import outer; print(outer(), int('numba.cpython.mathimpl' not in sys.modules))"

    def answer_and_cache_hits(cache=tmp_path / "cache"):
        environment = os.environ | {"NATURE_LAB_CACHE": str(cache)}
        return subprocess.check_output(
            [sys.executable, "-Bc", script], cwd=tmp_path, env=environment, text=True
        ).split()

    return answer_and_cache_hits


def test_the_cache_is_used_until_a_helper_in_another_file_changes(tmp_path, copied_project):
    assert [copied_project(), copied_project()] == [["1", "0"], ["1", "1"]]
    helper = tmp_path / "lab/inner.py"
    helper.write_text(helper.read_text().replace("return 1", "return 2"))
    assert copied_project() == ["2", "0"]


def test_machine_code_with_a_hole_in_it_is_never_loaded(tmp_path, copied_project):
    copied_project()
    for file in (tmp_path / "cache").rglob("*.kernel"):
        start = (data := file.read_bytes()).index(b"\x7fELF" if sys.platform == "linux" else b"outer")
        file.write_bytes(data[:start] + bytes(64) + data[start + 64 :])
    assert [copied_project(), copied_project()] == [["1", "0"], ["1", "1"]]


def test_a_damaged_or_impossible_cache_costs_only_time(tmp_path, copied_project):
    copied_project()
    for file in (tmp_path / "cache").rglob("*.kernel"):
        file.write_bytes(file.read_bytes()[:40])
    assert copied_project() == ["1", "0"]
    assert copied_project(tmp_path / "lab/inner.py/cache") == ["1", "0"]


def test_reading_a_small_file_claims_no_memory_for_the_largest_allowed(tmp_path):
    (path := tmp_path / "small").write_bytes(b"abc")
    tracemalloc.start()
    try:
        assert read_bytes(path, 2**30) == b"abc" and tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
