from typing import Any

from lab.core.settings import Settings, setting


def _for(topic: str, default: Any, label: str, help: str, **details: Any) -> Any:
    return setting(default, label, help=help, shown_if={"topic": (topic,)}, **{"live": True, **details})


class LessonSettings(Settings):
    topic: str = setting(
        "sine",
        "Lesson",
        choices={"sine": "A GA on eight bits", "selection": "Four selections", "elitism": "Elitism on and off"},
        help="What is shown",
    )
    flip: float = _for("sine", 0.01, "Flip", "The chance that a child's bit flips", low=0, high=0.5)
    scores: str = _for(
        "selection",
        "even",
        "Scores",
        "How the twelve members' scores are spread",
        choices={"even": "Evenly spread", "star": "One far ahead", "close": "All close together"},
    )
    rounds: int = _for("selection", 2, "Rounds", "Challengers in each tournament", low=0, high=10)
    truncation: float = _for(
        "selection", 1 / 3, "Survivors", "The share of the best that truncation keeps", low=0, high=1
    )
    epsilon: float = _for("selection", 0.0, "Exploration (ε)", "The chance that a pick is blind", low=0, high=1)
    elitism: int = _for("elitism", 2, "Elites", "How many of the best pass on unchanged, where any do", low=1, high=10)
    mutation: float = _for("elitism", 0.25, "Mutation size", "The noise added to a mutant's genes", low=0, high=1)
