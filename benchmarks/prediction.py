"""Predictions against the runs that they foretell, and the cost of placement in large pools."""
import json
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from harness import Bench, output_of, require

# The arg that is the length of the shortest call, and the others.
PROGRAMS: dict[str, tuple[str, dict[str, object]]] = {
    "uneven": ("unit", {"calls": 300, "links": 30, "spread": 4}),
    "sweeps": ("seconds", {"width": 32, "turns": 20}),
    "wavefront": ("unit", {"n": 24}),
    "rounds": ("unit", {"n": 48}),
    "stages": ("unit", {"n": 30}),
    "halves": ("unit", {"n": 300}),
}
# By that length: how many times slower each host is than the one that recorded. The agents and workers of
# many hosts wait for the same two cores, which would be a good part of a short call.
POOLS = {
    0.005: {"4 even": [1] * 4, "3 uneven": [1, 2, 4]},
    0.02: {"16 even": [1] * 16, "12 uneven": [1, 2, 4] * 4},
}
SLOW_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-ec",
                 'ip link set lo up; tc qdisc add dev lo root tbf rate 800mbit burst 128k limit 64m; '
                 'exec "$@"', "-"]


def record(bench: Bench, program: str, values: Mapping[str, object], options: str = "--slots 1") -> float:
    return bench.thence(program, f"{options} --trace {bench.scratch / 'one.trace'}", **values).answer


def predict(bench: Bench, options: str) -> Any:
    return json.loads(output_of(bench.build / "thence", "predict", bench.scratch / "one.trace", "--json",
                                *options.split()))


def compare(bench: Bench, program: str, values: Mapping[str, object], pool: str, answer: float,
            place: Sequence[str] = ()) -> tuple[float, float]:
    """The predicted time, and that of a first run, which has no learned costs."""
    predicted = predict(bench, pool)["seconds"]
    for learned in (bench.scratch / "thence" / "measured-1").glob("[!m]*"):
        learned.unlink()
    report = json.loads(output_of(*place, *bench.command(program, pool, **values)))
    require(report["outputs"]["total"] == answer, f"{program} gives {report['outputs']['total']}")
    return predicted, report["seconds"]


def judge_error(bench: Bench, what: str, rounds: list[tuple[float, float]], at_most: float) -> None:
    predicted, measured = (statistics.median(times) for times in zip(*rounds))
    bench.judge(f"{what}, error", abs(predicted / measured - 1),
                at_most=at_most, noise=at_most, note=f"{predicted:.3f} s for {measured:.3f} s")


def uneven_pool(bench: Bench, slownesses: list[int]) -> str:
    return bench.pool({f"h{i}": f'speed="{1 / slowness}" cflags="-DSLOWNESS={slowness}"'
                       for i, slowness in enumerate(slownesses)})


def accuracy(bench: Bench) -> None:
    output_of(bench.build / "thence", "pool", "probe", *uneven_pool(bench, [1] * 16).split())
    for unit, pools in POOLS.items():
        for program, (length, others) in PROGRAMS.items():
            values: dict[str, object] = {length: unit, **others}
            answer = record(bench, program, values)
            for name, slownesses in pools.items():
                pool = uneven_pool(bench, slownesses)
                rounds = [compare(bench, program, values, pool, answer) for _ in range(bench.rounds)]
                judge_error(bench, f"{program} on {name}", rounds, 0.1)


def transfers(bench: Bench) -> None:
    def judge(what: str, program: str, values: Mapping[str, object], pool: str, place: Sequence[str]) -> None:
        output_of(*place, bench.build / "thence", "pool", "probe", *pool.split())
        # Filling fresh memory takes a different time in each recording.
        rounds = [compare(bench, program, values, pool, record(bench, program, values), place)
                  for _ in range(bench.rounds)]
        judge_error(bench, what, rounds, 0.25)

    apart = "".join(f'<cost routine="{routine}" host="{host}" value="never"/>'
                    for routine, host in (("make_band", "h1"), ("add_band", "h0")))
    links: list[tuple[str, list[str], int]] = [("loopback", [], 8192), ("800 Mb/s", SLOW_LOOPBACK, 2048)]
    for name, place, rows in links:
        judge(f"one array over {name}", "transfer", {"rows": rows, "n": 8192},
              bench.pool({"h0": 'speed="1"', "h1": 'speed="1"'}, apart), place)
    judge("an exchange among four hosts over a shared 800 Mb/s", "exchange", {"unit": 0.05, "n": 250_000},
          bench.pool({f"h{i}": 'speed="1"' for i in range(4)}), SLOW_LOOPBACK)


def placement(bench: Bench) -> None:
    """The recording host is taken for so fast that each call is predicted to last milliseconds."""
    workloads: dict[str, tuple[str, dict[str, object]]] = {
        "independent calls": ("independent", {"width": 1_000_000, "turns": 1, "steps": 100}),
        "a stencil": ("stencil", {"width": 4000, "turns": 250, "steps": 100}),
    }
    for name, (program, values) in workloads.items():
        record(bench, program, values, bench.pool({"fast": 'speed="100"'}))
        curves = [predict(bench, "--hosts 16,1024 --speeds 0.001") for _ in range(bench.rounds)]
        require(curves[0]["calls"] == 1_000_000, f"{curves[0]['calls']} calls")
        few, many = (statistics.median(curve["curve"][i]["placement_seconds"] for curve in curves)
                     for i in (0, 1))
        lengths = [point["seconds"] / max(point["work_limit_seconds"], point["path_limit_seconds"])
                   for point in curves[0]["curve"]]
        print(f"  {name}: {few:.2f} µs a call on 16 hosts, {many:.2f} on 1,024; the runs last "
              f"{lengths[0]:.2f} and {lengths[1]:.2f} times their limits")
        bench.judge(f"{name}, placement on 1,024 hosts over that on 16", many / few, at_most=3)
