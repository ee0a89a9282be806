"""The best run of buckets, in linear time, from prefix sums.

`rows[t]` and `hits[t]` count the first t buckets, none of which is empty, so the run (s, t) has
`rows[t] - rows[s]` rows and its confidence is the slope from point s to point t. Each sweep returns
(s, t), or (0, 0) if no run qualifies. All comparisons are made in integers.
"""

import numpy as np

from incomplete.kernels import Codes, kernel

_STRIDE = 16


@kernel
def best_gain_run(rows: Codes, hits: Codes, numerator: int, denominator: int) -> tuple[int, int]:
    """The most hits above a share `numerator / denominator` of the rows."""
    start = stop = lowest_at = lowest = best = 0
    for t in range(1, len(rows)):
        gain = denominator * hits[t] - numerator * rows[t]
        if gain - lowest > best:
            start, stop, best = lowest_at, t, gain - lowest
        if gain <= lowest:
            lowest_at, lowest = t, gain
    return start, stop


@kernel
def best_support_run(rows: Codes, hits: Codes, numerator: int, denominator: int) -> tuple[int, int]:
    """The most rows with a confidence of at least `numerator / denominator`."""
    # A run is worth starting only where the gain so far is lower than ever before.
    starts = np.empty(len(rows), np.int32)
    lowest, n_starts = 1, 0
    for s in range(len(rows)):
        gain = denominator * hits[s] - numerator * rows[s]
        starts[n_starts] = s
        n_starts, lowest = n_starts + (gain < lowest), min(gain, lowest)
    start = stop = most_rows = most_hits = 0
    t = len(rows) - 1
    for s in starts[n_starts - 1 :: -1]:  # an earlier start is higher, so its end is earlier
        if rows[t] < most_rows:
            break
        floor = denominator * hits[s] - numerator * rows[s]
        while denominator * hits[t] - numerator * rows[t] < floor:
            t -= 1
        n_rows, n_hits = rows[t] - rows[s], hits[t] - hits[s]
        if (n_rows, n_hits) > (most_rows, most_hits):
            start, stop, most_rows, most_hits = s, t, n_rows, n_hits
    return start, stop


@kernel
def best_confidence_run(rows: Codes, hits: Codes, min_rows: int) -> tuple[int, int]:
    """The highest confidence with at least `min_rows` rows.

    The best start for an end t is where the tangent from t touches the lower hull of the starts.
    Only the start that lies `lowest` under the best slope so far can show that t beats that slope,
    and no start before it will be needed again. So the hull is built only on demand, from there.
    """
    hull = np.empty(len(rows), np.int32)  # hull[front:back], of the starts before `pushed`
    front = back = pushed = admitted = lowest = floor = 0
    start, stop = _good_run(rows, hits, min_rows)
    best_rows, best_hits = rows[stop] - rows[start], hits[stop] - hits[start]
    for t in range(1, len(rows)):
        while rows[t] - rows[admitted] >= min_rows:
            height = hits[admitted] * best_rows - best_hits * rows[admitted]
            lowest, floor = admitted if height < floor else lowest, min(height, floor)
            admitted += 1
        if hits[t] * best_rows - best_hits * rows[t] < floor or admitted == 0:
            continue
        if not is_surer(rows[t] - rows[lowest], hits[t] - hits[lowest], best_rows, best_hits):
            continue
        if lowest >= pushed:
            front, pushed = back, lowest
        for s in range(pushed, admitted):
            while back - front > 1 and _turn(rows, hits, hull[back - 2], hull[back - 1], s) <= 0:
                back -= 1
            hull[back] = s
            back += 1
        while back - front > 1 and _turn(rows, hits, hull[front], hull[front + 1], t) > 0:
            front += 1
        pushed, lowest, start, stop = admitted, hull[front], hull[front], t
        best_rows, best_hits = rows[stop] - rows[start], hits[stop] - hits[start]
        floor = hits[start] * best_rows - best_hits * rows[start]
    return start, stop


@kernel
def _good_run(rows: Codes, hits: Codes, min_rows: int) -> tuple[int, int]:
    """The best of a few short runs. Starting from it, the sweep seldom finds a better one."""
    start = stop = s = 0
    for t in range(0, len(rows), _STRIDE):
        while s + _STRIDE < t and rows[t] - rows[s + _STRIDE] >= min_rows:
            s += _STRIDE
        n_rows, n_hits = rows[t] - rows[s], hits[t] - hits[s]
        if n_rows >= min_rows and is_surer(
            n_rows, n_hits, rows[stop] - rows[start], hits[stop] - hits[start]
        ):
            start, stop = s, t
    return start, stop


@kernel
def is_surer(n_rows: int, n_hits: int, rival_rows: int, rival_hits: int) -> bool:
    """Whether the confidence is higher than the rival's, or as high on more rows."""
    ahead = n_hits * rival_rows - rival_hits * n_rows
    return ahead > 0 or (ahead == 0 and n_rows > rival_rows)


@kernel
def _turn(rows: Codes, hits: Codes, a: int, b: int, c: int) -> int:
    """Positive if point c lies above the line through a and b."""
    return int(
        (rows[b] - rows[a]) * (hits[c] - hits[a]) - (hits[b] - hits[a]) * (rows[c] - rows[a])
    )
