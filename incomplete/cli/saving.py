"""Fitting, saving and loading. A model remembers how its table was read, for `predict`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.source import Source
from incomplete.cli.terminal import note

if TYPE_CHECKING:
    from incomplete.io import Dataset

SavePath = Annotated[
    Path | None, Option("--save", metavar="MODEL.json", help="Save the model, for predict.")
]


def fit_model(model: Any, data: Dataset) -> None:
    """Fit with the file's row weights, if it has any."""
    from sklearn.utils.validation import has_fit_parameter

    weighs = data.weights is not None and has_fit_parameter(model, "sample_weight")
    model.fit(data.X, data.y, **({"sample_weight": data.weights} if weighs else {}))
    if weighs:
        note("The model was learnt with the rows' weights.")
    elif data.weights is not None:
        note(f"{type(model).__name__} cannot weigh rows, so each counted once. The default can.")


def save_model(model: Any, path: Path | None, source: Source) -> None:
    if path is not None:
        from incomplete.storage import save

        meanings = {
            name: getattr(source, name) for name in ("gap", "not_gap", "case", "date_order")
        }
        save(model, path, reading=meanings)
        note(f"Saved the model in {path}.")


def load_model(path: Path, source: Source) -> tuple[Any, Source]:
    """The model, and `source` with the options that it was trained under. Given ones win."""
    from incomplete.storage.files import load_with_reading

    model, saved = load_with_reading(path)
    return model, replace(
        source,
        gap=[*map(str, saved.get("gap") or ()), *(source.gap or ())],
        not_gap=[*map(str, saved.get("not_gap") or ()), *(source.not_gap or ())],
        case=saved.get("case", "auto") if source.case == "auto" else source.case,
        date_order=source.date_order or saved.get("date_order"),
    )
