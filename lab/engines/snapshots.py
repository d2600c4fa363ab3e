"""Copying and restoring the state of any engine."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lab.core.settings import Settings
from lab.core.state import Arrays, as_arrays, digest, overwrite


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    arrays: Arrays

    @property
    def steps(self) -> int:
        return int(self.arrays["steps"])


class Restorable:
    """It suits a `state` that is a dataclass of arrays and numbers. Anything else on an engine is a cache."""

    settings: Any
    steps: int
    state: Any
    # How the names start of those arrays of the state whose number of rows can change.
    growing: ClassVar[tuple[str, ...]] = ()
    # The same for arrays that can change along every side. `is_sound` must check their shapes.
    resizable: ClassVar[tuple[str, ...]] = ()
    # Whether arrays can even come, go and change their type.
    is_free_form: ClassVar[bool] = False

    def drop_caches(self) -> None:
        """The state has just been replaced."""

    def precheck(self, snapshot: Snapshot) -> None:
        """Refuse a state from a file that would be unsafe even to restore."""

    def arrays(self) -> Arrays:
        """The whole state, by name. Later steps may overwrite these arrays."""
        return {"steps": np.asarray(self.steps if self.steps < 2**63 else str(self.steps)), **as_arrays(self.state)}

    def snapshot(self) -> Snapshot:
        return Snapshot(self.settings, {name: array.copy() for name, array in self.arrays().items()})

    def restore(self, snapshot: Snapshot) -> None:
        self.settings = snapshot.settings
        self.steps = snapshot.steps
        overwrite(self.state, snapshot.arrays)
        self.drop_caches()

    def digest(self) -> str:
        return digest(self.arrays())
