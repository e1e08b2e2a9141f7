"""A matrix from one file to another, by Dask's array: arrays_dask.py rows|transposition INPUT OUTPUT MIB.

Its threads share one process, which is its fastest way on one machine. It maps both files, and
its chunks are a sixteenth of MIB. The time leaves out starting Python.
"""
import sys
import time

import numpy
from dask.array.core import from_array
from numpy.lib.format import open_memmap


def main() -> None:
    work, source, output = sys.argv[1:4]
    elements = int(sys.argv[4]) * 2**20 // 8 // 16
    start = time.monotonic()
    matrix = numpy.load(source, "r")
    chunks = (elements // len(matrix), -1) if work == "rows" else int(elements**0.5)
    array = from_array(matrix, chunks=chunks, name=False)  # type: ignore[no-untyped-call]
    target = open_memmap(output, "w+", matrix.dtype, matrix.shape)  # type: ignore[no-untyped-call]
    (2 * array + 1 if work == "rows" else array.T).store(target, lock=False, num_workers=2)
    print(time.monotonic() - start)


if __name__ == "__main__":
    main()
