"""Mining from the definitions, in exact fractions. A row is a tuple, with None for a gap."""

from fractions import Fraction
from itertools import combinations, product

import pandas as pd
from hypothesis import strategies as st


@st.composite
def tables(draw, most_rows=9, most_columns=4, values="xyz"):
    width = draw(st.integers(2, most_columns))
    cell = st.sampled_from([*values, *values[:2], None])
    return draw(st.lists(st.tuples(*[cell] * width), min_size=1, max_size=most_rows))


def frame(rows):
    return pd.DataFrame(rows, dtype=object)


def values_of(rows, column):
    return sorted({row[column] for row in rows} - {None})


def itemsets(rows, longest=None):
    width = len(rows[0])
    for length in range(1, (longest or width) + 1):
        for columns in combinations(range(width), length):
            for values in product(*(values_of(rows, column) for column in columns)):
                yield frozenset(zip(columns, values, strict=True))


def sure(rows, items):
    return {r for r, row in enumerate(rows) if all(row[a] == v for a, v in items)}


def possible(rows, items):
    return {r for r, row in enumerate(rows) if all(row[a] in (v, None) for a, v in items)}


def valid(rows, items):
    return {r for r, row in enumerate(rows) if all(row[a] is not None for a, _ in items)}


def scores(rows, row, items):
    return [
        Fraction(len(sure(rows, [(a, v)])), len(valid(rows, [(a, v)])))
        if row[a] is None
        else Fraction(row[a] == v)
        for a, v in items
    ]


def count(rows, items, reading):
    if reading in ("pessimistic", "valid"):
        return len(sure(rows, items))
    if reading == "optimistic":
        return len(possible(rows, items))
    total = 0
    for r, row in enumerate(rows):
        each = scores(rows, row, items)
        mean, whole = sum(each) / len(each), 1
        for score in each:
            whole *= score
        total += {
            "probabilistic": whole,
            "partial": mean * (r in possible(rows, items)),
            "approximate": mean * (mean >= Fraction(3, 4)),
        }[reading]
    return total


def support(rows, items, reading):
    among = len(valid(rows, items)) if reading == "valid" else len(rows)
    return Fraction(count(rows, items, reading), among) if among else 0


def frequent(rows, least, reading):
    supports = {items: support(rows, items, reading) for items in itemsets(rows)}
    return {items: share for items, share in supports.items() if share >= least and share > 0}


def fillings(rows, items):
    """The (premise or conclusion) truths of each row, over all ways to fill its gaps."""
    for row in rows:
        options = [{True, False} if row[a] is None else {row[a] == v} for a, v in items]
        yield {all(each) for each in product(*options)}


def ranges(rows, premise, conclusion):
    """The lowest and highest support and confidence, from every count that a filling can give."""
    reached = {(0, 0)}
    for ifs, thens in zip(fillings(rows, premise), fillings(rows, conclusion), strict=True):
        reached = {(r + x, a + (x and y)) for r, a in reached for x in ifs for y in thens}
    supports = [Fraction(a, len(rows)) for _, a in reached]
    confidences = [Fraction(a, r) for r, a in reached if r]
    if not confidences:
        return None
    return min(supports), max(supports), min(confidences), max(confidences)


def confidence(rows, premise, conclusion, reading):
    if reading in ("pessimistic", "optimistic"):
        return ranges(rows, premise, conclusion)[2 if reading == "pessimistic" else 3]
    among = count(rows, premise, reading)
    if reading == "valid":
        among = len(sure(rows, premise) & valid(rows, conclusion))
    return Fraction(count(rows, premise | conclusion, reading), among) if among else None


def rules(rows, least, least_confidence, reading):
    found = {}
    for items in frequent(rows, least, reading):
        for width in range(1, len(items)):
            for conclusion in map(frozenset, combinations(items, width)):
                share = confidence(rows, items - conclusion, conclusion, reading)
                if share is not None and share >= least_confidence:
                    found[items - conclusion, conclusion] = share
    return found


def completions(nine):
    """Every four-fold table that a nine-fold one can become."""
    f11, f1x, f10, fx1, fxx, fx0, f01, f0x, f00 = nine
    tables = {(f11, f10, f01, f00)}
    for n_rows, cells in ((f1x, "ab"), (fx1, "ac"), (fx0, "bd"), (f0x, "cd"), (fxx, "abcd")):
        for _ in range(n_rows):
            tables = {
                tuple(n + (name == cell) for n, name in zip(table, "abcd", strict=True))
                for table in tables
                for cell in cells
            }
    return tables
