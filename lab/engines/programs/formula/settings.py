from lab.core.settings import setting
from lab.search.forest import TreeSettings

_BOOK = {"method": ("book",)}


class FormulaSettings(TreeSettings):
    method: str = setting(
        "fit",
        "Method",
        choices={"fit": "Fitted terms", "book": "Plain trees"},
        help="Evolve the shapes of terms and fit their numbers, or evolve everything as the books do",
    )
    data: str = setting(
        "pendulum",
        "Data",
        choices={
            "pendulum": "A noisy pendulum",
            "gravity": "Gravity",
            "parabola": "Heaton's parabola",
            "half-square": "Banzhaf's half square",
            "drawn": "Your own points",
        },
        help="The built-in data",
    )
    functions: str = setting(
        "+ - * / sqrt square sin cos exp log",
        "Functions",
        help="What formulas may use, of: + - * / neg sqrt square pow sin cos exp log",
    )
    tuning: float = setting(
        0.15,
        "Tuning",
        low=0,
        high=1,
        live=True,
        folded=True,
        shown_if={"method": ("fit",)},
        help="The share of children whose inner constants are fitted",
    )
    held_out: float = setting(
        0.2, "Held out", low=0, high=0.5, folded=True, help="The share of rows that only grade, if there are 30 or more"
    )
    column: str = setting("", "Outcome", folded=True, help="The name or number of the column to explain")
    inputs: str = setting(
        "", "Inputs", folded=True, help="The columns to use, between commas; by default all numbers but ids"
    )
    ignore: str = setting("", "Ignore", folded=True, help="Columns to leave out, between commas")
    errors: str = setting(
        "",
        "Errors",
        folded=True,
        help="The column of the outcome's standard errors, which weight the rows; or none. By default it goes by name",
    )
    constants: str = setting(
        "0.5 1 2 10 100", "Constants", folded=True, shown_if=_BOOK, help="Numbers that are in the pool"
    )
    pool_draws: int = setting(
        95, "Drawn constants", low=0, high=1000, folded=True, shown_if=_BOOK, help="Random ones beside them"
    )
    pool_range: float = setting(
        5.0, "Their range", low=0.01, high=1000, folded=True, shown_if=_BOOK, help="They lie within this of 0"
    )
    summed: bool = setting(
        False, "Summed error", folded=True, shown_if=_BOOK, help="Score by the sum of squared errors, not their mean"
    )
