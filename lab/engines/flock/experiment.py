from lab.engines.catalogue import Descriptor, StudyDefaults

FLOCK = Descriptor(
    name="flock",
    engine="lab.engines.flock.engine:Flock",
    view="lab.views.tabs.flock:FlockCanvas",
    tab="Flocking",
    order=10,
    usual_steps=600,
    study=StudyDefaults(("alignment", "0 to 0.2 in 6"), ("steps", 300), measure="order"),
)
