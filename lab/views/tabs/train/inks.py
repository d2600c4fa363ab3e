"""Each trainer's colour, the same in every picture and plot."""

INKS = {"grow": "accent", "ga": "pink", "pso": "violet", "aco": "olive", "cma": "blue", "random": "faint"}
