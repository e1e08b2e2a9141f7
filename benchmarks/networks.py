"""The simulator of flits against BookSim 2, and the predictor's model of messages against that simulator."""
import json
import os
import re
import time
from functools import partial

from harness import EXAMPLES, Bench, Result, output_of, require

CYCLES = 15000
# The topology, radix, dimensions, channels, buffer, packet and traffic.
Network = tuple[str, int, int, int, int, int, str]
NETWORKS: list[Network] = [
    ("mesh", 8, 2, 4, 8, 16, "uniform"),
    ("mesh", 8, 2, 4, 8, 16, "bit-complement"),
    ("mesh", 8, 2, 4, 8, 16, "transpose"),
    ("mesh", 8, 2, 4, 8, 16, "tornado"),
    ("mesh", 8, 2, 1, 8, 16, "uniform"),
    ("mesh", 4, 2, 4, 2, 16, "uniform"),
    ("mesh", 6, 2, 8, 8, 4, "uniform"),
    ("mesh", 4, 3, 4, 8, 16, "uniform"),
    ("torus", 8, 2, 4, 8, 16, "uniform"),
    ("torus", 8, 2, 2, 8, 16, "uniform"),
    ("torus", 8, 2, 4, 8, 16, "bit-complement"),
    ("torus", 8, 2, 4, 8, 16, "tornado"),
    ("hypercube", 2, 6, 4, 8, 16, "uniform"),
]
SCENARIOS = [
    "--topology mesh", "--topology torus", "--topology hypercube", "--topology fat-tree",
    "--topology mesh --routing adaptive", "--topology mesh --routing west-first",
    "--topology mesh --switching cut-through", "--topology mesh --switching store-and-forward",
    "--topology mesh --multicast dual-path", "--topology fat-tree --multicast replicated",
]


def with_thence(bench: Bench, network: Network, load: float) -> tuple[float, float]:
    """The latency, and the accepted load."""
    names = "topology radix dimensions channels buffer packet traffic".split()
    options = [f"--{name}={value}" for name, value in zip(names, network)]
    point = json.loads(output_of(bench.build / "thence", "network", "simulate", "--json", f"--load={load}",
                                 f"--cycles={CYCLES}", *options))["points"][0]
    return point["latency"], point["accepted"]


def with_booksim(bench: Bench, network: Network, load: float) -> tuple[float, float]:
    topology, radix, dimensions, channels, buffer, packet, traffic = network
    settings = {
        "topology": "torus" if topology == "torus" else "mesh", "k": radix, "n": dimensions,
        "routing_function": "dim_order", "num_vcs": channels, "vc_buf_size": buffer, "packet_size": packet,
        "traffic": traffic.replace("bit-complement", "bitcomp"), "injection_rate": load,
        "injection_rate_uses_flits": 1, "wait_for_tail_credit": 1, "vc_allocator": "islip",
        "sw_allocator": "islip", "credit_delay": 1, "routing_delay": 0, "use_noc_latency": 0,
        "sim_type": "throughput", "warmup_periods": 1, "sample_period": CYCLES // 3, "max_samples": 3,
    }
    path = bench.scratch / "booksim.txt"
    path.write_text("".join(f"{name} = {value};\n" for name, value in settings.items()))
    # It ends with a status of 255 when it has succeeded.
    output = output_of("sh", "-c", '"$0" "$1" || true', os.environ["BOOKSIM"], path)
    latency, accepted = (float(re.findall(rf"{name} average ?= ([\d.]+)", output)[-1])
                         for name in ("Packet latency", "Accepted flit rate"))
    return latency, accepted


def against_booksim(bench: Bench) -> None:
    def timed(simulate: "partial[tuple[float, float]]") -> Result:
        start = time.monotonic()
        accepted = simulate()[1]
        return Result(time.monotonic() - start, accepted)

    if "BOOKSIM" not in os.environ:
        print("  Left out: BOOKSIM must name a build of BookSim 2.")
        return
    seconds = bench.race({name: partial(timed, partial(simulate, bench, NETWORKS[0], 0.2))
                          for name, simulate in (("Thence", with_thence), ("BookSim", with_booksim))}, 0.05)
    bench.judge("cycles a second, over BookSim", seconds["BookSim"] / seconds["Thence"], at_least=10,
                note=f"{seconds['Thence']:.3f} s and {seconds['BookSim']:.2f} s")
    for network in NETWORKS:
        for place, (what, load, goal) in enumerate((("latency", 0.05, 0.15), ("saturation", 0.9, 0.2))):
            ours, theirs = (simulate(bench, network, load)[place] for simulate in (with_thence, with_booksim))
            bench.judge(f"{' '.join(map(str, network))}, {what}, error", abs(ours / theirs - 1), at_most=goal,
                        noise=goal, note=f"{ours:.3g} for {theirs:.3g}")


def messages_against_flits(bench: Bench) -> None:
    trace = bench.scratch / "one.trace"
    for example in "cg", "cholesky", "fft", "heat", "imaging", "nbody", "pipeline", "sort":
        inputs = [f"--in=a={EXAMPLES}/cholesky/walk.npz"] if example == "cholesky" else []
        output_of(bench.build / "thence", "run", EXAMPLES / example / f"{example}.thence", "--slots=1",
                  "--quiet", "--trace", trace, "--results", bench.scratch / example, *inputs)
        errors: dict[str, float] = {}
        for network in "myrinet", "ethernet-1g":
            for scenario in SCENARIOS:
                command = [bench.build / "thence", "predict", trace, "--json", "--hosts=16,64", "--network",
                           network, *scenario.split()]
                messages = json.loads(output_of(*command))["curve"]
                flits = json.loads(output_of(*command, "--flits"))["curve"]
                for first, second in zip(messages, flits):
                    require(second["seconds"] > 0, f"{example} takes no time")
                    errors[f"{network} {scenario} --hosts {first['hosts']}"] = abs(
                        first["seconds"] / second["seconds"] - 1)
        worst = max(errors, key=lambda name: errors[name])
        bench.judge(f"{example}, worst difference", errors[worst], at_most=0.15, noise=0.15,
                    note=f"{worst}; {sum(error > 0.15 for error in errors.values())} of {len(errors)} over")
