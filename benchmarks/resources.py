"""Calls of several cores, and arrays that are larger than the hosts' memory."""
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy

from harness import HERE, TWO_HOSTS, Bench, Result, output_of, require, run_watching_memory

SIDE = 16384
CAP_MIB = 128


def mixed_cores(bench: Bench) -> None:
    trace = bench.scratch / "trace"
    bench.report("widths", f"--slots 8 --trace {trace}")
    summary = json.loads(output_of(bench.build / "thence", "trace", "summary", trace, "--json"))
    bench.judge("calls of 1, 2 and 4 cores, share of 8 slots busy", summary["speedup"] / 8, at_least=0.9)


def write_matrix(path: Path) -> None:
    """It has 2 GiB."""
    matrix = numpy.lib.format.open_memmap(path, "w+", float, (SIDE, SIDE))  # type: ignore[no-untyped-call]
    for row in range(SIDE):
        matrix[row] = numpy.arange(SIDE) % 1009 + 3 * row


def timed(action: Callable[[], object], output: Path, is_right: Callable[[int], bool]) -> Result:
    """The time is from start to exit."""
    start = time.monotonic()
    action()
    seconds = time.monotonic() - start
    require(all(map(is_right, range(0, SIDE, 997))), f"{output} is wrong")
    output.unlink()
    return Result(seconds, 0)


def compare(bench: Bench, program: str, variable: str, wanted: Callable[[Path, int], object]) -> None:
    source, output = bench.scratch / "a.npy", bench.scratch / "b.npy"
    command = bench.command(program, f"{TWO_HOSTS} --memory {CAP_MIB}M --in a={source} --out {variable}={output}")

    def is_right(row: int) -> bool:
        return bool((numpy.load(output, "r")[row] == wanted(source, row)).all())

    def dask() -> Result:
        seconds = output_of(sys.executable, HERE / "peers/arrays_dask.py", program, source, output, CAP_MIB)
        timed(lambda: None, output, is_right)
        return Result(float(seconds), 0)

    write_matrix(source)
    megabytes = run_watching_memory(command)[1]
    output.unlink()
    seconds = bench.race({
        "Thence": lambda: timed(lambda: output_of(*command), output, is_right),
        "cp": lambda: timed(lambda: subprocess.run(["cp", "--reflink=never", source, output], check=True), output,
                            lambda row: True),
        "Dask": dask})
    source.unlink()
    print("  " + ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items()))
    bench.judge("2 GiB, MiB in all processes", megabytes, at_most=400)
    bench.judge("2 GiB, times faster than Dask", seconds["Dask"] / seconds["Thence"], at_least=1)
    if program == "rows":
        bench.judge("2 GiB, time over cp's", seconds["Thence"] / seconds["cp"], at_most=2, noise=0.5)


def rows(bench: Bench) -> None:
    compare(bench, "rows", "a", lambda source, row: 2 * numpy.load(source, "r")[row] + 1)


def transposition(bench: Bench) -> None:
    compare(bench, "transposition", "t", lambda source, row: row % 1009 + 3 * numpy.arange(SIDE))
