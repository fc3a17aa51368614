"""Draw the ratios that `benchmarks.speed --json FILE` wrote. Usage: FILE PICTURE"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

if __name__ == "__main__":
    results = [one for one in json.loads(Path(sys.argv[1]).read_text()) if one["target"]]
    results.sort(key=lambda one: one["ratio"])
    figure = Figure(figsize=(9.5, 0.27 * len(results) + 1), layout="constrained")
    axis, rows = figure.subplots(), range(len(results))
    ratios, targets = ([one[key] for one in results] for key in ("ratio", "target"))
    axis.hlines(rows, 1, ratios, color="#b9d5ea", linewidth=5)
    axis.plot(ratios, rows, "o", color="#0072b2", label="measured")
    axis.plot(targets, rows, "|", color="black", markersize=10, label="target")
    for row, ratio, target in zip(rows, ratios, targets, strict=True):
        text = f"{ratio:,.{1 if ratio < 10 else 0}f}x"
        axis.text(1.2 * max(ratio, target, 1), row, text, va="center", fontsize=8)
    axis.axvline(1, color="grey", linewidth=0.8)
    axis.set(xscale="log", xlabel="Times faster than the peer", xlim=(0.2, 4 * max(ratios)))
    axis.xaxis.set_major_formatter("{x:,g}")
    axis.set_yticks(rows, [one["workload"] for one in results], fontsize=8)
    axis.margins(y=0.02)
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(loc="lower right", frameon=False)
    figure.savefig(sys.argv[2], dpi=110)
