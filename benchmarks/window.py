"""The editor's benchmarks are programs in editor/, which print each figure after its name and a tab."""
import math
import time
from collections.abc import Callable, Mapping
from functools import partial

from harness import PROGRAMS, Bench, Result, output_of

# The predecessors of node i, out of n.
SHAPES: dict[str, Callable[[int, int], list[int]]] = {
    "chain": lambda i, n: [i - 1],
    "grid": lambda i, n: [i - math.isqrt(n), i - math.isqrt(n) - 1],
    "fork and join": lambda i, n: list(range(1, i)) if i == n - 1 else [0 if i else -1],
}


def show(bench: Bench, name: str, goals: Mapping[str, float], *arguments: object) -> None:
    output = output_of("xvfb-run", "--auto-servernum", "--server-args", "-screen 0 1280x720x24",
                       bench.build / f"bench-{name}", *arguments,
                       environment={"GSK_RENDERER": "cairo", "GTK_A11Y": "none"})
    for line in output.splitlines():
        what, _, figure = line.partition("\t")
        if figure:
            bench.judge(what, float(figure), at_most=goals[what], noise=0.2 * goals[what])
        else:
            print(line)


def panning(bench: Bench) -> None:
    show(bench, "panning", {"a frame, 5,000 steps over 50": 2})


def draw(bench: Bench, shape: str, n_nodes: int, suffix: str) -> Result:
    program = bench.scratch / "drawn.thence"
    steps = []
    for i in range(n_nodes):
        before = [j for j in SHAPES[shape](i, n_nodes) if j >= 0]
        terms = "".join(f" + v[{j}]" for j in before[:2])
        steps.append(f'<node id="n{i}" call="v[{i}] = 1{terms}"/>')
        steps += [f'<arc from="n{j}" to="n{i}"/>' for j in before]
    program.write_text(f'<program version="1"><arg name="v" type="int32" shape="{n_nodes}" intent="out"/>'
                       f'<graph>{"".join(steps)}</graph></program>')
    start = time.perf_counter()
    output_of(bench.build / "thence", "draw", program, "-o", bench.scratch / f"drawn.{suffix}")
    return Result(time.perf_counter() - start, 0)


def drawing(bench: Bench) -> None:
    for shape in SHAPES:
        for suffix in "svg", "png":
            seconds = bench.race({n: partial(draw, bench, shape, n, suffix) for n in (500, 5000)})
            bench.judge(f"{shape}, {suffix}, 5,000 nodes over 500", seconds[5000] / seconds[500], at_most=15,
                        note=f"{seconds[5000]:.1f} s")


def scrubbing(bench: Bench) -> None:
    show(bench, "scrubbing", {"reading, per MB": 2, "opening, per MB": 2, "scrubbing": 2},
         bench.build / "thence", PROGRAMS / "relay.thence")


def flooding(bench: Bench) -> None:
    show(bench, "flooding", {"watched over headless": 1.15, "longest stall, in ms": 250},
         bench.build / "thence", PROGRAMS / "calls.thence")
