from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication
from user import CTRL

from lab.engines.plant.library import to_dna
from lab.formats.dna import format_dna, parse_dna
from lab.views.tabs.breeding.tree import TreeDialog


def test_dragging_a_gene_regrows_the_plant_and_a_click_probes_a_cell(user):
    tab = user.paused_on("plant")
    tab.control.go_to(100)
    canvas = tab.canvas
    user.until(lambda: canvas.frame.metrics["cells"] == 718)
    user.click(canvas, QPointF(*canvas.frame.camera.to_image([25.5, 67.5])))
    user.until(lambda: canvas.frame.probe)
    assert canvas.frame.probe[:2] == (67, 25) and canvas.frame.probe.values["energy"] > 0
    user.drag(canvas.editor.sliders[9], (30, 8), (20, 8), (10, 8))
    user.settle()
    assert canvas.frame.cycle == 100 and canvas.frame.metrics["cells"] != 718
    assert [gene for gene in range(16) if canvas.frame.dna[gene] != to_dna("sample")[gene]] == [9]
    canvas.setFocus()
    user.press("z", CTRL)
    user.until(lambda: canvas.frame.metrics["cells"] == 718)


def test_dna_is_copied_pasted_and_dropped_and_bad_dna_changes_nothing(user, tmp_path):
    canvas = user.paused_on("plant").canvas
    user.press("c", CTRL)
    assert parse_dna(QApplication.clipboard().text()) == to_dna("sample")
    QApplication.clipboard().setText("[1, 2, 3]")
    user.press("v", CTRL)
    user.told("this has 3")
    assert canvas.frame.dna == to_dna("sample")
    (tmp_path / "lush.dna").write_text(format_dna(to_dna("lush")))
    user.drop(tmp_path / "lush.dna")
    user.until(lambda: canvas.frame.dna == to_dna("lush"))


def test_a_plant_goes_with_its_world_from_the_garden_to_the_editor_and_the_breeding_bed(user):
    garden = user.paused_on("garden", physics="living", sowing=1, population=6, rocks=4).canvas
    user.press(Qt.Key.Key_Space)
    user.until(lambda: garden.frame.members)
    bed = garden.frame.members[2]
    user.click(garden, garden.box(bed).center())
    user.click(garden.look)
    plant = user.window.built["plant"].canvas
    user.until(lambda: plant.frame and plant.frame.dna == bed.dna)
    assert plant.frame.settings.world == garden.frame.settings.world
    user.click(plant.to_nursery)
    nursery = user.window.built["nursery"].canvas
    user.until(lambda: nursery.frame and nursery.frame.panes.picked.any())
    assert tuple(nursery.frame.panes.genes[nursery.frame.panes.picked][0]) == bed.dna
    assert nursery.frame.settings.world == garden.frame.settings.world


def test_plants_are_bred_by_clicking_with_a_family_tree_and_undo(user):
    bed = user.paused_on("nursery", panes=4, cycles=30).canvas
    for pane in (0, 2):
        user.click(bed, bed.tile(pane).center())
    picked = user.digest()
    user.click(bed.breed)
    user.until(lambda: bed.frame.generation == 2)
    user.click(bed.tree)
    user.until(lambda: bed.findChild(TreeDialog))
    tree = bed.findChild(TreeDialog)
    assert sorted(node.relative.born for node in tree.nodes.values()) == [1, 1, 2, 2]
    tree.reject()
    user.click(bed.back)
    assert user.digest() == picked
