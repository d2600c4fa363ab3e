"""Maps a family by MAP-Elites (Mouret and Clune, 2015), and writes its atlas to resources/data.

Usage: python -m scripts.make_atlas NAME...   (a family, plants-author or plants-living; some minutes each)

A niche is a cell of a grid over the main directions in which looks differ. Each keeps its best genome, and parents are
drawn from those elites. The grid is as fine as the atlas's size allows. The search goes on from the atlas that is
there; delete that to start from nothing.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from lab.core.threads import finish
from lab.engines.breeding.atlas import Atlas
from lab.engines.merge.breeding import offspring
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.family import Rule
from lab.engines.merge.looks import GROUPS, Look
from lab.engines.merge.rules import starters
from lab.engines.merge.smooth import SmoothFamily
from lab.engines.merge.trials import GLANCE, RuleScout, Trial, start_trial, try_out
from lab.engines.plant.growth import measure_all
from lab.engines.plant.library import named
from lab.engines.plant.settings import BoxSettings
from lab.engines.plant.trials import CELLS_COLUMN, PlantScout, child

FOLDER = Path(__file__).parents[1] / "resources/data"
# The entries in each atlas, and the strangers and the children that are examined for it.
SIZES = {
    "physics": (7000, 12_000, 6000),
    "mergelife": (7000, 12_000, 5000),
    "lenia": (3000, 2500, 2000),
    "flow-lenia": (3000, 1000, 600),
    "reaction-diffusion": (3000, 1500, 800),
    "slime": (4000, 1600, 800),
    "plants-author": (2000, 5000, 15_000),
    "plants-living": (2000, 3000, 9000),
}
ROUNDS = 12
DIRECTIONS = 7
# How many parents are taken from each end of each nudge.
EXTREMES = 25
# The grids of the long lives that a MergeLife rule must get through at the end. No other trial has them.
FURTHER_SEEDS = (3, 4)


def those(genomes, flags):
    return [genome for genome, flag in zip(genomes, flags, strict=True) if flag]


class Universes:
    groups = GROUPS
    # The second life's share in an entry's looks.
    trust = 0.6

    def __init__(self, family):
        self.family = family
        self.scout = RuleScout(family)
        self.is_smooth = isinstance(family, SmoothFamily)
        # The smooth families' starters are chosen from the atlas, so they cannot lead to it.
        self.founders = [each.rule for each in starters().values() if each.rule.family is family and not self.is_smooth]

    def stranger(self, rng):
        return Rule.random(self.family, rng)

    def child(self, parents, rng):
        rule = offspring(parents, rng.uniform(0.15, 0.8), 0.04 * 25 ** rng.random(), rng, crossing=0.3).genome
        if self.is_smooth or rng.random() < 0.7:
            return rule
        recoloured = self.family.recolourings(rule)
        return recoloured[rng.integers(len(recoloured))]

    def shortened(self, rule):
        return rule.with_genes(np.array([float(f"{gene:.3g}") for gene in rule.numbers]))

    def hopeful(self, rules):
        return rules if self.is_smooth else those(rules, finish(try_out(rules, GLANCE)).is_alive)

    def lasting(self, rules):
        trial = Trial(self.family.endurance or 2 * self.family.ripe, measures_looks=False, seed=1)
        return finish(try_out(rules, trial)).is_alive

    def second_life(self, rules):
        """On a grid as large as a pane."""
        return finish(try_out(rules, self.scout.portrait._replace(side=self.family.side(200), seed=2)))

    def reliable(self, rules):
        return np.ones(len(rules), bool)

    def quality(self, looks):
        """Clear, moving, not grainy, and with detail at several scales."""
        shares = looks[:, Look.GRAIN : Look.GRAIN + 5] ** 2
        richness = -(shares * np.log(shares + 1e-9)).sum(axis=1) / np.log(5)
        clarity = np.minimum(looks[:, Look.CONTRAST] / 0.22, 1)
        liveliness = np.minimum(looks[:, Look.DRIFT] / 0.18, 1)
        return (clarity + liveliness + richness) / 3 * (1 - looks[:, Look.GRAIN]) * (1 - looks[:, Look.MOTION])


class MergeLives(Universes):
    """MergeLife, where many rules last on one grid and die on the next. Among thousands, some pass a trial by luck."""

    def reliable(self, rules):
        lasts = super().reliable(rules)
        for seed in FURTHER_SEEDS:
            trial = Trial(self.family.endurance, self.family.side(200), measures_looks=False, seed=seed)
            lasts[lasts] = finish(try_out(those(rules, lasts), trial)).is_alive
        return lasts


class Dishes(Universes):
    """Reaction-diffusion, where detail at the largest scales means that half of the dish is blank."""

    def quality(self, looks):
        return (
            np.minimum(looks[:, Look.CONTRAST] / 0.22, 1)
            * (1 - looks[:, Look.GRAIN] - looks[:, Look.GRAIN + 4])
            * np.minimum(looks[:, Look.DRIFT] / 0.15, 1)
        )


class Creatures(Universes):
    """Lenia. A random patch that settles into one creature becomes a body, which its children then grow on from."""

    def stranger(self, rng):
        rule = super().stranger(rng)
        if rng.random() < 0.06:
            return rule
        genes = self.family.named(rule.genes)
        radius = int(rng.integers(11, 17))
        genes |= {"R": radius, "drawn": radius, "s": genes["m"] * rng.uniform(0.08, 0.19)}
        side = int(radius * rng.uniform(1.2, 2.2))
        patch = ndimage.gaussian_filter(rng.random((side, side)), radius / 8) - 0.5
        patch = genes["m"] * rng.uniform(1.3, 3) * (1 + 0.8 * patch / patch.std())
        return self.family.rule(genes).with_cells((255 * patch.clip(0, 1)).astype(np.uint8))

    def grown(self, rule):
        """With the body that it grows when alone, or None if that dies or spreads."""
        genes = self.family.named(rule.genes)
        side = 64 if self.family.room(rule) <= 64 else 128
        grids = start_trial([self.family.rule(genes | {"crowd": 0}).with_cells(rule.cells)], side, side)
        for _ in range(5):
            grids.run(rule.genes[None], 25)
            field = grids.cells[0, 0]
            spans = [(field > 0.004).any(axis=1 - axis) for axis in (0, 1)]
            if not all(0 < span.sum() <= side - genes["R"] for span in spans):
                return None
        for axis, span in enumerate(spans):
            field = np.roll(field, -int(np.flatnonzero(span & ~np.roll(span, 1))[0]), axis)
        rows, columns = (np.flatnonzero((field > 0.004).any(axis=1 - axis)).max() + 1 for axis in (0, 1))
        body = (255 * field[:rows, :columns]).round().astype(np.uint8)
        return self.family.rule(genes | {"drawn": genes["R"]}).with_cells(body) if max(body.shape) < 64 else None

    def hopeful(self, rules):
        return list(filter(None, (self.grown(rule) if rule.body else rule for rule in rules)))


class Plants:
    groups = ()
    trust = 0

    def __init__(self, physics):
        self.box = BoxSettings(physics=physics)
        self.scout = PlantScout(self.box)
        self.founders = named(physics)

    def stranger(self, rng):
        return tuple(rng.random(16).tolist())

    def child(self, parents, rng):
        return child(parents, 0.01 * 25 ** rng.random(), rng).genome

    def shortened(self, dna):
        return tuple(round(gene, 3) for gene in dna)

    def hopeful(self, dnas):
        return those(dnas, finish(measure_all(np.array(dnas), self.box.world, 25))[:, 0] > 8)

    def lasting(self, dnas):
        return np.ones(len(dnas), bool)

    reliable = lasting

    def second_life(self, dnas):
        """A plant always grows alike, so this is one a few cycles younger."""
        return finish(PlantScout(self.box.changed({"cycles": 90})).examine(dnas))

    def quality(self, looks):
        """Large, and reaching up."""
        return (np.minimum(looks[:, CELLS_COLUMN] / 22, 1) + np.minimum(looks[:, 0] / 35, 1)) / 2


def weights_of(looks, noise, groups):
    """Looks that differ between two lives of one genome count for less. Two places at random lie about 1 apart."""
    weights = 1 / np.sqrt(looks.var(axis=0) + 6 * noise + 1e-9)
    for group in np.split(np.arange(len(weights)), np.cumsum(groups, dtype=int)[:-1]):
        weights[group] /= np.sqrt((looks * weights)[:, group].var(axis=0).sum())
    return weights / np.sqrt(2 * (looks * weights).var(axis=0).sum())


def elites(places, quality, most):
    """The best in each niche, on the finest grid that has no more than so many filled."""
    centred = places - places.mean(axis=0)
    coordinates = centred @ np.linalg.svd(centred, full_matrices=False)[2][:DIRECTIONS].T
    order = (-quality).argsort(kind="stable")
    for pitch in np.geomspace(0.05, 2, 120):
        niches = np.floor(coordinates[order] / pitch) @ 211.0 ** np.arange(DIRECTIONS)
        best = order[np.unique(niches, return_index=True)[1]]
        if len(best) <= most:
            break
    return best


def extremes(looks, axes):
    """So that a nudge has somewhere to go."""
    orders = [looks[:, axis.column].argsort(kind="stable") for axis in axes]
    return np.concatenate([end for order in orders for end in (order[:EXTREMES], order[-EXTREMES:])])


def hopefuls(kind, make, count):
    batch = []
    while len(batch) < count:
        batch += kind.hopeful([kind.shortened(make()) for _ in range(60)])
    return batch


def search(kind, size, strangers, children, rng):
    """Most strangers die at a glance, so they have their own quota. Else a few founders' kin would fill the atlas."""
    scout = kind.scout
    genomes = [scout.read(text) for text in scout.atlas.texts] if path_of(scout.name).exists() else []
    table = finish(scout.examine(genomes)).looks
    parents = list(kind.founders)

    def child():
        return kind.child([parents[at] for at in rng.integers(len(parents), size=2)], rng)

    for round_ in range(ROUNDS):
        batch = hopefuls(kind, lambda: kind.stranger(rng), strangers // ROUNDS)
        batch += hopefuls(kind, child, children // ROUNDS if parents else 0)
        known = set(genomes)
        batch = [each for each in dict.fromkeys(batch) if each not in known]
        findings = finish(scout.examine(batch))
        alive = those(batch, findings.is_alive)
        lasts = kind.lasting(alive)
        genomes += those(alive, lasts)
        table = np.vstack([table, findings.looks[findings.is_alive][lasts]])
        places = table * weights_of(table, 0, kind.groups)
        # A coarser grid while searching keeps crowded regions from having most of the children.
        best = elites(places, kind.quality(table), min(size // 12, len(table) // 3))
        parents = [genomes[at] for at in (*best, *extremes(table, scout.axes))]
        print(f"{scout.name}: round {round_ + 1}, {len(genomes):,} living", flush=True)
    best = np.union1d(elites(places, kind.quality(table), size), extremes(table, scout.axes))
    return weeded(kind, charted(kind, [genomes[at] for at in best], table[best]))


def charted(kind, genomes, looks):
    """A second life weeds out the lucky, and shows how far each look can be trusted."""
    again, is_alive = kind.second_life(genomes)
    differences = (looks - again)[is_alive]
    looks = (looks + kind.trust * (again - looks))[is_alive]
    noise = np.minimum(differences**2, np.quantile(differences**2, 0.9, axis=0)).mean(axis=0) / 2
    weights = weights_of(looks, noise, kind.groups)
    spread = float(np.median(np.linalg.norm(differences * weights, axis=1)))
    ranks = kind.quality(looks).argsort().argsort() / len(looks)
    return Atlas([kind.scout.write(each) for each in those(genomes, is_alive)], looks, ranks, weights, spread)


def weeded(kind, atlas):
    kept = kind.reliable([kind.scout.read(text) for text in atlas.texts])
    return replace(atlas, texts=those(atlas.texts, kept), looks=atlas.looks[kept], quality=atlas.quality[kept])


def path_of(name):
    return FOLDER / f"atlas-{name}.npz"


def kind_of(name):
    if name.startswith("plants-"):
        return Plants(name.removeprefix("plants-"))
    kinds = {"mergelife": MergeLives, "lenia": Creatures, "reaction-diffusion": Dishes}
    return kinds.get(name, Universes)(FAMILIES[name])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        atlas = search(kind_of(name), *SIZES[name], np.random.default_rng(2027))
        atlas.write(path_of(name))
        print(f"{name}: {len(atlas.texts):,} entries; two lives of one lie {atlas.spread:.2f} apart", flush=True)
