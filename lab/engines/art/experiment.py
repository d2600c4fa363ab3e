from lab.engines.catalogue import Descriptor, Files, Output, Restarts, StudyDefaults

_WORDS = ("words", "skip", "common", "largest", "smallest", "shapes", "penalty", "gather")
_PHOTOS = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic")

CLOUD = Descriptor(
    name="cloud",
    engine="lab.engines.art.cloud:TagCloud",
    view="lab.views.tabs.art.cloud:CloudCanvas",
    tab="Art",
    part="Tag cloud",
    order=90,
    usual_steps=3000,
    study=StudyDefaults(("crossover", "0 to 1 in 3"), ("evaluations", 2000), _WORDS, {"blind": True}),
    files=Files("Texts and fonts", (".txt", ".md", ".ttf", ".otf", ".ttc"), purpose="Make a cloud of a text's words"),
    takes_text=True,
    outputs={
        "png-out": Output("the finished cloud as a large PNG", {"cloud.png": "Finished cloud as PNG"}, (".png",)),
        "svg-out": Output("the finished cloud as SVG", {"cloud.svg": "Finished cloud as SVG"}, (".svg",)),
    },
    restarts=Restarts(tied_to_input=("skip",)),
)
MOSAIC = Descriptor(
    name="mosaic",
    engine="lab.engines.art.mosaic:Mosaic",
    view="lab.views.tabs.art.mosaic:MosaicCanvas",
    tab="Art",
    part="Mosaic",
    order=91,
    study=StudyDefaults(
        ("guided", [True, False]), ("steps", 100), ("medium", "grid", "detail"), {"blind": True}, score_name="error"
    ),
    files=Files("Photographs", _PHOTOS, takes_folders=True),
    outputs={
        "picture-out": Output(
            "the best so far at full size, as .png or .jpg", {"mosaic.png": "Full-size mosaic as PNG"}, _PHOTOS[:3]
        )
    },
)
