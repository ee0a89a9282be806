"""C4.5 from its definition, with recursion and lists.

A row is (cells, label, weight). A cell is a number, a word, None for a missing value or NA for a
not-applicable one. `domains[a]` lists a nominal column's words, and is None for a numeric one.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import log2, sqrt
from statistics import NormalDist

NA = "not applicable"
TINY = 1e-6


@dataclass
class Node:
    rows: list
    test: tuple | None = None  # (column, threshold or None)
    children: list = field(default_factory=list)
    surrogates: list = field(default_factory=list)  # (test, {outcome: branch})


def weight(rows):
    return sum(w for _, _, w in rows)


def by_label(rows):
    return {k: weight([r for r in rows if r[1] == k]) for k in {r[1] for r in rows}}


def wrong(rows):
    return weight(rows) - max(by_label(rows).values(), default=0)


def entropy(weights):
    return -sum(w / sum(weights) * log2(w / sum(weights)) for w in weights if w > 1e-12)


class NaiveC45:
    def __init__(
        self, rows, domains, n_classes, m=2, cf=0.25, prune=True, raising=True, surrogates=False
    ):
        self.rows, self.domains, self.n_classes = rows, domains, n_classes
        self.m, self.cf, self.raising, self.with_surrogates = m, cf, raising, surrogates
        self.n_raised = 0
        self.root = self.grow(rows)
        self.collapse(self.root)
        if prune:
            self.prune(self.root)

    def values(self, a, rows):
        return sorted({cells[a] for cells, _, _ in rows} - {None, NA})

    def outcomes(self, test):
        a, cut = test
        known = self.domains[a] or ([False] if cut == float("inf") else [False, True])
        return known + [NA] * any(cells[a] == NA for cells, _, _ in self.rows)

    def outcome(self, test, cells):
        a, cut = test
        return cells[a] if cut is None or cells[a] in (None, NA) else cells[a] > cut

    def parts(self, test, rows):
        return [[r for r in rows if self.outcome(test, r[0]) == o] for o in self.outcomes(test)]

    def gain(self, test, rows):
        parts = self.parts(test, rows)
        known = [r for part in parts for r in part]
        after = sum(weight(part) * entropy(by_label(part).values()) for part in parts)
        return (weight(known) * entropy(by_label(known).values()) - after) / weight(rows)

    def lowered(self, a, low, high):
        return max(v for v in self.values(a, self.rows) if v <= (low + high) / 2)

    def score(self, a, rows):
        """(test, gain), or None if the column has no valid test."""
        if self.domains[a]:
            heavy = [part for part in self.parts((a, None), rows) if weight(part) > self.m - TINY]
            return ((a, None), self.gain((a, None), rows)) if len(heavy) >= 2 else None
        known = [r for r in rows if r[0][a] not in (None, NA)]
        least = max(self.m, min(25, 0.1 * weight(known) / self.n_classes))
        cuts = [(a, self.lowered(a, *pair)) for pair in pairwise(self.values(a, rows))]
        cuts = [t for t in cuts if min(map(weight, self.parts(t, known)[:2])) > least - TINY]
        uncut = (a, float("inf"))
        best, best_gain = None, self.gain(uncut, rows)
        for test in cuts:
            if self.gain(test, rows) - best_gain > TINY:
                best, best_gain = test, self.gain(test, rows)
        if best and best_gain - self.gain(uncut, rows) - log2(len(cuts)) / weight(rows) > TINY:
            return best, best_gain - log2(len(cuts)) / weight(rows)
        sizes = [weight(part) for part in self.parts(uncut, rows)]
        return (
            (uncut, self.gain(uncut, rows))
            if len(sizes) == 2 and min(sizes) > self.m - TINY
            else None
        )

    def choose(self, rows):
        if weight(rows) < 2 * self.m - TINY or wrong(rows) < TINY:
            return None
        valid = [s for a in range(len(self.domains)) if (s := self.score(a, rows))]
        many = [bool(d) and len(d) >= 0.3 * weight(self.rows) - TINY for d in self.domains]
        gains = [gain for (a, _), gain in valid if all(many) or not many[a]]
        best, best_ratio = None, 0
        for test, gain in valid if gains else []:
            sizes = [weight(part) for part in self.parts(test, rows)]
            ratio = gain / entropy([*sizes, weight(rows) - sum(sizes)])
            if gain >= sum(gains) / len(gains) - 1e-3 and ratio - best_ratio > TINY:
                best, best_ratio = test, ratio
        return best

    def find_surrogates(self, node):
        parts = self.parts(node.test, node.rows)
        routed = [(cells, b, w) for b, part in enumerate(parts) for cells, _, w in part]
        by_size = sorted(range(len(parts)), key=lambda b: -weight(parts[b]))
        found = []
        for a in set(range(len(self.domains))) - {node.test[0]}:
            cuts = (
                [None]
                if self.domains[a]
                else [float("inf")]
                + [self.lowered(a, *pair) for pair in pairwise(self.values(a, routed))]
            )
            options = []
            for cut in cuts:
                leads, agreeing = {}, 0
                for outcome, part in zip(
                    self.outcomes((a, cut)), self.parts((a, cut), routed), strict=True
                ):
                    if part:
                        leads[outcome] = max(by_size, key=lambda b, p=part: by_label(p).get(b, 0))
                        agreeing += by_label(part)[leads[outcome]]
                options.append((agreeing, (a, cut), leads))
            found.append(max(options, key=lambda option: option[0]))
        found.sort(key=lambda option: (-option[0], option[1][0]))
        return [option[1:] for option in found if option[0] > max(map(weight, parts))][:5]

    def branch(self, node, cells):
        if (outcome := self.outcome(node.test, cells)) is not None:
            return self.outcomes(node.test).index(outcome)
        answers = (leads.get(self.outcome(test, cells)) for test, leads in node.surrogates)
        return next((branch for branch in answers if branch is not None), None)

    def shares(self, sizes):
        if self.with_surrogates:
            return [float(b == sizes.index(max(sizes))) for b in range(len(sizes))]
        return [size / sum(sizes) for size in sizes]

    def divide(self, node, rows):
        branches = range(len(self.outcomes(node.test)))
        parts = [[r for r in rows if self.branch(node, r[0]) == b] for b in branches]
        gaps = [r for r in rows if self.branch(node, r[0]) is None]
        return [
            part + [(cells, label, w * share) for cells, label, w in gaps if share > TINY]
            for part, share in zip(parts, self.shares([weight(p) for p in parts]), strict=True)
        ]

    def grow(self, rows):
        node = Node(rows, self.choose(rows))
        if node.test:
            node.surrogates = self.find_surrogates(node) if self.with_surrogates else []
            node.children = [self.grow(part) for part in self.divide(node, rows)]
        return node

    def leaves(self, node):
        return [leaf for child in node.children for leaf in self.leaves(child)] or [node]

    def collapse(self, node):
        if sum(wrong(leaf.rows) for leaf in self.leaves(node)) >= wrong(node.rows) - 1e-3:
            node.test, node.children = None, []
        for child in node.children:
            self.collapse(child)

    def extra(self, n, e):
        if e < 1:
            base = n * (1 - self.cf ** (1 / n))
            return base + e * (self.extra(n, 1) - base)
        if e + 0.5 >= n:
            return max(n - e, 0)
        f, z = (e + 0.5) / n, NormalDist().inv_cdf(1 - self.cf)
        root = sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + z * root) / (1 + z * z / n) - e

    def estimate(self, node, rows):
        if not node.test:
            return wrong(rows) + self.extra(weight(rows), wrong(rows)) if rows else 0
        return sum(map(self.estimate, node.children, self.divide(node, rows), strict=True))

    def refill(self, node, rows):
        node.rows = rows
        for child, part in zip(
            node.children, (node.test and self.divide(node, rows)) or [], strict=True
        ):
            self.refill(child, part)

    def prune(self, node):
        if not node.test:
            return
        for child in node.children:
            self.prune(child)
        heaviest = max(reversed(node.children), key=lambda child: round(weight(child.rows), 6))
        as_tree, as_leaf = self.estimate(node, node.rows), self.estimate(Node([]), node.rows)
        as_branch = self.estimate(heaviest, node.rows) if self.raising else float("inf")
        if as_leaf < min(as_tree, as_branch) + 0.1 + TINY:
            node.test, node.children = None, []
        elif as_branch < as_tree + 0.1 + TINY:
            self.n_raised += 1
            node.test, node.children = heaviest.test, heaviest.children
            node.surrogates = heaviest.surrogates
            self.refill(node, node.rows)
            self.prune(node)

    def breadth_first(self):
        nodes = [self.root]
        for node in nodes:
            nodes.extend(node.children)
        return nodes

    def probabilities(self, cells, node=None):
        node = node or self.root
        branch = node.test and self.branch(node, cells)
        if not node.test or (branch is not None and not node.children[branch].rows):
            return [
                by_label(node.rows).get(k, 0) / weight(node.rows) for k in range(self.n_classes)
            ]
        if branch is not None:
            return self.probabilities(cells, node.children[branch])
        shares = self.shares([weight(child.rows) for child in node.children])
        below = [
            [share * p for p in self.probabilities(cells, child)]
            for share, child in zip(shares, node.children, strict=True)
            if share
        ]
        return [sum(column) for column in zip(*below, strict=True)]
