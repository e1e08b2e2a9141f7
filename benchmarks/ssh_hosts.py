"""Hosts that are served through ssh."""
import json
import os
import subprocess
import tempfile
import time
from functools import partial

import granularity
from basics import steps_per_second
from harness import HERE, Bench, Result, output_of, require
from numerics import N, show, time_transfer
from private_sshd import private_sshd


def pool_of(bench: Bench, n_hosts: int, slots: int, rest: str = "") -> str:
    path = bench.scratch / f"ssh-{n_hosts}.pool"
    hosts = "".join(f'<host name="far{i}" route="ssh" slots="{slots}"/>' for i in range(n_hosts))
    path.write_text(f'<pool version="1">{rest}{hosts}</pool>')
    return f"--pool {path}"


def time_all(commands: list[list[str]]) -> Result:
    """They run at once."""
    start = time.monotonic()
    processes = [subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
                 for command in commands]
    require(not any([process.wait() for process in processes]), f"{commands[0]} has failed")
    return Result(time.monotonic() - start, 0)


def transfer(bench: Bench) -> None:
    pool = pool_of(bench, 1, 1, '<host name="near" virtual="true" slots="1"/>'
                                '<cost routine="make_band" host="far0" value="never"/>'
                                '<cost routine="add_band" host="near" value="never"/>')
    data = bench.scratch / "gibibyte"
    data.write_bytes(bytes(2**30))

    def with_cat(into: str) -> Result:
        whole, empty = (time_all([["sh", "-c", f"ssh far0 'cat >{into}' <{path}"]])
                        for path in (data, "/dev/null"))
        return Result(whole.seconds - empty.seconds, 0)

    # Thence keeps what arrives, and fresh memory can cost as much as the cipher.
    with private_sshd(bench.scratch / "sshd"), tempfile.NamedTemporaryFile(dir="/dev/shm") as kept:
        peers = {"cat to memory": partial(with_cat, kept.name),
                 "cat to nowhere": partial(with_cat, "/dev/null")}
        n_rows = 2**30 // (8 * N)
        seconds = bench.race({"Thence": lambda: Result(time_transfer(bench, pool, n_rows).seconds, 0),
                              **peers})
    data.unlink()
    show(seconds)
    for name in peers:
        bench.judge(f"1 GiB, rate over that of {name}", seconds[name] / seconds["Thence"], at_least=0.7)


def shortest_call(bench: Bench) -> None:
    speed, graph = steps_per_second(bench), granularity.Graph("stencil", 2)
    runners: dict[str, granularity.Runner] = {
        "one host": partial(granularity.with_thence, bench, pool_of(bench, 1, 2)),
        "two hosts": partial(granularity.with_thence, bench, pool_of(bench, 2, 1))}
    with private_sshd(bench.scratch / "sshd"):
        curves = granularity.sweep(bench, graph, runners, speed, 16e-6)
        curves["Dask"] = granularity.sweep(bench, graph, {"Thence": runners["one host"], "Dask": partial(
            granularity.with_peer, bench, "dask")}, speed, 1e-3)["Dask"]
    figures = granularity.summarise(graph, curves)
    for name in runners:
        bench.judge(f"{name}, times finer than Dask", figures["Dask"] / figures[name], at_least=30)


def far_away(bench: Bench) -> None:
    """A round trip takes 50 ms."""
    calls, slots, nap = 1600, 16, 0.1
    command = bench.command("naps", pool_of(bench, 2, slots // 2), n=calls, seconds=nap)
    # An sshd that takes itself for root needs other users too.
    as_oneself = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    report = json.loads(output_of("unshare", *as_oneself, "--net", HERE / "slow_link.py", 0.025,
                                  HERE / "private_sshd.py", bench.scratch / "sshd", *command))
    require(report["outputs"]["total"] == calls * (calls + 1) // 2, "the naps have the wrong sum")
    bench.judge("calls of 100 ms, share of slots busy", calls * nap / slots / report["seconds"], at_least=0.9)


def start_up(bench: Bench) -> None:
    n_hosts = 24
    command = bench.command("naps", pool_of(bench, n_hosts, 1), n=0)
    with private_sshd(bench.scratch / "sshd"):
        require(len(json.loads(output_of(*command))["hosts"]) == n_hosts, "a host is left out")
        seconds = bench.race({"Thence": partial(time_all, [command]),
                              "ssh": partial(time_all, [["ssh", f"far{i}", "true"] for i in range(n_hosts)])})
    show(seconds)
    bench.judge(f"{n_hosts} hosts, over as many of ssh to true", seconds["Thence"] / seconds["ssh"],
                at_most=2)
