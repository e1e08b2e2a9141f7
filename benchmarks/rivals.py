"""Builds and runs the programs in peers/, with the flags that Thence gives its own routines."""
import os
from pathlib import Path

from harness import EXAMPLES, HERE, PROGRAMS, Bench, Result, output_of

PACKAGES = {"starpu": ["starpu-1.3"], "mpi": ["ompi-c"]}
MPIRUN = ["mpirun", "-np", "2", "--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else []),
          *"--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo".split()]


def compile_once(output: Path, *words: object) -> Path:
    if not output.exists():
        output_of("gcc", "-O2", "-ffp-contract=off", "-o", output, *words)
    return output


def kernels(bench: Bench) -> Path:
    sources = [*(PROGRAMS / name for name in ("calls.c", "tiles.c", "bands.c")), EXAMPLES / "cg/poisson.c"]
    return compile_once(bench.scratch / "kernels.so", "-shared", "-fPIC", *sources, "-lopenblas", "-lm")


def command_for(bench: Bench, work: str, runtime: str) -> list[object]:
    if runtime == "dask":
        return ["/usr/bin/python3", HERE / "peers" / f"{work}_dask.py", kernels(bench)]
    flags = [flag for name in PACKAGES.get(runtime, [])
             for flag in output_of("pkg-config", "--cflags", "--libs", name).split()]
    program = compile_once(bench.scratch / f"{work}-{runtime}", HERE / "peers" / f"{work}-{runtime}.c",
                           kernels(bench), "-fopenmp" if runtime == "openmp" else "-pthread", *flags,
                           "-lopenblas", "-lm")
    return [*MPIRUN, program] if runtime == "mpi" else [program]


def run(bench: Bench, work: str, runtime: str, *arguments: object) -> Result:
    environment = {"OPENBLAS_NUM_THREADS": "1", "STARPU_NCPU": "2", "STARPU_SILENT": "1",
                   "STARPU_HOME": str(bench.scratch), "DASK_TEMPORARY_DIRECTORY": str(bench.scratch)}
    output = output_of(*command_for(bench, work, runtime), *arguments, environment=environment)
    return Result(*map(float, output.split()))
