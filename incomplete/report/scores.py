"""Pictures of comparisons: the rank diagram, and scores by the rate of hidden cells."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from incomplete.report.figures import COLOURS, PALE, label, new_figure, picture


@picture
def plot_ranks(summary: pd.DataFrame, pairs: pd.DataFrame) -> Figure:
    """Each method at its mean rank. A bar spans methods of which no two detectably differ."""
    methods, places = summary["method"].tolist(), summary["rank"].to_numpy()
    figure = new_figure(5.4, 0.9 + 0.23 * len(methods))
    groups = _groups(methods, pairs)
    axes, bars = figure.subplots(1, 2, sharey=True, width_ratios=[24, 1 + len(groups)])
    rows = np.arange(len(methods))
    axes.hlines(rows, 1, places, color=PALE, linewidth=2, zorder=1)
    axes.scatter(places, rows, color=COLOURS[0], clip_on=False, zorder=3)
    for row, place in enumerate(places):
        axes.annotate(f"{place:.2f}", (place, row), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(rows, [label(method, 32) for method in methods])
    axes.set(xlim=(1, 1 + 1.15 * (len(methods) - 1)), ylim=(len(methods) - 0.5, -0.5))
    axes.set_xticks(range(1, len(methods) + 1, 1 + len(methods) // 9))
    axes.set_xlabel("mean rank (1 is best)")
    axes.tick_params(axis="y", length=0, pad=7)
    for column, (first, last) in enumerate(groups):
        bars.plot([column, column], [first, last], color=COLOURS[6], lw=3, solid_capstyle="round")
    bars.set_xlim(-1, len(groups))
    bars.axis("off")
    return figure


def _groups(methods: list[str], pairs: pd.DataFrame) -> list[tuple[int, int]]:
    """The longest runs of methods, in order of rank, within which no pair differs."""
    differing = pairs[pairs["differ"]]
    apart = [
        sorted(map(methods.index, pair))
        for pair in zip(differing["first"], differing["second"], strict=True)
    ]
    groups: list[tuple[int, int]] = []
    for first in range(len(methods)):
        last = min((end - 1 for start, end in apart if start >= first), default=len(methods) - 1)
        if last > first and (not groups or last > groups[-1][1]):
            groups.append((first, last))
    return groups


@picture
def plot_curves(curves: pd.DataFrame, learner: str, mechanism: str, metric: str) -> Figure:
    """A line for each treatment before one learner, as one mechanism hides more cells."""
    own = curves[curves["classifier"] == learner]
    rows = own[own["mechanism"].isin([mechanism, "none"])]
    figure = new_figure(4.2, 2.9)
    axes = figure.subplots()
    styles = zip(sorted(set(curves["treatment"])), cycle(COLOURS), cycle("os^Dv"), strict=False)
    lines, names = [], []
    for treatment, colour, marker in styles:  # a treatment looks the same in every picture
        points = rows[rows["treatment"] == treatment].sort_values("rate")
        if points["score"].notna().any():
            lines += axes.plot(points["rate"], points["score"], color=colour, marker=marker, ms=4)
            names.append(label(treatment, 18))
    axes.update_datalim(own[["rate", "score"]].dropna().to_numpy())  # one scale for a learner
    axes.autoscale_view()
    axes.set_xticks(rows["rate"].unique())
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    title = mechanism if mechanism == "block" else mechanism.upper()
    axes.set(xlabel="known cells hidden", ylabel=label(metric))
    axes.set_title(f"{label(learner)}, {title}" if learner else title)
    axes.grid(axis="y", color=PALE)
    figure.legend(lines, names, loc="outside right center", fontsize=8, handlelength=1.4)
    return figure
