from cases.case import OF_SEARCH, Case, Effect
from lab.engines.interventions import Adjust


def _answers(training):
    return training.result()["confusion"]


TRAIN = Case(
    "train",
    {"optimizer": "race"},
    [Adjust(changes={"inertia": 0.7, "mutation": 0.3, "spread": 0.5})],
    small={"optimizer": "pso", "population": 20},
    effects=OF_SEARCH
    | {
        "class_weights": Effect(value="versicolor=50", shows_in=_answers),
        "threshold": Effect({"data": "titanic"}, 0.9, shows_in=_answers),
        "probabilities": Effect(shows_in=lambda training: training.model().description),
    },
    long_step=({"optimizer": "ga", "population": 20_000}, 4),
)
