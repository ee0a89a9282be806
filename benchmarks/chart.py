"""Draw the first table of docs/benchmarks.md: `python -m benchmarks.chart`."""

import re
from pathlib import Path

from incomplete.report.figures import COLOURS, new_figure, picture, save_figure

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| (.+?) \| ([\d.]+) \| (.+?) \| ([\d.]+) \|", re.MULTILINE)


@picture
def draw(rows):
    rows = sorted((float(peer) / float(ours), f"{job} ({name})") for job, ours, name, peer in rows)
    ratios, names = zip(*rows, strict=True)
    figure = new_figure(9, 0.3 * len(rows) + 0.9)
    axes = figure.subplots()
    colours = [COLOURS[0] if ratio >= 1 else COLOURS[1] for ratio in ratios]
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
    labels = [f"{r:.0f}x" if r >= 10 else f"{r:.2g}x" for r in ratios]
    axes.bar_label(bars, labels, padding=3, bbox={"color": "white", "pad": 1})
    axes.axvline(2, color="grey", linestyle=":", zorder=0)
    axes.set(xscale="log", xlim=(0.1, 500), xlabel="The peer's time over ours (dotted: twice)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.01)
    return figure


if __name__ == "__main__":
    section = (DOCS / "benchmarks.md").read_text().split("## Beside the peers")[1].split("\n## ")[0]
    save_figure(draw(ROW.findall(section)), DOCS / "images" / "benchmarks.png")
