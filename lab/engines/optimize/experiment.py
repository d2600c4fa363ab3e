from lab.engines.catalogue import OPTIMIZERS, Descriptor, Output, Restarts, StudyDefaults

_OWN = ("formula", "bounds", "maximise", "subject_to", "where", "constraints", "objectives", "reference")
_PROBLEM = ("function", *_OWN, "tolerance", "dimensions", "shift")

OPTIMIZE = Descriptor(
    name="optimize",
    engine="lab.engines.optimize.engine:Optimization",
    view="lab.views.tabs.optimize.canvas:LandscapeCanvas",
    tab="Optimise",
    order=110,
    usual_steps=2000,
    # Some methods are drawn to the centre, where the standard functions have their optima.
    study=StudyDefaults(
        ("optimizer", ["auto", *OPTIMIZERS[1], "de", "anneal"]),
        ("evaluations", 20_000),
        _PROBLEM,
        {"optimizer": "random"},
        fair={"shift": "always"},
    ),
    outputs={
        "best-out": Output("write the best point as CSV", {"best.csv": "Best point as CSV"}, (".csv",)),
        "front-out": Output(
            "write the front of several objectives as CSV", {"front.csv": "Front of trade-offs as CSV"}, (".csv",)
        ),
    },
    restarts=Restarts(
        replaced_by_input=("function", "formula"),
        tied_to_input=("subject_to", "where", "objectives", "reference"),
        resets={"function": _OWN},
    ),
    first_kernels=("streams.*", "standard.*", "space.*", "optimizer.*", "outcomes.*", "lines.*", "cma.*", "colony.*"),
)
