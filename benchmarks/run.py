#!/usr/bin/python3
"""Measures a `thence` binary. docs/performance.md has the method and the current figures."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROGRAM = Path(__file__).with_name("calls.thence")
SERIAL = "--serial"
ONE_HOST = "--hosts 1 --slots 2"
TWO_HOSTS = "--hosts 2 --slots 1"
SPEED_UP_TARGET = 1.8
TRACE_COST_TARGET = 1.05


class Result(NamedTuple):
    seconds: float
    total: int


def run(thence: Path, pool: str, calls: int, steps: int) -> Result:
    command = [str(thence), "run", str(PROGRAM), f"--set=calls={calls}", f"--set=steps={steps}", "--json"]
    report = json.loads(subprocess.run(command + pool.split(), check=True, stdout=subprocess.PIPE).stdout)
    if report["calls"] != calls:
        sys.exit(f"{pool}: {report['calls']} calls, not {calls}")
    return Result(report["seconds"], report["outputs"]["total"])


def median_seconds(thence: Path, pools: list[str], calls: int, steps: int, rounds: int) -> dict[str, float]:
    """The pools take turns, so that a drift in the machine's speed affects all alike."""
    results = [{pool: run(thence, pool, calls, steps) for pool in pools} for _ in range(rounds)]
    totals = {result.total for row in results for result in row.values()}
    if len(totals) != 1 or (steps == 0 and totals != {calls * (calls - 1) // 2}):
        sys.exit(f"wrong results: {sorted(totals)}")
    return {pool: statistics.median(row[pool].seconds for row in results) for pool in pools}


def steps_per_millisecond(thence: Path) -> int:
    steps = 200_000_000
    return round(steps / median_seconds(thence, [SERIAL], 1, steps, 3)[SERIAL] / 1000)


def report_speed_up(thence: Path, rounds: int) -> bool:
    calls = 2000
    steps = steps_per_millisecond(thence)
    seconds = median_seconds(thence, [SERIAL, ONE_HOST, TWO_HOSTS], calls, steps, rounds)
    print(f"{calls} calls of {seconds[SERIAL] / calls * 1e3:.2f} ms, speed-up over {SERIAL}:")
    for pool in ONE_HOST, TWO_HOSTS:
        print(f"  {pool}  {seconds[SERIAL] / seconds[pool]:.2f}")
    return seconds[SERIAL] / seconds[ONE_HOST] >= SPEED_UP_TARGET


def report_overhead(thence: Path, rounds: int) -> None:
    calls = 1_000_000
    print(f"{calls} empty calls, time per call:")
    for pool, seconds in median_seconds(thence, [ONE_HOST, TWO_HOSTS], calls, 0, rounds).items():
        print(f"  {pool}  {seconds / calls * 1e6:.2f} µs")


def report_trace_cost(thence: Path, rounds: int) -> bool:
    calls = 20_000
    steps = steps_per_millisecond(thence) // 10
    ratios = []
    print(f"{calls} calls of 100 µs, time with a trace over time without:")
    with tempfile.NamedTemporaryFile(dir="/tmp") as trace:
        for pool in ONE_HOST, TWO_HOSTS:
            traced = f"{pool} --trace {trace.name}"
            seconds = median_seconds(thence, [pool, traced], calls, steps, rounds)
            ratios.append(seconds[traced] / seconds[pool])
            print(f"  {pool}  {ratios[-1]:.3f}, {Path(trace.name).stat().st_size / calls:.0f} bytes a call")
    return max(ratios) <= TRACE_COST_TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("thence", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="runs of each, of which the median is taken")
    arguments = parser.parse_args()

    met = report_speed_up(arguments.thence, arguments.rounds)
    report_overhead(arguments.thence, arguments.rounds)
    if not met:
        print(f"Two slots miss the target of {SPEED_UP_TARGET} times {SERIAL}.")
    is_cheap = report_trace_cost(arguments.thence, arguments.rounds)
    if not is_cheap:
        print(f"A trace misses the target of {TRACE_COST_TARGET}.")
    return 0 if met and is_cheap else 1


if __name__ == "__main__":
    sys.exit(main())
