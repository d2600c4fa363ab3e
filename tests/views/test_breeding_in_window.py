import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QInputDialog
from user import CTRL, User, curves

from lab.engines.merge import gallery
from lab.engines.merge.palettes import key_colour
from lab.engines.merge.rules import read_rule, starters
from lab.views.tabs.breeding.tree import TreeDialog
from lab.views.tabs.merge.gallery import GalleryDialog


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
    assert first[4] in rules(user) and (user.state()["parents"][:, 0] == 4).sum() == 5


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
    gallery.discard(mine)
    user.will_choose_file(tmp_path / "out.txt")
    user.click(shelf.bring_in)
    assert gallery.exhibits() == [("<i>Mine", mine)]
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
    assert canvas.grab().toImage().pixel(middle.toPoint()) & 0xFFFFFF == key_colour("Ember", 4)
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
    user.qtbot.waitUntil(lambda: bool(gallery.exhibits()), timeout=200_000)
    user.click(tab.transport.play)
    user.settle()
    assert curves(tab, "Best")[0].y[-1] > 3.5
    assert {exhibit.rule for exhibit in gallery.exhibits()} == {find.rule for find in tab.canvas.frame.finds}
    champion = tab.canvas.frame.champion.rule
    user.click(tab.canvas.to_pool)
    assert champion in rules(user)
