"""Rough sets straight from their definitions, with Python sets. Nothing here is shared with the
package. A table is a list of rows, whose gaps are "?", "*", "-" and "n/a"."""

from itertools import combinations, pairwise

MISSING = ("?", "*", "-")
GAPS = (*MISSING, "n/a")


def concept_values(rows, classes, x, a):
    return {
        row[a]
        for row, d in zip(rows, classes, strict=True)
        if d == classes[x] and row[a] not in GAPS
    }


def block(rows, classes, a, test):
    """Grzymala-Busse's block of the values that pass `test`."""

    def inside(y):
        if rows[y][a] == "-":
            return any(map(test, concept_values(rows, classes, y, a)))
        return rows[y][a] == "*" or (rows[y][a] not in GAPS and test(rows[y][a]))

    return {y for y in range(len(rows)) if inside(y)}


def relates(name, rows, classes, x, y, a):
    p, q = rows[x][a], rows[y][a]
    if "n/a" in (p, q):
        return p == q
    if name == "indiscernibility":
        return p == q or (p in MISSING and q in MISSING)
    if name in ("tolerance", "limited-tolerance"):
        return p == q or p in MISSING or q in MISSING
    if name == "similarity":
        return p in MISSING or p == q
    values = concept_values(rows, classes, x, a) if p == "-" else set() if p in MISSING else {p}
    return not values or y in block(rows, classes, a, values.__contains__)


def neighbourhoods(name, rows, classes, columns=None):
    columns = range(len(rows[0])) if columns is None else columns
    everyone = range(len(rows))
    stated = [{a for a in columns if row[a] not in MISSING} for row in rows]
    return [
        {
            y
            for y in everyone
            if all(relates(name, rows, classes, x, y, a) for a in columns)
            and (name != "limited-tolerance" or stated[x] & stated[y] or not stated[x] | stated[y])
        }
        for x in everyone
    ]


def gather(near, concept, kind, passes):
    """An approximation, from the rows whose share of `concept` `passes(inside, size)`."""
    centres = {x for x, each in enumerate(near) if passes(len(each & concept), len(each))}
    if kind == "singleton":
        return centres
    return set().union(*(near[x] for x in centres if kind == "subset" or x in concept))


def minimal_sets(items, good):
    found = []
    for size in range(len(items) + 1):
        for subset in map(set, combinations(items, size)):
            if not any(each <= subset for each in found) and good(subset):
                found.append(subset)
    return found


def kept(name, rows, classes, keep, columns):
    """For each row, what a reduct must leave unchanged."""
    near = neighbourhoods(name, rows, classes, columns)
    decisions = [{classes[y] for y in each} for each in near]
    return {"neighbourhoods": near, "decisions": decisions}.get(keep) or [
        len(each) == 1 for each in decisions
    ]


def lem2_tests(rows, classes, numeric):
    """(column, operator, value) with its block, in the order that settles ties."""
    tests = {}
    for a in range(len(rows[0])):
        values = list(dict.fromkeys(row[a] for row in rows if row[a] not in GAPS))
        if a in numeric and len(values) > 1:
            for low, high in pairwise(sorted(values)):
                cut = (low + high) / 2
                tests[a, "<", cut] = block(rows, classes, a, cut.__gt__)
                tests[a, ">=", cut] = block(rows, classes, a, cut.__le__)
        else:
            tests |= {(a, "=", v): block(rows, classes, a, v.__eq__) for v in values}
    return tests


def lem2(tests, target, everyone):
    """The rules, as sets of tests; None at a dead end."""

    def matching(rule):
        return everyone.intersection(*(tests[test] for test in rule))

    def allowed(test, rule):
        column, operator, value = test
        for _, other, bound in (each for each in rule if each[0] == column):
            if operator == "=" or value == bound or (value > bound) == (other == "<"):
                return False
        return True

    rules, left = [], set(target)
    while left:
        rule, goal = [], set(left)
        while not rule or not matching(rule) <= target:
            options = [test for test in tests if tests[test] & goal and allowed(test, rule)]
            if not options:
                return None
            rule.append(max(options, key=lambda t: (len(tests[t] & goal), -len(tests[t]))))
            goal &= tests[rule[-1]]
        for test in list(rule):
            rest = [other for other in rule if other != test]
            if rest and matching(rest) <= target:
                rule = rest
        rules.append(rule)
        left -= matching(rule)
    for rule in list(rules):
        rest = [other for other in rules if other is not rule]
        if target <= set().union(*map(matching, rest)):
            rules = rest
    return [frozenset(rule) for rule in rules]
