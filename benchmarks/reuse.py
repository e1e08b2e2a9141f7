"""Runs with a cache of results."""
import json
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import HERE, ONE_HOST, Bench, Result, require

N_COMMANDS = 500


def time_command(command: list[str], directory: Path) -> tuple[float, str]:
    start = time.monotonic()
    output = subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout
    return time.monotonic() - start, output


def finished_sweep(bench: Bench) -> None:
    """The time is from start to exit. Thence writes all the files again."""
    commands = {
        "Thence": bench.command("commands", f"{ONE_HOST} --cache kept --out out=out", n=N_COMMANDS),
        "Snakemake": ["snakemake", "--cores=2", f"--snakefile={HERE}/peers/Snakefile", "--config",
                      f"n={N_COMMANDS}"],
    }

    def run(name: str) -> Result:
        directory = bench.scratch / name
        directory.mkdir(exist_ok=True)
        seconds = time_command(commands[name], directory)[0]
        return Result(seconds, sum(int(file.read_text()) for file in (directory / "out").glob("[!.]*")))

    for name in commands:
        run(name)
    seconds = bench.race({name: partial(run, name) for name in commands})
    bench.judge("500 finished commands, times faster than Snakemake",
                seconds["Snakemake"] / seconds["Thence"], at_least=10,
                note=f"{seconds['Thence']:.3f} s against {seconds['Snakemake']:.2f} s")


def run_naps(bench: Bench, options: str, count: int, n_reused: int) -> Result:
    seconds, output = time_command(bench.command("naps", options, n=count), bench.scratch)
    report = json.loads(output)
    require(report["reused"] == n_reused and report["outputs"]["total"] == count * (count + 1) / 2, output)
    return Result(seconds, 0)


def first_run(bench: Bench) -> None:
    """The time is from start to exit."""
    def keeping() -> Result:
        shutil.rmtree(bench.scratch / "first", ignore_errors=True)
        return run_naps(bench, f"{ONE_HOST} --cache first", 200, 0)

    keeping()
    seconds = bench.race({"cache": keeping, "none": partial(run_naps, bench, ONE_HOST, 200, 0)})
    bench.judge("calls of 20 ms, with a new cache over none", seconds["cache"] / seconds["none"],
                at_most=1.05)


def many_kept(bench: Bench) -> None:
    counts = 10_000, 100_000
    for count in counts:
        run_naps(bench, f"--slots 200 --cache kept-{count}", count, 0)
    seconds = bench.race({count: partial(run_naps, bench, f"{ONE_HOST} --cache kept-{count}", count, count)
                          for count in counts})
    bench.judge("100,000 kept calls over 10,000", seconds[100_000] / seconds[10_000], at_most=12,
                note=f"{seconds[100_000]:.2f} s")
