"""Bagged coverings, and how their votes become probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np

from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged
from incomplete.kernels.bitset import count, pack, unpack
from incomplete.kernels.threads import in_threads
from incomplete.rules.scoring.bins import Binned, Bytes, n_copies
from incomplete.rules.scoring.coverings import Covering, Menu, credit_conditions, random_covering
from incomplete.rules.scoring.points import add_points
from incomplete.rules.scoring.vocabulary import Vocabulary
from incomplete.ruleset.matching import every_row

# A bag is this share of the rows in some words of the bit sets.
BAG_SHARE = 0.7
FEWEST_BAG_WORDS, MOST_BAG_WORDS = 12, 256  # a covering takes time in the square of its rows
N_TRIALS, TRIAL_WORDS = 8, 32  # the coverings that try a size of bag, and the rows that judge it
TRIAL_NOISE = 0.03  # the share by which a trial's score is apt to be wrong
JURY_WORDS = 128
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


@dataclass(frozen=True)
class _Rows:
    """Rows in a random order, as bit sets."""

    blocks: Bits  # of each condition
    members: Bits  # of each class

    @property
    def n_words(self) -> int:
        return len(self.members[0])

    def take(self, words: Ints) -> _Rows:
        return _Rows(self.blocks.take(words, axis=1), self.members.take(words, axis=1))

    def cover_a_bag(
        self, bag_words: int, menu: Menu, rng: np.random.Generator
    ) -> tuple[Covering, Bits]:
        """A covering of a random bag, and the bag."""
        bag = pack(rng.random(64 * self.n_words) < BAG_SHARE)
        rows = _Rows(self.blocks, self.members & bag)
        if bag_words < self.n_words:
            words, spare = np.split(rng.permutation(self.n_words), [bag_words])
            rows, bag[spare] = rows.take(words), 0
        return random_covering(rows.blocks, rows.members, menu, rng), bag


class _Jury:
    """What coverings do on the rows outside their bags, among the first `n_words` of `rows`."""

    def __init__(self, rows: _Rows, n_words: int, class_shares: Floats):
        self.rows, self.class_shares = rows.take(np.arange(n_words)), class_shares
        self.everyone = np.bitwise_or.reduce(self.rows.members)
        self.truth = unpack(self.rows.members, count(self.everyone)).T
        self.totals, self.n_votes = np.zeros(self.truth.shape), np.zeros(len(self.truth))
        self.credit = np.zeros(len(rows.blocks))

    def hear(self, covering: Covering, bag: Bits) -> None:
        outside = self.everyone & ~bag[: self.rows.n_words]
        add_points(*covering, self.rows.blocks, outside, self.totals)
        credit_conditions(covering, self.rows.blocks, self.rows.members, outside, self.credit)
        self.n_votes += unpack(outside, len(self.n_votes))

    def importances(self, vocabulary: Vocabulary) -> Floats:
        n_columns = len(vocabulary.broad_from)
        credit: Floats = np.bincount(vocabulary.columns, self.credit, n_columns).clip(0)
        return credit / (float(credit.sum()) or 1.0)

    def errors(self, sharpness: float, most_rows: int | None = None) -> Floats:
        """Rows x classes: the probabilities less the truth, where there were votes."""
        rows = np.flatnonzero(self.n_votes)[:most_rows]
        totals = self.totals[rows] / self.n_votes[rows, None]
        return calibrated(totals, self.class_shares, sharpness) - self.truth[rows]

    def best_sharpness(self) -> float:
        """The sharpness with the least Brier score, drawn to 1 where few rows can judge it."""
        most_rows = MOST_CALIBRATION_CELLS // len(self.class_shares)
        scores = [np.square(self.errors(each, most_rows)).sum() for each in SHARPNESSES]
        return float(SHARPNESSES[np.argmin(scores + (SHARPNESSES - 1) ** 2 / 2)])


def grow_forest(
    binned: Binned, n_coverings: int, max_length: int, rng: np.random.Generator, n_jobs: int | None
) -> Forest:
    """Cover random bags of the rows, and judge each covering on the rows outside its bag."""
    vocabulary, shares = Vocabulary.of(binned.layout), binned.class_sizes / binned.weights.sum()
    rows = _shuffled_rows(binned, vocabulary, rng)
    jury = _Jury(rows, min(rows.n_words, JURY_WORDS), shares)
    menu = _menu(vocabulary, jury.importances(vocabulary), max_length)
    bag_words = min(rows.n_words, MOST_BAG_WORDS)
    if n_coverings >= 5 * N_TRIALS:  # or the trials would cost more than they save
        bag_words = _best_size(bag_words, partial(_trial_score, rows, shares, menu, rng, n_jobs))
    coverings = []
    for wave in np.array_split(np.arange(n_coverings), N_WAVES):
        job = partial(rows.cover_a_bag, bag_words, menu)
        for covering, bag in in_threads(job, rng.spawn(len(wave)), n_jobs):
            jury.hear(covering, bag)
            coverings.append(covering)
        menu = _menu(vocabulary, jury.importances(vocabulary), max_length)
    return Forest(
        vocabulary,
        Ragged.from_lengths(
            np.concatenate([each.premises.lengths for each in coverings]),
            np.concatenate([each.premises.items for each in coverings]),
        ),
        np.concatenate([each.classes for each in coverings]),
        np.concatenate([each.precisions for each in coverings]) / n_coverings,
        shares,
        jury.best_sharpness(),
        jury.importances(vocabulary),
    )


def _shuffled_rows(binned: Binned, vocabulary: Vocabulary, rng: np.random.Generator) -> _Rows:
    """Bit sets cannot weigh a row, so they repeat it."""
    room = max(64 * MOST_BAG_WORDS, MOST_CELLS // (len(vocabulary.columns) + 64 * binned.n_classes))
    rows = rng.permutation(binned.draw(min(n_copies(binned.weights), room)))
    members = pack(binned.classes[rows] == np.arange(binned.n_classes)[:, None])
    return _Rows(vocabulary.blocks(binned.cells[rows]), members)


def _menu(vocabulary: Vocabulary, importances: Floats, max_length: int) -> Menu:
    """Its urn has each column once and, in a wide table, those far above the average more often."""
    times_average = importances * max(0, len(importances) - NARROW_TABLE)
    extra = np.rint(2 * (times_average - 3)).clip(0).astype(np.int64)
    urn = np.repeat(np.arange(len(importances)), 1 + extra)
    return Menu(vocabulary.starts, vocabulary.broad_from, urn, round(sqrt(len(urn))), max_length)


def _best_size(most_words: int, score: Callable[[int], float]) -> int:
    """The words of a bag. Intricate classes need many rows, and noisy ones do as well with few."""
    sizes = [most_words]
    while sizes[-1] // 4 >= FEWEST_BAG_WORDS:
        sizes.append(sizes[-1] // 4)
    if len(sizes) == 1:
        return most_words
    scores = {size: score(size) for size in sizes}
    least = min(scores.values())
    return min(size for size in sizes if scores[size] <= least + TRIAL_NOISE * abs(least))


def _trial_score(
    rows: _Rows,
    class_shares: Floats,
    menu: Menu,
    rng: np.random.Generator,
    n_jobs: int | None,
    bag_words: int,
) -> float:
    """The Brier score that very many coverings of such bags would have, on rows held out.

    Two small forests share their bias but not their luck, so the product of their errors leaves
    out the variance that more coverings would remove.
    """
    n_held = min(TRIAL_WORDS, rows.n_words // 4)
    job = partial(rows.take(np.arange(n_held, rows.n_words)).cover_a_bag, bag_words, menu)
    juries = [_Jury(rows, n_held, class_shares) for _ in range(2)]
    for trial, (covering, bag) in enumerate(in_threads(job, rng.spawn(N_TRIALS), n_jobs)):
        juries[trial % 2].hear(covering, np.zeros_like(bag))
    return float(np.vdot(juries[0].errors(1), juries[1].errors(1)))


def calibrated(totals: Floats, class_shares: Floats, sharpness: float) -> Floats:
    """Probabilities from votes. A sharpness of 1 gives their shares, and 0 ignores them."""
    odds = (totals + PRIOR_VOTES * class_shares) ** sharpness
    odds *= class_shares ** max(0, 1 - sharpness)
    return odds / odds.sum(axis=1, keepdims=True)
