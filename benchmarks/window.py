"""The editor's benchmarks are programs in editor/, which hold their own figures to their targets."""
import os
import subprocess

from harness import PROGRAMS, Bench


def show(bench: Bench, name: str, *arguments: object) -> None:
    command = ["xvfb-run", "--auto-servernum", "--server-args", "-screen 0 1280x720x24",
               str(bench.build / f"bench-{name}"), *map(str, arguments)]
    environment = {**os.environ, "GSK_RENDERER": "cairo", "GTK_A11Y": "none"}
    if subprocess.run(command, env=environment).returncode != 0:
        bench.misses.append(name)


def panning(bench: Bench) -> None:
    show(bench, "panning")


def scrubbing(bench: Bench) -> None:
    show(bench, "scrubbing", bench.build / "thence", PROGRAMS / "relay.thence")


def flooding(bench: Bench) -> None:
    show(bench, "flooding", bench.build / "thence", PROGRAMS / "calls.thence")
