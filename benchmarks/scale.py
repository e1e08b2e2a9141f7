"""Very small, very long and very large runs."""
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

import rivals
from harness import ONE_HOST, PROGRAMS, TWO_HOSTS, Bench, Result, output_of, require, run_watching_memory

LAYER = 50


def wall_time(*command: object) -> Result:
    start = time.monotonic()
    output_of(*command)
    return Result(time.monotonic() - start, 0)


def start_up(bench: Bench) -> None:
    require(bench.thence("calls", "", calls=3, steps=0).answer == 3, "the trivial run")
    seconds = bench.race({"Thence": partial(wall_time, *bench.command("calls", "", calls=3, steps=0)),
                          "mpirun": partial(wall_time, *rivals.MPIRUN, "true")})
    print(" ", ", ".join(f"{name} {time * 1e3:.0f} ms" for name, time in seconds.items()))
    bench.judge("a trivial run, over mpirun", seconds["Thence"] / seconds["mpirun"], at_most=0.5)


def family(process: "subprocess.Popen[bytes]", measure: Callable[[psutil.Process], float]) -> float:
    """The sum over a run's processes, or 0 if one has just ended."""
    try:
        parent = psutil.Process(process.pid)
        return sum(map(measure, [parent, *parent.children(recursive=True)]))
    except psutil.Error:
        return 0


def peak_bytes(bench: Bench, calls: int) -> float:
    report, mebibytes = run_watching_memory(bench.command("calls", ONE_HOST, calls=calls, steps=0), 0)
    total = report["outputs"]["total"]
    require(total == calls * (calls - 1) // 2, f"{total} from {calls} calls")
    return mebibytes * 2**20 - 8 * calls


def many_calls(bench: Bench) -> None:
    def run(calls: int) -> Result:
        result = bench.thence("calls", ONE_HOST, calls=calls, steps=0)
        return Result(result.seconds, result.answer / (calls * (calls - 1)))

    few, many = 10**6, 10**7
    seconds = bench.race({calls: partial(run, calls) for calls in (few, many)})
    memory = {calls: peak_bytes(bench, calls) for calls in (few, many)}
    print(" ", ", ".join(f"{calls:,}: {seconds[calls]:.2f} s, {memory[calls] / 1e6:.0f} MB"
                         for calls in seconds))
    bench.judge("ten million calls over one, time", seconds[many] / seconds[few], at_most=11)
    bench.judge("ten million calls over one, memory", memory[many] / memory[few], at_most=1.1)


def steady_stencil(bench: Bench) -> None:
    """The coordinator's own time for each call, leaving out that of a run with one turn."""
    def run(options: str, turns: int) -> float:
        command = bench.command("napping-stencil", f"--hosts {hosts} --slots 1 {options}", width=width,
                                turns=turns, seconds=0.0005)
        with psutil.Popen(command, stdout=subprocess.PIPE) as process:
            require(json.load(process.stdout)["calls"] == width * turns, f"{turns} turns")
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            return float(process.cpu_times().user + process.cpu_times().system)

    hosts, width = 128, 1024
    bundled, plain = ((run(options, 1 + turns) - run(options, 1)) / width / turns
                      for options, turns in (("", 1500), ("--no-bundles", 20)))
    bench.judge(f"the coordinator's time on {hosts} hosts, over that with no bundles", bundled / plain,
                at_most=0.05, noise=0.02, note=f"{bundled * 1e6:.2f} µs a call against {plain * 1e6:.0f}")


def write_layers(path: Path, steps: int) -> None:
    """Each node has arcs from two of the layer before, and reads what they wrote."""
    lines = [f'<program version="1"><source file="{PROGRAMS}/calls.c"/><routine name="work" returns="int64">',
             '<arg name="seed" type="int64"/><arg name="steps" type="int64"/></routine>',
             f'<graph><variable name="v" type="int64" shape="{steps}"/>']
    for step in range(steps):
        before = [step - LAYER, step - LAYER - step % LAYER + (step + 1) % LAYER] if step >= LAYER else []
        seed = " + ".join(f"v[{other}]" for other in before) or "1"
        lines.append(f'<node id="n{step}" call="v[{step}] = work({seed}, 0)"/>')
        lines += [f'<arc from="n{other}" to="n{step}"/>' for other in before]
    path.write_text("\n".join([*lines, "</graph></program>"]))


def many_steps(bench: Bench) -> None:
    paths = {steps: bench.scratch / f"{steps}.thence" for steps in (5_000, 50_000)}
    for steps, path in paths.items():
        write_layers(path, steps)
        report = json.loads(output_of(bench.build / "thence", "run", path, "--json"))
        require(report["calls"] == steps, f"{report['calls']} calls from {steps} steps")
    for command in "check", "run":
        small, large = bench.race({steps: partial(wall_time, bench.build / "thence", command, path)
                                   for steps, path in paths.items()}).values()
        bench.judge(f"{command}, 50,000 steps over 5,000", large / small, at_most=12, note=f"{large:.2f} s")


def processor_seconds(process: psutil.Process) -> float:
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) * 1e-9


def idle(bench: Bench) -> None:
    command = bench.command("uneven", TWO_HOSTS, unit=6, calls=1, links=0, spread=1)
    bench.report("uneven", "", unit=0, calls=1, links=0, spread=1)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        time.sleep(1)
        before = family(run, processor_seconds)
        time.sleep(4)
        used = family(run, processor_seconds) - before
    require(run.returncode == 0 and before > 0, "the sleeping run")
    bench.judge("per cent of a core, while the one call sleeps", used / 4 * 100, at_most=0.2, noise=0.1)
