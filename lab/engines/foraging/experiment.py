from lab.engines.catalogue import Descriptor, Restarts, StudyDefaults

FORAGING = Descriptor(
    name="foraging",
    engine="lab.engines.foraging.engine:Foraging",
    view="lab.views.tabs.foraging:ForagingCanvas",
    tab="Ants",
    order=20,
    usual_steps=3000,
    study=StudyDefaults(("scouts", "0 to 0.4 in 5"), ("steps", 2000), ("scene",), measure="food"),
    restarts=Restarts(redone=("paint",), cleared_by=("scene",)),
)
