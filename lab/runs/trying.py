"""Trying a set-up with the user's code, before it takes the place of a run that works."""

from lab.engines.driving import slices_of
from lab.runs.setup import Setup


def tried(setup: Setup) -> Setup:
    """It has been built, stepped and drawn once without an error. A slow function is left to its run."""
    engine = setup.build()
    if setup.settings.code_names() or engine.is_free_form:
        for _ in range(2 if setup.settings.code_names() else 1):  # operators have no part in the first step
            for _ in slices_of(engine):
                pass
        engine.frame(engine.viewport_type(64, 64))
    return setup
