"""The picture of the cascade model: from the whole table, through one rule, to its rows."""

from math import ceil, sqrt
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from incomplete.associations.cascade.result import CascadeRules
from incomplete.errors import counted
from incomplete.report.figures import COLOURS, label, new_figure, picture

_MOST_RULES = 10
_MOST_SQUARES = 1_500
_MOST_NAMED = 24
_GREY, _GAP = COLOURS[-1], "#ffffff"


@picture
def draw_cascade(rules: CascadeRules, rule: int | None = None) -> Figure:
    """The first rules as links of the lattice; and for one, by number, its shares and its rows.

    A link's width is its L-power. The rule that is opened is by default the first.
    """
    if not len(rules):
        figure = new_figure(5, 1)
        figure.text(0.5, 0.5, "No link has any power.", ha="center")
        return figure
    numbers = rules.measures.index
    number = int(numbers[0] if rule is None else rule)
    counts, rows = rules.counts(number), rules.rows(number)
    shown = rules[numbers.isin([*numbers[:_MOST_RULES], number])]
    height = 0.6 + 0.42 * len(shown)
    figure = new_figure(11, height + 3.4)
    grid = figure.add_gridspec(2, height_ratios=[height, 3.4])
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    _draw_lattice(above.subplots(), shown, number)
    more = f", of {len(rules):,}" if len(shown) < len(rules) else ""
    above.suptitle(f"The ways from the whole table to {counted(len(shown), 'rule')}{more}")
    below.suptitle(
        fill(f"Rule {number}: {label(rules.describe(rules[numbers == number][0]), 240)}", 130),
        size=9,
    )
    left, right = below.subplots(1, 2, width_ratios=[2, 3])
    # The values that move most get the colours, and the rest share grey.
    shares = counts.div(counts.sum(axis=1).clip(1), axis=0).to_numpy()
    coloured = np.sort(np.argsort(-np.abs(shares[2] - shares[1]), kind="stable")[:6])
    colours = np.array([_GREY] * counts.shape[1] + [_GAP])
    colours[coloured] = COLOURS[: len(coloured)]
    _draw_shares(left, counts, shares, colours)
    _draw_rows(right, rows, colours)
    return figure


def _draw_lattice(axes: Axes, rules: CascadeRules, opened: int) -> None:
    graph = rules.lattice()
    tree: dict[Any, Any] = {}  # one way to each rule, so that nothing crosses
    for each in rules:
        branch = tree
        for condition in each.premise:
            branch = branch.setdefault(condition, {})
    strongest, depth = rules.measures.l_power.max(), rules.premises.lengths.max()

    def place(node: frozenset[Any], branch: dict[Any, Any], top: int) -> int:
        """Draw what lies under a node that is on line `top`, and return the next free line."""
        line = top
        for condition, below in branch.items():
            link = graph.edges[node, lower := node | {condition}]
            number, x = link.get("rule"), len(node)
            colour = COLOURS[1] if number == opened else COLOURS[0] if number else _GREY
            width = 0.8 + 6 * link["l_power"] / strongest if number and strongest else 0.8
            axes.plot([x, x], [top, line], c=_GREY, lw=0.8)
            axes.plot([x, x + 1], [line, line], c=colour, lw=width, solid_capstyle="butt")
            words = (f"{number}.  " if number else "") + label(condition, 130 // int(depth + 1))
            axes.annotate(words, (x, line), (30, 6), textcoords="offset points", size=8)
            _draw_node(axes, x + 1, line, graph.nodes[lower]["rows"])
            line = place(lower, below, line)
        return max(line, top + 1)

    n_lines = place(frozenset(), tree, 0)
    _draw_node(axes, 0, 0, graph.nodes[frozenset()]["rows"])
    axes.set(xlim=(-0.15, depth + 0.15), ylim=(n_lines - 0.5, -0.7))
    axes.set_axis_off()


def _draw_node(axes: Axes, x: int, y: int, n_rows: int) -> None:
    box = {"boxstyle": "round", "fc": "white", "ec": _GREY}
    axes.text(x, y, counted(n_rows, "row"), ha="center", va="center", size=7, bbox=box)


def _draw_shares(axes: Axes, counts: pd.DataFrame, shares: Any, colours: Any) -> None:
    names, start = ["whole table", "context", "with the item"], np.zeros(3)
    others = colours[:-1] == _GREY
    parts = [
        (label(counts.columns[int(v)]), colours[v], shares[:, v]) for v in np.flatnonzero(~others)
    ]
    parts += [("others", _GREY, shares[:, others].sum(axis=1))] * bool(others.any())
    bars = []
    for _, colour, widths in parts:
        bars.append(axes.barh(names, widths, 0.6, start, color=colour))
        start = start + widths
    title = label(counts.columns.name)
    axes.legend(
        bars,
        [part[0] for part in parts],
        title=title,
        ncols=2,
        fontsize=8,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.15),
    )
    axes.set_xlim(0, 1)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_rows(axes: Axes, rows: pd.DataFrame, colours: Any) -> None:
    """A square a row, those with the item first. A gap is white."""
    step = ceil(len(rows) / _MOST_SQUARES) or 1
    added, codes = rows.iloc[:, 0].to_numpy(), rows.iloc[:, 1].cat.codes.to_numpy()
    width = max(8, ceil(sqrt(3 * len(rows) / step)))
    top = 0.0
    for words, chosen in ("with the item", added), ("in the rest of the context", ~added):
        at = np.flatnonzero(chosen)[np.argsort(codes[chosen], kind="stable")][::step]
        y, x = np.divmod(np.arange(len(at)), width)
        axes.text(
            -0.45, top - 0.6, f"{counted(int(chosen.sum()), 'row')} {words}", size=8, va="bottom"
        )
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.45
        squares = np.column_stack([x, top + y])[:, None] + corners
        axes.add_collection(
            PolyCollection(
                list(squares), facecolors=colours[codes[at]], edgecolors="#d0d5da", linewidths=0.3
            )
        )
        top += ceil(len(at) / width) + 0.3 + width / 20
    axes.set(xlim=(-0.5, width - 0.5), ylim=(top - width / 20, -0.8 - width / 20), aspect="equal")
    names = [label(name, 16) for name in rows.index[added][:_MOST_NAMED]]
    listed = fill(
        f"With the item: {', '.join(names)}{', ...' * bool(added.sum() > len(names))}", 90
    )
    axes.annotate(
        listed, (0.5, 0), (0, -4), "axes fraction", "offset points", ha="center", va="top", size=7
    )
    axes.set_title(
        "A square is a row" if step == 1 else f"A square stands for {step:,} rows", size=8
    )
    axes.set_axis_off()
