import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import engine
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMessageBox
from test_export import frames_of
from user import CTRL

from lab.views.stage.export.dialog import FigureDialog, SizeDialog


def export(user, entry, path, **boxes):
    def fill_in(dialog):
        for name, value in boxes.items():
            getattr(dialog, name).setValue(value)
        user.will_choose_file(path)

    user.will_answer(SizeDialog, fill_in) if boxes else user.will_choose_file(path)
    user.use_menu("Export", entry)


def export_figure(user, path, subject="curves"):
    def fill_in(dialog):
        dialog.subject.choose(subject)
        dialog.kind.choose(path.suffix)
        user.will_choose_file(path)

    user.will_answer(FigureDialog, fill_in)
    user.use_menu("Export", "Plot as a figure")
    user.told(f"Saved {path.name}")


def test_an_exported_picture_has_its_size_and_reopens_the_experiment(user, tmp_path):
    tab = user.paused_on("flock", boids=42)
    user.type(tab.transport.seed, "77")
    user.press(Qt.Key.Key_Space, times=5)
    export(user, "Picture as PNG", tmp_path / "birds.png", across=3001, down=777)
    user.told("Saved birds.png")
    assert Image.open(tmp_path / "birds.png").size == (3001, 777)
    user.choose(tab.sidebar.preset, "cohesion")
    user.visit("train")
    user.drop(tmp_path / "birds.png")
    user.told("Started again")
    assert user.digest() == engine("flock", boids=42, seed=77).digest()


@pytest.mark.parametrize(("entry", "suffix"), [("Record GIF", ".gif"), ("Record MP4", ".mp4")])
def test_a_recording_replays_the_past_runs_into_the_future_and_leaves_the_tab_alone(user, tmp_path, entry, suffix):
    tab = user.paused_on("universe", size=40, rule="purple")
    user.press(Qt.Key.Key_Space, times=20)
    user.type(tab.sidebar.form.editors["rule"], str([1, -1, 0.9, 1] + [-1] * 12))  # everything turns red
    digest = user.digest()
    export(user, entry, path := tmp_path / f"film{suffix}", across=128, down=128, first=15, last=29, every=2)
    user.told("Saved film")
    greens = [frame[..., 1].mean() for frame in frames_of(path)]
    assert np.sign(np.diff(greens)).tolist() == [1, 1, -1, -1, -1, -1, -1]  # frames 15, 17, ... 29; red from 21
    assert user.digest() == digest


def test_a_cancelled_recording_leaves_the_old_file(user, tmp_path):
    tab = user.paused_on("flock")
    export(user, "Record MP4", tmp_path / "film.mp4", across=64, down=64, last=10**4)
    user.until(lambda: tab.exports.progress.bar.value() > 0)
    (tmp_path / "film.mp4").write_text("old")
    user.click(tab.exports.progress.cancel_button)
    user.told("Cancelled")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_closing_during_a_recording_asks_and_leaves_no_file(user, tmp_path, monkeypatch):
    tab = user.paused_on("flock")
    export(user, "Record GIF", tmp_path / "film.gif", across=64, down=64, last=10**9)
    user.until(lambda: tab.exports.progress.isVisible())
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    assert not user.window.close() and tab.exports.running
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    user.window.close()
    assert not list(tmp_path.iterdir())


def test_plots_are_drawings_and_forked_curves_share_a_table(user, tmp_path):
    tab = user.paused_on("train", optimizer="pso")
    user.press(Qt.Key.Key_Space, times=3)
    user.press("k", CTRL)
    user.type(tab.sidebar.form.editors["inertia"].box, "0.9")
    user.press(Qt.Key.Key_Space, times=3)
    user.settle()
    export_figure(user, tmp_path / "plot.svg")
    drawing = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert "iterations" in "".join(drawing.itertext()) and not drawing.findall(".//{*}image")
    export(user, "Curves as CSV", tmp_path / "curves.csv")
    user.told("Saved curves.csv")
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    means = np.array([[float(row["pso.mean"]) for row in rows if row["run"] == side] for side in ("left", "right")])
    assert (means[0] == means[1]).tolist() == [True] * 4 + [False] * 3
    export(user, "Picture as SVG", tmp_path / "regions.svg")
    user.told("Saved regions.svg")
    assert "Fork: PSO inertia 0.9" in (tmp_path / "regions.svg").read_text("utf-8")


def test_the_set_up_is_copied_as_a_command_and_as_python(user):
    tab = user.paused_on("flock", boids=42)
    user.press(Qt.Key.Key_Space, times=2)
    user.type(tab.sidebar.form.editors["cohesion"].box, "0.3")
    user.use_menu("Export", "Copy as command")
    user.told("command is on the clipboard")
    assert QApplication.clipboard().text() == "nature-lab run flock --cohesion 0.3 --boids 42 --seed 0 --steps 2"
    user.use_menu("Export", "Copy as Python")
    user.told("script is on the clipboard")
    assert "boids=42)\nrun.step(2)\nrun.adjust(cohesion=0.3)\n" in QApplication.clipboard().text()


def test_a_forks_charts_are_exported_from_both_sides_clipped_and_without_hints(user, tmp_path):
    tab = user.paused_on("formula", population=160)
    user.press("k", CTRL)
    user.settle()
    assert any(item.chart.hint.startswith("Click one") for item in tab.canvas.charts)
    export_figure(user, tmp_path / "figure.svg", "page")
    export(user, "Picture as SVG", tmp_path / "picture.svg")
    user.told("Saved picture.svg")
    for name in ("figure.svg", "picture.svg"):
        text = (tmp_path / name).read_text("utf-8")
        assert "Original" in text and "Fork" in text and "clipPath" in text and "Click one" not in text
    assert "angle = " in (tmp_path / "figure.svg").read_text("utf-8")


def test_a_recording_can_have_a_title_and_growing_curves(user, tmp_path):
    def fill_in(dialog):
        for box, value in ((dialog.across, 960), (dialog.down, 540), (dialog.last, 10), (dialog.every, 10)):
            box.setValue(value)
        user.qtbot.keyClicks(dialog.title, "Order from nothing")
        user.click(dialog.curves, QPoint(6, dialog.curves.height() // 2))
        user.will_choose_file(tmp_path / "film.mp4")

    user.paused_on("flock")
    user.will_answer(SizeDialog, fill_in)
    user.use_menu("Export", "Record MP4")
    user.told("Saved film")
    first, last = (frame.astype(int) for frame in frames_of(tmp_path / "film.mp4"))
    assert (first[:44].min(axis=2) > 200).sum() > 500
    curves = [(frame[425:, :, 1] - frame[425:, :, 0] > 70).sum() for frame in (first, last)]
    assert curves[0] < 100 and curves[1] > 500


@pytest.mark.parametrize("forked_at_first", [False, True])
def test_an_export_shows_a_fork_that_began_or_ended_just_before_it(user, tmp_path, monkeypatch, forked_at_first):
    def change_and_choose(*_):
        tab.control.keep_side(False) if forked_at_first else tab.control.fork()
        return tmp_path / "regions.svg"

    tab = user.paused_on("train")
    if forked_at_first:
        user.press("k", CTRL)
        user.settle()
    monkeypatch.setattr("lab.views.stage.export.actions.choose_new_file", change_and_choose)
    user.use_menu("Export", "Picture as SVG")
    user.until(lambda: not tab.exports.running)
    assert user.message() == "Saved regions.svg."
    assert ("Original" in (tmp_path / "regions.svg").read_text("utf-8")) != forked_at_first


def test_an_export_that_cannot_copy_the_run_does_not_block_the_next(user, tmp_path, monkeypatch):
    def frozen(_):
        raise MemoryError

    tab = user.paused_on("train")
    with monkeypatch.context() as patch:
        patch.setattr("lab.runs.run.Run.frozen", frozen)
        export(user, "Picture as SVG", tmp_path / "regions.svg")
        user.told("memory")
    assert not tab.exports.running
    export(user, "Picture as SVG", tmp_path / "regions.svg")
    user.told("Saved regions.svg")
