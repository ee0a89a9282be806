"""Tables with gaps, encoded once for every algorithm."""

from incomplete.table.attribute import Attribute, Kind
from incomplete.table.encoding import as_frame, encode
from incomplete.table.gaps import Gap
from incomplete.table.table import Table
from incomplete.table.target import Target, encode_labelled

__all__ = ["Attribute", "Gap", "Kind", "Table", "Target", "as_frame", "encode", "encode_labelled"]
