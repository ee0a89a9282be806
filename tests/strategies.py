"""Small random tables, as `naive` takes them, and the same as frames."""

import pandas as pd
from hypothesis import strategies as st

from incomplete import Gap

CRISP = ["indiscernibility", "tolerance", "limited-tolerance", "similarity", "characteristic"]
MONOTONE = [name for name in CRISP if name != "limited-tolerance"]


@st.composite
def tables(draw, gaps=("?", "*", "-", "n/a"), max_rows=14, max_columns=4, n_classes=3):
    """Rows and classes. Even columns are nominal, and odd ones numeric."""
    random = draw(st.randoms(use_true_random=True))
    n_rows, n_columns = random.randint(1, max_rows), random.randint(1, max_columns)
    rate = random.choice([0, 0.15, 0.4]) if gaps else 0

    def cell(a):
        if random.random() < rate:
            return random.choice(gaps)
        return float(random.randrange(5)) if a % 2 else random.choice("abc")

    rows = [[cell(a) for a in range(n_columns)] for _ in range(n_rows)]
    return rows, [f"c{random.randrange(n_classes)}" for _ in rows]


def frame(rows):
    gaps = {gap.value: gap for gap in Gap}
    return pd.DataFrame([[gaps.get(cell, cell) for cell in row] for row in rows], dtype=object)


def as_sets(matrix):
    return [set(row.nonzero()[0].tolist()) for row in matrix.to_numpy()]
