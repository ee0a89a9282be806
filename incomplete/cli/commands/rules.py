from pathlib import Path
from typing import Annotated, Any

from typer import Option

from incomplete.cli.options import RELATION_HELP, Settings, parsed
from incomplete.cli.saving import SavePath, fit_model, save_model
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, progress, say
from incomplete.errors import check_choice, unknown_name

LEARNERS = {
    "rules": "RuleClassifier",
    "lem2": "LEM2Classifier",
    "modlem": "MODLEMClassifier",
    "reduct-rules": "ReductRuleClassifier",
    "fuzzy-rules": "FuzzyRuleClassifier",
    "rule-forest": "RuleForestClassifier",
}
EXPORTS = {
    ".csv": "to_csv",
    ".json": "to_json",
    ".tex": "to_latex",
    ".sql": "to_sql",
    ".txt": "to_text",
}


@reads_table
def rules(
    source: Source,
    learner: Annotated[str, Option(metavar="NAME", help=", ".join(LEARNERS) + ".")] = "rules",
    relation: Annotated[str | None, Option(metavar="NAME", help=RELATION_HELP)] = None,
    settings: Settings = None,
    top: Annotated[int, Option(min=0, help="How many rules to print; 0 for all.")] = 50,
    out: Annotated[
        Path | None, Option(help="Write all the rules: .csv, .json, .tex, .sql or .txt.")
    ] = None,
    save: SavePath = None,
) -> None:
    """Learn readable rules, with the gaps left as they are."""
    from incomplete.io.writing import write_text

    model = _learner(learner, relation, settings)
    if out:
        check_choice("The suffix of --out", out.suffix.lower(), EXPORTS)
    source.check_outputs(out=out, save=save)
    data = source.load(target="classes")
    with progress("Learning"):
        fit_model(model, data)

    say(model.rules_.to_text(top or None))
    if top and len(model.rules_) > top:
        note("Add --top 0 to print them all, or --out to write them.")
    note("The counts are of training rows. For accuracy on new rows, run compare.")
    if out:
        export = EXPORTS[out.suffix.lower()]
        # A model that is a scorecard can give its whole prediction in SQL.
        write_text(out, getattr(model if hasattr(model, export) else model.rules_, export)())
        note(f"Wrote {out}.")
    save_model(model, save, source)


def _learner(name: str, relation: str | None, settings: list[str] | None) -> Any:
    from incomplete import rules as learners
    from incomplete.relations.names import as_relation

    if name.lower() not in LEARNERS:
        raise unknown_name("learner", name, LEARNERS)
    model = getattr(learners, LEARNERS[name.lower()])()
    if relation:
        model.set_params(relation=as_relation(relation))
    return model.set_params(**parsed(settings, list(model.get_params())))
