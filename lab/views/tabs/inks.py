"""Each optimiser's colour and each class's, the same in every picture and plot."""

from lab.core.colours import CLASS_INKS

INKS = {"grow": "accent", "ga": "pink", "pso": "violet", "aco": "olive", "cma": "blue", "random": "faint"}


def class_ink(number: int) -> str:
    return CLASS_INKS[number % len(CLASS_INKS)]
