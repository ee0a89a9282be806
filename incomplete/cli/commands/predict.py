from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from incomplete.cli.saving import load_model
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, show_frame
from incomplete.errors import InputError, counted, listing

if TYPE_CHECKING:
    import pandas as pd

    from incomplete.table import Attribute

MOST_PRINTED = 50


@reads_table
def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL.json", help="What --save wrote.")],
    source: Source,
    out: Annotated[
        Path | None, Option(help="Write the table here, with the predictions added.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add the probability of every class.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the rules that fired, and the gaps that matter.")
    ] = False,
) -> None:
    """Apply a saved model, matching columns by name."""
    import pandas as pd

    from incomplete.io import write_back
    from incomplete.io.writing import check_not_input
    from incomplete.table.attribute import show

    source.check_outputs(out=out)
    if out:
        check_not_input(out, model_file)
    model, source = load_model(model_file, source)
    if explain and not hasattr(model, "explain"):
        raise InputError(f"--explain is for rules, and this is a {type(model).__name__}.")
    data = source.load(target="none", like=model.attributes_)
    _note_unseen(data.X, model.attributes_)

    answers = pd.DataFrame({"prediction": model.predict(data.X)}, data.X.index)
    if hasattr(model, "classes_"):
        shares = model.predict_proba(data.X).round(4)
        answers["probability"] = shares.max(axis=1)
        if probabilities:
            answers[[f"probability of {show(label)}" for label in model.classes_]] = shares
    if explain:
        reasons = model.explain(data.X)
        answers["basis"] = reasons["basis"]
        for name in ("rules", "could_change"):
            answers[name] = [", ".join(map(str, each)) for each in reasons[name]]

    if out:
        write_back(data, out, added=answers)
        note(f"Wrote {counted(len(answers), 'prediction')} to {out}.")
    else:
        show_frame(
            answers.set_axis(pd.RangeIndex(1, len(answers) + 1, name="row"))[:MOST_PRINTED],
            index=True,
        )
        if len(answers) > MOST_PRINTED:
            note(f"... and {len(answers) - MOST_PRINTED:,} more. Add --out to write them all.")


def _note_unseen(X: pd.DataFrame, trained: tuple[Attribute, ...]) -> None:
    """A new category is often an old one misspelt, such as the code 01 without its zero."""
    import numpy as np

    from incomplete.table.encoding import encode_column

    for known, (name, column) in zip(trained, X.items(), strict=True):
        if known.n_levels and not known.is_numeric:
            attribute, codes = encode_column(name, column, known)
            if len(unseen := codes[codes >= known.n_levels]):
                note(
                    f"Never seen in training, in {counted(len(unseen), 'row')} of {name!r}: "
                    f"{listing(attribute.levels[np.unique(unseen)], 5)}. "
                    f"The model knows {listing(known.levels, 5)}."
                )
