"""The fuzzy definitions, written out slowly, and the tables that the tests share."""

from functools import reduce
from math import exp, prod
from statistics import mean, stdev

import numpy as np
import pandas as pd

T_NORMS = {
    "lukasiewicz": lambda degrees: reduce(lambda p, q: max(0, p + q - 1), degrees),
    "min": min,
    "product": prod,
    "mean": lambda degrees: sum(degrees) / len(degrees),
}
IMPLICATORS = {
    "lukasiewicz": lambda p, q: min(1, 1 - p + q),
    "kleene-dienes": lambda p, q: max(1 - p, q),
    "reichenbach": lambda p, q: 1 - p + p * q,
    "goedel": lambda p, q: 1 if p <= q else q,
    "goguen": lambda p, q: 1 if p <= q else q / p,
}
WEIGHTS = {
    "linear": lambda i, k: 2 * (k + 1 - i) / (k * (k + 1)),
    "exponential": lambda i, k: 2 ** (k - i) / (2**k - 1),
    "reciprocal": lambda i, k: 1 / (i * sum(1 / j for j in range(1, k + 1))),
}


def on_column(column, shape, gaps):
    """The degree of two cells. A cell is a number, a word, None, or an inapplicable gap."""
    known = [cell for cell in column if isinstance(cell, int | float | str)]

    def of_values(u, v):
        if isinstance(u, str) or isinstance(v, str) or not known:
            return float(u == v)
        if len(set(known)) == 1:
            return 1.0
        ratio = abs(u - v) / (max(known) - min(known) if shape == "range" else deviation)
        return exp(-(ratio**2) / 2) if shape == "gaussian" else max(0, 1 - ratio)

    def of_cells(u, v):
        if not all(cell is None or isinstance(cell, int | float | str) for cell in (u, v)):
            return float(u == v)
        if u is not None and v is not None:
            return of_values(u, v)
        if gaps != "expected" or not known:
            return float(gaps != "differ")
        return mean(
            of_values(p, q)
            for p in (known if u is None else [u])
            for q in (known if v is None else [v])
        )

    deviation = len(set(known)) > 1 and not isinstance(known[0], str) and stdev(known)
    seen = {}
    return lambda u, v: seen[u, v] if (u, v) in seen else seen.setdefault((u, v), of_cells(u, v))


def closeness(rows, shape, t_norm, gaps, new=None):
    columns = [on_column(column, shape, gaps) for column in zip(*rows, strict=True)]

    def degree(x, y):
        joined = T_NORMS[t_norm]([of(u, v) for of, u, v in zip(columns, x, y, strict=True)])
        return joined if joined > 1e-12 or t_norm == "product" else 0

    return [
        [1 if new is None and i == j else degree(x, y) for j, y in enumerate(rows)]
        for i, x in enumerate(new or rows)
    ]


def weighted(values, owa, k):
    k = min(k, len(values))
    return sum(WEIGHTS[owa](i, k) * values[i - 1] for i in range(1, k + 1))


def approximations(matrix, y, implicator="lukasiewicz", aggregation="min", owa=None, k=None):
    """Lower and upper, as rows x sorted classes."""
    lower, upper = [], []
    for degrees in matrix:
        for label in sorted(set(y)):
            pairs = [
                (degree, float(each == label)) for degree, each in zip(degrees, y, strict=True)
            ]
            implied = [IMPLICATORS[implicator](p, q) for p, q in pairs]
            if owa:
                outside = sorted(i for i, (_, q) in zip(implied, pairs, strict=True) if not q)
                lower.append(weighted(outside, owa, k) if outside else 1)
                upper.append(weighted(sorted((p for p, q in pairs if q), reverse=True), owa, k))
            elif aggregation == "min":
                lower.append(min(implied))
                upper.append(max(p * q for p, q in pairs))
            else:
                lower.append(prod(implied))
                upper.append(1 - prod(1 - p * q for p, q in pairs))
    return np.reshape(lower, (len(matrix), -1)), np.reshape(upper, (len(matrix), -1))


def random_rows(seed, n_rows, kinds, holes=(None,)):
    """Rows with a column of numbers for each "n" in `kinds` and of words for each "w"; classes."""
    rng = np.random.default_rng(seed)
    rate = rng.choice([0, 0.1, 0.5])

    def cell(kind):
        if rng.random() < rate:
            return holes[rng.integers(len(holes))]
        return int(rng.integers(-6, 7)) / 2 if kind == "n" else "uvw"[rng.integers(3)]

    rows = [[cell(kind) for kind in kinds] for _ in range(n_rows)]
    return rows, rng.integers(rng.integers(1, 5), size=n_rows).tolist()


def frame(rows):
    return pd.DataFrame(rows, columns=list("abcdefgh"[: len(rows[0])]), dtype=object)


def coded(text, domain):
    """A table from words such as "3*10": a character a cell, and * for a gap."""
    rows = [[None if cell == "*" else cell for cell in row] for row in text.split()]
    return pd.DataFrame(
        {
            f"c{a + 1}": pd.Categorical(column, list(domain))
            for a, column in enumerate(zip(*rows, strict=True))
        }
    )


def twelve_rows():
    """The example of Stefanowski and Tsoukias."""
    X = coded("3210 2320 2320 *2*1 *2*1 2321 3**3 *00* 3213 1*** *2** 321*", "0123")
    return X, pd.Series([{"h": "Phi", "s": "Psi"}[each] for each in "hhshsshsshsh"], name="d")


def six_rows():
    """The example of Jensen and Shen."""
    X = pd.DataFrame(
        {
            "a": [-0.4, -0.4, -0.3, 0.3, 0.2, 0.2],
            "b": [-0.3, 0.2, -0.4, -0.3, -0.3, 0.0],
            "c": [-0.5, -0.1, -0.3, 0.0, 0.0, 0.0],
        }
    )
    return X, pd.Series(["no", "yes", "no", "yes", "yes", "no"], name="q")
