"""Empty calls on two processes, once those have started: calls_python.py dask|joblib COUNT."""
import logging
import sys
import time
from collections.abc import Callable

import joblib
from distributed import Client, LocalCluster


def same(i: int) -> int:
    return i


def measure(add_up: Callable[[int], int]) -> None:
    add_up(100)
    start = time.monotonic()
    total = add_up(int(sys.argv[2]))
    print(time.monotonic() - start, total)


def main() -> None:
    if sys.argv[1] == "joblib":
        with joblib.Parallel(n_jobs=2) as parallel:
            measure(lambda count: sum(parallel(joblib.delayed(same)(i) for i in range(count))))
        return
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                      silence_logs=logging.ERROR) as cluster, Client(cluster) as client:
        measure(lambda count: sum(client.gather(client.map(same, range(count), pure=False))))


if __name__ == "__main__":
    main()
