"""C4.5, the decision tree that takes gaps as they come."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from incomplete.errors import check_choice, check_number
from incomplete.kernels import Codes, Floats, Ints
from incomplete.table import Table, Target
from incomplete.trees.base import TreeClassifier
from incomplete.trees.growing import (
    AT,
    DONE,
    DOWN,
    MORE_CASES,
    MORE_NODES,
    N_NODES,
    NEW_TEST,
    UNDECIDED,
    walk,
)
from incomplete.trees.routing import LEAF, Surrogates
from incomplete.trees.surrogates import MOST_SURROGATES, SurrogateFinder
from incomplete.trees.tallying import Tally
from incomplete.trees.training import (
    CASE,
    NODE,
    SLACK,
    Confidence,
    Sapling,
    Settings,
    Training,
    as_cases,
    check_memory,
)
from incomplete.trees.tree import Tree

_OPTIONS = ("min_samples_leaf", "confidence", "prune", "subtree_raising", "max_depth", "gaps")


class C45Classifier(TreeClassifier):
    """Quinlan's C4.5 decision tree. At its defaults it grows the tree that Weka's J48 does.

    Each node takes the test with the best gain ratio among those of at least average gain: a
    branch a category, or two for a cut in an ordered column. A subtree gives way to a leaf, or
    to its heaviest branch, where the upper confidence limit of the errors is then no worse.

    A test is scored on the rows whose value is known, and its gain is scaled by their share. A
    row whose value is missing goes down every branch in proportion, so its prediction weighs each
    leaf by the chance of reaching it. Not-applicable cells have a branch of their own. A row with
    a category that training never saw gets the class shares of the node that tests it.

    Parameters
    ----------
    min_samples_leaf : int
        The weight of known rows that at least two branches of every test must have.
    confidence : float
        Of the limit on the errors, above 0 and up to 0.5. Less prunes more.
    prune : bool
        If False, only subtrees that get no more training rows right than a leaf are cut.
    subtree_raising : bool
        Whether pruning may put a node's heaviest branch in its place.
    max_depth : int or None
        The most tests on the way to a leaf.
    gaps : "fractional" or "surrogate"
        With "surrogate" no row is divided. One whose value is missing follows the test of another
        column that best agrees with the node's, or else the heaviest branch.

    Attributes
    ----------
    tree_ : Tree
        It prints, and has `to_networkx()`. `incomplete.report.trees.draw_tree` draws it.
    rules_ : RuleSet
        One rule a leaf.

    Examples
    --------
    >>> from incomplete import datasets
    >>> labor = datasets.load("labor")
    >>> C45Classifier().fit(labor.X, labor.y).tree_
    wage-increase-first-year <= 2.5: bad (15.27/2.27)
    wage-increase-first-year > 2.5
    |   statutory-holidays <= 10: bad (10.77/4.77)
    |   statutory-holidays > 10: good (30.96/1.0)
    <BLANKLINE>
    3 leaves, 5 nodes, depth 2

    References
    ----------
    Quinlan (1993), C4.5: Programs for Machine Learning. Where J48 departs from the book, this
    follows J48. docs/trees.md lists where it departs from J48.
    """

    def __init__(
        self,
        *,
        min_samples_leaf: int = 2,
        confidence: float = 0.25,
        prune: bool = True,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        gaps: Literal["fractional", "surrogate"] = "fractional",
    ) -> None:
        self.min_samples_leaf = min_samples_leaf
        self.confidence = confidence
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.max_depth = max_depth
        self.gaps = gaps

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. A row of weight 3 counts as three rows.

        Weights that average less than 1, as those of boosting do, are scaled up to average 1.
        """
        return self._fit_table(*self._encode_labelled(X, y, sample_weight))

    def _fit_table(self, table: Table, target: Target) -> Self:
        self.attributes_, self.classes_ = table.attributes, target.classes
        self.tree_ = grow_c45(table, target, **{name: getattr(self, name) for name in _OPTIONS})
        return self


def grow_c45(
    table: Table,
    target: Target,
    min_samples_leaf: int = 2,
    confidence: float = 0.25,
    prune: bool = True,
    subtree_raising: bool = True,
    max_depth: int | None = None,
    gaps: str = "fractional",
) -> Tree:
    """`C45Classifier` on encoded rows. The tree's labels are in their declared order."""
    check_number("min_samples_leaf", min_samples_leaf, 1, whole=True)
    check_number("confidence", confidence, 1e-9, 0.5)
    check_choice("gaps", gaps, ("fractional", "surrogate"))
    if max_depth is not None:
        check_number("max_depth", max_depth, 0, whole=True)
    settings = Settings(
        float(min_samples_leaf),
        2**62 if max_depth is None else int(max_depth),
        Confidence.of(confidence),
        bool(prune),
        bool(subtree_raising),
        gaps == "surrogate",
    )
    positions = {label: position for position, label in enumerate(target.declared)}
    order = np.argsort([positions[label] for label in target.labels])
    weights = target.weights / min(target.weights.mean(), 1)
    training = Training.from_table(table, weights.sum(), len(target.declared))
    tally = Tally.of(training.n_levels, target.n_classes)
    sapling = _seed(np.argsort(order)[target.codes], weights, target.n_classes, settings)
    sapling, finder = _grow(training, sapling, settings, tally)

    nodes, parents = _breadth_first(sapling)
    return Tree(
        table.attributes,
        target.name,
        tuple(target.labels[position] for position in order),
        parents,
        sapling.nodes["test"][nodes],
        sapling.nodes["cut"][nodes],
        *_weights_and_shares(sapling.counts[nodes], parents),
        surrogates=finder.kept(sapling, nodes) if finder else Surrogates.none(),
    )


def _seed(labels: Codes | Ints, weights: Floats, n_classes: int, settings: Settings) -> Sapling:
    """A root that holds every row."""
    n_rows = len(labels)
    cases = np.empty(4 * n_rows, CASE)
    cases[:n_rows] = as_cases(np.arange(n_rows), labels, weights)
    nodes = np.zeros(256, NODE)
    nodes["test"][0], nodes["stop"][0], nodes["top"][0] = UNDECIDED, n_rows, n_rows
    return Sapling(
        nodes,
        counts=np.zeros((len(nodes), n_classes)),
        settled=np.zeros((len(nodes), n_classes)),
        surrogates=np.zeros((len(nodes), MOST_SURROGATES * settings.surrogates, 3), np.int32),
        branches=np.empty(0, np.int32),
        cases=cases,
        spare=np.empty(n_rows, CASE),
        taken=np.empty(n_rows, np.int32),
        divided=np.zeros(n_rows, np.bool_),
    )


def _grow(
    training: Training, sapling: Sapling, settings: Settings, tally: Tally
) -> tuple[Sapling, SurrogateFinder | None]:
    """Run the walk, and do for it what compiled code cannot."""
    finder = SurrogateFinder(training) if settings.surrogates else None
    place, most_branches = np.array([0, DOWN, 1], np.int64), training.most_branches
    while (reason := walk(training, sapling, settings, tally, most_branches, place)) != DONE:
        if reason == MORE_NODES:
            n_bytes = 2 * max(sapling.nodes.nbytes, sapling.counts.nbytes)
            check_memory(n_bytes, f"{place[N_NODES]:,} nodes")
            by_node = ("nodes", "counts", "settled", "surrogates")
            sapling = sapling._replace(
                **{name: _doubled(getattr(sapling, name)) for name in by_node}
            )
        elif reason == MORE_CASES:
            sapling = sapling._replace(cases=_doubled(sapling.cases))
        elif reason == NEW_TEST and finder:
            sapling = finder.add(sapling, place[AT])
    return sapling, finder


def _doubled(array: NDArray[Any]) -> NDArray[Any]:
    doubled = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    doubled[: len(array)] = array
    return doubled


def _breadth_first(sapling: Sapling) -> tuple[Ints, Ints]:
    """The nodes that hang from the root, and the position of each one's parent among them."""
    nodes, parents = [0], [-1]
    fields = ("test", "first_child", "n_children")
    tests, firsts, sizes = (sapling.nodes[name].tolist() for name in fields)
    for position, node in enumerate(nodes):
        if tests[node] != LEAF:
            nodes.extend(range(firsts[node], firsts[node] + sizes[node]))
            parents.extend([position] * sizes[node])
    return np.array(nodes), np.array(parents)


def _weights_and_shares(counts: Floats, parents: Ints) -> tuple[Floats, Floats]:
    """A leaf that no row reached has its parent's class shares."""
    weights = counts.sum(axis=1)
    sources = np.where(weights < SLACK, parents, np.arange(len(parents)))
    return np.where(weights < SLACK, 0, weights), counts[sources] / weights[sources, None]
