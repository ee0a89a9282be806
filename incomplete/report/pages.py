"""The reports: single HTML files that need no script and load nothing."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from incomplete.report import wording
from incomplete.report.figures import figure_bytes
from incomplete.report.gaps import plot_profile, views_of
from incomplete.report.scores import plot_curves
from incomplete.table.profile import Profile, percent

MOST_RULES = 50
MOST_COLUMNS = 200
_LARGEST_DOWNLOAD = 5_000_000


def comparison_page(result: Any, profile: Profile, files: Mapping[str, str], **more: Any) -> str:
    """The seven parts, from an `experiments.Comparison`."""
    hid = result.masks[result.masks["rate"] > 0]
    rules = result.rules
    return _render(
        "comparison.html",
        result=result,
        table=wording.summary_table(result.summary),
        bars=_bars(result.summary),
        grid=_grid(result.summary, result.scores["treatment"].unique()),
        failures=wording.failures(result.summary),
        masks=hid.to_dict("records"),
        curves=_curves(result, hid["mechanism"].unique()),
        recovery=_by_scenario(result.recovery),
        distribution=_by_scenario(result.distribution),
        rules=rules,
        shown_rules=None if rules is None else _strongest(rules),
        downloads=_downloads(files),
        latex=files["summary.tex"],
        **_gaps(profile),
        **more,
    )


def ranking_page(
    ranking: Any, by_learner: Mapping[str, Any], files: Mapping[str, str], command: str
) -> str:
    """From an `experiments.Ranking`, and one more for each learner."""
    return _render(
        "ranking.html",
        ranking=ranking,
        diagram=_image(ranking.plot()),
        table=wording.ranking_table(ranking.summary),
        by_learner={name: (each.verdict, _image(each.plot())) for name, each in by_learner.items()},
        downloads=_downloads(files),
        command=command,
    )


def _render(template: str, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("incomplete.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": wording.figure, "share": wording.share, "percent": percent}
    environment.filters["thousands"] = "{:,}".format
    environment.filters["brief"] = lambda n: f"{round(n, 2):,g}" if isinstance(n, float) else n
    environment.globals |= {"is_text": wording.is_text, "method_name": wording.method_name}
    return environment.get_template(template).render(context)


def _gaps(profile: Profile) -> dict[str, Any]:
    views = views_of(profile) if profile.n_missing else []
    columns = profile.columns
    if len(columns) > MOST_COLUMNS:
        columns = columns.sort_values("missing", ascending=False, kind="stable")[:MOST_COLUMNS]
    return {
        "profile": profile,
        "columns": columns.reset_index().to_dict("records"),
        "gap_pictures": {view: _image(plot_profile(profile, view)) for view in views},
    }


def _bars(summary: pd.DataFrame) -> dict[Any, dict[str, float]]:
    """Where each paired interval lies in its cell, in percent. The baseline may run off it."""
    ends = summary[["difference_low", "difference", "difference_high"]].dropna()
    if ends.empty:
        return {}
    low = 1.1 * ends["difference_low"].iloc[: max(2, len(ends) - 1)].min()
    span = max(1.1 * ends["difference_high"].max(), -0.1 * low) - low or 1
    placed = (100 * (ends.assign(zero=0.0) - low) / span).clip(0, 100).round(1)
    placed.columns = pd.Index(["low", "middle", "high", "zero"])
    return dict(placed.to_dict("index"))


def _grid(summary: pd.DataFrame, treatments: Any) -> dict[str, dict[str, Any]]:
    """By treatment and then by learner, the summary's row."""
    grid: dict[str, dict[str, Any]] = {name: {} for name in treatments}
    for row in summary.to_dict("records"):
        grid[row["treatment"]][row["classifier"]] = row
    return grid


def _curves(result: Any, mechanisms: Any) -> dict[str, str]:
    if result.masks["rate"].nunique() < 2 and len(mechanisms) < 2:
        return {}
    ran = result.curves.dropna(subset="score")
    learners = [
        name for name in ran["classifier"].unique() if name not in (result.baseline or ())[1:]
    ]
    return {
        f"{learner} {mechanism}": _image(plot_curves(ran, learner, mechanism, result.metric))
        for learner in learners
        for mechanism in mechanisms
    }


def _by_scenario(measures: pd.DataFrame) -> pd.DataFrame:
    """The measures as text, with each mechanism and rate named once."""
    if measures.empty:
        return measures
    hidden = measures["rate"].map(percent) + " " + measures["mechanism"].str.upper()
    table = wording.filling_table(measures.assign(hidden=hidden), ["hidden", "treatment"])
    return table.assign(hidden=table["hidden"].mask(table["hidden"].duplicated(), ""))


def _strongest(rules: Any) -> list[tuple[int, Any]]:
    """The rules that match most rows, with their numbers, in the model's own order."""
    weight = rules.measures["sure"] + rules.measures["through_filled"]
    shown = rules[weight.rank(method="first", ascending=False).to_numpy() <= MOST_RULES]
    return list(zip(shown.measures.index, shown, strict=True))


def _image(figure: Figure) -> str:
    return _address("image/svg+xml", figure_bytes(figure))


def _downloads(files: Mapping[str, str]) -> dict[str, str]:
    """Each file within the page; a very large one is only linked to, beside the page."""
    return {
        name: name if len(text) > _LARGEST_DOWNLOAD else _address("text/plain", text.encode())
        for name, text in files.items()
        if text.count("\n") > 1
    }


def _address(kind: str, contents: bytes) -> str:
    return f"data:{kind};base64,{b64encode(contents).decode()}"
