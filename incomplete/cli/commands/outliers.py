from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.options import Jobs, Seed
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame
from incomplete.errors import check_choice, check_number

if TYPE_CHECKING:
    from incomplete.ruleset import RuleSet


@reads_table
def outliers(
    source: Source,
    top: Annotated[int, Option(help="How many rows to show and explain.")] = 10,
    method: Annotated[
        str, Option(help="How to explain: tree-reduction, or the slower frequent-branches.")
    ] = "tree-reduction",
    min_weight: Annotated[float, Option(help="Leave out lighter reasons, but the first.")] = 0.2,
    n_estimators: Annotated[int, Option(help="The number of trees.")] = 500,
    seed: Seed = 0,
    jobs: Jobs = -1,
    out: Annotated[
        Path | None, Option(help="Write the table with a column 'outlier_score'.")
    ] = None,
) -> None:
    """Find the rows that do not look like their own class, and say why."""
    import numpy as np

    from incomplete.io import write_back
    from incomplete.io.identifiers import is_named_id
    from incomplete.outliers import ClassOutlierDetector

    check_number("--top", top, 1)
    check_number("--min-weight", min_weight, 0, 1)
    method = method.replace("_", "-")
    check_choice("--method", method, ("tree-reduction", "frequent-branches"))
    source.check_outputs(out=out)
    data = source.load(target="classes")
    detector = ClassOutlierDetector(n_estimators, random_state=seed, n_jobs=jobs)
    scores = detector.fit(data.X, data.y).scores_

    strangest = np.argsort(-scores.to_numpy(), kind="stable")[: min(top, scores.count())]
    shown = detector.details_.iloc[strangest][["class", "score", "resembles"]]
    if data.identifiers is not None:
        best = max(data.identifiers.columns, key=is_named_id)
        names = data.identifiers[best].iloc[strangest]
        shown.insert(0, names.name, names.to_numpy(), allow_duplicates=True)
    if shown.index.dtype.kind == "i":
        shown = shown.set_axis(shown.index + 1).rename_axis("row")
        note("Rows are counted from 1, below the header.")
    how: Any = method.replace("-", "_")
    shown["why (weight)"] = [
        _in_a_line(detector.explain(position=position, method=how, min_weight=min_weight))
        for position in strangest.tolist()
    ]
    say(f"The rows least like their own {data.y.name}:")
    show_frame(shown, index=True, digits=2)
    if out:
        write_back(data, out, added=scores.round(4).to_frame("outlier_score"))
        note(f"Wrote {out}.")


def _in_a_line(reasons: RuleSet) -> str:
    from incomplete.ruleset.ruleset import conjunction

    return "; ".join(f"{conjunction(r.premise)} ({r.measures['weight']:.2f})" for r in reasons)
