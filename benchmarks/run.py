#!/usr/bin/python3
"""Measures a build of Thence. docs/performance.md has the method and the current figures."""
import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import basics
import granularity
import networks
import numerics
import prediction
import resources
import reuse
import scale
import scheduling
import ssh_hosts
import window
import workflows
from harness import RECORDED, Bench

BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "metg": granularity.one_host,
    "metg-two-hosts": granularity.two_hosts,
    "empty-calls": granularity.empty_calls,
    "cholesky": numerics.cholesky,
    "heat": numerics.heat,
    "cg": numerics.conjugate_gradients,
    "rows-then-columns": numerics.rows_then_columns,
    "transfer": numerics.transfer,
    "python-calls": workflows.python_calls,
    "python-array": workflows.python_array,
    "commands": workflows.commands,
    "large-file": workflows.large_file,
    "many-files": workflows.many_files,
    "finished-sweep": reuse.finished_sweep,
    "first-cached-run": reuse.first_run,
    "many-kept": reuse.many_kept,
    "mixed-cores": resources.mixed_cores,
    "large-rows": resources.rows,
    "large-transposition": resources.transposition,
    "ssh-transfer": ssh_hosts.transfer,
    "ssh-metg": ssh_hosts.shortest_call,
    "ssh-far-away": ssh_hosts.far_away,
    "ssh-start-up": ssh_hosts.start_up,
    "slow-links": scheduling.slow_links,
    "start-up": scale.start_up,
    "many-calls": scale.many_calls,
    "steady-stencil": scale.steady_stencil,
    "many-steps": scale.many_steps,
    "idle": scale.idle,
    "speed-up": basics.speed_up,
    "trace-cost": basics.trace_cost,
    "probe-cost": basics.probe_cost,
    "recovery-cost": basics.recovery_cost,
    "uneven-hosts": scheduling.uneven_hosts,
    "prediction": prediction.accuracy,
    "predicted-transfers": prediction.transfers,
    "large-pools": prediction.placement,
    "booksim": networks.against_booksim,
    "flits": networks.messages_against_flits,
    "panning": window.panning,
    "drawing": window.drawing,
    "scrubbing": window.scrubbing,
    "flooding": window.flooding,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each, of which the median is taken")
    parser.add_argument("--record", action="store_true", help="hold later runs to these figures")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")

    recorded = json.loads(RECORDED.read_text())
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ.update(XDG_CACHE_HOME=scratch, PYTHON=sys.executable)
        bench = Bench(arguments.build.resolve(), Path(scratch), arguments.rounds, recorded)
        for name in arguments.names or BENCHMARKS:
            print(name, flush=True)
            bench.name = name
            BENCHMARKS[name](bench)
    for miss in bench.misses:
        print(f"Goal not met: {miss}")
    for regression in bench.regressions:
        print(f"Regression: {regression}")
    print(f"{len(bench.figures)} figures, {len(bench.misses)} short of their goals, "
          f"{len(bench.regressions)} regressed")
    if arguments.record:
        RECORDED.write_text(json.dumps(recorded | bench.figures, indent=2, ensure_ascii=False) + "\n")
    return 1 if bench.regressions and not arguments.record else 0


if __name__ == "__main__":
    sys.exit(main())
