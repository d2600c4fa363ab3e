"""Trying rules out of sight, on small grids."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from lab.core.arrays import Bytes4, Flags, Floats, Floats2
from lab.core.streams import generator
from lab.core.threads import sliced
from lab.engines.breeding.breedable import Offspring
from lab.engines.breeding.scout import Findings, Scout
from lab.engines.merge.breeding import relatives
from lab.engines.merge.family import Family, Grids, Rule
from lab.engines.merge.health import Sign, is_healthy, vital_signs
from lab.engines.merge.looks import AXES, COLOUR, LOOKS, SIZE, Look, measure_looks
from lab.engines.merge.palettes import hue_count
from lab.engines.merge.smooth import SCHEMES, SmoothFamily

_LATER = 12
_FAINT = 0.07
# A batch of so many cells fits a core's cache.
_BATCH_CELLS = 30_000
# The work that Breed spends on examining relatives, in nanoseconds.
_EFFORT = 2.2e8
_USUAL_BROOD = 12
_MEASURING = 110
_GLANCED_AT_FOR_EACH = 4
_PALETTES_OFFERED = 4
_ENLARGEMENT = 1.5


class Trial(NamedTuple):
    """With no `side`, it has the family's. Early trials are less strict."""

    steps: int
    side: int = 0
    strictness: float = 1.0
    measures_looks: bool = True
    seed: int = 0


GLANCE = Trial(50, 32, 0.6, measures_looks=False)


def start_trial(rules: Sequence[Rule], rows: int, columns: int, seed: int = 0) -> Grids:
    """For rules of one family. Every trial has the same random numbers, so its outcome depends on the rule alone."""
    family = rules[0].family
    grids = family.grids(len(rules), rows, columns)
    if isinstance(family, SmoothFamily):
        grids.cells[...] = [family.start(rule, rows, columns, generator(seed)) for rule in rules]
    else:
        grids.cells[...] = family.start(rules[0], rows, columns, generator(seed))
    return grids


def _is_smooth_alive(looks: Floats2) -> Flags:
    drift = looks[:, Look.DRIFT]
    is_flickering = looks[:, Look.MOTION] > np.minimum(0.05 + drift, 0.25)
    is_plain = (looks[:, Look.CONTRAST] < _FAINT) | (looks[:, Look.GRAIN] > 0.45)
    alive: Flags = (drift > 0.055) & ~is_flickering & ~is_plain
    return alive


def _run(rules: Sequence[Rule], side: int, trial: Trial) -> Findings:
    family = rules[0].family
    genes = np.array([rule.numbers for rule in rules])
    grids = start_trial(rules, side, side, trial.seed)
    pictures: list[Bytes4] = []
    for steps in (trial.steps - _LATER // 2, 1, _LATER - 1):
        grids.run(genes, steps)
        pictures.append(family.photograph(grids, genes))
    first, following, later = pictures
    if isinstance(family, SmoothFamily):
        looks = measure_looks(first, following, later)
        return Findings(looks, _is_smooth_alive(looks))
    signs = vital_signs(first, following, later)
    looks = np.zeros((len(rules), LOOKS))
    if trial.measures_looks:
        looks = measure_looks(first, following, later, signs[:, Sign.FIGURE])
    return Findings(looks, is_healthy(signs, trial.strictness))


def try_out(rules: Sequence[Rule], trial: Trial) -> Generator[None, None, Findings]:
    """For rules of one family."""
    findings = Findings(np.empty((len(rules), LOOKS)), np.empty(len(rules), bool))
    if not rules:
        return findings
    family = rules[0].family
    side = trial.side or family.trial_side
    size = 1 if isinstance(family, SmoothFamily) else max(1, _BATCH_CELLS // side**2)

    def run(start: int, stop: int) -> None:
        for batch in (slice(size * at, size * (at + 1)) for at in range(start, stop)):
            findings.looks[batch], findings.is_alive[batch] = _run(rules[batch], side, trial)

    # Twice the usual slice, so that each thread has several batches.
    yield from sliced(run, math.ceil(len(rules) / size), size * side**2 * trial.steps * family.cost / 2)
    yield
    return findings


class RuleScout(Scout[Rule]):
    axes = AXES

    def __init__(self, family: Family) -> None:
        super().__init__()
        self.family = family
        self.name = family.name
        self.portrait = Trial(family.ripe, strictness=0.85)

    @property
    def elbow_room(self) -> float:
        return self.family.elbow_room

    @property
    def luck(self) -> float:
        """The families of key colours are tried on a quarter of a pane, which holds few of their larger shapes."""
        return 0.0 if isinstance(self.family, SmoothFamily) else self.atlas.spread / math.sqrt(2)

    def read(self, text: str) -> Rule:
        return self.family.read(text)

    def write(self, genome: Rule) -> str:
        return self.family.in_colours_of(genome, None).text

    def dressed(self, genome: Rule, like: Rule | None, rng: np.random.Generator) -> Rule:
        if like is None and isinstance(self.family, SmoothFamily):
            return self.family.recolourings(genome)[rng.integers(SCHEMES)]
        return self.family.in_colours_of(genome, like)

    def sought(self, nudges: tuple[str, ...]) -> tuple[str, ...]:
        """Where there is one field, more contrast of hues only means a fuller grid."""
        return tuple(word for word in nudges if self.family.channels > 1 or word not in (COLOUR.less, COLOUR.more))

    def head_start(self, nudges: tuple[str, ...]) -> Floats:
        looks = np.zeros(LOOKS)
        if SIZE.more in nudges and self.family.size_gene:
            looks[Look.SCALE] = math.log2(_ENLARGEMENT) / 2
        return looks

    def nudged(self, genome: Rule, nudges: tuple[str, ...], rng: np.random.Generator) -> Rule:
        """Lone creatures have about the longest wavelength that looks measure, so no search finds larger ones."""
        if SIZE.more in nudges and self.family.size_gene:
            genes, values = self.family.genes, genome.genes.copy()
            at = genes.names.index(self.family.size_gene)
            # A pane must still hold the pattern.
            values[at] = max(values[at], min(_ENLARGEMENT * values[at], self.family.trial_side / 3))
            genome = genome.with_genes(values)
        return self._recoloured(genome, nudges, rng)

    def _recoloured(self, genome: Rule, nudges: tuple[str, ...], rng: np.random.Generator) -> Rule:
        """How many hues a smooth universe has is mostly up to its palette."""
        way = (COLOUR.more in nudges) - (COLOUR.less in nudges)
        if not (way and isinstance(self.family, SmoothFamily)):
            return genome
        own = int(genome.numbers[-1])
        schemes = [scheme for scheme in range(SCHEMES) if way * (hue_count(scheme) - hue_count(own)) > 0]
        furthest = sorted(schemes, key=lambda scheme: way * hue_count(scheme))[-_PALETTES_OFFERED:]
        return self.family.recolourings(genome)[int(rng.choice(furthest or [own]))]

    def relatives(
        self, parents: list[Rule], least: int, wildness: float, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[Rule]]]:
        family = self.family
        # Picks of several families share the effort.
        effort = _EFFORT * min(least / _USUAL_BROOD, 1)
        count = math.ceil(effort / (family.trial_side**2 * (family.ripe * family.cost + _MEASURING)))
        if isinstance(family, SmoothFamily):
            return relatives(parents, count, wildness, rng)
        # Most mutants of these families are dead or noise, which shows at a glance.
        made = relatives(parents, _GLANCED_AT_FOR_EACH * count, wildness, rng)
        hopeful = (yield from try_out([each.genome for each in made], GLANCE)).is_alive
        return [each for each, is_hopeful in zip(made, hopeful, strict=True) if is_hopeful][:count]

    def examine(self, genomes: Sequence[Rule]) -> Generator[None, None, Findings]:
        return try_out(genomes, self.portrait)

    def observe(self, genomes: Sequence[Rule]) -> Generator[None, None, Floats2]:
        """Some smooth rules are unlucky on a small grid. Those get a pane's worth of room, and new luck."""
        looks = (yield from self.examine(genomes)).looks
        for seed in (1, 2) if isinstance(self.family, SmoothFamily) else ():
            again = np.flatnonzero(looks[:, Look.CONTRAST] < _FAINT).tolist()
            trial = self.portrait._replace(side=self.family.side(200), seed=seed)
            looks[again] = (yield from try_out([genomes[at] for at in again], trial)).looks
        return looks

    def endure(self, children: Sequence[Offspring[Rule]]) -> Generator[None, None, Flags]:
        """Those from the atlas have passed already, unless on a smaller grid than this."""
        steps, side = self.family.endurance, self.family.endurance_side
        lasts = np.ones(len(children), bool)
        tried = [at for at, each in enumerate(children) if steps and (side or not each.is_found)]
        trial = Trial(steps, side, measures_looks=False, seed=1)
        lasts[tried] = (yield from try_out([children[at].genome for at in tried], trial)).is_alive
        return lasts
