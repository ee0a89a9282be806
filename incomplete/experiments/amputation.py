"""Hiding known cells, so that treatments can be judged against the truth."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.utils import check_random_state

from incomplete.errors import InputError, check_choice, check_number, listing
from incomplete.kernels import Bools, Floats
from incomplete.table import Table, as_frame, encode

MECHANISMS = ("mcar", "mar", "mnar", "block")
_STRENGTH = 2.0  # the log odds of a gap rise by this for each standard deviation of its cause
_DRIVING_SHARE = 0.25


class Mask(NamedTuple):
    hidden: Bools  # [attribute, row]
    rate: float  # achieved, as a share of the known cells
    drivers: tuple[Hashable, ...]


def ampute(
    X: Any,
    rate: float = 0.2,
    mechanism: str = "mcar",
    random_state: Any = None,
    *,
    drivers: Sequence[Hashable] | None = None,
) -> pd.DataFrame:
    """A copy of `X` with `round(rate x known cells)` more cells missing.

    Gaps that are already there stay as they are. Other cells, the index and the dtypes are kept,
    except that NumPy integers and booleans, which cannot hold a gap, become pandas' nullable ones.
    The result's `attrs["amputation"]` gives the `mechanism`, achieved `rate` and `drivers`.

    Parameters
    ----------
    rate
        The share of the known cells to hide.
    mechanism
        "mcar": every known cell is as likely. "mar": the odds depend on the row's values in the
        drivers, which lose no cell. "mnar": the odds depend on the hidden value itself; high
        numbers and some categories go first. "block": rows lose several cells at once, in the
        table's own patterns for up to half of the rows, and otherwise in runs of adjacent columns.
    drivers
        The driving columns for "mar". By default, a random quarter of the columns, the most
        complete first.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [31.0, 52, 45, 60], "sex": list("fmmf")})
    >>> int(ampute(X, rate=0.25, random_state=0).isna().sum().sum())
    2

    References
    ----------
    The mechanisms are those of Rubin (1976), Inference and missing data.
    """
    frame = as_frame(X)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    mask = draw_mask(encode(frame), rate, mechanism, rng, drivers)
    amputed = hide(frame, mask.hidden)
    amputed.attrs["amputation"] = {
        "mechanism": mechanism,
        "rate": mask.rate,
        "drivers": list(mask.drivers),
    }
    return amputed


def hide(frame: pd.DataFrame, hidden: Bools) -> pd.DataFrame:
    """A copy of `frame` with gaps at `hidden[column, row]`."""
    amputed = frame.copy()
    for position in np.flatnonzero(hidden.any(axis=1)).tolist():
        column = frame.iloc[:, position]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":
            column = column.convert_dtypes()
        amputed.isetitem(position, column.mask(hidden[position]).array)
    return amputed


def draw_mask(
    table: Table,
    rate: float,
    mechanism: str,
    rng: np.random.Generator,
    drivers: Sequence[Hashable] | None = None,
) -> Mask:
    """Hide the cells of highest priority.

    A priority is a cause plus logistic noise, so this is a logistic model of the gaps, whose
    intercept is whatever gives exactly the rate.
    """
    check_number("rate", rate, 0, 1)
    check_choice("mechanism", mechanism, MECHANISMS)
    if drivers is not None and mechanism != "mar":
        raise InputError(f"Only the mechanism 'mar' has drivers, not {mechanism!r}.")
    n_known = int(table.known.sum())
    count = round(rate * n_known)
    hidden = np.zeros(table.codes.shape, np.bool_)
    if count == 0:
        return Mask(hidden, 0.0, ())
    priority, driving = rng.logistic(size=hidden.shape), []
    if mechanism == "mar":
        driving = _drivers(table, drivers, rate, rng)
        priority += _STRENGTH * _mixtures(_causes(table.select(driving), rng), len(hidden), rng)
        priority[driving] = -np.inf
    elif mechanism == "mnar":
        priority += _STRENGTH * _causes(table, rng)
    elif mechanism == "block":
        priority = _blocks(table, count, rng)
    priority[~table.known] = -np.inf
    names = tuple(table.attributes[position].name for position in driving)
    if (most := int(np.isfinite(priority).sum())) < count:
        raise InputError(
            f"With the drivers {listing(names)} kept known, at most {most / n_known:.0%} of the "
            f"known cells can be hidden, not {rate:.0%}."
        )
    hidden.flat[np.argpartition(priority, -count, axis=None)[-count:]] = True
    return Mask(hidden, count / n_known, names)


def _drivers(
    table: Table, names: Sequence[Hashable] | None, rate: float, rng: np.random.Generator
) -> list[int]:
    if names is not None:
        if len(names) == 0:
            raise InputError("The mechanism 'mar' needs at least one driver.")
        return sorted({table.position(n) for n in ([names] if isinstance(names, str) else names)})
    varies = [len(np.unique(codes[codes >= 0])) > 1 for codes in table.codes]
    completeness = table.known.mean(axis=1).round(1) * varies
    order = np.lexsort((rng.random(table.n_attributes), -completeness))
    share = min(_DRIVING_SHARE, (1 - rate) / 2)  # leaves room for a high rate
    return sorted(order[: max(1, int(share * table.n_attributes))].tolist())


def _causes(table: Table, rng: np.random.Generator) -> Floats:
    """Each cell as a normal score of its rank, with categories in a random order; 0 at a gap."""
    causes = np.zeros(table.codes.shape)
    for a, (attribute, codes) in enumerate(zip(table.attributes, table.codes, strict=True)):
        sizes = np.bincount(codes[codes >= 0], minlength=attribute.n_levels)
        order = np.arange(len(sizes)) if attribute.is_ordered else rng.permutation(len(sizes))
        scores = np.empty(len(sizes))
        scores[order] = ndtri(
            (np.cumsum(sizes[order]) - sizes[order] / 2 + 0.5) / (sizes.sum() + 1)
        )
        causes[a] = attribute.lookup(scores, 0.0)[codes]
    return causes


def _mixtures(causes: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` random weighted sums of the causes, each of spread 1."""
    sums = rng.normal(size=(count, len(causes))) @ causes
    sums -= sums.mean(axis=1, keepdims=True)
    return np.asarray(sums / np.maximum(sums.std(axis=1, keepdims=True), 1e-9))


def _blocks(table: Table, count: int, rng: np.random.Generator) -> Floats:
    """Priorities that are equal within a block. Each round deals every row one more block."""
    width, n_rows = table.codes.shape
    priority = np.full((width, n_rows), -np.inf)
    incomplete = np.flatnonzero(table.missing.any(axis=0))
    if len(incomplete):
        own = table.missing[:, rng.choice(incomplete, n_rows)] & (rng.random(n_rows) < 0.5)
        priority = np.where(own, rng.random(n_rows), priority)
    length = min(width, max(2, round(width * max(0.25, 1.5 * count / table.known.sum()))))
    rounds = 0
    while (np.isfinite(priority) & table.known).sum() < count:
        rounds += 1
        run = (np.arange(width)[:, None] - rng.integers(width, size=n_rows)) % width < length
        priority = np.maximum(priority, np.where(run, rng.random(n_rows) - rounds, -np.inf))
    return priority
