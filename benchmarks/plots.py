"""Efficiency against the time per task."""
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

Curve = list[tuple[float, float]]


def plot(panels: dict[str, dict[str, Curve]], columns: int, path: Path) -> None:
    rows = len(panels) // columns
    figure = Figure(figsize=(max(2.3 * columns, 5.5), 2.3 * rows + 0.6), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes, (title, curves) in zip(grid.flat, panels.items()):
        axes.axhline(50, color="grey", linewidth=0.6, linestyle="--")
        for (name, curve), marker in zip(curves.items(), "os^"):
            axes.semilogx([size * 1e6 for size, _ in curve], [share * 100 for _, share in curve], label=name,
                          marker=marker, markersize=3)
        axes.set(title=title, ylim=(0, 102))
    grid.flat[0].legend(frameon=False, loc="lower right")
    figure.supxlabel("Time per task (µs)")
    figure.supylabel("Efficiency (%)")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "thence"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    print(f"  The curves are in {path}")
