"""Calls of several cores, and arrays that are larger than the hosts' memory."""
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy

from harness import HERE, TWO_HOSTS, Bench, Result, output_of, require, run_watching_memory

SIDE = 16384
CAP_MIB = 128
TOTAL_MIB = 400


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


@contextmanager
def memory_cap() -> Iterator[list[str]]:
    """The words that put a command, with its share of the disk's cache, under the cap. It needs root."""
    old = re.search(r":memory:(.*)", Path("/proc/self/cgroup").read_text())
    group = Path(f"/sys/fs/cgroup/memory{old[1]}" if old else "/sys/fs/cgroup", "thence-benchmark")
    group.mkdir()
    try:
        (group / ("memory.limit_in_bytes" if old else "memory.max")).write_text(f"{TOTAL_MIB}M")
        yield ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(group)]
    finally:
        group.rmdir()


def compare(bench: Bench, program: str, variable: str, wanted: Callable[[Path, int], object]) -> None:
    source, output = bench.scratch / "a.npy", bench.scratch / "b.npy"
    command = bench.command(
        program, f"{TWO_HOSTS} --memory {CAP_MIB}M --in a={source} --out {variable}={output}")

    def is_right(row: int) -> bool:
        return bool((numpy.load(output, "r")[row] == wanted(source, row)).all())

    def thence(*cap: str) -> Result:
        return timed(lambda: output_of(*cap, *command), output, is_right)

    def dask(*cap: str) -> Result:
        peer = HERE / "peers/arrays_dask.py"
        seconds = output_of(*cap, sys.executable, peer, program, source, output, CAP_MIB)
        return Result(float(seconds), timed(lambda: None, output, is_right).answer)

    def copy() -> Result:
        return timed(lambda: output_of("cp", "--reflink=never", source, output), output, lambda row: True)

    write_matrix(source)
    bench.judge("2 GiB, MiB in all processes", run_watching_memory(command)[1], at_most=TOTAL_MIB)
    output.unlink()
    seconds = bench.race({"Thence": thence, "Dask": dask} | ({"cp": copy} if program == "rows" else {}))
    print("  " + ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items()))
    bench.judge("2 GiB, times faster than Dask with no cap", seconds["Dask"] / seconds["Thence"], at_least=1,
                noise=0.3)
    if program == "rows":
        bench.judge("2 GiB, time over cp's", seconds["Thence"] / seconds["cp"], at_most=2, noise=0.5)
    elif os.geteuid() == 0:
        with memory_cap() as cap:
            ours, theirs = thence(*cap).seconds, dask(*cap).seconds
        bench.judge("2 GiB, times faster than Dask under one cap", theirs / ours, at_least=1, noise=2,
                    note=f"{ours:.1f} s against {theirs:.1f} s")
    source.unlink()


def rows(bench: Bench) -> None:
    compare(bench, "rows", "a", lambda source, row: 2 * numpy.load(source, "r")[row] + 1)


def transposition(bench: Bench) -> None:
    compare(bench, "transposition", "t", lambda source, row: row % 1009 + 3 * numpy.arange(SIDE))
