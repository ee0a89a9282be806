"""The definitions, written for lists of rows. "?" is a gap and "n/a" is not applicable."""

from collections import Counter
from fractions import Fraction
from statistics import fmean, pvariance

NO_VALUE = ("?", "n/a")


def known(rows, a):
    return [row[a] for row in rows if row[a] not in NO_VALUE]


def expected_distance(rows):
    """The distance from a receiving row to a donor, for nearest neighbours."""
    columns = [known(rows, a) for a in range(len(rows[0]))]
    spreads = [2 * pvariance(c) if c and isinstance(c[0], float) else None for c in columns]
    counts = [Counter(column) for column in columns]

    def cost(a, own, other):
        if own == "?":
            return 0
        if own == "n/a":
            return other != own
        if other == "?":
            return sum(n * cost(a, own, value) for value, n in counts[a].items()) / len(columns[a])
        if spreads[a] is None or other == "n/a":
            return own != other
        return (own - other) ** 2 / spreads[a] if spreads[a] else 0

    return lambda x, y: round(sum(cost(a, x[a], y[a]) for a in range(len(x))), 8)


def closest_fit_distance(rows):
    columns = [known(rows, a) for a in range(len(rows[0]))]
    ranges = [max(c) - min(c) if c and isinstance(c[0], float) else None for c in columns]

    def cost(a, own, other):
        if "?" in (own, other):
            return 1
        if ranges[a] is None or "n/a" in (own, other):
            return int(own != other)
        return Fraction(abs(own - other)) / Fraction(ranges[a] or 1)

    return lambda x, y: sum(cost(a, x[a], y[a]) for a in range(len(x)))


def from_neighbours(rows, receivers, distance, k):
    filled = []
    for x in receivers:
        donors = sorted(rows, key=lambda y: distance(x, y)) if "?" in x else []
        filled.append(list(x))
        for a in range(len(x)):
            if x[a] == "?" and (values := known(donors, a)[:k]):
                is_number = isinstance(values[0], float)
                filled[-1][a] = fmean(values) if is_number else max(values, key=values.count)
    return filled


def roustida(rows):
    def tolerant(x, y):
        pairs = zip(x, y, strict=True)
        return all(p == q or ("?" in (p, q) and "n/a" not in (p, q)) for p, q in pairs)

    def agreed(x, a):
        values = set(known([y for y in rows if tolerant(x, y)], a))
        return values.pop() if len(values) == 1 else "?"

    while True:
        filled = [[agreed(x, a) if cell == "?" else cell for a, cell in enumerate(x)] for x in rows]
        if filled == rows:
            return rows
        rows = filled
