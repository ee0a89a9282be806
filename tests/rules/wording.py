from incomplete.ruleset import Between


def elementary(premise):
    """A premise as a set of (column, operator, value)."""
    found = set()
    for each in premise:
        if isinstance(each, Between):
            found |= {(each.column, ">=", each.low), (each.column, "<", each.high)}
        else:
            found.add(
                (
                    each.column,
                    "=",
                    each.values[0] if len(each.values) == 1 else frozenset(each.values),
                )
            )
    return frozenset(test for test in found if test[2] is not None)
