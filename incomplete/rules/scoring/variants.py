"""Made-up rows near the real ones, which a forest labels so that a scorecard can learn from it.

A few hundred rows cannot say which of many short rules is best. A forest's opinion of thousands
can, since it has averaged their noise away.
"""

import numpy as np

from incomplete.kernels import Floats
from incomplete.rules.scoring.bins import Binned, Bytes
from incomplete.rules.scoring.forest import grow_forest

TOPPED_UP_TO = 4000
VARIANT_WEIGHT = 1 / 3  # of a real row's
VARIANTS_PER_COVERING, FEWEST_COVERINGS, MAX_LENGTH = 32, 20, 16
# The shares of a variant's cells that come from its own class and from any class, and are hidden.
FROM_OWN_CLASS, FROM_ANY_CLASS, HIDDEN = 0.3, 0.2, 0.03


def lessons(binned: Binned, rng: np.random.Generator) -> tuple[Bytes, Floats]:
    """The real rows and their variants; and, as classes x rows, each one's weight in each class."""
    wanted = binned.weights * (binned.classes == np.arange(binned.n_classes)[:, None])
    n_variants = TOPPED_UP_TO - round(binned.weights.sum())
    if n_variants <= 0:
        return binned.cells, wanted
    n_coverings = max(FEWEST_COVERINGS, n_variants // VARIANTS_PER_COVERING)
    teacher = grow_forest(binned, n_coverings, MAX_LENGTH, rng, n_jobs=None)
    made_up = variants(binned, n_variants, rng)
    opinions = np.ascontiguousarray(teacher.probabilities(made_up).T) * VARIANT_WEIGHT
    return np.concatenate([binned.cells, made_up]), np.hstack([wanted, opinions])


def variants(binned: Binned, n_rows: int, rng: np.random.Generator) -> Bytes:
    """Real rows with half of their cells taken from other rows.

    A few cells of the complete columns are hidden, so that the rules are ready for gaps there.
    """
    rows = binned.draw(n_rows)  # sorted by class
    cells, classes = binned.cells[rows], binned.classes[rows]
    sizes = np.bincount(classes)
    first, size = (np.cumsum(sizes) - sizes)[classes], sizes[classes]
    complete = binned.cells.max(axis=0) < binned.layout.sizes
    for a, column in enumerate(binned.columns):
        lot, place = rng.random((2, n_rows))
        donors = np.where(lot < FROM_OWN_CLASS, first + place * size, place * n_rows)
        swapped = np.flatnonzero(lot < FROM_OWN_CLASS + FROM_ANY_CLASS)
        cells[swapped, a] = cells[donors[swapped].astype(np.int64), a]
        if complete[a]:
            cells[lot > 1 - HIDDEN, a] = column.missing_bin
    return cells


def sharpened(wanted: Floats) -> Floats:
    """Each row's weight, leaning further to its likely classes.

    Rules chosen for this go to the boundary between classes, and not to shades of certainty.
    """
    squares = wanted**2
    return squares * (wanted.sum(axis=0) / squares.sum(axis=0).clip(1e-300))  # type: ignore[no-any-return]
