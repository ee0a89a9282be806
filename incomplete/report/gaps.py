"""Pictures of a table's gaps, by column, pattern and class."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import PercentFormatter

from incomplete.errors import check_choice
from incomplete.report.figures import COLOURS, PALE, label, new_figure, picture
from incomplete.table.profile import Profile, percent

MOST_COLUMNS = 30
MOST_ACROSS = 20  # patterns or classes
_SHADES = LinearSegmentedColormap.from_list("gaps", [PALE, COLOURS[0]])


@picture
def plot_profile(profile: Profile, by: str | None = None) -> Figure:
    """The gaps by "column", "pattern" or "class"; by default, all of these side by side.

    Only columns with gaps are drawn, and of those the 30 worst.
    """
    if by is not None:
        check_choice("by", by, views_of(profile))
    if not profile.n_missing:
        figure = new_figure(4, 1)
        figure.text(0.5, 0.5, "No cell is missing.", ha="center", va="center")
        return figure
    views = [by] if by else views_of(profile)
    names = [label(name, 24) for name in profile.with_gaps.index[:MOST_COLUMNS]]
    figure = new_figure(4.2 * len(views), 1.3 + 0.19 * max(len(names), 4))
    for view, panel in zip(views, figure.subfigures(1, len(views), squeeze=False)[0], strict=True):
        axes = panel.subplots()
        _VIEWS[view](panel, axes, profile)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        worst = f" (worst {len(names)} of {len(profile.with_gaps):,} columns)"
        panel.suptitle(f"Gaps by {view}" + worst * (len(profile.with_gaps) > len(names)), size=10)
    return figure


def views_of(profile: Profile) -> list[str]:
    """The pictures that the profile can give."""
    return [view for view in _VIEWS if view != "class" or len(profile.classes)]


def _by_column(_: SubFigure, axes: Axes, profile: Profile) -> None:
    shares = profile.with_gaps["share"].iloc[:MOST_COLUMNS]
    bars = axes.barh(range(len(shares)), shares, height=0.7, color=COLOURS[0])
    axes.bar_label(bars, [percent(share) for share in shares], padding=2, fontsize=8)
    axes.set_xlim(0, shares.max() * 1.25)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=3)
    axes.set_xlabel("cells missing")


def _by_pattern(_: SubFigure, axes: Axes, profile: Profile) -> None:
    patterns = profile.patterns[:MOST_ACROSS]
    names = profile.with_gaps.index[:MOST_COLUMNS]
    missing = [[name in pattern for pattern in patterns["missing"]] for name in names]
    _grid(axes, np.array(missing, float), [f"{rows:,}" for rows in patterns["rows"]], 1)
    cut = f"the {len(patterns)} commonest of {len(profile.patterns):,}"
    which = cut if len(patterns) < len(profile.patterns) else "all"
    axes.set_xlabel(f"rows with each pattern; dark is missing\n({which} patterns)", size=8)


def _by_class(panel: SubFigure, axes: Axes, profile: Profile) -> None:
    largest = np.argsort(-profile.classes["rows"].to_numpy(), kind="stable")[:MOST_ACROSS]
    rows = profile.by_class.index.get_indexer(profile.with_gaps.index[:MOST_COLUMNS])
    shares = profile.by_class.iloc[rows, np.sort(largest)]
    values = shares.to_numpy()
    _grid(axes, values, [label(name, 16) for name in shares.columns], values.max() or 1)
    if len(largest) < len(profile.classes):
        axes.set_xlabel(f"the {len(largest)} largest of {len(profile.classes):,} classes")
    if len(largest) > 4:
        panel.colorbar(axes.collections[0], ax=axes, format=PercentFormatter(1), aspect=30)
        return
    for (row, column), share in np.ndenumerate(values):
        ink = "white" if share > 0.6 * values.max() else "black"
        axes.text(column, row, percent(share), ha="center", va="center", size=8, color=ink)


def _grid(axes: Axes, values: np.ndarray, names: list[str], darkest: float) -> None:
    edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
    axes.pcolormesh(*edges, values, cmap=_SHADES, vmin=0, vmax=darkest, ec="white", lw=1)
    upright = len(names) * (max(map(len, names)) + 1) > 32
    axes.set_xticks(range(len(names)), names, rotation=90 * upright, fontsize=8)
    axes.tick_params(axis="x", length=0)
    axes.spines[:].set_visible(False)


_VIEWS = {"column": _by_column, "pattern": _by_pattern, "class": _by_class}
