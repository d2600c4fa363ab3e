import json
import threading

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QGraphicsPathItem, QInputDialog
from user import CTRL, User, curves

from lab.engines.breeding.atlas import shipped_atlas
from lab.engines.merge.gallery import UNIVERSES
from lab.engines.merge.palettes import key_colours
from lab.engines.merge.rules import read_rule, starters
from lab.formats.lenia import format_body
from lab.views.tabs.breeding.atlas import AtlasDialog
from lab.views.tabs.breeding.gallery import GalleryDialog
from lab.views.tabs.breeding.tree import TreeDialog
from lab.views.tabs.merge.catalogue import CatalogueDialog
from lab.views.tabs.merge.keepsakes import KeepsakeDialog
from lab.views.widgets.palettes import OwnPaletteDialog


@pytest.fixture
def panes(user):
    return user.paused_on("multiverse", panes=6, size=30).canvas


def rules(user):
    return [read_rule(text) for text in user.ask(lambda run: run.engine.result()["rules"])]


def breed(user, panes, *picks):
    for pane in picks:
        user.click(panes, panes.tile(pane).center())
    user.click(panes.breed)
    user.settle()


def dialog(user, kind):
    user.until(lambda: isinstance(QApplication.activeModalWidget(), kind))
    return QApplication.activeModalWidget()


def test_pin_breed_surprise_and_undo_a_generation(user, panes):
    first = rules(user)
    user.click(panes, panes.button_boxes(5)["pin-outline"].center())
    breed(user, panes, 1)
    second = rules(user)
    assert [a == b for a, b in zip(first, second, strict=True)] == [False, True, False, False, False, True]
    user.click(panes.surprise)
    assert set(rules(user)) & set(second) == {first[5]}
    user.click(panes, panes.tile(0).center())
    user.click(panes.back)
    assert rules(user) == second
    user.click(panes.back)
    assert rules(user) == first and not user.tab.waiting.isVisible()


def test_fewer_panes_keep_the_chosen_universes_and_start_a_run_of_their_own(user, panes):
    breed(user, panes, 4)
    user.click(panes, panes.button_boxes(5)["pin-outline"].center())
    before = rules(user)
    user.type(user.tab.sidebar.form.editors["panes"].box, "3")
    assert rules(user) == [before[5], before[4], before[0]]
    user.click(panes.back)
    user.told("no generation to undo")
    assert len(rules(user)) == 3


def test_the_tree_shows_where_genes_came_from_and_breeds_an_ancestor_again(user, panes):
    first = rules(user)
    breed(user, panes, 0, 1)
    breed(user, panes, 3)
    user.click(panes.tree)
    tree = dialog(user, TreeDialog)
    for node in tree.nodes.values():
        parents = [tree.nodes[row].relative.specimen for row in node.relative.parents]
        for gene, source in enumerate(node.sources):
            holders = [parent.numbers[gene] == node.relative.specimen.numbers[gene] for parent in parents]
            assert {"blue": holders[0], "orange": holders[-1], "faint": all(holders), "pink": not any(holders)}[source]
    assert {node.relative.born for node in tree.nodes.values()} == {1, 2, 3} and 4 not in tree.nodes
    user.click(tree.everyone)
    tree.view.ensureVisible(tree.nodes[4])
    user.click(tree.view.viewport(), tree.view.mapFromScene(tree.nodes[4].sceneBoundingRect().center()))
    user.click(tree.breed)
    assert first[4] in rules(user) and (user.state()["parents"] == 4).sum() == 5


def test_a_starred_universe_is_in_the_gallery_and_comes_back_to_the_pool(user, panes, tmp_path):
    breed(user, panes, 0)
    mine = rules(user)[2]
    user.will_answer(QInputDialog, lambda asking: asking.setTextValue("<i>Mine"))
    user.click(panes, panes.button_boxes(2)["star-outline"].center())
    user.click(user.tab.transport.restart)
    user.click(panes.gallery)
    shelf = dialog(user, GalleryDialog)
    assert shelf.list.count() == len(starters()) + 1 and shelf.list.item(0).text() == "★ <i>Mine"
    user.will_choose_file(tmp_path / "out.txt")
    user.click(shelf.send_out)
    UNIVERSES.discard(mine)
    user.will_choose_file(tmp_path / "out.txt")
    user.click(shelf.bring_in)
    assert UNIVERSES.exhibits() == [("<i>Mine", mine)]
    user.click(shelf.list.viewport(), shelf.list.visualItemRect(shelf.list.item(0)).center())
    user.click(shelf.add)
    assert rules(user)[user.state()["picked"].argmax()] == mine


@pytest.mark.parametrize("tab", ["multiverse", "flock"])
def test_a_pasted_hex_code_just_works_and_a_broken_one_changes_no_pane(user, panes, tab):
    before, code = rules(user), starters()["lichen"].rule.text
    user.visit(tab)
    QApplication.clipboard().setText(code.replace("8e06", "8o06"))
    user.press("v", CTRL)
    assert "Character 12" in user.message() and rules(user) == before
    QApplication.clipboard().setText(code.upper())
    user.press("v", CTRL)
    assert rules(user) == [*before[:5], read_rule(code)]


def test_a_gene_is_dragged_live_and_the_result_returns_to_the_pool(qtbot, desk, user, panes):
    red = rules(user)[1]
    user.click(panes, panes.button_boxes(1)["magnify"].center())
    close = User(qtbot, desk.windows[-1])
    close.until(lambda: close.tab.steps > 1)
    editor = close.tab.canvas.editor
    grip = editor.handle(3).toPoint()
    close.drag(editor, (grip.x(), grip.y()), (grip.x() - 30, grip.y() - 20))
    edited = read_rule(close.ask(lambda run: run.engine.settings.rule))
    assert np.sign(edited.genes - red.genes).tolist() == [0] * 6 + [-1, 1] + [0] * 8
    close.click(close.tab.canvas.to_pool)
    assert desk.windows == [user.window] and rules(user)[user.state()["picked"].argmax()] == edited


def test_painting_probing_palettes_and_full_screen(user):
    tab = user.paused_on("universe", size=20)
    canvas, middle = tab.canvas, tab.canvas.area.center() + QPointF(3, 3)
    user.choose(canvas.ink, "4")
    user.click(canvas, middle)
    assert user.state()["grid"][10, 10].tolist() == [-1, -1, 1]
    user.choose(canvas.looks.palette, "Ember")
    user.settle()
    assert canvas.grab().toImage().pixel(middle.toPoint()) & 0xFFFFFF == key_colours("Ember")[4]
    user.click(canvas.probe)
    user.click(canvas, middle)
    user.until(lambda: canvas.frame.probe)
    coming = canvas.frame.probe.next
    user.click(tab.transport.step)
    user.until(lambda: canvas.frame.probe.last == coming)
    user.click(canvas.full_screen)
    user.until(lambda: user.window.isFullScreen() and canvas.height() >= user.window.height() - 1)
    user.qtbot.keyClick(canvas, Qt.Key.Key_Escape)
    assert tab.sidebar.isVisible() and not user.window.isFullScreen()


def test_hands_off_plots_its_progress_and_feeds_the_gallery(user, panes):
    user.click(panes.hands_off)
    tab = user.tab
    user.qtbot.waitUntil(lambda: bool(UNIVERSES.exhibits()), timeout=200_000)
    user.click(tab.transport.play)
    user.settle()
    assert curves(tab, "Best")[0].y[-1] > 3.5
    assert {exhibit.specimen for exhibit in UNIVERSES.exhibits()} == {find.rule for find in tab.canvas.frame.finds}
    champion = tab.canvas.frame.champion.rule
    user.click(tab.canvas.to_pool)
    assert champion in rules(user)


@pytest.fixture
def smooth(user):
    return user.paused_on("multiverse", family="mixed", panes=4, size=50).canvas


def last_action(user):
    return json.loads(user.ask(lambda run: run.timeline.journal[-1].details))


def test_the_tab_opens_on_four_smooth_families_and_the_books_viewer_is_one_click_away(user):
    tab = user.visit("multiverse")
    assert {rule.family.name for rule in rules(user)} == {"lenia", "flow-lenia", "reaction-diffusion", "slime"}
    user.click(tab.canvas.book)
    assert [rule.family.name for rule in rules(user)] == ["physics"] * 28


def test_nudges_and_a_shunned_pane_go_with_the_next_breed_only(user, smooth):
    for word in ("smaller", "larger", "calmer"):
        user.click(smooth.nudges[word])
    user.click(smooth, smooth.button_boxes(3)["thumb-down-outline"].center())
    breed(user, smooth, 2)
    assert (last_action(user)["nudges"], last_action(user)["unlike"]) == (["calmer", "larger"], [3])
    breed(user, smooth, 0)
    assert (last_action(user)["nudges"], last_action(user)["unlike"]) == ([], [])


def test_more_like_this_breeds_from_that_pane_alone_and_its_new_colours_are_inherited(user, smooth):
    first = rules(user)[2]
    user.click(smooth, smooth.tile(0).center())
    for name in ("palette-outline", "thumb-up-outline"):
        user.click(smooth, smooth.button_boxes(2)[name].center())
        user.settle()
    assert {(rule.family, rule.numbers[-1]) for rule in rules(user)} == {(first.family, first.numbers[-1] + 1)}
    assert last_action(user)["close"]


def test_the_tree_does_not_pass_off_a_find_as_a_child(user, smooth):
    breed(user, smooth, 2)
    captions = [smooth.lineage(smooth.frame, pane) for pane in range(4)]
    user.click(smooth.tree)
    found = [node for node in dialog(user, TreeDialog).nodes.values() if node.relative.is_found]
    assert len(found) == captions.count("atlas, like 3") > 0
    assert all("atlas" in node.toolTip() and not node.sources for node in found)


def test_the_atlas_is_a_map_that_zooms_and_feeds_the_pool(user, smooth):
    user.click(smooth.atlas)
    atlas = dialog(user, AtlasDialog)
    user.choose(atlas.territory, "mergelife")
    chart, entries = atlas.map.chart, shipped_atlas("mergelife")
    across, up = (entries.looks[chart, axis.column] for axis in atlas.map.axes)
    assert (np.diff(across) >= 0).all() and (np.diff(up, axis=0) <= 0).all()
    user.until(lambda: chart[0, 1] in atlas.map.pictures)
    user.click(atlas.map, atlas.map.box(0, 1).center())
    user.click(atlas.closer)
    assert (
        chart[0, 1] in atlas.map.chart
        and entries.places[atlas.map.chart].std(axis=(0, 1)).sum() < entries.places[chart].std(axis=(0, 1)).sum()
    )
    user.click(atlas.add)
    assert rules(user)[user.state()["picked"].argmax()].text == entries.texts[chart[0, 1]]


def test_a_catalogue_is_searched_by_name_and_a_creature_joins_the_pool(user, smooth, tmp_path):
    body = starters()["moonfish"].rule.cells
    params = {"R": 13, "T": 10, "m": 0.15, "s": 0.015}
    entries = [
        {"name": name, "params": params, "cells": format_body(body[cut:])} for cut, name in enumerate(["A", "<b>Bee"])
    ]
    (tmp_path / "zoo.json").write_text(json.dumps(entries))
    user.drop(tmp_path / "zoo.json")
    zoo = dialog(user, CatalogueDialog)
    user.qtbot.keyClicks(zoo.search, "bee")
    assert [zoo.list.item(row).text() for row in range(zoo.list.count())] == ["<b>Bee"]
    user.click(zoo.list.viewport(), zoo.list.visualItemRect(zoo.list.item(0)).center())
    user.click(zoo.add)
    assert np.array_equal(rules(user)[user.state()["picked"].argmax()].cells, body[1:])


def test_a_smooth_gene_is_typed_live_and_the_users_own_palette_is_shown_and_remembered(user):
    canvas = user.paused_on("universe", rule="slime[]", size=32).canvas
    user.type(canvas.sliders.sliders[0].box, "12")
    user.choose(canvas.sliders.group, "Species")
    user.type(next(iter(canvas.sliders.sliders.values())).box, "2")
    assert (
        user.ask(lambda run: run.engine.settings.rule) == "slime[sight=12,species=2]" and not canvas.editor.isVisible()
    )
    user.will_answer(OwnPaletteDialog, lambda asking: asking.text.setText("teal, gold"))
    user.choose(canvas.looks.palette, "new")
    user.settle()
    assert canvas.grab().toImage().pixelColor(canvas.rect().center()).name() == "#008080"
    assert user.visit("multiverse").canvas.looks.style.colours == "#008080 #ffd700"


@pytest.mark.parametrize(("entry", "suffix"), [("Wallpaper", ".png"), ("Loop", ".webp")])
def test_a_keepsakes_size_is_shown_before_it_is_saved(user, smooth, tmp_path, entry, suffix):
    user.right_click(smooth, smooth.tile(0).center(), entry)
    making = dialog(user, KeepsakeDialog)
    if entry == "Loop":
        user.choose(making.seconds, "2")
    user.until(making.save[suffix].isEnabled)
    promised, screen = making.save[suffix].text(), making.screen().size()
    user.will_choose_file(file := tmp_path / f"mine{suffix}")
    user.click(making.save[suffix])
    user.told("Saved")
    assert f"{max(file.stat().st_size / 1e6, 0.1):.1f} MB" in promised
    with PIL.Image.open(file) as picture:
        assert (picture.size, picture.n_frames) == (((640, 360), 50) if entry == "Loop" else (screen.toTuple(), 1))


def test_record_gif_starts_small_and_leads_to_a_seamless_loop_of_the_pick(user, smooth):
    user.click(smooth, smooth.tile(2).center())
    user.settle()
    offered = []

    def switch():
        recording = QApplication.activeModalWidget()
        offered.append((recording.chosen_size().toTuple(), len(recording.steps())))
        user.click(recording.loop)

    QTimer.singleShot(0, switch)
    user.tab.exports.film(".gif", 0)
    making = dialog(user, KeepsakeDialog)
    assert offered == [((640, 360), 76)] and making._rule == rules(user)[2] and ".webp" in making.save
    making.reject()


def test_a_small_negative_gene_fits_its_box(user):
    canvas = user.paused_on("universe", rule="reaction-diffusion[excess=-0.000804]", size=32).canvas
    box = canvas.sliders.sliders[1].box
    assert box.fontMetrics().horizontalAdvance(box.text()) <= box.lineEdit().width()


def test_the_gallery_shows_the_smooth_starters_first(user, smooth):
    user.click(smooth.gallery)
    shelf = dialog(user, GalleryDialog)
    assert read_rule(shelf.list.item(0).text()).family.name not in ("physics", "mergelife")
    shelf.reject()


def test_hands_off_goes_towards_the_picks(user, smooth):
    picked = rules(user)[2]
    user.click(smooth, smooth.tile(2).center())
    user.settle()
    user.click(smooth.hands_off)
    user.until(lambda: user.tab.canvas.frame and user.tab.canvas.frame.picks and user.tab.canvas.frame.finds)
    assert user.tab.canvas.frame.champion.rule.family is picked.family and not UNIVERSES.exhibits()


def test_a_starred_plant_comes_back_from_the_gallery_with_its_box(user):
    bed = user.paused_on("nursery", physics="living", water=0.8, panes=3).canvas
    mine = user.state()["genes"][2].tolist()
    user.will_answer(QInputDialog, lambda asking: asking.setTextValue("Oak"))
    user.click(bed, bed.button_boxes(2)["star-outline"].center())
    user.paused_on("nursery", panes=3)
    user.click(bed.gallery)
    shelf = dialog(user, GalleryDialog)
    user.click(shelf.list.viewport(), shelf.list.visualItemRect(shelf.list.item(0)).center())
    user.click(shelf.add)
    user.until(lambda: bed.frame.panes.picked.any())
    assert bed.frame.panes.genes[bed.frame.panes.picked].tolist() == [mine] and bed.frame.settings.water == 0.8


def test_no_line_of_the_tree_passes_a_row_when_a_pick_is_kept(user, panes):
    for _ in range(3):
        breed(user, panes, 0)
    user.click(panes.tree)
    tree = dialog(user, TreeDialog)
    user.click(tree.everyone)
    items = tree.view.scene().items()
    lines = [item.path().boundingRect() for item in items if isinstance(item, QGraphicsPathItem)]
    assert len(lines) >= 15 and max(line.height() for line in lines) < 2 * tree.nodes[0].height
    repeats = [item for item in items if getattr(item, "is_repeat", False)]
    assert [node.relative.row for node in repeats] == [0, 0]
    tree.view.ensureVisible(repeats[0])
    user.click(tree.view.viewport(), tree.view.mapFromScene(repeats[0].sceneBoundingRect().center()))
    assert "From generation 1" in tree.details.text() and tree.breed.isEnabled()


def test_a_pick_is_ticked_before_the_run_takes_it_and_follows_the_run_afterwards(user, panes):
    is_free = threading.Event()
    panes.control.ask(lambda _: is_free.wait(30), lambda _: None)
    for pane in (1, 2, 1):
        user.qtbot.mouseClick(panes.viewport(), Qt.MouseButton.LeftButton, pos=panes.tile(pane).center().toPoint())
    at_once = panes.ticked(), panes.frame.panes.picked.any()
    is_free.set()
    assert at_once == ([2], False)
    user.until(lambda: panes.frame.panes.picked.nonzero()[0].tolist() == [2])
    user.use_menu("Edit", "Undo")
    user.until(lambda: panes.ticked() == [1, 2])
