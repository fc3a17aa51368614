"""Draw the ratios that `benchmarks.speed --json FILE` wrote. Usage: FILE PICTURE"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def lines_of(results):
    """Each group's heading and then its results, the quickest group and row first."""
    groups = {}
    for one in sorted(results, key=lambda one: -one["ratio"]):
        groups.setdefault(one["group"], []).append(one)
    return [line for heading, members in groups.items() for line in (heading, *members)]


def draw(results):
    lines = lines_of(results)
    figure = Figure(figsize=(9.5, 0.2 * len(lines) + 1.1), layout="constrained")
    axis = figure.subplots()
    rows = [row for row, line in enumerate(lines) if isinstance(line, dict)]
    ratios = [lines[row]["ratio"] for row in rows]
    axis.hlines(rows, 1, ratios, color="#b9d5ea", linewidth=5)
    axis.plot(ratios, rows, "o", color="#0072b2", markersize=5)
    for row, ratio in zip(rows, ratios, strict=True):
        text = f"{ratio:,.{1 if ratio < 10 else 0}f}x"
        axis.text(1.2 * max(ratio, 1), row, text, va="center", fontsize=9)
    axis.axvline(1, color="grey", linewidth=0.8)
    axis.set(xscale="log", xlabel="Times faster than the peer")
    axis.set(xlim=(min(0.8 * min(ratios), 0.8), 5 * max(ratios)), ylim=(len(lines), -1))
    axis.xaxis.set_major_formatter("{x:,g}")
    axis.grid(axis="x", color="#eeeeee")
    axis.set_axisbelow(True)
    names = [line if isinstance(line, str) else line["workload"] for line in lines]
    axis.set_yticks(range(len(lines)), names, fontsize=9)
    axis.tick_params(axis="y", length=0)
    axis.tick_params(axis="x", top=True, labeltop=True)
    for line, label in zip(lines, axis.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if isinstance(line, str) else "normal")
    axis.spines[["left", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text())).savefig(sys.argv[2], dpi=110)
