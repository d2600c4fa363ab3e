"""New DNA for a person to choose from. Most mutants barely sprout or look like their parent, so many are tried."""

from collections.abc import Generator

import numpy as np

from lab.core.arrays import Floats2
from lab.engines.breeding.breedable import Offspring
from lab.engines.plant.growth import Measures, measure_all
from lab.engines.plant.library import Dna
from lab.engines.plant.settings import BoxSettings
from lab.formats.physics import GENES
from lab.search.splicing import spliced

_TRIED_FOR_EACH, _SOWN_FOR_EACH, _REAL_PLANT = 6, 400, 40
# Cells, roots, height and greenness: how much of each makes two plants look different.
_NOTICED = np.array([12.0, 8.0, 3.0, 0.15])


def _child(parents: Floats2, reach: float, rng: np.random.Generator) -> Offspring[Dna]:
    """The book's splice of two parents, or a copy of one. Half the splices are mutated too, and every copy is."""
    chosen = rng.permutation(len(parents))[: 1 + (rng.random() < 0.7)].tolist()
    start = int(rng.integers(GENES - 5))
    dna = spliced(parents[chosen[0]], parents[chosen[-1]], start, start + 5)
    if (dna == parents).all(axis=1).any() or rng.random() < 0.5:
        moved = rng.permutation(GENES)[: rng.integers(2, 8)]
        dna[moved] += rng.normal(0, reach, len(moved))
    return Offspring(tuple(dna.tolist()), tuple(chosen))


def _varied(dnas: Floats2, known: int, count: int, box: BoxSettings) -> Generator[None, None, list[int]]:
    """Real plants first, each as unlike the `known` first rows and the others chosen as can be."""
    measures = yield from measure_all(dnas, box.world, box.cycles)
    cells = measures[:, Measures._fields.index("cells")]
    looks = np.sqrt(measures[:, : len(_NOTICED)]) / _NOTICED
    nearest, chosen = np.full(len(dnas), 1e3), list(range(known))
    for turn in range(known + count):
        if turn >= known:
            appeal = np.where(cells >= _REAL_PLANT, nearest, cells - _REAL_PLANT)
            appeal[chosen] = -np.inf
            chosen.append(int(appeal.argmax()))
        nearest = np.minimum(nearest, np.linalg.norm(looks - looks[chosen[turn]], axis=1))
    return [index - known for index in chosen[known:]]


def children(
    parents: Floats2, count: int, reach: float, box: BoxSettings, rng: np.random.Generator, *, screened: bool
) -> Generator[None, None, list[Offspring[Dna]]]:
    made = [_child(parents, reach, rng) for _ in range(count * (_TRIED_FOR_EACH if screened else 1))]
    if not (screened and made):
        return made
    dnas = np.concatenate([parents, [each.genome for each in made]])
    return [made[index] for index in (yield from _varied(dnas, len(parents), count, box))]


def strangers(
    known: Floats2, count: int, box: BoxSettings, rng: np.random.Generator
) -> Generator[None, None, list[Offspring[Dna]]]:
    sown = rng.random((count * _SOWN_FOR_EACH, GENES))
    chosen = yield from _varied(np.concatenate([known, sown]), len(known), count, box)
    return [Offspring(tuple(sown[index].tolist())) for index in chosen]
