"""What the user is told when something is wrong."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches


class LabError(ValueError):
    """Bad input. The message names the cause and is fit to show as it is."""


class LabWarning(UserWarning):
    """Input that was accepted after a change the user should hear of."""


def unknown(kind: str, name: str, known: Iterable[str], *, otherwise: str = "") -> LabError:
    """An error for a name that does not exist, with the nearest one that does."""
    known = list(known)
    nearest = get_close_matches(name.lower(), known, n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else otherwise or f"Choose from: {', '.join(known)}."
    return LabError(f"There is no {kind} called {excerpt(name)}. {advice}")


def excerpt(value: object, limit: int = 40) -> str:
    """A user's value, quoted and short enough for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listing(items: Iterable[object], most: int = 8, *, quoted: bool = True) -> str:
    """Such as "'a', 'b' and 3 more"."""
    items = list(items)
    words = [excerpt(item) if quoted else str(item) for item in items[: most if len(items) <= most else most - 1]]
    if len(items) > most:
        words.append(f"{len(items) - len(words):,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def explain(error: Exception) -> str:
    """What to tell the user. A fault of ours is also printed in full."""
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Make the run smaller, or close other programs."
    traceback.print_exception(error)
    return f"This failed ({type(error).__name__}: {error}). Starting again may help."
