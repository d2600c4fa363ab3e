import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from cases import CASES
from helpers import ROOT, cli, cli_json, command, engine, shared, step

import lab
from lab.cli.commands import dispatch
from lab.engines import descriptors
from lab.formats.tsplib import read_tsplib

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and display variables")


@pytest.mark.parametrize("name", descriptors())
def test_the_command_line_gives_the_engines_digest(name):
    flags = [f"--{key}={value}" for key, value in CASES[name].settings.items()]
    result = cli_json("run", name, *flags, "--seed", 9, "--steps", 4, "--threads", 1)
    assert result["digest"] == step(engine(name, seed=9, **CASES[name].settings), 4).digest()
    assert (result["engine"], result["seed"], result["steps"]) == (name, 9, 4)


def test_a_tour_is_numbered_from_one_in_file_order(square_map):
    result = cli_json("run", "tsp", square_map)
    assert result["length"] == result["score"] == 400
    assert result["tour"] in ([1, 4, 5, 2, 3], [1, 3, 2, 5, 4])


def test_ants_come_within_seven_percent_on_berlin52():
    path = shared("data/tsplib/berlin52.tsp")
    result = cli_json("run", "tsp", path, "--solver", "ants", "--steps", 100)
    assert sorted(result["tour"]) == list(range(1, 53))
    stops = read_tsplib(path).points[:, :2][np.array(result["tour"]) - 1]
    assert np.floor(np.hypot(*(stops - np.roll(stops, 1, 0)).T) + 0.5).sum() == result["length"] <= 7542 * 1.07


@pytest.mark.parametrize("optimizer", ["ga", "pso", "aco"])
def test_each_trainer_reaches_the_target(optimizer):
    assert cli_json("run", "train", "iris", "--optimizer", optimizer, "--stop-at", 0.05)["score"] <= 0.05


def test_a_universe_goes_from_grid_file_to_grid_file(tmp_path):
    case = json.loads((ROOT / "tests/golden/merge_physics.json").read_text())["cases"][1]
    np.save(tmp_path / "in.npy", case["start"])
    cli_json(
        "run",
        "universe",
        tmp_path / "in.npy",
        "--rule",
        case["file_line"],
        "--steps",
        10,
        "--grid-out",
        tmp_path / "out.npy",
    )
    assert np.load(tmp_path / "out.npy").tolist() == case["after"]["10"]


def test_a_clamped_rule_is_mentioned_once():
    done = cli("run", "universe", "--rule", str([2] + [0] * 15), "--steps", 1)
    assert done.returncode == 0 and done.stderr.count("\n") == 1 and "Clamped" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run", "needs an engine"),
        ("rnu flock", "Did you mean run"),
        ("run flok", "Did you mean flock"),
        ("run flock --boids 0", "from 1 to 1,000,000"),
        ("run flock --boid 5", "Did you mean --boids"),
        ("run flock --steps many", "--steps"),
        ("run flock --steps -1", "0 or more"),
        ("run flock --seconds nan", "0 or more"),
        ("run flock --seed -1", "seed"),
        ("run flock --threads 0", "number of threads"),
        ("run flock --preset bok", "Did you mean book"),
        ("run flock --stop-at 1", "not a search"),
        ("run flock file.txt", "takes no input"),
        ("run tsp missing.tsp", "Cannot read missing.tsp"),
        ("run train irs", "Did you mean iris"),
        ("run universe --rule [1,2]", "has 2"),
        ("run universe --grid-out missing/grid.npy", "Cannot write"),
        ("run multiverse --panes 256 --size 1024", "exceed"),
        ("show flock --rate 0", "--rate"),
        ("missing.tsp", "missing.tsp"),
    ],
)
def test_bad_input_exits_with_two_and_one_line(words, cause, capsys):
    assert dispatch(words.split()) == 2
    printed = capsys.readouterr()
    assert not printed.out and cause in printed.err and printed.err.count("\n") == 1


@pytest.mark.parametrize("name", descriptors())
def test_help_lists_every_setting(name, capsys):
    with pytest.raises(SystemExit):
        dispatch(["run", name, "--help"])
    printed = capsys.readouterr().out
    assert all(f"--{setting.replace('_', '-')}" in printed for setting in engine(name).settings.declared())


@linux_only
@pytest.mark.parametrize(("display", "cause"), [(None, "There is no display"), (":987", "does not answer")])
def test_without_a_display_the_user_is_told_what_to_do(display, cause):
    done = cli(DISPLAY=display, WAYLAND_DISPLAY=None, QT_QPA_PLATFORM=None)
    assert done.returncode == 2 and cause in done.stderr and "nature-lab run" in done.stderr


@linux_only
@pytest.mark.parametrize("library", ["libEGL.so.1", "libxcb-cursor.so.0"])
def test_with_a_broken_qt_library_the_user_is_told_what_to_install(tmp_path, library):
    (tmp_path / library).write_text("not a library")
    done = cli(LD_LIBRARY_PATH=str(tmp_path), QT_QPA_PLATFORM="xcb", DISPLAY=":987")
    assert done.returncode == 2 and "apt-get install" in done.stderr and "Traceback" not in done.stderr


def children(process):
    return [pid for file in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in file.read_text().split()]


@linux_only
@pytest.mark.parametrize(("words", "code"), [(["run", "flock"], 130), ([], 0)])
def test_ctrl_c_while_compiling_exits_cleanly_and_leaves_no_child(tmp_path, words, code):
    environment = os.environ | {"NATURE_LAB_CACHE": str(tmp_path)}
    with subprocess.Popen(command(*words), env=environment, stderr=subprocess.PIPE, text=True) as process:
        while not (compilers := children(process)):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == code
    assert not any(Path(f"/proc/{pid}").exists() for pid in compilers)


@pytest.mark.parametrize(("typed", "meant"), [("ants", "foraging"), ("Training", "train"), ("game-of-life", "life")])
def test_a_tabs_name_leads_to_its_engine(typed, meant):
    with pytest.raises(lab.LabError, match=f"Did you mean {meant}"):
        lab.start(typed)


def test_soups_without_a_file_for_them_say_which_flag_is_missing(tmp_path, capsys):
    words = ["run", "life", "--soup", "16", "--torus", "false", "--steps", "0"]
    soups, out = ["--soups", "2"], ["--soups-out", str(tmp_path / "a.csv")]
    for more, is_told in ([], False), (soups, True), (soups + out, False):
        assert dispatch([*words, *more]) == 0
        assert ("Add --soups-out FILE" in capsys.readouterr().err) == is_told


@pytest.mark.parametrize("name", ["life", "tsp", "train", "cloud", "mosaic"])
def test_a_zip_file_is_to_be_unpacked(name, tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glider.rle", "bo$2bo$3o!")
    assert dispatch(["run", name, str(tmp_path / "all.zip")]) == 2
    assert "all.zip is a zip archive. Unpack it" in capsys.readouterr().err
