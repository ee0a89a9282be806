from io import BytesIO

import pandas as pd
import pytest

from incomplete import InputError, read_table


def read(content, name="table.csv", **options):
    stream = BytesIO(content.encode() if isinstance(content, str) else content)
    stream.name = name
    return read_table(stream, **options)


def values(column):
    return [None if pd.isna(cell) else cell for cell in column]


def cells(data):
    """Every column, the target too, as a list with None at the gaps."""
    columns = dict(data.X.items()) | ({} if data.y is None else {data.y.name: data.y})
    return {name: values(column) for name, column in columns.items()}


def one_column(words, separator="\t", **options):
    """A table whose column `a` holds `words`."""
    rows = "".join(f"{word}{separator}k\n" for word in words)
    return read(f"a{separator}class\n{rows}", header=True, separator=separator, **options)


def notes(data):
    return "\n".join(data.notes)


def refusal(content, name="table.csv", **options):
    with pytest.raises(InputError) as caught:
        read(content, name, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
