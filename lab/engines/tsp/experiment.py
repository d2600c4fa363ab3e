from lab.engines.catalogue import TABLES, Descriptor, Files, Output, Restarts, StudyDefaults

_POINTS = (".gpx", ".kml", ".kmz", ".geojson", ".json")
_OF_MAP = ("home", "end", "optimum")

TSP = Descriptor(
    name="tsp",
    engine="lab.engines.tsp.engine:Routes",
    view="lab.views.tabs.tsp.canvas:RouteCanvas",
    tab="TSP",
    order=30,
    usual_steps=20_000,
    study=StudyDefaults(
        ("solver", ["eax", "lk", "mmas", "ants"]),
        ("seconds", 0.25),
        ("map", "cities", "aspect", "route", "home", "end"),
        {"solver": "random"},
        score_name="length",
    ),
    files=Files(
        "Maps and tours",
        (".tsp", ".atsp", ".tour", *_POINTS, *TABLES),
        if_in_view=(".txt",),
        purpose="Find the shortest route through places",
    ),
    outputs={
        "sheet-out": Output(
            "write a page to print, with the stops and links to a phone's map",
            {"route.html": "Route as a sheet to print"},
            (".html", ".htm"),
        ),
        "gpx-out": Output("write the route as GPX, for a satnav", {"route.gpx": "Route as GPX"}, (".gpx",)),
        "kml-out": Output("write the route as KML", {"route.kml": "Route as KML"}, (".kml",)),
        "links-out": Output(
            "write links that open the legs in a phone's map", {"route.txt": "Links to a phone's map"}, (".txt",)
        ),
        "tour-out": Output(
            "write the route as a TSPLIB .tour file", {"route.tour": "Route as a TSPLIB tour"}, (".tour",)
        ),
        "csv-out": Output(
            "write the route's stops and legs as CSV", {"route.csv": "Route's stops and legs as CSV"}, (".csv",)
        ),
        "geojson-out": Output(
            "write the route as GeoJSON, if the map has latitudes and longitudes",
            {"route.geojson": "Route as GeoJSON"},
            (".geojson", ".json"),
        ),
    },
    restarts=Restarts(
        replaced_by_input=("map", "cities", "aspect"),
        tied_to_input=_OF_MAP,
        resets={"map": _OF_MAP, "cities": _OF_MAP, "route": ("optimum", "end")},
    ),
    first_kernels=(
        "streams.*",
        "raster.*",
        "distances.*",
        "neighbours.*",
        "building._new_fragments",
        "building._join_on",
        "moves.*",
    ),
)
