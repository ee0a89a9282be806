"""A table's heat map, before and after clustering."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from incomplete.clustering.base import Clustering
from incomplete.clustering.space import centroid, spread
from incomplete.report.figures import GREY, label, new_figure, picture
from incomplete.table import as_frame

MOST_ROWS, MOST_COLUMNS, MOST_MARKED = 600, 40, 40


@picture
def draw_clusters(model: Clustering, X: Any) -> Figure:
    """The rows of `X` in their own order, and then cluster by cluster. Gaps are grey.

    Colour is the distance from the column's mean, in standard deviations. A large table shows
    600 evenly spaced rows, and the 40 columns in which the clusters differ most.
    """
    labels, points = model.predict(X), model.space_.points(as_frame(X))
    points = (points - centroid(points)[:, None]) / [[spread(values)] for values in points]
    sizes = np.bincount(labels)
    contrast = [(np.bincount(labels, np.nan_to_num(v)) ** 2 / sizes.clip(1)).sum() for v in points]
    ranked = np.argsort(contrast)[::-1]
    columns = np.sort(ranked[~np.array(model.space_.mirrors())[ranked]][:MOST_COLUMNS])
    names = model.space_.names()
    rows = np.linspace(0, len(labels) - 1, min(len(labels), MOST_ROWS)).round().astype(int)

    figure = new_figure(max(8, 2.5 + 0.3 * len(columns)), 7)
    before, after = figure.subplots(1, 2)
    colours = colormaps["RdBu_r"].with_extremes(bad=GREY)
    extent = (-0.5, len(columns) - 0.5, len(labels), 0)
    for axes, order in ((before, rows), (after, np.argsort(labels, kind="stable")[rows])):
        cells = points[np.ix_(columns, order)].T
        image = axes.imshow(
            cells, colours, vmin=-3, vmax=3, aspect="auto", interpolation="nearest", extent=extent
        )
        axes.set_xticks(range(len(columns)), [label(names[c]) for c in columns], rotation=90)
    some = f" ({MOST_COLUMNS} most telling columns)" if len(columns) == MOST_COLUMNS else ""
    before.set(title=f"Before{some}", ylabel="row")
    after.set(title="After", ylabel="cluster")
    ends = sizes.cumsum()
    marked = np.flatnonzero(sizes * MOST_MARKED >= len(labels))
    after.set_yticks((ends - sizes / 2)[marked], map(str, marked))
    after.hlines(ends[:-1] if len(ends) <= MOST_MARKED else ends[marked], *extent[:2], "k", lw=0.8)
    figure.colorbar(image, label="standard deviations from the mean (grey: a gap)", shrink=0.6)
    return figure
