"""The tables that ship with the package."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from incomplete.errors import unknown_name
from incomplete.io import Dataset, read_table

_CREDITS = {
    "vote": "Congressional Quarterly Almanac 1984; donated by Jeff Schlimmer",
    "soybean": "R. S. Michalski and R. L. Chilausky; donated by Ming Tan and Jeff Schlimmer",
    "labor": "Collective Bargaining Review, Labour Canada; donated by Stan Matwin",
    "breast-w": "W. H. Wolberg, University of Wisconsin Hospitals; donated by Olvi Mangasarian",
    "zoo": "Richard Forsyth",
}
NAMES = tuple(_CREDITS)


def load(name: str, **options: Any) -> Dataset:
    """A bundled table: "vote", "soybean", "labor", "breast-w" or "zoo".

    `options` are those of `read_table`. The last of the notes credits the table's makers.

    >>> data = load("vote")
    >>> data.X.shape, int(data.X.isna().sum().sum()), data.y.name
    ((435, 16), 392, 'Class')
    """
    if name not in NAMES:
        raise unknown_name("bundled table", name, NAMES)
    if name == "zoo":
        options.setdefault("index", "animal")
    data = read_table(Path(__file__).with_name("tables") / f"{name}.arff", **options)
    credit = f"Source: {_CREDITS[name]} (UCI Machine Learning Repository)."
    return replace(data, notes=(*data.notes, credit))
