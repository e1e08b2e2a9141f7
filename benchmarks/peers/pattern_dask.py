"""The stencil on two Dask workers: pattern_dask.py KERNELS WIDTH TURNS STEPS."""
import ctypes
import functools
import logging
import sys
import time
from typing import Any

from distributed import Client, LocalCluster


@functools.cache
def load(path: str) -> Any:
    kernels = ctypes.CDLL(path)
    kernels.combine.restype = ctypes.c_int64
    return kernels


def cell(path: str, seed: int, steps: int, inputs: list[int]) -> int:
    values = (ctypes.c_int64 * len(inputs))(*inputs)
    return int(load(path).combine(ctypes.c_int64(seed), ctypes.c_int64(steps), len(inputs), values))


def stencil(path: str, width: int, turns: int, steps: int) -> dict[str, Any]:
    graph: dict[str, Any] = {}
    for turn in range(turns):
        for i in range(width):
            above = [f"cell-{turn}-{k}" if turn else 0 for k in range(max(i - 1, 0), min(i + 2, width))]
            graph[f"cell-{turn + 1}-{i}"] = (cell, path, turn + i, steps, above)
    return {**graph, "total": (sum, list(graph))}


def main() -> None:
    path, (width, turns, steps) = sys.argv[1], map(int, sys.argv[2:])
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                      silence_logs=logging.ERROR) as cluster, Client(cluster) as client:
        client.gather(client.map(cell, [path] * 8, range(8), [0] * 8, [[0]] * 8))
        graph = stencil(path, width, turns, steps)
        start = time.monotonic()
        total = client.get(graph, "total")
        print(time.monotonic() - start, total)


if __name__ == "__main__":
    main()
