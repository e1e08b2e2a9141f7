"""METG(50%), from Task Bench (Slaughter et al., SC20): the least time per task, counted as wall time ×
cores ÷ tasks, at which half of the machine does useful work."""
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import rivals
from basics import steps_per_second
from harness import ONE_HOST, TWO_HOSTS, Bench, Result
from plots import Curve, plot

PATTERNS = ["independent", "stencil", "butterfly", "tree", "all-to-all"]
WIDTHS = [2, 16]
CORES = 2
TWO_ROWS = "Thence on two rows"
RUN_SECONDS = 0.1
# A curve ends once it is this high, or its tasks this long.
ENOUGH_EFFICIENCY = 0.8
LONGEST_TASK = 0.1


class Graph(NamedTuple):
    pattern: str
    width: int


Runner = Callable[[Graph, int, int], Result]


def with_thence(bench: Bench, pool: str, graph: Graph, turns: int, steps: int) -> Result:
    levels = {"levels": graph.width.bit_length() - 1} if graph.pattern == "butterfly" else {}
    return bench.thence(graph.pattern, pool, width=graph.width, turns=turns, steps=steps, **levels)


def on_two_rows(bench: Bench, pool: str, graph: Graph, turns: int, steps: int) -> Result:
    """It adds up only the last row, which is what the stencil's last turn adds to its total."""
    result = bench.thence("two-rows", pool, width=graph.width, turns=turns, steps=steps)
    return Result(result.seconds, result.answer + with_thence(bench, pool, graph, turns - 1, steps).answer)


def with_peer(bench: Bench, runtime: str, graph: Graph, turns: int, steps: int) -> Result:
    return rivals.run(bench, "pattern", runtime, *graph[runtime == "dask":], turns, steps)


def sweep(bench: Bench, graph: Graph, runners: dict[str, Runner], speed: float,
          task: float) -> dict[str, Curve]:
    """Doubles the tasks' length. The first two run to the end, so that every answer is compared."""
    curves: dict[str, Curve] = {name: [] for name in runners}
    unfinished = set(runners)
    while unfinished and task < LONGEST_TASK:
        turns = max(round(RUN_SECONDS * CORES / graph.width / (task + 4e-6)), 20)
        names = [name for place, name in enumerate(runners) if place < 2 or name in unfinished]
        times = bench.race({name: partial(runners[name], graph, turns, round(task * speed))
                            for name in names})
        for name, seconds in times.items():
            granularity = seconds * CORES / (graph.width * turns)
            curves[name].append((granularity, task / granularity))
            if task / granularity >= ENOUGH_EFFICIENCY:
                unfinished.discard(name)
        task *= 2
    return curves


def metg(curve: Curve) -> float:
    """Where the curve last rises through a half. One that starts above it has its first point."""
    for (size, low), (next_size, high) in reversed(list(zip(curve, curve[1:]))):
        if low < 0.5 <= high:
            return float(size * (next_size / size) ** ((0.5 - low) / (high - low)))
    return curve[0][0] if curve[0][1] >= 0.5 else math.inf


def summarise(graph: Graph, curves: dict[str, Curve]) -> dict[str, float]:
    figures = {name: metg(curve) for name, curve in curves.items()}
    print(f"  {graph.pattern}, width {graph.width}:",
          ", ".join(f"{name} {seconds * 1e6:.1f} µs" for name, seconds in figures.items()))
    return figures


def one_host(bench: Bench) -> None:
    speed = steps_per_second(bench)
    runners: dict[str, Runner] = {"Thence": partial(with_thence, bench, ONE_HOST),
                                  "StarPU": partial(with_peer, bench, "starpu"),
                                  "OpenMP": partial(with_peer, bench, "openmp")}
    panels = {}
    for graph in (Graph(pattern, width) for width in WIDTHS for pattern in PATTERNS):
        name = f"{graph.pattern}, width {graph.width}"
        is_stencil = graph.pattern == "stencil"
        more: dict[str, Runner] = {TWO_ROWS: partial(on_two_rows, bench, ONE_HOST)} if is_stencil else {}
        curves = sweep(bench, graph, runners | more, speed, 0.03e-6)
        figures = summarise(graph, curves)
        panels[name] = {runner: curves[runner] for runner in runners}
        for peer, target in [("StarPU", 0.33), ("OpenMP", 1)][:1 + is_stencil]:
            bench.judge(f"{name}, over {peer}", figures["Thence"] / figures[peer], at_most=target)
            if is_stencil:
                bench.judge(f"{name}, on two rows, over {peer}", figures[TWO_ROWS] / figures[peer],
                            at_most=target)
    plot(panels, len(PATTERNS), bench.build / "efficiency-one-host.svg")


def two_hosts(bench: Bench) -> None:
    speed, graph = steps_per_second(bench), Graph("stencil", 2)
    thence = partial(with_thence, bench, TWO_HOSTS)
    curves = sweep(bench, graph, {"Thence": thence, "MPI over TCP": partial(with_peer, bench, "mpi")},
                   speed, 2e-6)
    curves["Dask"] = sweep(bench, graph, {"Thence": thence, "Dask": partial(with_peer, bench, "dask")}, speed,
                           1e-3)["Dask"]
    figures = summarise(graph, curves)
    bench.judge("two hosts, over MPI", figures["Thence"] / figures["MPI over TCP"], at_most=2)
    bench.judge("two hosts, times finer than Dask", figures["Dask"] / figures["Thence"], at_least=100)
    plot({"stencil, width 2, two hosts": curves}, 1, bench.build / "efficiency-two-hosts.svg")


def empty_calls(bench: Bench) -> None:
    graph, turns = Graph("independent", 16), 60_000
    seconds = bench.race({"Thence": partial(with_thence, bench, ONE_HOST, graph, turns, 0),
                          "StarPU": partial(with_peer, bench, "starpu", graph, turns, 0)})
    print(" ", ", ".join(f"{name} {graph.width * turns / time:,.0f} a second"
                         for name, time in seconds.items()))
    bench.judge("empty calls, over StarPU", seconds["StarPU"] / seconds["Thence"], at_least=20)
