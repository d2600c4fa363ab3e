"""Large imports at the start of a process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Imports make many objects and no garbage. Looking through them would delay the start, and later a click."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
