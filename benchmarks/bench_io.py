"""Reading files, beside pandas and liac-arff."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Unavailable, path_of, report, seconds
from incomplete import read_table

N_ROWS = 1_000_000
WORDS = np.array(["low", "medium", "high", "very high", "none"], dtype=object)


def make_table(n_floats, n_integers, n_words):
    """A tenth of the floats and words are gaps."""
    rng = np.random.default_rng(0)
    columns = [pd.Series(rng.normal(50, 20, N_ROWS).round(3)) for _ in range(n_floats)]
    columns += [pd.Series(rng.choice(WORDS, N_ROWS), dtype=object) for _ in range(n_words)]
    columns = [column.mask(rng.random(N_ROWS) < 0.1) for column in columns]
    columns += [pd.Series(rng.integers(0, 100, N_ROWS)) for _ in range(n_integers)]
    return pd.concat(columns, axis=1).add_prefix("a")


def _csv(what, table):
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table.to_csv(path, index=False)
        ours, peer = seconds(lambda: read_table(path)), seconds(lambda: pd.read_csv(path))
    measured = f"{ours:.2f} s; pandas {peer:.2f} s; {ours / peer:.1f}x its time"
    report(f"read a CSV of 1,000,000 x 20, {what}", measured, "at most 2x", ours <= 2 * peer)


def bench_csv_mixed():
    _csv("mixed", make_table(7, 6, 7))


def bench_csv_numbers():
    _csv("numbers", make_table(19, 1, 0))


def bench_csv_words():
    _csv("words", make_table(0, 0, 20))


def bench_arff():
    try:
        import arff
    except ImportError:
        raise Unavailable("pip install liac-arff") from None
    path = path_of("adult")

    def liac():
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
            arff.load(stream)

    ours, peer = seconds(lambda: read_table(path)), seconds(liac)
    measured = f"{ours:.3f} s; liac-arff {peer:.3f} s; {peer / ours:.1f}x faster"
    report(f"read {path.name}", measured, "3x faster", 3 * ours <= peer)
