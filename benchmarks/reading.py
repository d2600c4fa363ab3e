"""Reading a large CSV file, beside pandas."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.timing import of_three

ROWS = 1_000_000
# Each reading has a process of its own, which has read a small file first so that no import is counted.
_CHILD = """
import json, sys, time
from pathlib import Path
from benchmarks.capped import peak_megabytes, resident_megabytes
reader, small, large, keywords = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), json.loads(sys.argv[4])
if reader == "pandas":
    import pandas, pyarrow
    # One thread each. From 3.1 on, pandas reads a large file on all cores.
    pyarrow.set_cpu_count(1)
    if hasattr(pandas.options.mode, "max_threads"):
        pandas.options.mode.max_threads = 1
    read = lambda path: pandas.read_csv(path, **keywords)
else:
    from lab.formats.datasets import read_table as read
read(small)
before, began = resident_megabytes(), time.perf_counter()
rows = len(read(large))
print(json.dumps([time.perf_counter() - began, peak_megabytes() - before, rows]))
"""


def tables(rng, count):
    def fixed(digits, scale=100):
        return [f"{value:.{digits}f}" for value in rng.normal(0, scale, count)]

    def chosen(words):
        return rng.choice(words, count).tolist()

    def gappy(cells):
        return ["" if is_gap else cell for cell, is_gap in zip(cells, rng.random(count) < 0.05, strict=True)]

    moments = np.datetime64("2019-01-01T00:00:00") + np.sort(rng.integers(0, 10**8, count))
    stamps = [text.replace("T", " ") for text in moments.astype(str)]
    zones = [f"Zone {number} north" for number in range(200)]
    return {
        "Six columns of numbers": ([fixed(4) for _ in range(6)], ",", {}),
        "Four of full precision": ([list(map(repr, rng.normal(size=count).tolist())) for _ in range(4)], ",", {}),
        "Eight of whole numbers": ([list(map(str, rng.integers(0, 9999, count))) for _ in range(8)], ",", {}),
        "Dates, numbers with gaps, and categories": (
            [stamps, gappy(fixed(2)), fixed(1, 5), gappy(chosen(zones)), chosen(["cash", "credit card"])],
            ",",
            {"parse_dates": [0]},
        ),
        "Semicolons, decimal commas and accents": (
            [*([cell.replace(".", ",") for cell in fixed(3)] for _ in range(4)), chosen(["Zürich", "Genève", "Bern"])],
            ";",
            {"sep": ";", "decimal": ","},
        ),
        "Spaces, as NumPy writes them": ([fixed(6) for _ in range(4)], " ", {"sep": r"\s+"}),
        "A different name in each row": (
            [[f"customer-{number}" for number in rng.permutation(count)], fixed(2), fixed(2), fixed(3)],
            ",",
            {},
        ),
    }


def write(path, columns, separator, count):
    with path.open("w", encoding="utf-8") as file:
        print(*(f"c{number}" for number in range(len(columns))), sep=separator, file=file)
        file.writelines(separator.join(row) + "\n" for row in zip(*(each[:count] for each in columns), strict=True))


def _measured(reader, small, large, keywords, peaks):
    command = [sys.executable, "-c", _CHILD, reader, small, large, json.dumps(keywords)]
    seconds, peak, rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert rows == ROWS
    peaks.append(peak)
    return seconds


def beside_pandas(options):
    yield (
        "1,000,000 rows",
        "File, MB",
        "Nature Lab, s",
        "pandas, s",
        "Time over pandas's",
        "Memory over the file's size",
    )
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        for name, (columns, separator, keywords) in tables(np.random.default_rng(options.first_seed), ROWS).items():
            write(small, columns, separator, 100)
            write(large, columns, separator, ROWS)
            peaks = []
            ours, theirs = of_three(
                partial(_measured, "lab", small, large, {}, peaks),
                partial(_measured, "pandas", small, large, keywords, []),
            )
            size = large.stat().st_size / 2**20
            ratios.append((ours / theirs, max(peaks) / size))
            yield name, f"{size:.0f}", f"{ours:.2f}", f"{theirs:.2f}", *(f"{ratio:.1f}" for ratio in ratios[-1])
    for name, summary in (("Geometric mean", geometric_mean), ("Worst", max)):
        yield name, "", "", "", *(f"{summary(each):.1f}" for each in zip(*ratios, strict=True))
