"""Python routines, scripts and files."""
import os
import shutil
import subprocess
import sys
import time
from functools import partial

import numpy

import rivals
from harness import HERE, ONE_HOST, Bench, Result, output_of, require, run_watching_memory


GIB = 2**30
N_COMMANDS = 500


def python_calls(bench: Bench) -> None:
    counts = {"Thence": 500_000, "joblib": 500_000, "dask": 2_000}

    def time_each(name: str) -> Result:
        count = counts[name]
        result = (bench.thence("python-calls", ONE_HOST, n=count) if name == "Thence" else
                  Result(*map(float, output_of(sys.executable, HERE / "peers/calls_python.py", name,
                                               count).split())))
        require(result.answer == count * (count - 1) / 2, f"{name} gives {result.answer}")
        return Result(result.seconds / count, 0)

    seconds = bench.race({name: partial(time_each, name) for name in counts})
    print("  " + ", ".join(f"{name} {1 / each:,.0f} a second" for name, each in seconds.items()))
    bench.judge("empty Python calls, over Dask", seconds["dask"] / seconds["Thence"], at_least=200)
    bench.judge("empty Python calls, over joblib", seconds["joblib"] / seconds["Thence"], at_least=1)


def commands(bench: Bench) -> None:
    """Each writes one file. The time is from start to exit."""
    directory = bench.scratch / "commands"

    def time_command(command: list[str]) -> Result:
        (directory / "out").mkdir(parents=True)
        start = time.monotonic()
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
        seconds = time.monotonic() - start
        total = sum(int(file.read_text()) for file in (directory / "out").iterdir())
        shutil.rmtree(directory)
        return Result(seconds, total)

    seconds = bench.race({name: partial(time_command, command) for name, command in {
        "Thence": bench.command("commands", f"{ONE_HOST} --out out=out", n=N_COMMANDS),
        "xargs": ["bash", "-c", f"seq 0 {N_COMMANDS - 1} | xargs -P2 -I@ bash -c 'echo @ >out/@'"],
        "Snakemake": ["snakemake", "--cores=2", f"--snakefile={HERE}/peers/Snakefile", "--config",
                      f"n={N_COMMANDS}"],
    }.items()})
    print("  " + ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items()))
    bench.judge("500 commands, over xargs", seconds["Thence"] / seconds["xargs"], at_most=2)
    bench.judge("500 commands, times faster than Snakemake", seconds["Snakemake"] / seconds["Thence"],
                at_least=15)


def python_array(bench: Bench) -> None:
    path = bench.scratch / "ones.npy"
    numpy.save(path, numpy.ones(GIB // 8))
    outputs = bench.report("python-array", f"{ONE_HOST} --in a={path}")["outputs"]
    path.unlink()
    require(outputs["total"] == GIB // 8, f"the sum is {outputs['total']}")
    bench.judge("1 GiB into Python, the interpreter's own memory over that", outputs["megabytes"] / 1024,
                at_most=0.1)


def large_file(bench: Bench) -> None:
    path = bench.scratch / "large"
    with path.open("wb") as file:
        file.writelines([os.urandom(2**20)] * 1024)
    far = bench.pool({"a": "", "b": ""}, '<cost routine="file_size" host="a" value="never"/>')
    megabytes = []

    def send() -> Result:
        report, held = run_watching_memory(bench.command("file-sizes", f"{far} --in files={path}", calls=1))
        require(report["bytes_between_hosts"] >= GIB, f"{report['bytes_between_hosts']} bytes moved")
        megabytes.append(held)
        return Result(report["seconds"], 0)

    def read(calls: int) -> Result:
        result = bench.thence("file-sizes", f"{ONE_HOST} --in files={path}", calls=calls)
        return Result(result.seconds, result.answer / calls)

    seconds = bench.race({"Thence": send, "TCP": lambda: Result(
        rivals.run(bench, "transfer", "tcp", GIB // 2**15, 4096).seconds, 0)})
    bench.judge("a file of 1 GiB, rate over a bare socket's", seconds["TCP"] / seconds["Thence"],
                at_least=0.5, note=f"{seconds['Thence']:.2f} s")
    bench.judge("a file of 1 GiB, MiB of memory", max(megabytes), at_most=100)
    reading = bench.race({calls: partial(read, calls) for calls in (2, 500)})
    bench.judge("500 calls on one file of 1 GiB, over 2 calls", reading[500] / reading[2], at_most=2,
                noise=1, note=f"{reading[500]:.2f} s")
    path.unlink()


def many_files(bench: Bench) -> None:
    """The time is from start to exit."""
    def measure(count: int) -> Result:
        start = time.monotonic()
        result = bench.thence("file-sizes", f"{ONE_HOST} --in files={bench.scratch}/{count}/*", calls=count)
        return Result(time.monotonic() - start, result.answer / count)

    counts = 10_000, 100_000
    for count in counts:
        (bench.scratch / str(count)).mkdir()
        for i in range(count):
            (bench.scratch / f"{count}/{i}").write_text(f"{i:06}\n")
    seconds = bench.race({count: partial(measure, count) for count in counts})
    bench.judge("100,000 files over 10,000", seconds[100_000] / seconds[10_000], at_most=12,
                note=f"{seconds[100_000]:.2f} s")
