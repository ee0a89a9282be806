"""The worked examples of `rough_sets.toml`."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest

from incomplete import Gap

EXAMPLES = tomllib.loads(Path(__file__).with_name("rough_sets.toml").read_text())
GAPS = {gap.value: gap for gap in Gap}


def frame_of(name, rows=None):
    """An example's X and y, or other `rows` with the same columns."""
    header, *cells = (line.split() for line in EXAMPLES[name]["table"].strip().splitlines())
    text = pd.DataFrame(rows or cells, columns=header[: len((rows or cells)[0])], dtype=object)
    text.index += 1
    X = text[header[:-1]].copy()
    for column in X:
        if domain := EXAMPLES[name]["domains"].get(column):
            values = [GAPS.get(cell, cell) for cell in X[column]]
            X[column] = pd.Categorical(values, [*domain.split(), *Gap])
        else:
            X[column] = [GAPS[cell] if cell in GAPS else float(cell) for cell in X[column]]
    return X, text.get(header[-1])


def worked(key):
    """Run a test on each example that states `key`, with its `X`, `y` and `expected` value."""
    cases = [
        pytest.param(*frame_of(name), example[key], id=name)
        for name, example in EXAMPLES.items()
        if key in example
    ]
    assert cases, key
    return pytest.mark.parametrize(("X", "y", "expected"), cases)


def rows_in(mask):
    return mask.index[mask].tolist()
