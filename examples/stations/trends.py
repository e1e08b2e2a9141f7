import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def fit(record: Path) -> tuple[float, str, int]:
    with record.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["celsius"]]
    years = [float(row["year"]) for row in rows]
    slope, _ = np.polyfit(years, [float(row["celsius"]) for row in rows], 1)
    return 10 * slope, record.stem, len(rows)


def rank(stations: list[str], trends: NDArray[np.float64], ranking: Path) -> None:
    ranked = sorted(zip(trends, stations), reverse=True)
    ranking.write_text("".join(f"{trend:+.2f} degrees a decade at {station}\n" for trend, station in ranked))
