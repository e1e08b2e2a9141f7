"""What the benchmarks share: running Thence and its peers, and holding figures to their goals and records."""
import csv
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
EXAMPLES = HERE.parent / "examples"
ONE_HOST = "--hosts 1 --slots 2"
TWO_HOSTS = "--hosts 2 --slots 1"

RECORDED = HERE / "recorded.json"
# A figure has regressed if it is worse than the recorded one by this factor, beside any noise of its own.
TOLERANCE = 1.35

Key = TypeVar("Key")


class Result(NamedTuple):
    seconds: float
    answer: float


def output_of(*command: object, environment: Mapping[str, str] = {}) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **environment}).stdout


def run_watching_memory(command: list[str], interval: float = 0.1) -> tuple[Any, float]:
    """The run's report, and the most MiB that it and its hosts held at once, by their proportional shares."""
    most = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as run:
        while run.poll() is None:
            held = 0
            try:
                held = sum(each.memory_full_info().pss for each in [run, *run.children(recursive=True)])
            except psutil.NoSuchProcess:
                pass
            most = max(most, held)
            time.sleep(interval)
        return json.load(run.stdout), most / 2**20


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {complaint}")


@dataclass
class Bench:
    build: Path
    scratch: Path
    rounds: int
    recorded: Mapping[str, float]
    name: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)
    regressions: list[str] = field(default_factory=list)

    def command(self, program: str, options: str, **values: object) -> list[str]:
        settings = [f"--set={name}={value}" for name, value in values.items()]
        return [str(self.build / "thence"), "run", str(PROGRAMS / f"{program}.thence"), "--json",
                *options.split(), *settings]

    def report(self, program: str, options: str, **values: object) -> Any:
        return json.loads(output_of(*self.command(program, options, **values)))

    def thence(self, program: str, options: str, **values: object) -> Result:
        report = self.report(program, options, **values)
        return Result(report["seconds"], report["outputs"]["total"])

    def traced(self, program: str, options: str, **values: object) -> tuple[Any, list[dict[str, str]]]:
        """The run's report, and the rows of its trace."""
        trace, table = self.scratch / "trace", self.scratch / "trace.csv"
        report = self.report(program, f"{options} --trace {trace}", **values)
        output_of(self.build / "thence", "trace", "export", trace, "--format=csv", "-o", table)
        with table.open(newline="") as rows:
            return report, list(csv.DictReader(rows))

    def pool(self, hosts: Mapping[str, str], costs: str = "") -> str:
        """Writes a pool of one-slot virtual hosts with these attributes, and returns the option for it."""
        path = self.scratch / "hosts.pool"
        elements = [f'<host name="{name}" virtual="true" slots="1" {rest}/>' for name, rest in hosts.items()]
        path.write_text(f'<pool version="1">{"".join(elements)}{costs}</pool>')
        return f"--pool {path}"

    def race(self, runners: Mapping[Key, Callable[[], Result]], tolerance: float = 0) -> dict[Key, float]:
        """Median times. The runners take turns, so that a drift in the machine's speed affects all alike."""
        results = [{name: run() for name, run in runners.items()} for _ in range(self.rounds)]
        answers = sorted(result.answer for row in results for result in row.values())
        require(answers[-1] - answers[0] <= tolerance * abs(answers[0]), f"{list(runners)} give {answers}")
        return {name: statistics.median(row[name].seconds for row in results) for name in runners}

    def judge(self, what: str, figure: float, at_most: float = float("inf"), at_least: float = 0,
              noise: float = 0, note: str = "") -> None:
        """`what` names the figure in the records. Its goal is the most that it should be, or the least."""
        key = f"{self.name}: {what}"
        recorded = self.recorded.get(key)
        remarks = [note] if note else []
        remarks.append(f"goal at least {at_least:g}" if at_least else f"goal at most {at_most:g}")
        remarks.append("no record" if recorded is None else f"recorded {recorded:g}")
        self.figures[key] = float(f"{figure:.3g}")
        if not at_least <= figure <= at_most:
            self.misses.append(key)
        if recorded is not None and (figure < recorded / TOLERANCE - noise if at_least
                                     else figure > recorded * TOLERANCE + noise):
            self.regressions.append(f"{key}: {figure:.3g}, from {recorded:g}")
        print(f"  {what}: {figure:.3g} ({'; '.join(remarks)})", flush=True)
