from lab.engines.catalogue import OPTIMIZERS, Descriptor, Files, Output, Restarts, StudyDefaults

_WORLD = ("physics", "shade", "sunlight", "water", "rocks", "cycles")
_DNA = {"dna-out": Output("the DNA as text, in the book's format", {"plant.dna": "DNA in the book's format"})}

PLANT = Descriptor(
    name="plant",
    engine="lab.engines.plant.single:PlantBox",
    view="lab.views.tabs.plant.single:PlantCanvas",
    tab="Plant box",
    part="Grow",
    order=70,
    study=StudyDefaults(("shade", ["none", "half", "gap", "low"]), ("steps", 100)),
    files=Files("DNA", (".dna", ".txt"), purpose="Grow a plant from its DNA"),
    takes_text=True,
    outputs=_DNA,
)
GARDEN = Descriptor(
    name="garden",
    engine="lab.engines.plant.garden:Garden",
    view="lab.views.tabs.plant.garden:GardenCanvas",
    tab="Plant box",
    part="Evolve",
    order=71,
    usual_steps=300,
    study=StudyDefaults(OPTIMIZERS, ("evaluations", 25_000), (*_WORLD, "goal"), {"optimizer": "random"}),
    takes_text=True,
    outputs=_DNA,
    first_kernels=("streams.*", "raster.*", "growth.*", "painting.*", "space.*", "optimizer.*", "cma.*"),
)
NURSERY = Descriptor(
    name="nursery",
    engine="lab.engines.plant.nursery:Nursery",
    view="lab.views.tabs.plant.nursery:NurseryCanvas",
    tab="Plant box",
    part="Nursery",
    order=72,
    usual_steps=100,
    study=StudyDefaults(("shade", ["none", "half", "gap", "low"]), ("steps", 100), measure="cells"),
    takes_text=True,
    restarts=Restarts(resets={"physics": ("plants",)}),
    first_kernels=("streams.*", "raster.*", "growth.*", "painting.*"),
)
