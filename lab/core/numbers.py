"""Numbers as people type them."""

import re

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")


def is_ambiguous(text: str) -> bool:
    """Whether its one comma could mark either thousands or decimals."""
    return text.count(",") == 1 and _GROUPED.fullmatch(text) is not None


def plain_number(text: str, *, whole: bool) -> str:
    """Text that `float` reads, without commas for thousands or decimals. What is ambiguous stays, so `float` fails."""
    text = text.strip().replace("\u2212", "-")
    if _GROUPED.fullmatch(text):
        return text if is_ambiguous(text) and not whole else text.replace(",", "")
    return text.replace(",", ".")


def describe_range(low: float, high: float, *, whole: bool) -> str:
    return f"a {'whole ' if whole else ''}number from {low:,.15g} to {high:,.15g}"


def short_number(value: float) -> str:
    """A length or a score for people to read: whole if it is, and otherwise to about six figures."""
    return f"{value:,.0f}" if value % 1 == 0 or abs(value) >= 1e5 else f"{value:,.6g}"
