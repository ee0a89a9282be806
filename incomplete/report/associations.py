"""The picture of association rules: support against confidence."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from incomplete.errors import InputError, counted
from incomplete.report.figures import COLOURS, label, new_figure, picture
from incomplete.ruleset import RuleSet

_GRID = 400  # rules that fall in one cell of this grid are drawn as the one with most lift


@picture
def draw_support_confidence(rules: RuleSet, most_named: int = 8) -> Figure:
    """A dot a rule, coloured by lift, for `association_rules` and `guha_rules`.

    The first `most_named` rules are numbered and listed. Their crosses span the lowest and highest
    support and confidence that the gaps allow.
    """
    if not {"support", "confidence", "lift"} <= set(rules.measures):
        raise InputError("These rules have no support, confidence and lift to draw.")
    named = rules[:most_named]
    figure = new_figure(7.5, 4.8 + 0.17 * len(named))
    axes, legend = figure.subplots(2, height_ratios=[4.4, 0.01 + 0.17 * len(named)])
    dots = rules.measures[["support", "confidence", "lift"]].replace(np.inf, np.nan).dropna()
    dots = dots.sort_values("lift", kind="stable")
    dots = dots[~(dots[["support", "confidence"]] * _GRID).round().duplicated(keep="last")]
    size = 28 if len(dots) < 300 else 9
    drawn = axes.scatter(
        dots.support, dots.confidence, size, dots.lift, cmap="viridis_r", linewidths=0
    )
    if len(dots):
        figure.colorbar(drawn, ax=axes, label="lift")
    lines = []
    for number, rule in zip(named.measures.index, named, strict=True):
        each = rule.measures
        x, y = each["support"], each["confidence"]
        if "lowest_support" in each:
            axes.plot(
                [each["lowest_support"], each["highest_support"]], [y, y], c=COLOURS[1], lw=0.8
            )
            axes.plot(
                [x, x],
                [each["lowest_confidence"], each["highest_confidence"]],
                c=COLOURS[1],
                lw=0.8,
            )
        ring = {"boxstyle": "circle,pad=0.15", "fc": "white", "ec": COLOURS[1]}
        axes.text(x, y, str(number), ha="center", va="center", size=7, bbox=ring)
        lines.append(f"{number}. {label(rules.describe(rule), 110)}")
    axes.set(xlabel="support", ylabel="confidence", title=counted(len(rules), "rule"))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend.text(0, 1, "\n".join(lines), va="top", size=8, linespacing=1.4, in_layout=False)
    legend.set_axis_off()
    return figure
