"""Which of a sheet's columns are read, and in what role."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from incomplete.errors import InputError, listing
from incomplete.io.options import Names, as_list, find_name
from incomplete.io.sheet import Sheet
from incomplete.table import Attribute


@dataclass(frozen=True)
class Roles:
    features: dict[Hashable, str]  # a name in X, which may be a model's, and the name in the file
    target: str | None
    index: str | None
    kept: set[str]  # even if they look like identifiers
    is_guess: bool  # whether the target is merely the last column
    notes: list[str]

    @property
    def sources(self) -> dict[Hashable, str]:
        """Like `features`, for every column that is read."""
        others = (name for name in (self.target, self.index) if name is not None)
        return self.features | {name: name for name in others}


def choose_roles(
    sheet: Sheet,
    target: Any,
    ignore: Names,
    keep: Names,
    index: str | None,
    like: Sequence[Attribute],
) -> Roles:
    """The arguments are those of `read_table`."""
    in_file = {column.name: column.role for column in sheet.columns}
    keeps_all = as_list(keep) == ["all"] and "all" not in in_file
    kept = set(in_file) if keeps_all else {find_name(name, in_file) for name in as_list(keep)}
    index = None if index is None else find_name(index, in_file)
    ignored = {find_name(name, in_file) for name in as_list(ignore)}
    trained: dict[Hashable, str] = {each.name: find_name(each.name, in_file) for each in like}

    wanted = [name for name in in_file if name not in ignored]
    marked = [name for name in wanted if in_file[name] == "ignore" and name not in kept]
    declared = [name for name in wanted if in_file[name] == "target"]
    is_guess = target is None and not declared
    if is_guess:
        taken = {*marked, *trained.values()}
        target = next((name for name in reversed(wanted) if name not in taken), None)
    elif target is None:
        target, *other_targets = declared
        marked += [name for name in other_targets if name not in kept]
    else:
        target = None if target is False else find_name(target, in_file)
    if target in ignored:
        raise InputError(f"Column {target!r} cannot be both the target and ignored.")
    if like:
        return Roles(trained, target, index, kept, is_guess, [])

    left_out = {*marked, target, index}
    features: dict[Hashable, str] = {name: name for name in wanted if name not in left_out}
    reasons = {
        "Left out, as the file says (see --keep)": [name for name in marked if name != target],
        "Ignored": [name for name in in_file if name in ignored],
    }
    notes = [f"{reason}: {listing(names)}." for reason, names in reasons.items() if names]
    return Roles(features, target, index, kept, is_guess, notes)
