"""The Python routines of the benchmarks of workflows."""
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def same(i: int) -> int:
    return i


def own_megabytes(a: NDArray[np.float64]) -> tuple[float, float]:
    """The memory that the interpreter shares with no other process, once it has read all of the array."""
    total = float(a.sum())
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return total, int(fields["RssAnon"].split()[0]) / 1024
