"""Machine code. No other package imports Numba or llvmlite, whose private parts change between releases."""
