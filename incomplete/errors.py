"""What we raise when the input is at fault. Each message is one line that names the cause."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real


class InputError(ValueError):
    """A table, a file or an option cannot be used as given."""


class LimitError(InputError):
    """The job would pass a stated limit of time or memory."""


class DataWarning(UserWarning):
    """The result is right, but something in the table limits it."""


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a misspelt name, which suggests the nearest one."""
    names = {str(each).casefold(): each for each in known}
    nearest = get_close_matches(str(name).casefold(), names, n=1, cutoff=0.5)
    if nearest:
        return InputError(f"There is no {what} {name!r}. Did you mean {names[nearest[0]]!r}?")
    return InputError(f"There is no {what} {name!r}. Choose from {listing(names.values())}.")


def check_choice(parameter: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{parameter} must be one of {listing(choices)}, not {value!r}.")


def check_number(
    parameter: str, value: object, low: float = -inf, high: float = inf, *, whole: bool = False
) -> None:
    """Require a number from `low` to `high`, both included."""
    if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
        span = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{parameter} must be {kind} {span}, not {value!r}.")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message; a long list is cut."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
