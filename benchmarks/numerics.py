"""Programs with large arrays."""
import json
from functools import partial

import rivals
from harness import EXAMPLES, ONE_HOST, TWO_HOSTS, Bench, Result, output_of, require, run_watching_memory

N = 4096
TILES = [256, 512]
SWEEPS = 60


def show(seconds: dict[str, float]) -> None:
    print(" ", ", ".join(f"{name} {time:.3f} s" for name, time in seconds.items()))


def cholesky(bench: Bench) -> None:
    by_tile = [bench.race({"one host": partial(bench.thence, "cholesky", ONE_HOST, n=N, b=tile),
                           "two hosts": partial(bench.thence, "cholesky", TWO_HOSTS, n=N, b=tile),
                           "StarPU": partial(rivals.run, bench, "cholesky", "starpu", N, tile),
                           "OpenMP": partial(rivals.run, bench, "cholesky", "openmp", N, tile)})
               for tile in TILES]
    seconds = {name: min(times[name] for times in by_tile) for name in by_tile[0]}
    show(seconds)
    for pool, target in ("one host", 1), ("two hosts", 1.1):
        bench.judge(f"Cholesky, {pool}, over the better peer",
                    seconds[pool] / min(seconds["StarPU"], seconds["OpenMP"]), at_most=target)


def heat(bench: Bench) -> None:
    moved = []

    def with_thence() -> Result:
        report = bench.report("heat", TWO_HOSTS, n=N, sweeps=SWEEPS)
        moved.append(report["bytes_between_hosts"])
        return Result(report["seconds"], report["outputs"]["total"])

    seconds = bench.race({"Thence": with_thence, "MPI": partial(rivals.run, bench, "heat", "mpi", N, SWEEPS)})
    show(seconds)
    bench.judge("heat, over MPI", seconds["Thence"] / seconds["MPI"], at_most=1.1)
    bench.judge("heat, bytes moved over those of the halos", max(moved) / (SWEEPS * 2 * N * 8), at_most=1)


def conjugate_gradients(bench: Bench) -> None:
    """The example as it is, with a band for each host. The larger grid stops early."""
    def with_thence(m: int, tolerance: float) -> Result:
        report = json.loads(output_of(bench.build / "thence", "run", EXAMPLES / "cg/cg.thence", "--json",
                                      *TWO_HOSTS.split(), f"--set=m={m}", f"--set=band={m // 2}",
                                      f"--set=tolerance={tolerance}", "--set=limit=10000"))
        return Result(report["seconds"], report["outputs"]["centre"])

    for m, tolerance in (256, 1e-8), (1024, 0.9):
        seconds = bench.race({"Thence": partial(with_thence, m, tolerance),
                              "MPI": partial(rivals.run, bench, "cg", "mpi", m, tolerance)}, 1e-9)
        show(seconds)
        bench.judge(f"{m} by {m}, over MPI", seconds["Thence"] / seconds["MPI"], at_most=1.1)


def rows_then_columns(bench: Bench) -> None:
    n = 1500
    seconds = bench.race({name: partial(bench.thence, "rows-then-columns", TWO_HOSTS, n=n, block=block)
                          for name, block in [("singly", 1), ("in blocks of 50", 50)]})
    show(seconds)
    bench.judge("singly, over blocks of 50", seconds["singly"] / seconds["in blocks of 50"], at_most=4)
    _, mebibytes = run_watching_memory(bench.command("rows-then-columns", TWO_HOSTS, n=n, block=1), 0.002)
    bench.judge("memory of all processes, over the matrix's", mebibytes * 2**20 / (8 * n * n), at_most=5)


def time_transfer(bench: Bench, pool: str, rows: int) -> Result:
    """From the end of the call that makes the array to the start of the one that reads it."""
    report, table = bench.traced("transfer", pool, rows=rows, n=N)
    make, add = (row for row in table if row["kind"] == "call")
    require(report["bytes_between_hosts"] == 2**30, f"{report['bytes_between_hosts']} bytes moved")
    return Result(float(add["start"]) - float(make["end"]), report["outputs"]["total"])


def transfer(bench: Bench) -> None:
    rows = 2**30 // (8 * N)
    pool = bench.pool({"a": "", "b": ""}, '<cost routine="make_band" host="b" value="never"/>'
                                          '<cost routine="add_band" host="a" value="never"/>')
    seconds = bench.race({"Thence": partial(time_transfer, bench, pool, rows),
                          "TCP": partial(rivals.run, bench, "transfer", "tcp", rows, N)})
    show(seconds)
    bench.judge("1 GiB, rate over a bare socket's", seconds["TCP"] / seconds["Thence"], at_least=0.6)
