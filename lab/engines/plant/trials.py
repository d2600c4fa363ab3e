"""Growing plants out of sight, to see what they look like."""

from collections.abc import Generator, Sequence

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2
from lab.core.threads import sliced
from lab.engines.breeding.atlas import Axis
from lab.engines.breeding.breedable import Offspring
from lab.engines.breeding.scout import Findings, Scout
from lab.engines.plant.cycle import LAST_AIR
from lab.engines.plant.growth import NANOSECONDS_A_CYCLE, grow
from lab.engines.plant.library import Dna
from lab.engines.plant.settings import BoxSettings
from lab.engines.plant.world import COLUMNS, ROWS, WIDE
from lab.formats.dna import format_dna, parse_dna
from lab.formats.physics import GENES
from lab.search.splicing import spliced

AXES = (
    Axis(0, "shorter", "taller"),
    Axis(1, "narrower", "wider"),
    Axis(2, "sparser", "denser"),
    Axis(3, "woodier", "leafier"),
    Axis(4, "fewer roots", "more roots"),
)
CELLS_COLUMN = 5
_BANDS = 8
_LOOKS = 12 + 2 * _BANDS
_REAL_PLANT = 40
_TRIED_FOR_EACH = 5


def child(parents: list[Dna], reach: float, rng: np.random.Generator) -> Offspring[Dna]:
    """The book's splice of two parents, or a copy of one. Half the splices are mutated too, and every copy is."""
    chosen = rng.permutation(len(parents))[: 1 + (rng.random() < 0.7)].tolist()
    start = int(rng.integers(GENES - 5))
    dna = spliced(np.array(parents[chosen[0]]), np.array(parents[chosen[-1]]), start, start + 5)
    if tuple(dna.tolist()) in parents or rng.random() < 0.5:
        moved = rng.permutation(GENES)[: rng.integers(2, 8)]
        dna[moved] += rng.normal(0, reach, len(moved))
    return Offspring(tuple(dna.tolist()), tuple(chosen))


def _looks(box: Floats2) -> Floats:
    """Those on the `AXES`, the size, the branching, and the outline from the ground up. The atlases hold them."""
    leaf, energy = box[:2].reshape(2, -1, WIDE)[:, 2 : 2 + ROWS, -COLUMNS:]
    alive = energy > 0
    shoot = alive[:LAST_AIR][::-1]
    roots = alive[LAST_AIR:]
    cells = max(shoot.sum(), 1)
    height = shoot.any(axis=1).sum()
    width = shoot.any(axis=0).sum()
    named = [height, width, cells / max(height * width, 1), (leaf[:LAST_AIR][::-1] * shoot).sum() / cells]
    named += [np.sqrt(roots.sum()), np.sqrt(alive.sum()), roots.any(axis=1).sum(), roots.any(axis=0).sum()]
    outlines = [(shoot[1:] != shoot[:-1]).sum(), (shoot[:, 1:] != shoot[:, :-1]).sum()]
    bands = np.array_split(shoot, _BANDS)
    profile = [*(np.sqrt(band.sum()) for band in bands), *(band.any(axis=0).sum() for band in bands)]
    return np.array([*named, *np.sqrt(outlines), *np.divide(outlines, cells), *profile], float)


class PlantScout(Scout[Dna]):
    """Its atlas was made in the usual box. In any other, entries are only a guide, and each is grown before use."""

    axes = AXES

    def __init__(self, box: BoxSettings) -> None:
        super().__init__()
        self.name = f"plants-{box.physics}"
        self._box = box

    @property
    def elbow_room(self) -> float:
        """A plant always grows alike, so smaller differences show."""
        return 0.2

    def read(self, text: str) -> Dna:
        return parse_dna(text)

    def write(self, genome: Dna) -> str:
        return format_dna(genome)

    def relatives(
        self, parents: list[Dna], least: int, wildness: float, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[Dna]]]:
        yield
        return [child(parents, 0.05 * 6**wildness * rng.uniform(0.1, 1.3), rng) for _ in range(_TRIED_FOR_EACH * least)]

    def examine(self, genomes: Sequence[Dna]) -> Generator[None, None, Findings]:
        looks = np.empty((len(genomes), _LOOKS))

        def run(start: int, stop: int) -> None:
            for at in range(start, stop):
                looks[at] = _looks(grow(np.array(genomes[at]), self._box.world, self._box.cycles).box)

        yield from sliced(run, len(genomes), self._box.cycles * NANOSECONDS_A_CYCLE)
        return Findings(looks, looks[:, CELLS_COLUMN] ** 2 >= min(_REAL_PLANT, self._box.cycles))

    def endure(self, children: Sequence[Offspring[Dna]]) -> Generator[None, None, Flags]:
        return (yield from self.examine([each.genome for each in children])).is_alive


def plain_mutant(dna: Dna, reach: float, box: BoxSettings, rng: np.random.Generator) -> Generator[None, None, Dna]:
    """Most mutants barely sprout or look like their parent. Of a few, this is the living one that differs most."""
    scout = PlantScout(box)
    mutants = [child([dna], reach, rng).genome for _ in range(_TRIED_FOR_EACH + 1)]
    looks, is_alive = yield from scout.examine([dna, *mutants])
    gaps = np.linalg.norm((looks[1:] - looks[0]) * scout.atlas.weights, axis=1)
    return mutants[int(np.lexsort((np.where(is_alive[1:], gaps, looks[1:, CELLS_COLUMN]), is_alive[1:]))[-1])]
