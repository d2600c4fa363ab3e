from lab.engines.catalogue import Descriptor, Files, Output, Restarts, StudyDefaults

LIFE = Descriptor(
    name="life",
    engine="lab.engines.life.engine:Life",
    view="lab.views.tabs.life.canvas:LifeCanvas",
    tab="Game of Life",
    order=40,
    study=StudyDefaults(("rule", ["B3/S23", "B36/S23", "B3/S238"]), ("steps", 1000), measure="population"),
    files=Files(
        "Life patterns",
        (".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".apg", ".gz", ".rule"),
        purpose="Run a rule table from Golly",
    ),
    takes_text=True,
    outputs={
        "pattern-out": Output(
            "write the last generation as .rle, .mc or .mcl, or its apgcode as .apg; add .gz to compress it",
            {
                "pattern.rle": "Pattern as RLE",
                "pattern.mc": "Huge pattern as macrocell",
                "pattern.mcl": "Pattern for MCell",
                "pattern.apg": "Object as apgcode",
            },
            (".rle", ".mc", ".mcl", ".apg", ".rle.gz", ".mc.gz", ".mcl.gz"),
        ),
        "identity-out": Output(
            "write what the last generation is (such as a glider, with its speed) and what it leaves to a text file",
            {"identity.txt": "What the pattern is, as text"},
        ),
        "soups-out": Output(
            "run --soups soups like this one, and list in a CSV file the objects that they leave, rarest first",
            {},
            (".csv",),
            settings=("soups",),
        ),
    },
    restarts=Restarts(
        replaced_by_input=("pattern", "soup", "soup_rows", "density", "torus"),
        replacing_nothing=(".rule", ".table", ".tree"),
        tied_to_input=("rule", "stride"),
        public=("rule", "stride"),
        presets_replace_input=True,
        resets={"pattern": ("rule",)},
    ),
    first_kernels=("nodes.*", "painting.*", "futures.*"),
)
