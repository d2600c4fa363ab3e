from typing import Self

from pydantic import model_validator

from lab.core.settings import setting
from lab.search.settings import OPTIMIZERS, SEARCHING, SearchSettings, racers, rival_setting

TRAINERS = {"grow": "Least squares", **OPTIMIZERS}
MAX_FOLDS = 10
# What is known of a text value with fewer rows would say too much about each of them.
LEAST_ROWS_A_LEVEL = 3


class TrainSettings(SearchSettings):
    optimizer: str = setting(
        "grow",
        "Trainer",
        choices=TRAINERS | {"race": "GA, PSO and ACO"},
        code="optimiser",
        help="Least squares adds units and solves for their weights; the others search for every weight",
    )
    rival: str = rival_setting()
    data: str = setting(
        "iris",
        "Data",
        choices={"iris": "Iris flowers", "titanic": "Titanic passengers", "wave": "A noisy wave"},
        help="The built-in table",
    )
    units: int = setting(
        0,
        "RBF units",
        low=0,
        high=512,
        zero_means="automatic",
        help="How many Gaussian units. With 0, least squares finds the best number, and the other trainers have 5",
    )
    folds: int = setting(
        0,
        "Folds",
        low=0,
        high=MAX_FOLDS,
        zero_means="none",
        help="Cross-validate: grade on each of so many parts in turn",
    )
    order: str = setting(
        "shuffled",
        "Rows held out",
        choices={"shuffled": "At random", "time": "In time order"},
        help="In time order, a network is validated and graded only on rows later than those that it learnt from",
    )
    class_weights: str = setting(
        "",
        "Class weights",
        live=True,
        help="What missing each class costs: balanced, or such as ill=5, well=1. By default all cost the same",
    )
    threshold: float = setting(
        0.0,
        "Threshold",
        low=0,
        high=0.999,
        live=True,
        folded=True,
        zero_means="automatic",
        help="With two classes, the probability above which the positive one is named. It overrides class weights",
    )
    protocol: str = setting(
        "usual",
        "Validation",
        choices={
            "usual": "Automatic",
            "honest": "A fifth of the rows",
            "all": "No rows",
            "book": "The book's: optimistic",
        },
        help="Which rows decide when to stop. Usually a fifth is held out, except of the built-in iris without folds",
    )
    column: str = setting("", "Outcome", folded=True, help="The name or number of the column to predict")
    inputs: str = setting(
        "", "Inputs", folded=True, help="The columns to predict from, between commas; by default all but ids and names"
    )
    ignore: str = setting("", "Ignore", folded=True, help="Columns to leave out, between commas")
    task: str = setting(
        "usual",
        "Task",
        choices={"usual": "By the outcome", "classify": "Classify", "regress": "Predict a number"},
        folded=True,
        help="Usually text, and numbers with up to three values, are classes",
    )
    encoding: str = setting(
        "one-of-n",
        "Encoding",
        choices={"one-of-n": "One of n", "equilateral": "Equilateral"},
        folded=True,
        help="The outputs for three or more classes. Two classes have one output",
    )
    preparation: str = setting(
        "full",
        "Preparation",
        choices={"full": "Full", "basic": "Basic"},
        folded=True,
        help="Basic only scales numbers and flags the 30 commonest values of a text, as for the built-in data",
    )
    least_rows: int = setting(
        LEAST_ROWS_A_LEVEL,
        "Rows a text value",
        low=2,
        high=1000,
        folded=True,
        help=f"Text with fewer rows is pooled as unknown. A saved model lists none with under {LEAST_ROWS_A_LEVEL}",
    )
    group_copies: bool = setting(
        True,
        "Count copies once",
        folded=True,
        help="Count a row and its exact copies as one, so that no network is graded on a row that it has learnt",
    )
    probabilities: bool = setting(
        True, "Probabilities", live=True, folded=True, help="Give each class's probability in predictions"
    )
    features: str = setting(
        "better",
        "Titanic features",
        choices={"better": "Better ones", "book": "The book's 13", "plain": "Plain columns"},
        folded=True,
        help="What is made of a passenger list's columns",
    )
    search_units: bool = setting(
        False,
        "Search the units",
        folded=True,
        shown_if=SEARCHING,
        help="Train 1 to 10 units three times each, and keep the number that does best on the held-out rows",
    )
    objective: str = setting(
        "error",
        "Score",
        choices={"error": "Squared error", "misses": "Share wrong"},
        folded=True,
        shown_if=SEARCHING,
        help="What the trainer minimises. The share wrong is for two classes",
    )
    smoothing: bool = setting(
        True,
        "Smoothing",
        shown_if={"optimizer": ("grow",)},
        help="Hold the weights small, as far as that predicts better",
    )

    @property
    def optimizers(self) -> list[str]:
        return racers(self.optimizer, ("ga", "pso", "aco"), self.rival)

    @model_validator(mode="after")
    def _check_folds(self) -> Self:
        if self.folds == 1:
            raise ValueError("Cross-validation needs at least 2 folds.")
        if self.optimizer == "race" and (self.folds or self.protocol == "book"):
            raise ValueError("Folds are trained by one trainer, so choose one in place of the race.")
        if self.order == "time" and self.protocol == "book":
            raise ValueError("The book's protocol shuffles its folds, so it cannot go in time order.")
        return self

    def giving_way(self, name: str, value: object) -> dict[str, object]:
        changes: dict[str, object] = {"folds": 2} if (name, value) == ("folds", 1) else {}
        if self.optimizer == "race" and (name == "folds" or value == "book"):
            changes["optimizer"] = "pso"
        return changes
