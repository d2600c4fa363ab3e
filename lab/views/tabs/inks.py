"""Each optimiser's colour and each class's, the same in every picture and plot."""

from lab.core.colours import CLASS_INKS
from lab.core.settings import OWN, CodeName, choice_of

INKS = {
    "grow": "accent",
    "ga": "pink",
    "pso": "violet",
    "aco": "olive",
    "cma": "blue",
    "random": "faint",
    OWN: "orange",
}


def method_ink(method: str) -> str:
    return INKS[choice_of(method)]


def short_name(method: str) -> str:
    return method.name if isinstance(method, CodeName) else "Random" if method == "random" else method.upper()


def class_ink(number: int) -> str:
    return CLASS_INKS[number % len(CLASS_INKS)]
