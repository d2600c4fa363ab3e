"""Notes from code that has no result to put them in, such as the check of a setting."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def taking_notes() -> Iterator[list[str]]:
    """Gives the notes that this thread adds meanwhile."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def add_note(sentence: str) -> None:
    if (notes := _notes.get()) is not None and sentence not in notes:
        notes.append(sentence)
