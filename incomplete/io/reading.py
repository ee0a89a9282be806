"""From a file to a `Dataset`."""

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import IO, Any, Literal

import pandas as pd

from incomplete.errors import InputError, listing
from incomplete.io.columns import read_column
from incomplete.io.dataset import Dataset, Origin
from incomplete.io.files import read_file
from incomplete.io.formats import read_sheet
from incomplete.io.identifiers import is_identifier, names_set_aside
from incomplete.io.notes import describe
from incomplete.io.options import ColumnOptions, FileOptions, Names, Wish, as_list, fold
from incomplete.io.roles import Roles, choose_roles
from incomplete.io.sheet import Column, Sheet
from incomplete.io.vocabulary import Reading
from incomplete.kernels.threads import in_threads
from incomplete.table import Attribute

_ROWS_FOR_THREADS = 100_000


def read_table(
    path: str | PathLike[str] | IO[Any],
    target: str | Literal[False] | None = None,
    *,
    ignore: Names = None,
    keep: Names = None,
    drop_identifiers: bool = False,
    index: str | None = None,
    nominal: Any = None,
    ordinal: Any = None,
    numeric: Names = None,
    gaps: Any = None,
    not_gaps: Any = None,
    case: str = "auto",
    date_order: str | None = None,
    like: Sequence[Attribute] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read CSV, TSV, UCI .data, ARFF, KEEL, LERS, Orange .tab, xlsx or Parquet, gzipped or not.

    The content decides the format. Gaps become NaN, or a `Gap` where the file says which kind.
    Declared domains become Categoricals. What is ambiguous raises `InputError`, and every choice
    made is in the result's `notes`. Columns may be named in any letter case.

    Parameters
    ----------
    path : path, "-" for standard input, or an open file
    target : str, None or False
        By default the column that the file declares, or else the last. False reads no target.
    ignore, keep : column names
        Columns to leave out; and columns to keep ("all" for every one) although the file marks
        them as ignored or they look like identifiers.
    drop_identifiers : bool
        Leave out identifiers and free text, as the commands do. Otherwise they are only noted.
    index : str
        The column that labels the rows.
    nominal, ordinal, numeric : column names
        Kinds of column. The first two may be a dict from names to their levels, lowest first.
    gaps, not_gaps : markers, or a dict from column names to markers
        More words or numbers that mean a gap; and usual markers that are values here. A marker
        in `gaps` may be a dict that gives its kind: `{"*": Gap.DO_NOT_CARE}`.
    case : {"auto", "merge", "keep"}
        Whether words that differ only in letter case are one value. "auto" merges all but short
        codes, such as `AA` and `Aa`.
    date_order : {"dmy", "mdy"}
        Settles dates such as 01/02/2024.
    like : a fitted model's `attributes_`
        `X` gets exactly these columns, with the kinds and levels that they had in training.
    format, encoding, separator, decimal, header, skip, sheet
        Override what is found from the content. `skip` counts the lines above the table.

    Examples
    --------
    >>> from io import StringIO
    >>> data = read_table(StringIO("age;weight;ill\\n31;70,5;no\\n45;?;yes\\n"))
    >>> data.X["weight"].tolist(), data.y.tolist()
    ([70.5, nan], ['no', 'yes'])
    """
    like = like or ()
    meaning = ColumnOptions(
        nominal, ordinal, numeric, gaps, not_gaps, case, date_order, decimal, like
    )
    named = [*as_list(target or None), *(attribute.name for attribute in like)]
    expected, verbatim = frozenset(map(fold, named)), meaning.wanted_as_text()
    layout = FileOptions(
        format, encoding, separator, decimal, header, skip, sheet, expected, verbatim
    )

    file = read_file(path)
    table = read_sheet(file, layout)
    wishes = meaning.wishes(table.names)
    roles = choose_roles(table, target, ignore, keep, index, like)
    readings = _read_columns(table, roles, wishes)

    found = [] if like else _find_identifiers(table, roles, wishes, readings)
    dropped = {name: readings.pop(name).values for name in found if drop_identifiers}
    if len(dropped) == len(roles.features):
        hint = "--keep keeps identifiers" if found else "see --separator and --target"
        raise InputError(f"No column is left to learn from among {listing(table.names)}: {hint}.")
    if drop_identifiers:
        dropped |= names_set_aside(table, readings)

    X, y = _frames(roles, readings)
    return Dataset(
        X,
        y,
        tuple(describe(file.name, table, roles, readings, found)),
        None if table.weights is None else pd.Series(table.weights, X.index),
        pd.DataFrame(dropped, X.index) if dropped else None,
        Origin(file, layout, table, X.index, _with_columns(table, roles, readings)),
    )


def _read_columns(sheet: Sheet, roles: Roles, wishes: dict[str, Wish]) -> dict[Hashable, Reading]:
    def read(name: str) -> Reading:
        return read_column(sheet.by_name[name], sheet, wishes[name])

    n_jobs = -1 if sheet.n_rows > _ROWS_FOR_THREADS else 1
    return dict(zip(roles.sources, in_threads(read, roles.sources.values(), n_jobs), strict=True))


def _find_identifiers(
    sheet: Sheet, roles: Roles, wishes: dict[str, Wish], readings: dict[Hashable, Reading]
) -> list[Hashable]:
    """Among the features that the user has said nothing about."""
    return [
        name
        for name in roles.features.values()
        if name not in roles.kept
        and not wishes[name].kind
        and is_identifier(name, readings[name], is_first=name == sheet.columns[0].name)
    ]


def _frames(roles: Roles, readings: dict[Hashable, Reading]) -> tuple[pd.DataFrame, Any]:
    columns = {name: readings[name].values for name in roles.features if name in readings}
    X = pd.DataFrame(columns, copy=False)
    if roles.index is not None:
        X.index = pd.Index(readings[roles.index].values, name=roles.index)
    if roles.target is None:
        return X, None
    return X, pd.Series(readings[roles.target].values, X.index, name=roles.target)


def _with_columns(
    sheet: Sheet, roles: Roles, readings: dict[Hashable, Reading]
) -> dict[Hashable, tuple[Column, Reading]]:
    sources = roles.sources
    return {name: (sheet.by_name[sources[name]], reading) for name, reading in readings.items()}
