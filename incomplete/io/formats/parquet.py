"""Parquet, through pyarrow. Its types are trusted, and only null is a gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import pandas as pd

from incomplete.io.files import File, optional_library
from incomplete.io.numbers import EXACT
from incomplete.io.sheet import Column, Edit, Sheet, check_size


@dataclass(kw_only=True, eq=False)
class ParquetSheet(Sheet):
    table: Any

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        if suffix not in (".parquet", ".pq"):
            return None
        import pyarrow.parquet

        table = self.table
        for edit in edits:
            if edit.position is None:
                values = [edit.values.get(row) for row in range(self.n_rows)]
                table = table.append_column(edit.name, _array(values, None, edit))
            else:
                old, name = table.column(edit.position), table.column_names[edit.position]
                values = [edit.values.get(row, cell) for row, cell in enumerate(old.to_pylist())]
                new = _array(values, old, edit)
                table = table.set_column(edit.position, name, new)
                if new.type.id != old.type.id:
                    table = table.replace_schema_metadata()  # pandas' record of the old types
        pyarrow.parquet.write_table(table, saved := BytesIO())
        return saved.getvalue()


def _array(values: list[Any], old: Any, edit: Edit) -> Any:
    """Values in the type of the `old` column, if it holds them exactly."""
    import pyarrow as pa

    if old is not None and pa.types.is_dictionary(old.type):
        declared = [level for chunk in old.chunks for level in chunk.dictionary.to_pylist()]
        levels = list(dict.fromkeys([*declared, *edit.values.values()]))
        code = {level: position for position, level in enumerate(levels)}
        codes = pa.array([code.get(value) for value in values], pa.int32())
        return pa.DictionaryArray.from_arrays(
            codes, _array(levels, None, edit), ordered=old.type.ordered
        )
    if old is not None and pa.types.is_integer(old.type):
        values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    try:
        array = pa.array(values)
    except pa.ArrowException, OverflowError:  # numbers among words
        return pa.array([None if value is None else edit.spell(value) for value in values])
    try:
        return array if old is None else array.cast(old.type)
    except pa.ArrowException:
        return array


def read_parquet(file: File) -> Sheet:
    with optional_library(file, "Parquet", "pyarrow"):
        import pyarrow.parquet

        stored = pyarrow.parquet.ParquetFile(BytesIO(file.data))
        check_size(stored.metadata.num_rows, stored.metadata.num_columns)
        table = stored.read()
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        columns = [
            Column(
                name,
                _series(cells),
                whole=pyarrow.types.is_integer(cells.type),
                role="ignore" if name in index else None,
            )
            for name, cells in zip(table.column_names, table.columns, strict=True)
        ]
    return ParquetSheet(description="Parquet", columns=columns, table=table)


def _series(cells: Any) -> pd.Series:
    import pyarrow as pa

    if pa.types.is_nested(cells.type):
        return pd.Series([None if cell is None else str(cell) for cell in cells.to_pylist()])
    if pa.types.is_decimal(cells.type):
        return pd.Series(cells.to_pylist(), dtype=float)
    series: pd.Series = cells.to_pandas(date_as_object=False)
    if pa.types.is_integer(cells.type) and cells.null_count and series.abs().max() >= EXACT:
        return pd.Series(pd.array(cells.to_pylist()))
    if pa.types.is_boolean(cells.type) and cells.null_count:
        return series.astype("boolean")
    return series
