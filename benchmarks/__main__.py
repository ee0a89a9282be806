"""Run the benchmarks: `python -m benchmarks [GROUP[:JOB] ...]`.

A group is a module `bench_GROUP.py`, and a job is one of its functions `bench_JOB`. Without any,
all are run, and then the sweep.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Unavailable, report

groups = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| job | measured | target | |\n|---|---|---|---|")
for choice in sys.argv[1:] or groups:
    group, _, only = choice.partition(":")
    for name, job in dict(vars(import_module(f"benchmarks.bench_{group}"))).items():
        if name.startswith("bench_") and only in ("", name.removeprefix("bench_")):
            try:
                job()
            except Unavailable as reason:
                report(f"{group}:{name.removeprefix('bench_')}", f"skipped: {reason}")
if not sys.argv[1:]:  # in a new process, since it forks, and this one may hold Java's threads
    subprocess.run([sys.executable, "-m", "benchmarks.sweep"], check=True)
