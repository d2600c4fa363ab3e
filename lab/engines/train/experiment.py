from lab.engines.catalogue import OPTIMIZERS, TABLES, Descriptor, Files, Output, Restarts, StudyDefaults

_OF_CLASSES = ("class_weights", "threshold")
_OF_TABLE = ("column", "inputs", "ignore", "task", "objective", *_OF_CLASSES)
_OF_DATA = (*_OF_TABLE, "preparation", "probabilities", "least_rows", "group_copies")
_PROBLEM = ("data", "column", "inputs", "ignore", "task", "encoding", "objective", "folds", "protocol", "order")

TRAIN = Descriptor(
    name="train",
    engine="lab.engines.train.engine:Training",
    view="lab.views.tabs.train.network:TrainCanvas",
    tab="Training",
    part="Network",
    order=100,
    usual_steps=2000,
    study=StudyDefaults(OPTIMIZERS, ("evaluations", 20_000), _PROBLEM, {"optimizer": "random"}),
    files=Files(
        "Tables", (*TABLES, ".model"), if_in_view=(".txt",), purpose="Learn to predict one column from the others"
    ),
    takes_text=True,
    outputs={
        "model-out": Output(
            "the trained model, for `predict`. Unlike a saved run, it holds no row of the table",
            {"network.model": "Model that holds no row of the table"},
        )
    },
    restarts=Restarts(
        replaced_by_input=("data",),
        tied_to_input=_OF_TABLE,
        resets={"data": _OF_DATA, "column": _OF_CLASSES, "task": _OF_CLASSES},
    ),
    first_kernels=(
        "streams.*",
        "raster.*",
        "network.*",
        "painting.*",
        "optimizer.*",
        "space.*",
        "selection.plan_births",
        "variation.*",
        "colony.*",
        "swarm.*",
    ),
)
