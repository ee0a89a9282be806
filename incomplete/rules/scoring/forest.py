"""Bagged coverings, and how their votes become probabilities."""

from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np
from joblib import Parallel, delayed

from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged
from incomplete.kernels.bitset import pack, unpack
from incomplete.rules.scoring.bins import Binned, Bytes, n_copies
from incomplete.rules.scoring.coverings import Covering, Menu, credit_conditions, random_covering
from incomplete.rules.scoring.points import add_points
from incomplete.rules.scoring.vocabulary import Vocabulary
from incomplete.ruleset.matching import every_row

BAG_SHARE = 0.7
MOST_BAG_WORDS = 256  # a covering takes time in the square of its rows
MOST_CELLS = 2**31  # rows x conditions, in bits
N_WAVES = 5  # each learns from those before which columns to favour
NARROW_TABLE = 30  # columns, among which even draws do best
PRIOR_VOTES = 0.01  # what speaks for a class that no rule votes for
SHARPNESSES = np.arange(31) / 10
MOST_CALIBRATION_CELLS = 20_000


@dataclass(frozen=True)
class Forest:
    """All the coverings' rules. A rule votes its precision, divided by the number of coverings."""

    vocabulary: Vocabulary
    premises: Ragged
    classes: Codes
    votes: Floats
    class_shares: Floats
    sharpness: float
    importances: Floats

    def probabilities(self, cells: Bytes) -> Floats:
        totals = np.zeros((len(cells), len(self.class_shares)))
        blocks = self.vocabulary.blocks(cells)
        add_points(self.premises, self.classes, self.votes, blocks, every_row(len(cells)), totals)
        return calibrated(totals, self.class_shares, self.sharpness)


class _Rows:
    """The rows as bit sets, and what coverings did on the rows outside their bags."""

    def __init__(self, binned: Binned, vocabulary: Vocabulary, rng: np.random.Generator):
        # Bit sets cannot weigh a row, so they repeat it.
        room = max(
            64 * MOST_BAG_WORDS, MOST_CELLS // (len(vocabulary.columns) + 64 * binned.n_classes)
        )
        rows = rng.permutation(binned.draw(min(n_copies(binned.weights), room)))
        self.vocabulary, self.classes = vocabulary, binned.classes[rows]
        self.blocks = vocabulary.blocks(binned.cells[rows])
        self.members = pack(self.classes == np.arange(binned.n_classes)[:, None])
        self.everyone = every_row(len(rows))
        self.totals = np.zeros((len(rows), binned.n_classes))
        self.n_votes = np.zeros(len(rows))
        self.credit = np.zeros(len(self.blocks))

    def cover_a_bag(
        self, menu: Menu, max_length: int, rng: np.random.Generator
    ) -> tuple[Covering, Bits]:
        """A covering of some of the rows, and the others."""
        n_words = len(self.everyone)
        bag = pack(rng.random(64 * n_words) < BAG_SHARE)
        blocks, members = self.blocks, self.members & bag
        if n_words > MOST_BAG_WORDS:
            words, spare = np.split(rng.permutation(n_words), [MOST_BAG_WORDS])
            bag[spare] = 0
            blocks, members = blocks.take(words, axis=1), members.take(words, axis=1)
        return random_covering(blocks, menu, members, max_length, rng), self.everyone & ~bag

    def judge(self, covering: Covering, outside: Bits) -> None:
        add_points(*covering, self.blocks, outside, self.totals)
        credit_conditions(covering, self.blocks, self.members, outside, self.credit)
        self.n_votes += unpack(outside, len(self.n_votes))

    def importances(self) -> Floats:
        n_columns = len(self.vocabulary.broad_from)
        credit: Floats = np.bincount(self.vocabulary.columns, self.credit, n_columns).clip(0)
        return credit / (float(credit.sum()) or 1.0)

    def best_sharpness(self, class_shares: Floats) -> float:
        """The sharpness with the least Brier score, drawn to 1 where few rows can judge it."""
        rows = np.flatnonzero(self.n_votes)[: MOST_CALIBRATION_CELLS // len(class_shares)]
        totals = self.totals[rows] / self.n_votes[rows, None]
        truth = self.classes[rows, None] == np.arange(len(class_shares))
        errors = [np.square(calibrated(totals, class_shares, s) - truth).sum() for s in SHARPNESSES]
        return float(SHARPNESSES[np.argmin(errors + (SHARPNESSES - 1) ** 2 / 2)])


def grow_forest(
    binned: Binned, n_coverings: int, max_length: int, rng: np.random.Generator, n_jobs: int | None
) -> Forest:
    """Cover random bags of the rows, and judge each covering on the rows outside its bag."""
    vocabulary = Vocabulary.of(binned.layout)
    rows = _Rows(binned, vocabulary, rng)
    coverings = []
    for wave in np.array_split(np.arange(n_coverings), N_WAVES):
        urn = _urn(rows.importances())
        menu = Menu(vocabulary.starts, vocabulary.broad_from, urn, round(sqrt(len(urn))))
        job, streams = partial(rows.cover_a_bag, menu, max_length), rng.spawn(len(wave))
        threads = n_jobs not in (None, 1) and Parallel(n_jobs, backend="threading")
        for covering, outside in (
            threads(map(delayed(job), streams)) if threads else map(job, streams)
        ):
            rows.judge(covering, outside)
            coverings.append(covering)
    shares = binned.class_sizes / binned.weights.sum()
    return Forest(
        vocabulary,
        Ragged.from_lengths(
            np.concatenate([each.premises.lengths for each in coverings]),
            np.concatenate([each.premises.items for each in coverings]),
        ),
        np.concatenate([each.classes for each in coverings]),
        np.concatenate([each.precisions for each in coverings]) / n_coverings,
        shares,
        rows.best_sharpness(shares),
        rows.importances(),
    )


def _urn(importances: Floats) -> Ints:
    """Each column once and, in a wide table, those far above the average several times."""
    times_average = importances * max(0, len(importances) - NARROW_TABLE)
    extra = np.rint(2 * (times_average - 3)).clip(0).astype(np.int64)
    return np.repeat(np.arange(len(importances)), 1 + extra)


def calibrated(totals: Floats, class_shares: Floats, sharpness: float) -> Floats:
    """Probabilities from votes. A sharpness of 1 gives their shares, and 0 ignores them."""
    odds = (totals + PRIOR_VOTES * class_shares) ** sharpness
    odds *= class_shares ** max(0, 1 - sharpness)
    return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
