from lab.engines.catalogue import Descriptor, Files, Output, Restarts, StudyDefaults

MULTIVERSE = Descriptor(
    name="multiverse",
    engine="lab.engines.merge.multiverse:Multiverse",
    view="lab.views.tabs.merge.multiverse:MultiverseCanvas",
    tab="Multiverse",
    order=60,
    usual_steps=200,
    study=StudyDefaults(("size", [50, 100, 200]), ("steps", 100), measure="change"),
    files=Files("Rules", (".txt", ".rule", ".bin"), if_in_view=(".json",), purpose="Run a universe's rule"),
    takes_text=True,
    takes_stray_text=True,
    restarts=Restarts(resets={"family": ("rules",), "start": ("rules",)}),
    first_kernels=("streams.*", "raster.*", "families.*", "fields.*", "painting.*"),
)
UNIVERSE = Descriptor(
    name="universe",
    engine="lab.engines.merge.universe:Universe",
    view="lab.views.tabs.merge.universe:UniverseCanvas",
    tab="Universe",
    order=200,
    always_shown=False,
    study=StudyDefaults(("size", [50, 100, 200]), ("steps", 300), measure="change"),
    files=Files("Start grids and Lenia catalogues", (".npy", ".json")),
    takes_text=True,
    outputs={"grid-out": Output("write the last grid to a .npy file", {"grid.npy": "Grid as a NumPy array"})},
    restarts=Restarts(
        replaced_by_input=("size", "rows"),
        replacing_nothing=(".json",),
        tied_to_input=("creature",),
        resets={"family": ("rule",), "creature": ("rule",)},
    ),
)
RULES = Descriptor(
    name="rules",
    engine="lab.engines.merge.evolution:Evolution",
    view="lab.views.tabs.merge.evolution:EvolutionCanvas",
    tab="Hands off",
    order=210,
    always_shown=False,
    usual_steps=500,
    takes_text=True,
    study=StudyDefaults(("mutation", ["nudge", "swap"]), ("evaluations", 200), ("towards",), baseline={"blind": True}),
    outputs={
        "finds-out": Output(
            "write the rules that scored above 3.5 as a gallery file", {"finds.txt": "Finds as a gallery file"}
        )
    },
    first_kernels=("streams.*", "raster.*", "mergelife.*", "painting.*", "objective.*", "selection.*"),
)
