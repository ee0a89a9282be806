"""A wide table as several narrow ones: groups of related attributes, with summaries of the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from sklearn.utils.extmath import randomized_svd

from incomplete.imputation.design import Design
from incomplete.imputation.engine import row_blocks
from incomplete.kernels import Bools, Floats, Ints

MOST_ATTRIBUTES = 48  # in a group
MOST_DIMENSIONS = 192
MOST_GAPS = 32  # dimensions that a row lacks on average; time grows with their cube
N_SUMMARIES = 8


class Groups(NamedTuple):
    """A summary is a principal component of the table, without the group's own part in it."""

    design: Design
    members: list[Ints]
    axes: Floats  # [dimension, summary]

    @classmethod
    def whole(cls, design: Design) -> Groups:
        """One group, of all the attributes that have a known value."""
        members = [design.present] if design.size else []
        return cls(design, members, np.empty((design.size, 0)))

    @classmethod
    def related(cls, design: Design, cells: Floats) -> Groups:
        """Groups that are each small enough to model, and have few enough gaps."""
        axes = randomized_svd(design.sample(cells), N_SUMMARIES, random_state=0)[2]
        return cls(design, _cluster(design, cells), axes.T)

    def parts(self, cells: Floats) -> Iterator[tuple[Ints, Floats, Bools]]:
        """Each group's attributes, its cells followed by its summaries, and which are ordered."""
        n_summaries = self.axes.shape[1]
        shares = np.empty((len(self.members), n_summaries, cells.shape[1]))
        for rows in row_blocks(cells.shape[1], self.design.size) if n_summaries else ():
            zeroed = np.nan_to_num(self.design.encode(cells[:, rows]), copy=False)
            for share, attributes in zip(shares, self.members, strict=True):
                own = np.isin(self.design.owners, attributes)
                share[:, rows] = (zeroed[:, own] @ self.axes[own]).T
        total = shares.sum(axis=0)
        for share, attributes in zip(shares, self.members, strict=True):
            ordered = np.append(self.design.ordered[attributes], np.ones(n_summaries, np.bool_))
            # Rounded, or a summary with nothing else in it would be the group's rounding errors.
            yield attributes, np.vstack([cells[attributes], (total - share).round(9)]), ordered


def fits_in_group(design: Design, attributes: Ints) -> bool:
    size = np.diff(design.offsets)[attributes].sum()
    return len(attributes) <= MOST_ATTRIBUTES and size <= MOST_DIMENSIONS


def _cluster(design: Design, cells: Floats) -> list[Ints]:
    present, strengths = design.present, design.associations(cells)
    gaps = np.diff(design.offsets) * np.isnan(cells).mean(axis=1)
    distances = 1 - strengths[np.ix_(present, present)][np.triu_indices(len(present), 1)]
    pending, groups = [present[leaves_list(linkage(distances.clip(min=0), "average"))]], []
    while pending:  # related attributes are now neighbours; cut at a weak link near the middle
        line = pending.pop()
        if fits_in_group(design, line) and gaps[line].sum() <= MOST_GAPS:
            groups.append(np.sort(line))
        else:
            cuts = np.arange(len(line) // 3, 2 * len(line) // 3) + 1
            pending += np.split(line, [cuts[strengths[line[cuts - 1], line[cuts]].argmin()]])
    return groups
