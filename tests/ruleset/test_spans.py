import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from incomplete.kernels.bitset import pack
from incomplete.ruleset import Between, IsGap, OneOf
from incomplete.ruleset.spans import Spans
from incomplete.table import encode
from tests.strategies import frame, tables


@given(tables(max_rows=140), st.integers(0, 2**32))
def test_spans_give_the_rows_that_the_conditions_do(table, seed):
    table, random = encode(frame(table[0])), np.random.default_rng(seed)
    conditions = []
    for a, name in enumerate(table.names):
        if a % 2:
            conditions += [Between(name, 1, 3), Between(name, 3, 1), Between(name, None, 2, "both")]
        conditions += [OneOf(name, ("a", "c", 4.0), negated) for negated in (False, True)]
        conditions.append(IsGap(name))
    conditions = [conditions[c] for c in random.integers(len(conditions), size=6)]
    rows = random.integers(table.n_rows, size=random.choice([1, 63, 64, 65]))
    spans, part = Spans(conditions, table), table.take(rows)
    sure = np.array([each.sure(part) for each in conditions])
    assert (spans.sure(rows) == pack(sure)).all()
    possible = np.array([each.possible(table) for each in conditions])
    assert (spans.possible(slice(0, table.n_rows)) == pack(possible)).all()

    passing = random.random((len(conditions), 5)) < 0.5
    for condition, passes, gaps in zip(conditions, sure, passing, strict=True):
        if not isinstance(condition, IsGap):
            codes = part.column(condition.column)[1]
            passes[codes < 0] = gaps[codes[codes < 0]]
    assert (spans.sure(rows, passing) == pack(sure)).all()
