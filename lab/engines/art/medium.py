"""What a picture can be made of."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Any, Generic, TypeVar

from lab.engines.art.settings import MosaicSettings
from lab.engines.panels import Painter

T = TypeVar("T")


class Medium(ABC, Generic[T]):
    """It holds no state. Scores are the mean squared difference from the picture, over pixels and channels."""

    # The width and height, of which the longer is 1.
    shape: tuple[float, float]
    # The longer side of an export, in pixels.
    full_size: int
    optimum: float | None = None

    @abstractmethod
    def begin(self, settings: MosaicSettings, seed: int) -> T: ...

    @abstractmethod
    def advance(self, state: T, settings: MosaicSettings, key: int) -> Generator[None, None, T]: ...

    @abstractmethod
    def is_sound(self, state: T) -> bool: ...

    @abstractmethod
    def painters(self, state: T) -> list[Painter]:
        """For the best so far and, if it is known, the optimum. They count in units of the longer side."""

    @abstractmethod
    def result(self, state: T) -> dict[str, Any]: ...
