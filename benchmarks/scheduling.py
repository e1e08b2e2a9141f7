"""Uneven hosts and slow links, against bounds that no schedule can beat."""
import json
import shutil
import statistics
from functools import partial

from harness import HERE, Bench, Result, output_of, require

SLOWNESS = {"slow": 4, "middling": 2, "fast": 1}
UNIT = 0.01
# Independent calls, a chain of calls beside them, and by how many units the first differ.
WORKLOADS = {
    "equal calls": {"calls": 140, "links": 0, "spread": 1},
    "uneven calls": {"calls": 56, "links": 0, "spread": 4},
    "a critical chain": {"calls": 45, "links": 60, "spread": 1},
}


def least_seconds(calls: int, links: int, spread: int) -> float:
    units = links + sum(1 + i % spread for i in range(calls))
    return UNIT * max(links, units / sum(1 / slowness for slowness in SLOWNESS.values()))


def time_once(bench: Bench, workload: dict[str, int], options: str, has_matrix: bool) -> float:
    costs = [f'<cost routine="nap" host="{name}" value="{value}"/>' for name, value in SLOWNESS.items()]
    pool = bench.pool({name: f'cflags="-DSLOWNESS={value}"' for name, value in SLOWNESS.items()},
                      "".join(costs) if has_matrix else "")
    result = bench.thence("uneven", f"{pool} {options}", unit=UNIT, **workload)
    require(result.answer == workload["calls"] + workload["links"], f"{result.answer} calls")
    return result.seconds / least_seconds(**workload)


def uneven_hosts(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        run = partial(time_once, bench, workload)
        rounds = []
        for _ in range(bench.rounds):
            shutil.rmtree(bench.scratch / "thence" / "measured-1", ignore_errors=True)
            rounds.append((run("", False), run("", False), run("", True),
                           run("--schedule=round-robin", False)))
        first, second, matrix, round_robin = (statistics.median(times) for times in zip(*rounds))
        print(f"  {name}, over the best possible: round robin {round_robin:.2f}, first run {first:.2f}")
        bench.judge(f"{name}, second run", second, at_most=1.15)
        bench.judge(f"{name}, with a cost matrix", matrix, at_most=1.15)


def slow_links(bench: Bench) -> None:
    hosts, width = 4, 64

    def run(seconds: float, turns: int) -> Result:
        command = bench.command("sweeps", f"--hosts {hosts} --slots 1",
                                width=width, turns=turns, seconds=seconds)
        report = json.loads(output_of("unshare", "--map-root-user", "--net",
                                      HERE / "slow_link.py", seconds, *command))
        return Result(report["seconds"], report["outputs"]["total"] / turns)

    for seconds, turns in (0.01, 10), (0.002, 40):
        time = bench.race({"run": partial(run, seconds, turns)})["run"]
        bench.judge(f"calls and latency of {seconds * 1e3:g} ms, share of the time that slots are busy",
                    width * turns * seconds / hosts / time, at_least=0.8)
