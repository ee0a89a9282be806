"""Grzymala-Busse's characteristic relation."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np

from incomplete.errors import InputError
from incomplete.kernels import Bools, Codes
from incomplete.relations.base import Relation
from incomplete.relations.cells import AttributeRelation, Cells
from incomplete.table import Attribute, Gap, Table
from incomplete.table.gaps import ATTRIBUTE_CONCEPT, GAP_CODES, LOST, MISSING, NOT_APPLICABLE

_READINGS = [Gap.LOST, Gap.DO_NOT_CARE, Gap.ATTRIBUTE_CONCEPT]


@dataclass(frozen=True)
class Characteristic(Relation):
    """Each gap is read by its kind: lost, do-not-care or attribute-concept.

    A lost cell is in no value's block. A do-not-care cell is in all of them. An attribute-concept
    cell is in the blocks of the values that its own class has; that needs `y`, so in a row being
    classified it is do-not-care. With only lost gaps this is `Similarity`, and with only
    do-not-care gaps `Tolerance`.

    Parameters
    ----------
    missing : Gap
        The kind of a plain gap: NaN, None or `pd.NA`. A cell that holds a `Gap` keeps its own.
    columns : dict of column name to Gap
        The same, for single columns.

    Grzymala-Busse (2004), Characteristic relations for incomplete data.
    """

    missing: Gap = Gap.LOST
    columns: Mapping[Hashable, Gap] = field(default_factory=dict, hash=False)

    by_equality = True

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping):
            raise InputError(f"columns must be a dict of names to Gaps, not {self.columns!r}.")
        for gap in (self.missing, *self.columns.values()):
            if gap not in _READINGS:
                raise InputError(f"A gap can be read as one of {_READINGS}, not as {gap!r}.")

    def check(self, table: Table) -> None:
        for name in self.columns:
            table.position(name)

    def relates(self, x: Cells, y: Cells) -> Bools:
        lost: Bools = self._read(y.attribute, y.code) == LOST
        return x.missing | x.equals(y) | (y.missing & ~lost)

    def on_attribute(
        self, attribute: Attribute, codes: Codes, classes: Codes | None
    ) -> AttributeRelation:
        plain = super().on_attribute(attribute, codes, classes)
        by_concept = self._read(attribute, codes) == ATTRIBUTE_CONCEPT
        if not by_concept.any():
            return plain
        if classes is None:
            raise InputError(
                f"The attribute-concept gaps in {attribute.name!r} need the classes, y."
            )

        # Each class gets a symbol, which stands for the values seen in it.
        first, n_classes = plain.related.size, int(classes.max()) + 1
        seen = np.zeros((n_classes, attribute.n_levels), np.bool_)
        seen[classes[codes >= 0], codes[codes >= 0]] = True
        gaps = np.arange(NOT_APPLICABLE, 0, dtype=np.int32)
        missing = gaps != NOT_APPLICABLE
        # A concept cell's neighbourhood is the union of its values' blocks, or all if it has none.
        open_gaps = missing & (self._read(attribute, gaps) != LOST)
        outwards = np.hstack([seen, np.tile(open_gaps, (n_classes, 1)), seen @ seen.T])
        outwards[~seen.any(axis=1)] = True
        outwards[:, first + NOT_APPLICABLE] = False
        inwards = np.vstack([seen.T, np.tile(missing[:, None], n_classes)])

        (out_x, out_y), (in_x, in_y) = np.nonzero(outwards), np.nonzero(inwards)
        x = np.concatenate([plain.related.owners, first + out_x, in_x])
        y = np.concatenate([plain.related.items, out_y, first + in_y], dtype=np.int64)
        symbols = np.where(by_concept, first + classes, plain.symbols).astype(np.int32)
        return AttributeRelation.from_pairs(symbols, first + n_classes, x, y, np.ones(len(x)))

    def _read(self, attribute: Attribute, codes: Codes) -> Codes:
        """The codes, with plain gaps given their kind."""
        kind = GAP_CODES[self.columns.get(attribute.name, self.missing)]
        return np.where(codes == MISSING, kind, codes)
