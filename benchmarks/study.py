"""Which treatment suits which learner: `python -m benchmarks.study FOLDER [TABLE ...]`.

It ranks them over the tables, once with their real gaps and once with 30% more cells hidden. Each
part gets a report and rank diagrams in FOLDER. If it is stopped, the same command goes on.
"""

import shlex
import sys
from pathlib import Path

from benchmarks.harness import WITH_GAPS, load
from incomplete.cli.terminal import progress
from incomplete.experiments import compare_tables
from incomplete.report.figures import save_figure

TREATMENTS = [
    "none",
    "indiscernibility",
    "tolerance",
    "similarity",
    "drop-rows",
    "mean",
    "indicator",
    "knn",
    "chained",
    "forest",
]
LEARNERS = ["rules", "c45", "lem2", "logistic"]
PARTS = {"real": {}, "amputed": {"rates": 0.3, "mechanisms": ["mcar", "mnar"]}}


def main(folder, *names):
    tables = {name: load(name) for name in names or WITH_GAPS}
    command = shlex.join(["python", "-m", "benchmarks.study", folder, *names])
    for part, hiding in PARTS.items():
        out = Path(folder, part)
        options = {"imputers": TREATMENTS, "classifiers": LEARNERS, "cv": 5, **hiding}
        with progress(part) as update:
            ranking = compare_tables(tables, **options, out=out, progress=update)
        ranking.save(out, command=command)
        print(f"\n# {part}\n\n{ranking}")
        for learner in LEARNERS:
            treatments = ranking.within(learner)
            save_figure(treatments.plot(), out / f"ranks-{learner}.png")
            print(f"\n## {part}, {learner}\n\n{treatments}")
        save_figure(ranking.plot(), out / "ranks.png")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
