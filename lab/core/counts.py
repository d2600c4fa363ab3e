"""Whole numbers that can be astronomically large."""

import re
from decimal import Decimal

from lab.core.errors import LabError, excerpt
from lab.core.numbers import plain_number


def short_count(count: int, digits: int = 10) -> str:
    """In full up to so many digits, and rounded beyond."""
    return f"{count:,}" if count < 10**digits else f"{Decimal(count):.3e}".replace("e+", "e")


def read_count(text: str) -> int:
    """As people type it: 23,314 or 2^20 or 1e9."""
    plain = plain_number("".join(text.split()), whole=True).lower()
    if power := re.fullmatch(r"(\d{1,9})(?:\^|\*\*)(\d{1,3})", plain, re.ASCII):
        return int(int(power[1]) ** int(power[2]))
    is_number = re.fullmatch(r"\d{1,200}|\d{1,200}(\.\d{1,200})?e\+?\d{1,3}", plain, re.ASCII)
    if is_number and (number := Decimal(plain)) == number.to_integral_value():
        return int(number)
    raise LabError(f"{excerpt(text)} is not a whole number such as 23,314 or 2^20 or 1e9.")
