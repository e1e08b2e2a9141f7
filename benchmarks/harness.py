"""What the benchmarks share: running Thence and its peers, and holding figures to targets."""
import csv
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
ONE_HOST = "--hosts 1 --slots 2"
TWO_HOSTS = "--hosts 2 --slots 1"

Key = TypeVar("Key")


class Result(NamedTuple):
    seconds: float
    answer: float


def output_of(*command: object, environment: Mapping[str, str] = {}) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **environment}).stdout


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {complaint}")


@dataclass
class Bench:
    build: Path
    scratch: Path
    rounds: int
    misses: list[str] = field(default_factory=list)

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

    def judge(self, what: str, figure: float, at_most: float = float("inf"), at_least: float = 0) -> None:
        target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
        is_met = at_least <= figure <= at_most
        print(f"  {what}: {figure:.3g} ({target}){'' if is_met else '  MISSED'}", flush=True)
        if not is_met:
            self.misses.append(what)
