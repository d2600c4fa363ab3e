import re
from typing import Any, Self

from pydantic import field_validator, model_validator

from lab.core.errors import LabError, excerpt
from lab.core.settings import Settings, setting

MAX_WIDTH, MAX_CELLS = 1_000_001, 2**29


class ElementarySettings(Settings):
    rule: int = setting(30, "Rule", help="Bit 4 x left + 2 x own + right of it is a cell's next value", low=0, high=255)
    start: str = setting(
        "one",
        "First row",
        help="What generation 0 holds",
        choices={"one": "One cell", "random": "Random cells", "none": "No cells", "drawn": "Drawn"},
    )
    row: str = setting(
        "1", "Cells", help="A drawn first row, as 0s and 1s, put in the middle", shown_if={"start": ("drawn",)}
    )
    edges: str = setting(
        "zero", "Edges", help="What lies beyond the ends", choices={"zero": "Zeros", "wrap": "The other end"}
    )
    endless: bool = setting(
        False, "Scroll", help="Show the latest rows, not the book's still picture of the first ones", live=True
    )
    width: int = setting(200, "Width", help="Cells in a row", low=1, high=MAX_WIDTH)
    rows: int = setting(200, "Rows", help="Generations in the picture", low=2, high=4096)
    flip: bool = setting(
        False, "Flip a cell", help="Also run with one starting cell flipped, and mark where the two differ"
    )
    flip_at: int = setting(
        0,
        "Which cell",
        help="How far right of the middle the flipped cell is, counting round the ends",
        low=-(MAX_WIDTH // 2),
        high=MAX_WIDTH // 2,
        folded=True,
        shown_if={"flip": (True,)},
    )
    density: float = setting(
        0.5,
        "Density",
        help="The share of 1s in a random row",
        low=0,
        high=1,
        folded=True,
        shown_if={"start": ("random",)},
    )

    @model_validator(mode="before")
    @classmethod
    def _a_row_is_meant_to_be_used(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"start": "drawn", **values} if "row" in values else values

    @field_validator("row")
    @classmethod
    def _as_digits(cls, text: str) -> str:
        digits = re.sub(r"[\s,]", "", text).translate(str.maketrans(".*#Oo", "01111"))
        if stray := re.search("[^01]", digits):
            raise LabError(f"A row is made of 0 and 1, not {excerpt(stray[0])}.")
        return digits

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.start == "drawn" and len(self.row) > self.width:
            raise LabError(f"The drawn row has {len(self.row):,} cells, which do not fit a width of {self.width:,}.")
        if self.width * self.rows > MAX_CELLS:
            raise LabError(f"Width times rows can be up to {MAX_CELLS:,}. Ask for fewer rows.")
        return self
