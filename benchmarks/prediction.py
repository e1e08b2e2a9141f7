"""Predictions against the runs that they foretell, and the cost of placement in large pools."""
import json
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from harness import Bench, output_of, require

PROGRAMS: dict[str, dict[str, object]] = {
    "uneven": {"unit": 0.005, "calls": 300, "links": 30, "spread": 4},
    "sweeps": {"seconds": 0.005, "width": 32, "turns": 20},
    "wavefront": {"unit": 0.005, "n": 24},
    "rounds": {"unit": 0.004, "n": 48},
    "stages": {"unit": 0.005, "n": 30},
    "halves": {"unit": 0.01, "n": 150},
}
# How many times slower each host is than the one that recorded.
POOLS = {"4 even": [1] * 4, "16 even": [1] * 16, "12 uneven": [1, 2, 4] * 4}
SLOW_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-ec",
                 'ip link set lo up; tc qdisc add dev lo root tbf rate 800mbit burst 128k limit 64m; '
                 'exec "$@"', "-"]


def record(bench: Bench, program: str, values: Mapping[str, object], options: str = "--slots 1") -> float:
    return bench.thence(program, f"{options} --trace {bench.scratch / 'one.trace'}", **values).answer


def predict(bench: Bench, options: str) -> Any:
    return json.loads(output_of(bench.build / "thence", "predict", bench.scratch / "one.trace", "--json",
                                *options.split()))


def error_of(bench: Bench, program: str, values: Mapping[str, object], pool: str,
             place: Sequence[str] = ()) -> float:
    """Each round records, predicts, and then makes a first run, which has no learned costs."""
    rounds = []
    for _ in range(bench.rounds):
        answer = record(bench, program, values)
        predicted = predict(bench, pool)["seconds"]
        for learned in (bench.scratch / "thence" / "measured-1").glob("[!m]*"):
            learned.unlink()
        report = json.loads(output_of(*place, *bench.command(program, pool, **values)))
        require(report["outputs"]["total"] == answer, f"{program} gives {report['outputs']['total']}")
        rounds.append((predicted, report["seconds"]))
    predicted, measured = (statistics.median(times) for times in zip(*rounds))
    print(f"    predicted {predicted:.3f} s, measured {measured:.3f} s")
    return float(abs(predicted / measured - 1))


def accuracy(bench: Bench) -> None:
    for name, slownesses in POOLS.items():
        pool = bench.pool({f"h{i}": f'speed="{1 / slowness}" cflags="-DSLOWNESS={slowness}"'
                           for i, slowness in enumerate(slownesses)})
        output_of(bench.build / "thence", "pool", "probe", *pool.split())
        for program, values in PROGRAMS.items():
            bench.judge(f"{program} on {name}, error", error_of(bench, program, values, pool), at_most=0.1)


def transfers(bench: Bench) -> None:
    def judge(what: str, program: str, values: Mapping[str, object], pool: str, place: Sequence[str]) -> None:
        output_of(*place, bench.build / "thence", "pool", "probe", *pool.split())
        bench.judge(f"{what}, error", error_of(bench, program, values, pool, place), at_most=0.25)

    apart = "".join(f'<cost routine="{routine}" host="{host}" value="never"/>'
                    for routine, host in (("make_band", "h1"), ("add_band", "h0")))
    for name, place, rows in ("loopback", [], 8192), ("a shared 800 Mb/s", SLOW_LOOPBACK, 2048):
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
