"""Thence against itself: the speed-up of two slots, and what a trace, a probe and recovery cost."""
import json
from functools import partial

from harness import HERE, ONE_HOST, TWO_HOSTS, Bench, Result, output_of


def steps_per_second(bench: Bench) -> float:
    steps = 200_000_000
    return steps / min(bench.thence("calls", "--serial", calls=1, steps=steps).seconds for _ in range(3))


def speed_up(bench: Bench) -> None:
    steps = round(steps_per_second(bench) * 1e-3)
    seconds = bench.race({pool: partial(bench.thence, "calls", pool, calls=2000, steps=steps)
                          for pool in ("--serial", ONE_HOST, TWO_HOSTS)})
    for pool in ONE_HOST, TWO_HOSTS:
        bench.judge(f"calls of 1 ms, {pool}, speed-up", seconds["--serial"] / seconds[pool], at_least=1.8)


def trace_cost(bench: Bench) -> None:
    steps = round(steps_per_second(bench) * 100e-6)
    for pool in ONE_HOST, TWO_HOSTS:
        traced = f"{pool} --trace {bench.scratch / 'trace'}"
        seconds = bench.race({options: partial(bench.thence, "calls", options, calls=20_000, steps=steps)
                              for options in (pool, traced)})
        bench.judge(f"calls of 100 µs, {pool}, traced over plain", seconds[traced] / seconds[pool],
                    at_most=1.05)


def probe_cost(bench: Bench) -> None:
    """The heat example, with the sweeps of its default plate, which are very short, and of a larger one."""
    def run(options: str) -> Result:
        program = HERE.parent / "examples/heat/heat.thence"
        report = json.loads(output_of(bench.build / "thence", "run", program,
                                      "--json", "--trace", bench.scratch / "trace", *options.split()))
        return Result(report["seconds"], report["outputs"]["centre"])

    plates = {"47²": "--set tolerance=1e-13", "512²": "--set n=512 --set band=128 --set tolerance=0.01"}
    probe = "--probe relax:new"
    for plate, values in plates.items():
        for pool in ONE_HOST, TWO_HOSTS:
            seconds = bench.race({extra: partial(run, f"{pool} {values} {extra}") for extra in ("", probe)})
            bench.judge(f"heat, {plate}, {pool}, probed over traced", seconds[probe] / seconds[""],
                        at_most=1.05)


def recovery_cost(bench: Bench) -> None:
    """Each runs long enough for several snapshots."""
    programs: dict[str, tuple[str, dict[str, int]]] = {
        "calls of 2 ms": ("calls", {"calls": 5000, "steps": round(steps_per_second(bench) * 2e-3)}),
        "empty calls": ("calls", {"calls": 6_000_000, "steps": 0}),
        "heat": ("heat", {"n": 1024, "sweeps": 12_000}),
    }
    ways = {"unready": "--no-recovery", "ready": "", "checkpointed": f"--checkpoint {bench.scratch / 'kept'}"}
    for name, (program, values) in programs.items():
        seconds = bench.race({way: partial(bench.thence, program, f"{TWO_HOSTS} {options}", **values)
                              for way, options in ways.items()})
        for way in "ready", "checkpointed":
            bench.judge(f"{name}, {way} over unready",
                        seconds[way] / seconds["unready"], at_most=1.05,
                        note=f"{seconds['unready']:.1f} s")
