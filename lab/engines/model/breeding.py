"""Breeding a model's genes by clicking."""

import math
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from lab.core.arrays import Floats, Image, Ints, Ints2
from lab.core.errors import LabError
from lab.core.settings import setting
from lab.core.state import Arrays, as_arrays, overwrite, within
from lab.engines.breeding import actions
from lab.engines.breeding.actions import Kin, Pick, Pin, Revive
from lab.engines.breeding.breedable import Birth, Breedable, Offspring
from lab.engines.breeding.breeder import Breeder
from lab.engines.breeding.genes import Gene, Genes
from lab.engines.breeding.pedigree import Origin, Pedigree, Stock, blank_candidates, blank_pedigree
from lab.engines.inputs import Input
from lab.engines.interventions import Intervention
from lab.engines.model.description import Description, ModelSettings
from lab.engines.model.examples import FIRST
from lab.engines.model.instance import Instance
from lab.engines.model.painting import paint
from lab.engines.model.reading import ReadingModel, named_input, notes_on_edits
from lab.engines.snapshots import Snapshot
from lab.engines.viewport import Viewport
from lab.usercode.code import MissingCodeError
from lab.usercode.failures import StoppedError
from lab.usercode.layers import Layer
from lab.usercode.stepping import Move

Genome = tuple[float, ...]
_PANE = "pane{}."


class BreedingSettings(ModelSettings):
    _breeds: ClassVar[bool] = True
    panes: int = setting(12, "Panes", low=2, high=36, help="How many run side by side")
    gene_change: float = setting(
        0.3, "Mutation", low=0, high=1, live=True, help="How far a child's genes may be from its parents'"
    )


class Child(Kin, frozen=True):
    genome: Genome


class Breed(actions.Breed):
    children: tuple[Child, ...] = ()


class Surprise(Breed):
    """New panes with genes at random."""

    is_surprise = True


class ModelGenes:
    """A gene is a number. That of a whole number is rounded, and that of a choice is its place in the list."""

    def __init__(self, described: Description) -> None:
        self._declared = described.genes
        self._options: list[list[Any]] = [
            [False, True] if each.kind == "bool" else list(each.choices) for each in self._declared
        ]
        self.ranges = Genes(
            [
                Gene(each.name, -0.49, len(options) - 0.51)
                if options
                else Gene(each.name, each.low or 0, each.high or 0)
                for each, options in zip(self._declared, self._options, strict=True)
            ]
        )

    def settings(self, genome: Genome) -> dict[str, Any]:
        return {
            each.name: options[round(gene)] if options else round(gene) if each.kind == "int" else gene
            for each, options, gene in zip(self._declared, self._options, genome, strict=True)
        }

    def genome(self, settings: ModelSettings) -> Genome:
        values = (getattr(settings, each.name) for each in self._declared)
        return tuple(
            float(options.index(value) if options else value)
            for value, options in zip(values, self._options, strict=True)
        )

    def tidied(self, genes: Floats) -> Genome:
        """In few enough digits to be read and typed."""
        return tuple(self.ranges.clip(np.array([float(f"{gene:.3g}") for gene in genes])).tolist())


@dataclass
class ModelStock(Stock):
    seeds: Ints


class Models(Breedable[Genome, Viewport]):
    noun = "model"
    measure = "age"
    state: ModelStock

    def __init__(self, source: Input, genes: ModelGenes, settings: BreedingSettings) -> None:
        self._source = source
        self._genes = genes
        self.settings = settings
        count, width = settings.panes, len(genes.ranges)
        ancestors = Pedigree(**blank_pedigree(0, width))
        self.state = ModelStock(
            **blank_candidates(count, width),
            ancestors=ancestors,
            events=0,
            generation=1,
            seeds=np.zeros(count, np.int64),
        )
        # Why a pane has stopped. It is no part of the state, since the same move fails again.
        self.failures: dict[int, str] = {}
        self.instances = [Instance(source, Move({}, (0,), 0)) for _ in range(count)]

    def genome(self, table: Any, row: int) -> Genome:
        return tuple(table.genes[row].tolist())

    def _move(self, pane: int, step: int) -> Move:
        settings = vars(self.settings) | self._genes.settings(self.genome(self.state, pane))
        return Move(settings, (int(self.state.seeds[pane]),), step)

    @contextmanager
    def _alone(self, pane: int) -> Iterator[None]:
        """Genes at random will break some models, and that must not stop the other panes."""
        try:
            yield
        except (StoppedError, MissingCodeError):
            raise
        except LabError as error:
            self.failures[pane] = str(error)

    def start(self, genomes: Mapping[int, Genome], rng: np.random.Generator) -> None:
        for pane, genome in genomes.items():
            self.state.genes[pane] = genome
            self.state.seeds[pane] = rng.integers(2**31)
            self.instances[pane] = instance = Instance(self._source, self._move(pane, 0))
            self.failures.pop(pane, None)
            with self._alone(pane):
                if instance.has_code:
                    instance.start()
            if pane in self.failures:
                instance.restore({})

    def step(self) -> None:
        marks = [instance.mark() for instance in self.instances]
        try:
            for pane, instance in enumerate(self.instances):
                with self._alone(pane):
                    if pane not in self.failures:
                        instance.make(self._move(pane, int(self.state.age[pane]) + 1))
        except BaseException:
            for instance, mark in zip(self.instances, marks, strict=True):
                instance.return_to(mark)
            raise
        if len(self.failures) == len(self.instances):
            raise LabError(self.failures[0])
        self.state.age += [pane not in self.failures for pane in range(len(self.instances))]

    def notes(self) -> list[str]:
        notes = [note for instance in self.instances for note in instance.notes]
        for pane, failure in sorted(self.failures.items()):
            genes = self._genes.settings(self.genome(self.state, pane))
            values = ", ".join(f"{name} {value}" for name, value in genes.items())
            notes.append(f"Pane {pane + 1} has stopped, with {values}. {failure}")
        return notes

    def picture(self, image: Image, tiles: Ints2, viewport: Viewport) -> None:
        for pane, (left, top, width, height) in enumerate(tiles.tolist()):
            instance = self.instances[pane]
            layers: list[Layer] = []
            try:
                if instance.has_code and pane not in self.failures:
                    layers = instance.picture(self._move(pane, 0).settings)
            except LabError:
                if pane == 0:  # any other is left blank
                    raise
            whole = replace(viewport, width=width, height=height, zoom=1.0, centre=None, fills=True)
            image[top : top + height, left : left + width] = paint(layers, whole).image

    def measures(self) -> Floats:
        """Each pane's first metric."""
        return np.array([next(iter(instance.metrics.values()), math.nan) for instance in self.instances])


class ModelBreeder(Breeder[BreedingSettings, Viewport, Genome], ReadingModel):
    """Many runs of a model of your own, whose settings with `gene=True` are bred by clicking."""

    name = "breed"
    settings_type = BreedingSettings
    common_settings = BreedingSettings
    viewport_type = Viewport
    interventions = (Pick, Pin, Breed, Surprise, Revive)
    genome_field = "genome"
    is_free_form = True
    things: Models
    state: ModelStock

    def __init__(self, settings: BreedingSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        self._model = source or named_input(FIRST)
        described = Description.of(self._model.arrays)
        if not described.genes:
            raise LabError(f"{described.name} has no genes to breed. Add gene=True to some of its settings.")
        self.genes = ModelGenes(described)
        self.things = Models(self._model, self.genes, settings)
        self.state = self.things.state
        rng, own = self.new_event(), self.genes.genome(settings)
        births = [Birth(0, own, Origin.STARTER)]
        births += (Birth(pane, self._stranger(rng), Origin.RANDOM) for pane in range(1, settings.panes))
        self.place(births)

    def _stranger(self, rng: np.random.Generator) -> Genome:
        return self.genes.tidied(self.genes.ranges.random(rng))

    def offspring(
        self, favourites: list[int], count: int, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[Genome]]]:
        yield
        if not favourites:
            return [Offspring(self._stranger(rng)) for _ in range(count)]
        ranges, children = self.genes.ranges, []
        for child in range(count):
            # Each pick has its share, and every other round of children are crosses.
            rounds, first = divmod(child, len(favourites))
            others = [at for at in range(len(favourites)) if at != first]
            parents = (first, int(rng.choice(others))) if others and rounds % 2 else (first,)
            sides = self.state.genes[[favourites[at] for at in parents]]
            genes = sides[rng.integers(len(parents), size=len(ranges)), np.arange(len(ranges))]
            chance = max(0.7, 1 / len(ranges))
            children.append(
                Offspring(self.genes.tidied(ranges.mutant(genes, chance, self.settings.gene_change, rng)), parents)
            )
        return children

    def react(self, intervention: Intervention) -> None:
        self.check_panes(intervention)
        for child in getattr(intervention, "children", ()):
            if len(child.genome) != len(self.genes.ranges) or not self.genes.ranges.hold(np.array(child.genome)):
                raise LabError(f"A genome has {', '.join(self.genes.ranges.names)}, each within its range.")
        before = {name: array.copy() for name, array in as_arrays(self.state).items()}, self.things.instances.copy()
        try:
            super().react(intervention)
        except BaseException:  # the user may stop a child's set-up
            overwrite(self.state, before[0])
            self.things.instances = before[1]
            raise

    def adjusted(self) -> None:
        self.things.settings = self.settings
        self.things.failures = {}

    def metrics(self) -> dict[str, float]:
        each = [instance.metrics for instance in self.things.instances]
        known = {
            name: [own[name] for own in each if math.isfinite(own.get(name, math.nan))] for name in max(each, key=len)
        }
        return {name: math.fsum(values) / len(values) if values else math.nan for name, values in known.items()}

    def result(self) -> dict[str, Any]:
        genes = [self.genes.settings(self.genome(pane)) for pane in range(self.settings.panes)]
        means = {name: None if math.isnan(value) else value for name, value in self.metrics().items()}
        return means | {"generation": self.state.generation, "genes": genes}

    def notes(self) -> list[str]:
        return [*notes_on_edits(self._model), *self.things.notes()]

    def arrays(self) -> Arrays:
        arrays = super().arrays()
        for pane, instance in enumerate(self.things.instances):
            arrays |= {_PANE.format(pane) + name: array for name, array in instance.arrays().items()}
        return arrays

    def precheck(self, snapshot: Snapshot) -> None:
        for name, own in as_arrays(self.state).items():
            theirs, first = snapshot.arrays.get(name), int(name.startswith(self.growing))
            if theirs is None or (theirs.dtype, theirs.ndim, theirs.shape[first:]) != (
                own.dtype,
                own.ndim,
                own.shape[first:],
            ):
                raise LabError("its state does not fit its settings, so it is damaged.")

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        self.adjusted()
        for pane, instance in enumerate(self.things.instances):
            start = _PANE.format(pane)
            instance.restore(
                {name.removeprefix(start): each for name, each in snapshot.arrays.items() if name.startswith(start)}
            )

    def is_sound(self) -> bool:
        state, ranges = self.state, self.genes.ranges
        are_counts = within(state.age, 0, math.inf) and within(state.seeds, 0, math.inf)
        return state.is_consistent() and are_counts and ranges.hold(state.genes) and ranges.hold(state.ancestors.genes)
