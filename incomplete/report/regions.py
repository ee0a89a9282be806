"""A region, drawn over the heat map of its grid."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from incomplete.kernels import Bools
from incomplete.regions import Region
from incomplete.report.figures import COLOURS, label, new_figure, picture
from incomplete.ruleset import Axis
from incomplete.table.attribute import show

MOST_TICKS = 12


@picture
def draw_region(region: Region) -> Figure:
    """Each pixel's share of hits, or its mean, with the region's outline. Empty pixels are white.

    Buckets are drawn equally wide, and the ticks give the cuts between them.
    """
    grid = region.grid
    figure = new_figure(7, 5.6)
    axes = figure.subplots()
    means = np.ma.masked_array(grid.sums / np.maximum(grid.rows, 1), grid.rows == 0)
    colours = LinearSegmentedColormap.from_list("", ["#e3edf5", COLOURS[5], "#08306b"])
    mesh = axes.pcolormesh(means.T, cmap=colours)
    figure.colorbar(mesh, label=label(grid.outcome, 60), shrink=0.8)
    outline = LineCollection(_edges(region.pixels), colors=COLOURS[1], linewidths=2.5)
    outline.set(capstyle="projecting", clip_on=False, zorder=3)
    axes.add_collection(outline, autolim=False)
    _mark(axes.xaxis, grid.x, rotation=45, ha="right", rotation_mode="anchor")
    _mark(axes.yaxis, grid.y)
    proof = "exact" if region.exact else f"bound {region.bound:.3g}"
    axes.set_title(
        f"{region.family.replace('_', '-').capitalize()}: {region.objective} {region.value:.3g} "
        f"({proof})\nsupport {region.support:.1%}, "
        f"{label(grid.outcome, 50)}: {region.confidence:.3g}"
        if region
        else "No region qualifies"
    )
    return figure


def _edges(pixels: Bools) -> list[list[tuple[int, int]]]:
    """The sides that part a pixel inside from one outside."""
    padded = np.pad(pixels, 1)
    upright = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1])
    level = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1])
    return [[(x, y), (x, y + 1)] for x, y in upright] + [[(x, y), (x + 1, y)] for x, y in level]


def _mark(ruler: Any, axis: Axis, **style: Any) -> None:
    """Numbers are marked at their cuts, and categories at the middle of their bucket."""
    step = 1 + axis.n_buckets // (MOST_TICKS + 1)
    if axis.order:
        places = np.arange(axis.n_buckets) + 0.5
        buckets = (axis.interval(b, b + 1) for b in range(axis.n_buckets))
        words = [", ".join(map(show, getattr(each, "values", ()))) for each in buckets]
    else:
        places, words = np.arange(1.0, axis.n_buckets), list(map(show, axis.cuts))
    ruler.set_ticks(places[::step], [label(word, 20) for word in words[::step]], **style)
    ruler.set_label_text(label(axis.column, 60))
