from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray


def draw(ohms: NDArray[np.float64], rise: NDArray[np.float64], plot: Path) -> None:
    """A point that failed has a rise of NaN."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Resistance (Ω)", ylabel="Time to reach 1 V (µs)")
    failed = ohms[np.isnan(rise)]
    axes.plot(ohms, rise * 1e6, "o-", label="simulated")
    axes.plot(failed, np.zeros_like(failed), "x", color="red", label="failed")
    axes.legend()
    figure.savefig(plot)
