from lab.engines.catalogue import TABLES, Descriptor, Files, Restarts, StudyDefaults

_COLUMNS = ("column", "inputs", "ignore", "errors", "split", "model")
_MARKET = ("market", "market_number", "evaluation_days", "cost", "strict", "first", "last")

FORMULA = Descriptor(
    name="formula",
    engine="lab.engines.programs.formula.engine:Formulas",
    view="lab.views.tabs.programs.formula:FormulaCanvas",
    tab="Programs",
    part="Formulas",
    order=80,
    study=StudyDefaults(
        ("method", ["fit", "book"]),
        ("seconds", 0.5),
        ("data", "column", "inputs", "ignore", "split", "held_out", "summed"),
        {"method": "book", "blind": True},
        score_name="error",
    ),
    files=Files("Tables", TABLES, if_in_view=(".txt",), purpose="Find a formula for one column"),
    takes_text=True,
    restarts=Restarts(
        replaced_by_input=("data",),
        tied_to_input=_COLUMNS,
        resets={"data": _COLUMNS},
        redone=("add_point", "erase_points"),
        cleared_by=("data",),
    ),
    first_kernels=("streams.*", "laws.*"),
)
TRAIL = Descriptor(
    name="trail",
    engine="lab.engines.programs.trail.engine:Trail",
    view="lab.views.tabs.programs.trail:TrailCanvas",
    tab="Programs",
    part="Santa Fe ant",
    order=81,
    usual_steps=5000,
    study=StudyDefaults(
        ("selection", ["tournament", "truncation", "roulette"]),
        ("evaluations", 50_000),
        ("moves",),
        {"blind": True},
        score_name="food eaten",
    ),
    takes_text=True,
    restarts=Restarts(redone=("set_food",)),
)
TRADING = Descriptor(
    name="trading",
    engine="lab.engines.programs.trading.engine:Trading",
    view="lab.views.tabs.programs.trading:TradingCanvas",
    tab="Programs",
    part="Trading",
    order=82,
    usual_steps=10**6,
    study=StudyDefaults(("population", [100, 500]), ("evaluations", 20_000), _MARKET, {"blind": True}),
    files=Files("Prices", TABLES, if_in_view=(".txt",), purpose="Evolve a rule for trading on daily prices"),
    restarts=Restarts(replaced_by_input=("market", "market_number"), tied_to_input=("first", "last")),
)
