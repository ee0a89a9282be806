"""One column at one node of a region tree: its values in order, to be cut or bucketed."""

from dataclasses import dataclass
from math import log

import numpy as np

from incomplete.kernels import Codes, Floats, Ints
from incomplete.regions.grid import bucket_starts
from incomplete.ruleset import Between, Condition, IsGap, OneOf
from incomplete.table import Attribute
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.trees.region_scans import Sample, level_counts


@dataclass(frozen=True)
class Line:
    attribute: Attribute
    codes: Codes  # of each entry of the sample
    levels: Ints  # the codes that occur, in order; a *place* is a position among them
    counts: Floats  # places x classes
    sizes: Floats  # of each place
    inapplicable: Floats | None  # by class

    @classmethod
    def of(cls, attribute: Attribute, codes: Codes, sample: Sample) -> "Line":
        counts = level_counts(codes, attribute.n_levels + N_GAP_CODES, sample)
        sizes = counts @ np.ones(sample.n_classes)
        levels = np.flatnonzero(sizes[: attribute.n_levels])
        if not attribute.is_ordered and len(levels) > 2:
            levels = levels[_order_by_classes(counts[levels])]
        inapplicable = counts[NOT_APPLICABLE] if sizes[NOT_APPLICABLE] else None
        return cls(attribute, codes, levels, counts.take(levels, 0), sizes[levels], inapplicable)

    @property
    def order_cost(self) -> float:
        """Categories were put in order by their classes, which is a choice to pay for."""
        return 0.0 if self.attribute.is_ordered else max(len(self.levels) - 2, 0) * log(2)

    @property
    def cut_cost(self) -> float:
        """About the log of the number of cuts, or of subsets of categories."""
        return self.order_cost + log(2 if self.order_cost else max(len(self.levels) - 1, 1))

    def bucket(self, n_bins: int) -> tuple[Ints, Codes]:
        """The places that start a bucket, and the bucket of each entry, or -1 at a gap."""
        starts = bucket_starts(self.sizes, n_bins)
        by_code = np.full(self.attribute.n_levels + N_GAP_CODES, -1, np.int32)
        by_code[self.levels] = starts.searchsorted(np.arange(len(self.levels)), "right")
        return starts, by_code.take(self.codes)

    def branches(self, start: int) -> tuple[Condition, ...]:
        """Those of a cut below the place `start`, or of none if it is 0, and one for the cells
        that are not applicable, if there are any."""
        name = self.attribute.name
        others = () if self.inapplicable is None else (IsGap(name, "not applicable"),)
        if start:
            return (*self._sides(start), *others)
        is_numeric = self.attribute.is_numeric
        return (Between(name) if is_numeric else self._one_of(self.levels), *others)

    def _sides(self, start: int) -> tuple[Condition, Condition]:
        attribute, name = self.attribute, self.attribute.name
        if attribute.is_numeric:
            middle = attribute.midpoint(self.levels[start - 1], self.levels[start])
            return Between(name, None, middle), Between(name, middle)
        if attribute.is_ordered:
            order, first = tuple(attribute.levels), attribute.value(self.levels[start])
            return Between(name, None, first, order=order), Between(name, first, order=order)
        # The lighter side is named, so that a category not seen here joins the heavier one.
        is_lighter = self.sizes[:start].sum() <= self.sizes[start:].sum()
        named = self._one_of(self.levels[:start] if is_lighter else self.levels[start:])
        return named, OneOf(name, named.values, negated=True)

    def _one_of(self, levels: Ints) -> OneOf:
        return OneOf(self.attribute.name, tuple(map(self.attribute.value, np.sort(levels))))


def _order_by_classes(counts: Floats) -> Ints:
    """Along the first principal component of the class shares. With two classes, and for a
    quantity, the best subset is then on one side of a cut."""
    sizes = counts.sum(axis=1, keepdims=True)
    excess = counts / sizes - counts.sum(axis=0) / sizes.sum()
    component = np.linalg.eigh(excess.T @ (excess * sizes))[1][:, -1]
    component *= np.sign(component[np.abs(component).round(9).argmax()])
    return np.argsort((excess @ component).round(12), kind="stable")
