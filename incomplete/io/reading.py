"""From a file to a `Dataset`."""

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import IO, Any, Literal

import numpy as np
import pandas as pd

from incomplete.errors import InputError, listing
from incomplete.io import notes
from incomplete.io.columns import read_column
from incomplete.io.dataset import Dataset, Origin
from incomplete.io.files import read_file
from incomplete.io.formats import read_sheet
from incomplete.io.identifiers import labels_rows, numbers_rows
from incomplete.io.options import ColumnOptions, FileOptions, Wish, as_list, find_name, fold
from incomplete.io.sheet import Sheet, Spelt
from incomplete.io.splitting import in_threads
from incomplete.io.vocabulary import Reading
from incomplete.table import Attribute

Names = str | Sequence[str] | None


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
    meaning = ColumnOptions(
        nominal, ordinal, numeric, gaps, not_gaps, case, date_order, decimal, like or ()
    )
    expected = [*as_list(target or None), *(attribute.name for attribute in like or ())]
    layout = FileOptions(
        *(format, encoding, separator, decimal, header, skip, sheet),
        expected=frozenset(map(fold, expected)),
        verbatim=meaning.wanted_as_text(),
    )
    file = read_file(path)
    table = _Selection(read_sheet(file, layout), meaning)
    table.choose(target, ignore, keep, index)
    dropped = table.screen_identifiers(drop=drop_identifiers)
    X, y = table.frames()
    weights = None if table.sheet.weights is None else pd.Series(table.sheet.weights, X.index)
    columns = {name: (table.columns[name], each) for name, each in table.readings.items()}
    origin = Origin(file, layout, table.sheet, X.index, columns)
    identifiers = pd.DataFrame(dropped, X.index) if dropped else None
    return Dataset(X, y, table.notes(file.name), weights, identifiers, origin)


class _Selection:
    """Which of a sheet's columns are read, and in what role."""

    def __init__(self, sheet: Sheet, meaning: ColumnOptions) -> None:
        self.sheet, self.like = sheet, meaning.like
        self.columns: dict[Any, Any] = {column.name: column for column in sheet.columns}
        self.wishes: dict[Any, Wish] = meaning.wishes(sheet.names)
        self.readings: dict[Hashable, Reading] = {}
        self.features: list[Hashable] = []
        self.remarks: list[str] = []

    def choose(self, target: Any, ignore: Names, keep: Names, index: str | None) -> None:
        names = self.sheet.names
        keeps_all = as_list(keep) == ["all"] and "all" not in names
        self.kept = set(names) if keeps_all else self._find(keep)
        self.index = None if index is None else find_name(index, names)
        ignored = self._find(ignore)
        marked = [name for name in names if self.columns[name].role == "ignore"]
        marked = [name for name in marked if name not in self.kept and name not in ignored]
        self._choose_target(target, [name for name in names if name not in {*ignored, *marked}])
        if self.target in ignored:
            raise InputError(f"Column {self.target!r} cannot be both the target and ignored.")
        if self.like:
            self.features = [self._renamed(attribute.name) for attribute in self.like]
        else:
            if self.is_declared:
                marked += [
                    n for n in names if self.columns[n].role == "target" and n not in self.kept
                ]
            marked = [name for name in marked if name != self.target]
            left_out = {*ignored, *marked, self.target, self.index}
            self.features = [name for name in names if name not in left_out]
            self._remark("Left out, as the file says (see --keep)", marked)
            self._remark("Ignored", [name for name in names if name in ignored])
        self._read([name for name in (*self.features, self.target, self.index) if name is not None])

    def _read(self, names: list[Hashable]) -> None:
        def read(name: Hashable) -> Reading:
            return read_column(self.columns[name], self.sheet, self.wishes[name])

        readings = in_threads(read, names, worth_it=self.sheet.n_rows > 100_000)
        self.readings = dict(zip(names, readings, strict=True))

    def _find(self, names: Names) -> set[str]:
        return {find_name(name, self.columns) for name in as_list(names)}

    def _choose_target(self, target: Any, candidates: list[str]) -> None:
        declared = [name for name in candidates if self.columns[name].role == "target"]
        self.is_declared = target is None and bool(declared)
        self.is_guess = target is None and not declared
        if target is None:
            free = [name for name in candidates if not self.wishes[name].like]
            self.target = declared[0] if declared else free[-1] if free else None
        else:
            self.target = None if target is False else find_name(target, self.columns)

    def _renamed(self, name: Hashable) -> Hashable:
        """Make a column go by the name that it had in training."""
        own = find_name(name, self.wishes.keys() & self.sheet.names)
        self.columns[name], self.wishes[name] = self.columns[own], self.wishes[own]
        return name

    def screen_identifiers(self, *, drop: bool) -> dict[Hashable, Any]:
        """Returns the values of the columns that it drops, and of names that the file set aside."""
        found = [] if self.like else list(filter(self._is_identifier, self.features))
        dropped = {name: self.readings.pop(name).values for name in found if drop}
        if drop:
            self._remark("Left out as identifiers or free text (see --keep)", found)
            self.features = [name for name in self.features if name not in found]
        else:
            self._remark("Identifiers or free text, best left out of learning", found)
        if not self.features:
            hint = "--keep keeps identifiers" if found else "see --separator and --target"
            raise InputError(
                f"No column is left to learn from among {listing(self.columns)}: {hint}."
            )
        return dropped | self._names_set_aside() if drop else {}

    def _names_set_aside(self) -> dict[Hashable, Any]:
        """The columns that the file marks as ignored and that tell most of its rows apart."""
        names: dict[Hashable, Any] = {}
        for each in self.sheet.columns:
            if each.role == "ignore" and each.kind != "numeric" and each.name not in self.readings:
                values = each.cells.texts() if isinstance(each.cells, Spelt) else each.cells.array
                if 2 * pd.Series(values).nunique() > self.sheet.n_rows:
                    names[each.name] = values
        return names

    def _is_identifier(self, name: Hashable) -> bool:
        reading = self.readings[name]
        if name in self.kept or self.wishes[name].kind:
            return False
        column = pd.Series(reading.values, copy=False)
        if reading.kind == "numeric":
            return numbers_rows(str(name), column, is_first=name == self.sheet.columns[0].name)
        counts = reading.n_levels, len(column) - int(np.count_nonzero(reading.gaps))
        return reading.kind == "nominal" and labels_rows(str(name), column, *counts)

    def _remark(self, heading: str, names: Sequence[Hashable]) -> None:
        if names:
            self.remarks.append(f"{heading}: {listing(names)}.")

    def frames(self) -> tuple[pd.DataFrame, pd.Series | None]:
        index: pd.Index = pd.RangeIndex(self.sheet.n_rows)
        if self.index is not None:
            index = pd.Index(self.readings[self.index].values, name=self.index)
        X = pd.DataFrame({name: self.readings[name].values for name in self.features}, copy=False)
        y = None
        if self.target is not None:
            y = pd.Series(self.readings[self.target].values, index, name=self.target)
        return X.set_axis(index), y

    def notes(self, file_name: str) -> tuple[str, ...]:
        lines = list(notes.describe(file_name, self.sheet, self.readings))
        if self.target is not None:
            reading = self.readings[self.target]
            lines.append(notes.describe_target(self.target, reading, is_guess=self.is_guess))
        lines += notes.describe_kinds({name: self.readings[name] for name in self.features})
        return (*lines, *self.remarks, *notes.describe_remarks(self.readings))
