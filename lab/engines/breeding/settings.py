"""What the settings of every steered breeder have."""

from typing import Any

from lab.core.settings import setting


def wildness_setting() -> Any:
    return setting(
        0.35,
        "Close or wild",
        low=0,
        high=1,
        live=True,
        shown_if={"screening": (True,)},
        help="From close relatives of your picks, at 0, to wild ones, at 1",
    )
