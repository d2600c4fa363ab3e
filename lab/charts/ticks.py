"""Where the ticks of an axis go."""

import math

_DIGITS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5))


def round_ticks(low: float, high: float, most: float) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, with at most `most` gaps between them."""
    least = (high - low) / most or 1.0
    power = 10.0 ** math.floor(math.log10(least))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def log_ticks(low: float, high: float, most: float) -> list[float]:
    """The same on a logarithmic axis. The ends and the ticks are all logarithms."""
    if high - low <= 0.7:
        return [math.log10(tick) for tick in round_ticks(10**low, 10**high, most)]
    stride = math.ceil((high - low) / most)
    digits = next((each for each in _DIGITS if len(each) * (high - low) < 1.3 * most), (1,))
    decades = range(stride * math.floor(low / stride), math.ceil(high) + 1, stride)
    return [tick for decade in decades for digit in digits if low <= (tick := decade + math.log10(digit)) <= high]
