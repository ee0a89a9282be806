"""A relation on one attribute, cut down to the few bit sets that the search has room for."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints
from incomplete.relations.cells import AttributeRelation


class Sieve(NamedTuple):
    """Symbols in buckets. Two buckets are `possible` if any of their symbols are related.

    If a bucket holds several symbols the sieve is coarse, and `sure` lists the pairs of buckets
    in which all are related. Only the rows of the other pairs then need a closer look.
    """

    part: AttributeRelation
    buckets: Codes  # by row
    sizes: Ints  # the rows in each bucket
    possible: tuple[Ints, Ints]
    sure: tuple[Ints, Ints] | None

    @classmethod
    def of(cls, part: AttributeRelation, n_levels: int, most: int) -> "Sieve":
        """With the levels in at most `most` buckets. Any other symbol has one to itself."""
        counts = part.counts
        x, y, _ = part.pairs_among(counts > 0)
        if n_levels <= most:
            return cls(part, part.symbols, counts, (x, y), None)
        symbol = np.arange(len(counts))
        bucket = np.where(symbol < n_levels, symbol * most // n_levels, symbol - n_levels + most)
        widths = np.bincount(bucket[counts > 0], minlength=bucket[-1] + 1)
        related = np.bincount(bucket[x] * len(widths) + bucket[y])
        pairs = np.flatnonzero(related)
        x, y = np.divmod(pairs, len(widths))
        sure = related[pairs] == widths[x] * widths[y]
        buckets, sizes = bucket.astype(np.int32).take(part.symbols), np.bincount(bucket, counts)
        return cls(part, buckets, sizes.astype(np.int64), (x, y), (x[sure], y[sure]))

    def inverse(self) -> "Sieve":
        """The same with the buckets of each pair swapped."""
        return self._replace(possible=self.possible[::-1], sure=self.sure and self.sure[::-1])

    @property
    def share_passed(self) -> float:
        """The share of all pairs of rows."""
        x, y = self.possible
        return float(self.sizes[x] @ self.sizes[y]) / len(self.buckets) ** 2

    def popularity(self, rows: Ints) -> Floats:
        """For each of `rows`, the share of all rows that let it pass."""
        x, y = self.possible
        shares = np.bincount(y, self.sizes[x], len(self.sizes)) / len(self.buckets)
        return shares[self.buckets[rows]]
