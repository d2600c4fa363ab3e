from PIL import Image
from PySide6.QtWidgets import QApplication
from user import CTRL


def test_a_pasted_text_becomes_a_cloud_that_saves_and_an_empty_one_is_refused(user, tmp_path):
    canvas = user.paused_on("cloud", words=10).canvas
    QApplication.clipboard().setText("Ants, ants and more ANTS follow a trail. 进化")
    user.press("v", CTRL)
    user.until(lambda: canvas.frame.words == ["ants", "follow", "trail"])
    assert "lacks the letters" in canvas.frame.note
    QApplication.clipboard().setText("  ")
    user.press("v", CTRL)
    user.told("no words")
    user.will_choose_file(tmp_path / "ants.svg")
    user.click(canvas.svg)
    user.told("Saved ants.svg")
    assert "<title>trail</title>" in (tmp_path / "ants.svg").read_text()


def test_a_dropped_folder_gives_the_tiles_and_a_dropped_photo_keeps_them(user, tmp_path):
    canvas = user.paused_on("mosaic", grid=4).canvas
    (folder := tmp_path / "tiles").mkdir()
    for colour in ("red", "blue", "green"):
        Image.new("RGB", (20, 20), colour).save(folder / f"{colour}.png")
    (folder / "notes.txt").write_text("stray")
    user.drop(folder)
    user.told("3 tiles from tiles. Left out")
    Image.new("RGB", (40, 20), "blue").save(tmp_path / "sky.png")
    user.drop(tmp_path / "sky.png")
    user.until(lambda: canvas.frame.optimum == 0)
    user.will_choose_file(tmp_path / "mosaic.png")
    user.click(canvas.save)
    user.told("Saved mosaic.png")
    assert Image.open(tmp_path / "mosaic.png").size == (256, 128)
