"""What the user can do to a map. Cities are numbered from 1, as in the result."""

from typing import Annotated

from pydantic import Field

from lab.engines.interventions import Intervention
from lab.formats.problems import MAX_CITIES, MAX_MAGNITUDE

City = Annotated[int, Field(ge=1, le=MAX_CITIES)]
Coordinate = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]


class AddCity(Intervention):
    """On a globe, `x` is the longitude and `y` the latitude."""

    x: Coordinate
    y: Coordinate


class MoveCity(Intervention):
    city: City
    x: Coordinate
    y: Coordinate

    @property
    def gesture(self) -> str:
        return f"city {self.city}"


class DeleteCity(Intervention):
    city: City


class StartFrom(Intervention):
    """Every solver starts afresh from this tour."""

    tour: tuple[City, ...]


class Visit(Intervention):
    """Add a city to the user's own tour, unless it is there already."""

    city: City

    @property
    def gesture(self) -> str:
        return "own tour"


class TakeBack(Intervention):
    """Cut the user's own tour back to its first few cities."""

    keep: Annotated[int, Field(ge=0)] = 0
