"""A decision tree, drawn from left to right so that long names stay level and legible."""

from dataclasses import dataclass, field
from heapq import heappop, heappush

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from incomplete.errors import check_number, counted
from incomplete.report.figures import COLOURS, GREY, PALE, label, new_figure, picture
from incomplete.ruleset import InRegion
from incomplete.table.attribute import show
from incomplete.trees import Tree
from incomplete.trees.routing import LEAF
from incomplete.trees.wording import condition_of, summaries, tested

# In inches, as are the axes.
ROW, SPACE, BAR = 0.3, 0.12, 0.5
MOST_DEPTH = 20


@dataclass
class _Item:
    """A node, or in its place (`node` is None) a note on the branches that are not drawn."""

    node: int | None
    edge: str
    text: str
    children: list[_Item] = field(default_factory=list)
    x: float = 0.0
    y: float = 0.0


@picture
def draw_tree(tree: Tree, max_leaves: int = 64) -> Figure:
    """Draw a fitted model's `tree_`.

    A branch is as thick as the training weight that took it. Each leaf has a bar of its class
    shares. Of a large tree the heaviest `max_leaves` ends are drawn, to a depth of 20, and
    the rest are counted.
    """
    check_number("max_leaves", max_leaves, 1, 500, whole=True)
    shown = _heaviest(tree, max_leaves)
    items = _items(tree, shown)
    width, height = _place(tree, items)
    title = f"{label(tree.target)}: {counted(tree.n_leaves, 'leaf', 'leaves')}"
    if len(shown) < tree.n_nodes:
        title += f", the heaviest {len(shown):,} of {tree.n_nodes:,} nodes"
    colours, legend = _colours(tree)
    width = max(width, _width(title) + 0.5, 3.5)
    longest = max((_width(str(each.get_label())) for each in legend), default=0)
    n_columns = max(1, int(width // (longest + 0.8)))
    header = 0.45 + 0.2 * -(-len(legend) // n_columns)

    figure = new_figure(width + 2 * SPACE, height + header + SPACE)
    figure.set_layout_engine("none")
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-SPACE, width + SPACE), ylim=(height + SPACE, -header)
    )
    axes.set_axis_off()
    axes.text(0, 0.2 - header, title, size=10, weight="bold", va="center")
    if legend:
        corner = {"bbox_to_anchor": (0, 0.35 - header), "bbox_transform": axes.transData}
        axes.legend(
            handles=legend,
            loc="upper left",
            ncols=n_columns,
            borderpad=0,
            borderaxespad=0,
            **corner,
        )
    for item in items:
        _draw_branches(axes, tree, item)
        _draw_item(axes, tree, item, colours)
    return figure


def _heaviest(tree: Tree, most_rows: int) -> list[int]:
    """Nodes that hang together from the root, in breadth-first order.

    A leaf takes a row, and so does the note on a node's hidden branches.
    """
    shown, waiting = [], [(0.0, 0)]
    n_hidden, n_rows = np.diff(tree.children), 1
    while waiting:
        _, node = heappop(waiting)
        if node:
            adds_row = n_hidden[tree.parents[node]] > 1
            if n_rows + adds_row > most_rows:
                continue
            n_rows += adds_row
            n_hidden[tree.parents[node]] -= 1
        shown.append(node)
        if tree.depths[node] < MOST_DEPTH:
            for child in range(tree.children[node], tree.children[node + 1]):
                heappush(waiting, (-tree.weights[child], child))
    return sorted(shown)


def _items(tree: Tree, shown: list[int]) -> list[_Item]:
    """What to draw, depth first."""
    n_leaves = (tree.tests == LEAF).astype(np.int64)
    for node in range(tree.n_nodes - 1, 0, -1):
        n_leaves[tree.parents[node]] += n_leaves[node]
    leaves, items = summaries(tree, label), {}
    for node in shown:
        text = leaves[node] if tree.tests[node] == LEAF else label(tested(tree, node), 44)
        items[node] = _Item(node, _edge(tree, node) if node else "", text)
        if node:
            items[tree.parents[node]].children.append(items[node])
    for node, item in items.items():
        hidden = n_leaves[node] - sum(n_leaves[each.node] for each in item.children)
        if hidden and tree.tests[node] != LEAF:
            more = "more " if item.children else ""
            item.children.append(_Item(None, "", counted(hidden, f"{more}leaf", f"{more}leaves")))
    ordered, waiting = [], [items[0]]
    while waiting:
        ordered.append(waiting.pop())
        waiting.extend(reversed(ordered[-1].children))
    return ordered


def _edge(tree: Tree, node: int) -> str:
    """The condition that leads to a node, without the column that its parent names."""
    condition = condition_of(tree, node)
    if isinstance(condition, InRegion):
        return "outside" if condition.negated else "inside"
    words = str(condition).removeprefix(f"{condition.columns[0]} ").removeprefix("= ")
    return label(words).replace("<= ", "≤ ").replace(">= ", "≥ ")


def _place(tree: Tree, items: list[_Item]) -> tuple[float, float]:
    """Give each leaf a row, and put a test level with the middle of its branches."""
    width = height = 0.0
    for item in items:
        right = item.x + _width(item.text) + SPACE
        widest = max((_width(child.edge) for child in item.children), default=0)
        for child in item.children:
            child.x = right + widest + 2.5 * SPACE
        if not item.children:
            item.y, height = height + ROW * 0.7, height + ROW
            width = max(width, right + BAR * bool(tree.labels))
    for item in reversed(items):
        if item.children:
            item.y = (item.children[0].y + item.children[-1].y) / 2
    return width, height


def _colours(tree: Tree) -> tuple[list[str], list[Patch]]:
    """A colour a class. Where they run out, the smallest classes share the last."""
    ranks = np.argsort(np.argsort(-tree.values[0], kind="stable"))
    colours = [COLOURS[min(rank, len(COLOURS) - 1)] for rank in ranks]
    n_named = len(COLOURS) - (len(tree.labels) > len(COLOURS))
    named = [k for k in np.argsort(ranks)[:n_named] if tree.labels]
    legend = [Patch(color=colours[k], label=f" {label(show(tree.labels[k]))}") for k in named]
    if len(tree.labels) > n_named:
        legend.append(Patch(color=COLOURS[-1], label=f" {len(tree.labels) - n_named:,} others"))
    return colours, legend


def _draw_branches(axes: Axes, tree: Tree, item: _Item) -> None:
    right = item.x + _width(item.text) + SPACE
    fork = right + SPACE
    for child in item.children:
        share = 0 if child.node is None else tree.weights[child.node] / tree.weights[0]
        axes.plot(
            [right, fork, fork, child.x],
            [item.y, item.y, child.y, child.y],
            color=GREY,
            linewidth=0.6 + 3.5 * share,
            linestyle=":" if child.node is None else "-",
            solid_capstyle="butt",
        )
        axes.text(fork + SPACE / 2, child.y - 0.03, child.edge, va="bottom")


def _draw_item(axes: Axes, tree: Tree, item: _Item, colours: list[str]) -> None:
    x = item.x
    if item.children:
        axes.barh(item.y, _width(item.text) + SPACE, 0.22, x, color=PALE, edgecolor=GREY, lw=0.6)
    elif item.node is not None and tree.labels:
        present = np.flatnonzero(tree.values[item.node])
        widths = BAR * tree.values[item.node, present]
        starts = x + np.cumsum(widths) - widths
        alpha = 1 if tree.weights[item.node] else 0.25
        axes.barh(item.y, widths, 0.14, starts, color=[colours[k] for k in present], alpha=alpha)
        x += BAR
    colour = "#667079" if item.node is None else "black"
    axes.text(x + SPACE / 2, item.y, item.text, va="center", color=colour)


def _width(text: str) -> float:
    points = text_to_path.get_text_width_height_descent(text, FontProperties(), ismath=False)[0]
    return float(points) / 72
