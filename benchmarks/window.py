"""The editor's benchmarks are programs in editor/, which print each figure after its name and a tab."""
from collections.abc import Mapping

from harness import PROGRAMS, Bench, output_of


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


def scrubbing(bench: Bench) -> None:
    show(bench, "scrubbing", {"reading, per MB": 2, "opening, per MB": 2, "scrubbing": 2},
         bench.build / "thence", PROGRAMS / "relay.thence")


def flooding(bench: Bench) -> None:
    show(bench, "flooding", {"watched over headless": 1.15, "longest stall, in ms": 250},
         bench.build / "thence", PROGRAMS / "calls.thence")
