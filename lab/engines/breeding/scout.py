"""What steering needs to know of one kind of thing, such as a family of universes."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import Generic, NamedTuple

import numpy as np

from lab.core.arrays import Flags, Floats, Floats2
from lab.engines.breeding.atlas import Atlas, Axis, shipped_atlas
from lab.engines.breeding.breedable import G, Offspring


class Findings(NamedTuple):
    looks: Floats2
    is_alive: Flags


class Scout(ABC, Generic[G]):
    """It tries genomes out of sight. What it finds depends on the genome alone, so it can be remembered."""

    # That of its atlas.
    name: str
    axes: tuple[Axis, ...]

    def __init__(self) -> None:
        self._known: dict[G, Floats] = {}

    @property
    def atlas(self) -> Atlas:
        return shipped_atlas(self.name)

    @property
    @abstractmethod
    def elbow_room(self) -> float:
        """The usual least distance between two panes: plainly more than that between two lives of one genome."""

    @property
    def luck(self) -> float:
        """How much of a relative's distance from the other panes is put down to its one trial."""
        return 0.0

    @abstractmethod
    def read(self, text: str) -> G: ...

    @abstractmethod
    def write(self, genome: G) -> str:
        """As the atlas would hold it."""

    @abstractmethod
    def relatives(
        self, parents: list[G], least: int, wildness: float, rng: np.random.Generator
    ) -> Generator[None, None, list[Offspring[G]]]:
        """As many mutants and crosses as can be examined while the user waits."""

    @abstractmethod
    def examine(self, genomes: Sequence[G]) -> Generator[None, None, Findings]: ...

    @abstractmethod
    def endure(self, children: Sequence[Offspring[G]]) -> Generator[None, None, Flags]:
        """A last and longer trial, for the few that are about to be shown."""

    def observe(self, genomes: Sequence[G]) -> Generator[None, None, Floats2]:
        """The looks of genomes that the user has seen."""
        return (yield from self.examine(genomes)).looks

    def dressed(self, genome: G, like: G | None, rng: np.random.Generator) -> G:
        """One from the atlas, with whatever genes do not affect its looks taken from a pick or drawn by lot."""
        return genome

    def sought(self, nudges: tuple[str, ...]) -> tuple[str, ...]:
        """Those that ask for other looks."""
        return nudges

    def head_start(self, nudges: tuple[str, ...]) -> Floats:
        """What `nudged` can be counted on to add to a child's looks."""
        return np.zeros(len(self.atlas.weights))

    def nudged(self, genome: G, nudges: tuple[str, ...], rng: np.random.Generator) -> G:
        """A child, with its genes set outright for those nudges that need no search."""
        return genome

    def remember(self, genome: G, looks: Floats) -> None:
        self._known[genome] = looks

    def places(self, genomes: Sequence[G]) -> Generator[None, None, Floats2]:
        """Where they lie among the atlas's `places`."""
        atlas = self.atlas
        new = []
        for genome in dict.fromkeys(each for each in genomes if each not in self._known):
            if (row := atlas.rows.get(self.write(genome))) is None:
                new.append(genome)
            else:
                self.remember(genome, atlas.looks[row])
        for genome, looks in zip(new, (yield from self.observe(new)), strict=True):
            self.remember(genome, looks)
        return np.array([self._known[genome] for genome in genomes]).reshape(-1, len(atlas.weights)) * atlas.weights
