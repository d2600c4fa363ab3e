from typing import Self

from lab.core.settings import setting
from lab.engines.optimize.standard import FUNCTIONS
from lab.search.settings import OPTIMIZERS, SearchSettings, racers, rival_setting

MAX_DIMENSIONS = 2000
_OWN = {"function": ("formula",)}


_EXAMPLE = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2 + 20 sin(3x)"


class OptimizeSettings(SearchSettings):
    optimizer: str = setting(
        "cma", "Optimiser", choices=OPTIMIZERS | {"race": "All racing"}, code="optimiser", help="The search method"
    )
    rival: str = rival_setting()
    function: str = setting(
        "rastrigin",
        "Function",
        choices={name: each.title for name, each in FUNCTIONS.items()} | {"formula": "Your formula"},
        help="The landscape to search",
    )
    formula: str = setting(
        "",
        "Formula",
        shown_if=_OWN,
        help="In x, y and z, or x1, x2 and so on. In sum(), prod() or mean(), x is each coordinate, and i its number",
    )
    bounds: str = setting(
        "-5:5",
        "Bounds",
        shown_if=_OWN,
        help="For your own function: low:high for all variables, or a list such as 0:1, 1:9 whole, 0:2 category",
    )
    maximise: bool = setting(False, "Maximise", shown_if=_OWN, help="Look for your own function's greatest value")
    dimensions: int = setting(
        2,
        "Dimensions",
        low=1,
        high=MAX_DIMENSIONS,
        help="How many variables, unless a formula or its bounds name them all",
    )
    shift: str = setting(
        "races",
        "Off centre",
        choices={"races": "In races", "always": "Always", "never": "Never"},
        folded=True,
        shown_if={"function": tuple(FUNCTIONS)},
        help="Move a standard function's optimum by the seed, since some methods are drawn to the centre",
    )
    vectorised: bool = setting(
        False,
        "Vectorised",
        shown_if={"function": ()},
        help="Your Python function takes many points at once, a row each",
    )

    @property
    def optimizers(self) -> list[str]:
        return racers(self.optimizer, OPTIMIZERS, self.rival)

    def spelt_out(self) -> Self:
        return self.changed({"function": "formula"}) if self.formula else self

    def giving_way(self, name: str, value: object) -> dict[str, object]:
        return {"formula": _EXAMPLE} if (name, value) == ("function", "formula") else {}
