"""What every reader of patterns gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.core.errors import LabError
from lab.formats.life.cells import Quadtree, Tiling
from lab.formats.life.rules import Rule


@dataclass(frozen=True)
class Pattern:
    """`rule` is None if the text names none. `comments` are lines as RLE has them, such as `#O John Conway`."""

    cells: Tiling | Quadtree
    rule: Rule | None
    comments: str = ""

    def tree(self) -> Quadtree:
        return self.cells if isinstance(self.cells, Quadtree) else self.cells.tree()


def fault(line: int, complaint: str) -> LabError:
    """`line` counts from 0."""
    return LabError(f"line {line + 1}: {complaint}")


@contextmanager
def on_line(line: int) -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise fault(line, str(error)) from None
