"""Pictures, films and help from Python, and the notebook."""

import inspect
import io
import itertools
import pickle
import pydoc
import sys
import warnings
from base64 import b64decode
from types import SimpleNamespace

import av
import nbformat
import numpy as np
import PIL.Image
import pytest
from helpers import ROOT
from nbclient import NotebookClient

import lab
from lab.engines import descriptors
from lab.runs.session import Session
from lab.views.shell import handover


def test_the_notebook_runs_and_shows_pictures_a_film_progress_and_a_verdict(monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", 4)
    notebook.cells.insert(2, nbformat.v4.new_code_cell("import lab.api.notebook as shown; shown._QUIET_SECONDS = 0"))
    NotebookClient(notebook, timeout=200, extra_arguments=["--KernelManager.transport=ipc"]).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [each.text for each in outputs if each.get("name") == "stderr"] == []
    pages = [each.data.get("text/html", "") for each in outputs if each.output_type == "execute_result"]
    flock, film, _, heat, study, _ = pages
    for page in (flock, heat):
        picture = np.array(PIL.Image.open(io.BytesIO(b64decode(page.split("base64,")[1].partition('"')[0]))))
        assert picture.shape == (540, 960, 3) and picture[:400].std() > 10 and picture[400:].std() > 5
    with av.open(io.BytesIO(b64decode(film.split("base64,")[1].partition('"')[0]))) as video:
        assert len(list(video.decode(video=0))) == 51
    assert "Cooling 0.005" in study and "<img" in study
    assert any(each.output_type == "display_data" for each in outputs)


@pytest.mark.parametrize("name", ["flock", "optimize", "tsp", "model"])
def test_a_picture_is_a_pillow_image_and_changes_nothing(name, qapp):
    run = lab.start(name).step(3)
    digest, plain, plotted = run.digest, run.picture(320, 200), run.picture(320, 200, curves=True)
    assert plain.size == plotted.size == (320, 200) and np.array(plain).std() > 3
    assert plain.tobytes() != plotted.tobytes() and (run.steps, run.digest) == (3, digest)


def test_an_animation_films_every_so_many_steps(qapp, tmp_path):
    run = lab.start("flock", boids=50)
    run.animate(20, every=5, width=160, height=90).save(tmp_path / "a.mp4")
    with av.open(tmp_path / "a.mp4") as video:
        assert (run.steps, len(list(video.decode(video=0)))) == (20, 5)


def test_show_hands_the_run_and_its_code_to_a_window(monkeypatch):
    class Count(lab.Model):
        def step(self, rng):
            self.count = getattr(self, "count", 0) + 1

    class Pipe(io.BytesIO):
        def close(self):
            pass

    pipe = Pipe()
    monkeypatch.setattr(handover.subprocess, "Popen", lambda *_, **__: SimpleNamespace(stdin=pipe, wait=list))
    run = lab.start(Count).step(5)
    run.show()
    there = lab.Experiment(Session(pickle.loads(pipe.getvalue()), rewindable=False), None)
    assert there.step(2).arrays()["count"] == 7 and run.steps == 5
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform == "linux":
        with pytest.raises(lab.LabError, match="no display"):
            run.show()


def test_help_and_completion_know_every_setting():
    assert {*descriptors(), "forest_fire"} <= set(dir(lab.experiments))
    for name in dir(lab.experiments):
        assert "seed" in inspect.signature(getattr(lab.experiments, name)).parameters
    flock = lab.experiments.flock(boids=7)
    assert (
        flock.settings["boids"] == 7
        and flock.settings.keys() < inspect.signature(lab.experiments.flock).parameters.keys()
    )
    assert "alignment: " in pydoc.render_doc(lab.experiments.flock) and "Strikes" in lab.experiments.forest_fire.__doc__
    assert [name for name, each in vars(lab.Experiment).items() if name[0] != "_" and not each.__doc__] == []


JUNK = [
    None,
    1.5,
    -1,
    True,
    "",
    "no such",
    b"x",
    [],
    [[]],
    [1, "a"],
    {},
    {1: 2},
    (),
    {3},
    object(),
    np.ones((2, 2, 2)),
    len,
    int,
]


def calls():
    run, trained = lab.start("flock", boids=5), lab.start("train", "iris").step()
    for engine in descriptors():
        yield lambda junk, engine=engine: lab.start(engine, junk if junk is not None else {})
    for name in ("seed", "preset", "threads", "bounds", "optimizer", "population", "formula", "maximise"):
        yield lambda junk, name=name: lab.start("optimize", **{name: junk})
    for name in ("inputs", "column", "class_weights", "sheet", "types", "header_row"):
        yield lambda junk, name=name: lab.start("train", "iris", **{name: junk})
    keys = "engine input seeds vary settings cases preset out workers scheduler function measure steps"
    for name in keys.split():
        yield lambda junk, name=name: lab.study(**{"engine": "flock", "vary": {"boids": []}, "steps": 1, name: junk})
    for name in ("steps", "seconds", "evaluations", "stop_at"):
        yield lambda junk, name=name: trained.until(**{"steps": 0, name: junk})
    yield from (lambda junk: run.until(step=junk), lambda junk: run.fork(junk), lambda junk: lab.load())
    yield from (lab.start, lab.load, lab.load_model, lambda junk: lab.study(junk))
    yield from (run.step, run.seek, run.act, run.predict, trained.predict, trained.probabilities)
    yield from (
        lambda junk: run.write(junk, "a.csv"),
        lambda junk: run.adjust(sight=junk),
        lambda junk: run.act("point", x=junk),
    )
    yield from (lambda junk: run.picture(junk), lambda junk: run.animate(1, every=junk, fps=0))
    yield from (lambda junk, save=save: save(junk) for save in (run.save, run.save_curves))


def test_a_wrong_argument_is_a_lab_error(tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    faults, refusals = [], 0
    for (number, call), junk in itertools.product(enumerate(calls()), JUNK):
        try:
            with warnings.catch_warnings(action="ignore"):
                call(junk)
        except lab.LabError:
            refusals += 1
        except Exception as error:
            faults.append(f"call {number}, {getattr(call, '__defaults__', '')}, {junk!r}: {error!r}")
    assert not faults, "\n".join(faults)
    assert refusals > 900
