"""The breeder, on things unlike any in the lab: dials with three genes."""

import numpy as np
import pytest
from helpers import step

from lab.core.errors import LabError
from lab.core.settings import Settings
from lab.engines.breeding import actions
from lab.engines.breeding.actions import Kin, Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Breedable, Offspring
from lab.engines.breeding.breeder import Breeder
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.breeding.pedigree import Origin, Pedigree, Stock, blank_candidates, blank_pedigree
from lab.engines.driving import intervene
from lab.engines.viewport import Viewport

GENES = Genes([Gene("pace", 0, 5), Gene("tilt", -1, 1), Gene("mass", 100, 900)])


class Child(Kin, frozen=True):
    genome: tuple[float, ...]


class Breed(actions.Breed):
    children: tuple[Child, ...] = ()


class Dials(Breedable):
    noun, measure = "dial", "pace"

    def __init__(self):
        ancestors = Pedigree(**blank_pedigree(0, len(GENES)))
        self.state = Stock(**blank_candidates(6, len(GENES)), ancestors=ancestors, events=0, generation=1)

    def genome(self, table, row):
        return tuple(table.genes[row])

    def start(self, genomes, rng):
        self.state.genes[list(genomes)] = list(genomes.values())

    def step(self):
        self.state.age += 1

    def picture(self, image, tiles, viewport):
        for pane, (left, top, width, height) in enumerate(tiles):
            image[top : top + height, left : left + width] = pane

    def measures(self):
        return self.state.genes[:, 0]


class DialBreeder(Breeder):
    name, genome_field, interventions = "dials", "genome", (Pick, Pin, Breed, Revive)

    def __init__(self):
        super().__init__(Settings(), 1)
        self.things = Dials()
        self.state, rng = self.things.state, np.random.default_rng(0)
        self.place([Birth(pane, GENES.random(rng), Origin.STARTER) for pane in range(6)])

    def offspring(self, favourites, count, rng):
        yield
        return [
            Offspring(tuple(GENES.mutant(self.state.genes[favourites[0]], 1, 0.3, rng)), (0,)) for _ in range(count)
        ]

    def is_sound(self):
        return self.state.is_consistent() and GENES.hold(self.state.genes)


def test_picking_the_fastest_breeds_faster_dials_within_their_ranges():
    breeder = DialBreeder()
    with pytest.raises(LabError, match="Click the dials"):
        intervene(breeder, Breed())
    for _ in range(8):
        intervene(step(breeder), Pick(pane=int(breeder.things.measures().argmax())))
        assert len(intervene(breeder, Breed()).children) == 5
    assert breeder.is_sound() and breeder.state.generation == 9 and breeder.metrics()["pace"] > 4.5


def test_an_ancestor_comes_back_with_its_own_genes():
    breeder = DialBreeder()
    first = breeder.genome(0)
    for pane in (0, 3):
        intervene(breeder, Pick(pane=pane))
        intervene(breeder, Breed())
    assert first not in map(breeder.genome, range(6))
    intervene(breeder, Revive(ancestors=[list(map(tuple, breeder.state.ancestors.genes)).index(first)]))
    assert breeder.genome(breeder.state.picked.argmax()) == first


def test_each_pane_is_drawn_in_its_tile():
    frame = DialBreeder().frame(Viewport(600, 400))
    assert [frame.image[top + 1, left + 1] for left, top, *_ in frame.tiles] == list(range(6))
