"""Where a table's gaps are: by column, by pattern and by class."""

from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import counted
from incomplete.kernels import Bools, Codes
from incomplete.kernels.grouping import group_rows
from incomplete.table.attribute import show
from incomplete.table.encoding import encode, encode_column
from incomplete.table.gaps import GAP_CODES, N_GAP_CODES
from incomplete.table.little import MOST_COLUMNS, LittleTest, little_test
from incomplete.table.table import Table
from incomplete.table.target import as_series, is_quantity

MOST_PRINTED = 30
MOST_PATTERNS_PRINTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """What `profile` found. It prints, and displays as tables in a notebook.

    Attributes
    ----------
    n_rows
        The number of rows.
    columns
        A row a column: its `kind`, the number of distinct `values`, the `missing` cells and their
        `share`, and a count for each kind of `Gap` that the table has.
    patterns
        A row a pattern, the commonest first: the tuple of `missing` columns, its `rows` and
        their `share`.
    classes
        A row a class: its `rows`, how many are `incomplete`, and the `share` of cells missing.
    by_class
        Columns x classes: the share of cells missing.
    inconsistent
        The labels of the rows that have a twin, equal in every cell and gap, in another class.
    n_unlabelled
        The number of rows whose target is missing.
    little
        Little's test, or None where it does not apply.
    """

    n_rows: int
    columns: pd.DataFrame
    patterns: pd.DataFrame
    classes: pd.DataFrame
    by_class: pd.DataFrame
    inconsistent: pd.Index
    n_unlabelled: int
    little: LittleTest | None

    @property
    def n_missing(self) -> int:
        return int(self.columns["missing"].sum())

    @property
    def n_complete(self) -> int:
        """The number of rows with no missing cell."""
        return self._rows_missing(0)

    @property
    def with_gaps(self) -> pd.DataFrame:
        """The rows of `columns` that have missing cells, the worst first."""
        gappy = self.columns[self.columns["missing"] > 0]
        return gappy.sort_values("missing", ascending=False, kind="stable")

    def findings(self) -> list[str]:
        """The main facts, a sentence each."""
        width = len(self.columns)
        found = [f"{counted(self.n_rows, 'row')} x {counted(width, 'column')}."]
        if self.n_missing:
            found.append(
                f"Missing: {counted(self.n_missing, 'cell')} "
                f"({percent(self.n_missing / self.n_rows / width)}) in "
                f"{counted(len(self.with_gaps), 'column')}. "
                f"Complete: {counted(self.n_complete, 'row')} "
                f"({percent(self.n_complete / self.n_rows)})."
            )
        else:
            found.append("No cell is missing.")
        for count, noun, what in (
            (self._rows_missing(width), "row", "Nothing known"),
            ((self.columns["values"] == 0).sum(), "column", "Nothing known"),
            (np.sum(self.columns.get("not_applicable", 0)), "cell", "Not applicable"),
            (self.n_unlabelled, "row", "No target"),
            (len(self.inconsistent), "row", "Inconsistent (an equal row has another class)"),
        ):
            if count:
                found.append(f"{what}: {counted(int(count), noun)}.")
        return found

    def mechanism(self) -> str:
        """What can be said of how the gaps arose."""
        if self.little or not self.n_missing:
            return str(self.little or "")
        return (
            f"Little's test was not run: it needs 2 to {MOST_COLUMNS} columns that vary, more rows "
            "than columns, and two patterns that share a known column."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Short tables of text for reading, by their headings."""
        if not self.n_missing:
            return {}
        patterns = self.patterns.assign(missing=self.patterns["missing"].map(_pattern_in_words))
        whole = {
            "Columns with gaps": (self.with_gaps.reset_index(), MOST_PRINTED),
            "Patterns": (patterns[["rows", "share", "missing"]], MOST_PATTERNS_PRINTED),
            "Classes": (self.classes.reset_index(), MOST_PRINTED),
        }
        tables = {}
        for heading, (frame, most) in whole.items():
            cut = f" (the first {most} of {len(frame):,})" if len(frame) > most else ""
            if len(frame):
                tables[heading + cut] = frame[:most].assign(
                    share=frame["share"][:most].map(percent)
                )
        return tables

    def __repr__(self) -> str:
        parts = [fill(" ".join(self.findings()), 80)]
        for heading, frame in self.tables().items():
            parts.append(f"{heading}\n{frame.to_string(index=False)}")
        return "\n\n".join([*parts, fill(self.mechanism(), 80)]).rstrip()

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            tables = "".join(
                f"<h4>{heading}</h4>{frame.to_html(index=False)}"
                for heading, frame in self.tables().items()
            )
        return (
            f"<p>{escape(' '.join(self.findings()))}</p>{tables}<p>{escape(self.mechanism())}</p>"
        )

    def _rows_missing(self, n_columns: int) -> int:
        return int(self.patterns["rows"][self.patterns["missing"].map(len) == n_columns].sum())


def profile(X: Any, y: Any = None) -> Profile:
    """Count the gaps by column, pattern and class, find inconsistent rows, and run Little's test.

    A not-applicable cell hides no value, so it is counted apart and leaves its row complete.
    A numeric target is not split into classes.

    Parameters
    ----------
    X
        A DataFrame of mixed types, or an array.
    y
        The class of each row, if there is one.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [31, None, 45, 45], "sex": ["f", None, "m", "m"]})
    >>> found = profile(X, ["ill", "ill", "ill", "well"])
    >>> found.n_missing, found.n_complete, found.inconsistent.tolist()
    (2, 3, [2, 3])

    References
    ----------
    Little (1988), A test of missing completely at random for multivariate data with missing values.
    """
    table = encode(X)
    classes, names, n_unlabelled = np.full(table.n_rows, -1, np.int32), [], 0
    if y is not None:
        column = as_series(y, table.n_rows)
        attribute, codes = encode_column(column.name, column)
        n_unlabelled = int((codes < 0).sum())
        if not is_quantity(column):
            classes, names = codes, [attribute.value(code) for code in range(attribute.n_levels)]
    return Profile(
        table.n_rows,
        _by_column(table),
        _by_pattern(table),
        *_by_class(table, classes, names),
        table.index[_inconsistent(table, classes)],
        n_unlabelled,
        little_test(table) if table.missing.any() else None,
    )


def percent(share: float) -> str:
    """A share in percent, which reads 0 or 100 only if it is exactly that."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def _by_column(table: Table) -> pd.DataFrame:
    columns = {
        "kind": [str(attribute.kind) for attribute in table.attributes],
        "values": [np.count_nonzero(np.bincount(codes[codes >= 0])) for codes in table.codes],
        "missing": table.missing.sum(axis=1),
        "share": table.missing.mean(axis=1),
    }
    for gap, code in GAP_CODES.items():
        if (counts := (table.codes == code).sum(axis=1)).any():
            columns[gap.name.lower()] = counts
    return pd.DataFrame(columns, index=_column_index(table))


def _by_pattern(table: Table) -> pd.DataFrame:
    groups, examples = group_rows(table.missing, table.n_rows)
    patterns, sizes = table.missing[:, examples].T, np.bincount(groups)
    order = np.lexsort((patterns.sum(axis=1), -sizes))
    names = np.fromiter(table.names, object)
    missing = [tuple(names[pattern]) for pattern in patterns[order]]
    return pd.DataFrame(
        {"missing": missing, "rows": sizes[order], "share": sizes[order] / table.n_rows}
    )


def _by_class(table: Table, classes: Codes, names: list[Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    labelled = classes >= 0
    missing = table.missing[:, labelled]
    seen, codes, sizes = np.unique(classes[labelled], return_inverse=True, return_counts=True)
    index = pd.Index([names[code] for code in seen], name="class", tupleize_cols=False)
    shares = np.array([np.bincount(codes, gaps, len(seen)) / sizes for gaps in missing])
    incomplete = np.bincount(codes[missing.any(axis=0)], minlength=len(seen))
    totals = {"rows": sizes, "incomplete": incomplete, "share": shares.mean(axis=0)}
    return pd.DataFrame(totals, index), pd.DataFrame(shares, _column_index(table), index)


def _inconsistent(table: Table, classes: Codes) -> Bools:
    """The rows that have a class, and a twin with another."""
    rows = np.flatnonzero(classes >= 0)
    groups, examples = group_rows(table.codes[:, rows] + N_GAP_CODES, len(rows))
    mixed = groups[classes[rows] != classes[rows[examples[groups]]]]
    inconsistent = np.zeros(table.n_rows, np.bool_)
    inconsistent[rows] = np.isin(groups, mixed)
    return inconsistent


def _column_index(table: Table) -> pd.Index:
    return pd.Index(table.names, name="column", tupleize_cols=False)


def _pattern_in_words(names: tuple[Any, ...], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + more if names else "(nothing)"
