from lab.engines.catalogue import OPTIMIZERS, Descriptor, Restarts, StudyDefaults

_PROBLEM = ("function", "formula", "bounds", "maximise", "dimensions", "shift")

OPTIMIZE = Descriptor(
    name="optimize",
    engine="lab.engines.optimize.engine:Optimization",
    view="lab.views.tabs.optimize:LandscapeCanvas",
    tab="Optimise",
    order=110,
    usual_steps=2000,
    # Some methods are drawn to the centre, where the standard functions have their optima.
    study=StudyDefaults(
        OPTIMIZERS, ("evaluations", 20_000), _PROBLEM, {"optimizer": "random"}, fair={"shift": "always"}
    ),
    restarts=Restarts(
        replaced_by_input=("function", "formula"), resets={"function": ("formula", "bounds", "maximise")}
    ),
)
