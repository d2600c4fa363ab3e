from lab.engines.catalogue import Descriptor, Files, Output, Restarts, StudyDefaults

LIFE = Descriptor(
    name="life",
    engine="lab.engines.life.engine:Life",
    view="lab.views.tabs.life.canvas:LifeCanvas",
    tab="Game of Life",
    order=40,
    study=StudyDefaults(("rule", ["B3/S23", "B36/S23", "B3/S238"]), ("steps", 1000), measure="population"),
    files=Files("Life patterns", (".rle", ".cells", ".lif", ".life", ".mc", ".gz")),
    takes_text=True,
    outputs={
        "pattern-out": Output(
            "write the last generation to an .rle or .mc file; add .gz to compress it",
            {"pattern.rle": "Pattern as RLE", "pattern.mc": "Huge pattern as macrocell"},
            (".rle", ".mc", ".rle.gz", ".mc.gz"),
        ),
        "identity-out": Output(
            "write what the last generation is (such as a spaceship, with its speed) to a text file",
            {"identity.txt": "What the pattern is, as text"},
        ),
    },
    restarts=Restarts(
        replaced_by_input=("pattern", "soup", "soup_rows", "density", "torus"),
        tied_to_input=("rule", "stride"),
        public=("rule", "stride"),
        presets_replace_input=True,
        resets={"pattern": ("rule",)},
    ),
)
