from lab.engines.catalogue import Descriptor, StudyDefaults

MODEL = Descriptor(
    name="model",
    engine="lab.engines.model.engine:Modelling",
    view="lab.views.tabs.model.canvas:ModelCanvas",
    tab="Models",
    part="Run",
    order=120,
    study=StudyDefaults(None, ("steps", 200), measure=""),
)
BREED = Descriptor(
    name="breed",
    engine="lab.engines.model.breeding:ModelBreeder",
    view="lab.views.tabs.model.breeding:ModelBreedingCanvas",
    tab="Models",
    part="Breed",
    order=121,
    usual_steps=200,
    study=StudyDefaults(("panes", [4, 8]), ("steps", 50), measure=""),
)
