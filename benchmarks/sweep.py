"""Time everything public on simulated tables: `python -m benchmarks.sweep`.

Each job runs on four shapes with 0%, 10% and 40% gaps, warm, in a forked process of its own.
"""

import argparse
import contextlib
import io
import os
import resource
import sys
import tempfile
import time
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import hide
from benchmarks.jobs import JOBS, Case
from incomplete import LimitError

SHAPES = {"300": (300, 12), "10,000": (10_000, 12), "100,000": (100_000, 12), "wide": (1_000, 500)}
RATES = (0, 0.1, 0.4)


def mixed_table(n_rows, n_columns, rate):
    """Columns that are noisy views of four hidden factors, which also decide three classes."""
    rng = np.random.default_rng(7)
    factors = rng.normal(size=(n_rows, 4))
    columns = {}
    for a in range(n_columns):
        view = factors @ rng.dirichlet(np.full(4, 0.3)) + 0.4 * rng.normal(size=n_rows)
        if a % 4 == 0:
            columns[f"c{a}"] = view.round(3)
        elif a % 4 == 1:
            columns[f"c{a}"] = (10 * view).round()
        else:
            names = list("pqrstu" if a % 4 == 2 else "pq")
            columns[f"c{a}"] = pd.qcut(view, len(names), names).as_unordered()
    scores = factors[:, :3] + 0.3 * rng.normal(size=(n_rows, 3))
    y = pd.Series(np.array(["low", "mid", "top"])[scores.argmax(axis=1)], name="class")
    return hide(pd.DataFrame(columns), rate), y


def make_case(shape, rate, folder):
    X, y = mixed_table(*shape, rate)
    path = Path(folder, f"{shape[0]}-{rate}.csv")
    X.join(y).to_csv(path, index=False)
    return Case(X, y, path)


def steps_of(job, case):
    """Each step's name, seconds and added peak memory in MB, as it finishes."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        for step in job(case):
            seconds = time.perf_counter() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
            yield step, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)
            start = time.perf_counter()


def measure(job, case, warm_up, limit):
    """Records of the steps. One that passes `limit`, or is refused, ends the job."""
    receiver, sender = get_context("fork").Pipe(duplex=False)

    def child():
        os.setsid()
        try:
            if len(case.X) <= 300:  # a fork's first touch of each page would show
                list(steps_of(job, warm_up))
            for step, seconds, peak in steps_of(job, case):
                sender.send({"step": step, "seconds": seconds, "peak_mb": peak, "outcome": ""})
        except LimitError, SystemExit:
            sender.send({"outcome": "refused"})
        except Exception as error:
            sender.send({"outcome": f"FAILED {error!r:.80}"})
        sender.send(None)

    process = get_context("fork").Process(target=child)
    process.start()
    records = []
    while record := receiver.recv() if receiver.poll(limit) else {"outcome": f">{limit:g}"}:
        records.append(record)
        if record["outcome"]:
            break
    os.killpg(process.pid, 9)
    process.join()
    return records


def summary(records):
    """A row a job and step: the worst of the three rates at each shape."""

    def worst(runs):
        stopped = runs.outcome[runs.outcome != ""]
        return stopped.iloc[0] if len(stopped) else f"{runs.seconds.max():.3g}"

    groups = records.groupby(["job", "step", "shape"], sort=False)
    table = groups[["outcome", "seconds"]].apply(worst).unstack(sort=False).reindex(columns=SHAPES)
    seconds = records.pivot_table("seconds", ["job", "step", "rate"], "shape").reindex(
        columns=SHAPES
    )
    table["growth"] = (
        (seconds["100,000"] / seconds["10,000"]).groupby(["job", "step"]).max().round()
    )
    table["peak MB"] = records.groupby(["job", "step"]).peak_mb.max().round()
    return table.reset_index()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="only the jobs whose names hold one of these")
    parser.add_argument("--limit", type=float, default=120, help="seconds before a step is stopped")
    parser.add_argument("--rates", type=float, nargs="+", default=RATES)
    parser.add_argument("--out", type=Path, help="write every measurement to this CSV file")
    options = parser.parse_args()
    jobs = {k: v for k, v in JOBS.items() if not options.jobs or any(w in k for w in options.jobs)}
    records = []
    with tempfile.TemporaryDirectory() as folder:
        make = partial(make_case, folder=folder)
        warm_up = make((150, 12), 0.1)
        cases = {(s, rate): make(SHAPES[s], rate) for s in SHAPES for rate in options.rates}
        for name, job in jobs.items():
            steps = [step for step, _, _ in steps_of(job, warm_up)]
            too_slow = set()
            for (shape, rate), case in cases.items():
                if shape not in too_slow:
                    found = measure(job, case, warm_up, options.limit)
                    for step, record in zip(steps, found, strict=False):
                        records.append(
                            {"job": name, "step": step, "shape": shape, "rate": rate} | record
                        )
                    too_slow |= {shape} if found[-1]["outcome"].startswith(">") else set()
            print(name, file=sys.stderr)
            if options.out:
                pd.DataFrame(records).to_csv(options.out, index=False)
    table = summary(pd.DataFrame(records))
    print("|", " | ".join(table.columns), "|\n" + "|---" * table.shape[1] + "|")
    for row in table.astype(object).where(table.notna(), "").itertuples(index=False):
        print("|", " | ".join(f"{c:.0f}" if isinstance(c, float) else c for c in row), "|")


if __name__ == "__main__":
    main()
