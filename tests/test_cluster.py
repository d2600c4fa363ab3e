"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys

import psutil
import pytest
from own_code import FIRE, METHODS
from test_studies import until, untimed

import lab
from lab.studies.plan import Plan
from lab.studies.running import run_study
from lab.studies.store import open_store
from lab.studies.study import Study
from lab.studies.table import rows

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    file = folder / "scheduler.json"

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_rows_through_losses_and_without_the_files(cluster, square_map, tmp_path):
    from distributed import Client

    address, processes = cluster
    with Client(address) as client:
        client.wait_for_workers(2, timeout=90)
    (fire := tmp_path / "fire.py").write_text(FIRE)
    (mine := tmp_path / "mine.py").write_text(METHODS)
    for own in ({"engine": str(fire)}, {"engine": "optimize", "settings": {"optimizer": f"{mine}:Climber"}}):
        here = lab.start(own["engine"], shift="always", **own["settings"]) if "settings" in own else lab.start(fire)
        planned = Study(Plan.checked(own | {"steps": 9, "seeds": 1}), allowed=[str(fire), str(mine)])
        (mine if "settings" in own else fire).unlink()
        run_study(planned, tmp_path / "own.runs", lambda _: True, print, scheduler=address)
        with open_store(tmp_path / "own.runs") as store:
            assert [row["digest"] for row in rows(planned, store)] == [here.step(9).digest]
    keys = {
        "engine": "tsp",
        "input": [str(square_map), "usa"],
        "vary": {"solver": ["ants", "ox"]},
        "steps": 20,
        "seeds": 60,
    }
    expected, study = untimed(lab.study(workers=1, **keys).rows()), Study(Plan.checked(keys))
    square_map.unlink()

    def lose_a_worker(progress):
        if 0 < progress.done < progress.total:
            processes[1].kill()
        return True

    run_study(study, tmp_path / "first.runs", lose_a_worker, print, scheduler=address)
    with open_store(tmp_path / "first.runs") as store:
        assert untimed(rows(study, store)) == expected and processes[1].wait() < 0
    own = [psutil.Process(), psutil.Process(processes[0].pid), psutil.Process(processes[2].pid)]
    listening = [{link.laddr.ip for link in each.net_connections() if link.status == "LISTEN"} for each in own]
    assert listening == [set(), {"127.0.0.1"}, {"127.0.0.1"}]

    def lose_the_scheduler(progress):
        if progress.done:
            processes[0].kill()
        return True

    with pytest.raises(lab.LabError, match="was lost"):
        run_study(study, tmp_path / "second.runs", lose_the_scheduler, print, scheduler=address)
    with open_store(tmp_path / "second.runs") as store:
        kept = untimed(rows(study, store))
    assert 0 < len(kept) < len(expected) and all(row in expected for row in kept)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("lab.studies.cluster._CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(lab.LabError, match=f"No Dask scheduler answers at {address}"):
            lab.study("optimisers", scheduler=address)
    with pytest.raises(lab.LabError, match="address is like"):
        lab.study("optimisers", scheduler="")
