"""Results as text: numbers, sentences and tables, for the terminal, notebooks and LaTeX."""

from collections.abc import Iterable, Sequence
from html import escape
from math import isnan
from textwrap import fill
from typing import Any

import pandas as pd

from incomplete.ruleset import latex as latex_text

WIDTH = 80
_FILLING = {
    "recovery": "recovery",
    "scaled_rmse": "scaled RMSE",
    "wrong_categories": "wrong categories",
    "energy_distance": "energy distance",
}


def figure(value: float, signed: bool = False) -> str:
    """Three decimals, or four digits of a large number; nothing for NaN."""
    if isnan(value):
        return ""
    sign, size = "+" if signed and round(value, 3) else "", abs(value)
    decimals = 3 if size < 10 else 2 if size < 100 else 1 if size < 1000 else 0
    return f"{value:{sign}z,.{decimals}f}"


def p_value(value: float, sign: bool = False) -> str:
    if value < 0.001:
        return "< 0.001" if sign else "<0.001"
    return "= " * sign + figure(value)


def share(value: float) -> str:
    """Whole percent, which reads 100 only if it is exactly that."""
    return "" if isnan(value) else f"{value if value == 1 else min(value, 0.99):.0%}"


def joined(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few of a long list."""
    return joined(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"])


def paragraphs(*texts: str) -> str:
    return "\n\n".join(fill(text, WIDTH, break_on_hyphens=False) for text in texts if text)


def method_name(treatment: str, learner: str) -> str:
    return f"{treatment} + {learner}" if learner else treatment


def method_names(rows: pd.DataFrame) -> list[str]:
    return list(map(method_name, rows["treatment"], rows["classifier"], strict=True))


def names_among(rows: pd.DataFrame, summary: pd.DataFrame) -> str:
    """Some of a summary's methods; a treatment alone stands for it with every learner."""
    whole = rows["treatment"].value_counts().to_dict()
    n_learners = summary["treatment"].value_counts()
    names = [
        treatment if whole[treatment] == n_learners[treatment] > 1 else name
        for treatment, name in zip(rows["treatment"], method_names(rows), strict=True)
    ]
    return some(list(dict.fromkeys(names)))


def failures(summary: pd.DataFrame) -> list[str]:
    """A sentence for each reason that a method failed for."""
    return [
        f"Failed: {names_among(rows, summary)}. {str(reason).rstrip('.')}."
        for reason, rows in summary[summary["error"] != ""].groupby("error", sort=False)
    ]


def summary_table(summary: pd.DataFrame) -> pd.DataFrame:
    """A comparison's summary as text, without the columns that would be empty."""
    ran = summary["score"].notna()
    columns = {
        "treatment": summary["treatment"],
        "learner": summary["classifier"],
        "score": summary["score"].map(figure),
        "±": ((summary["high"] - summary["low"]) / 2).map(figure),
        "standing": summary["standing"],
        "against the best": _intervals(summary["difference_low"], summary["difference_high"]),
        "p": summary["p_value"].map(p_value),
        "incomplete rows": summary["score_incomplete"].where(ran).map(figure),
        "coverage": summary["coverage"].where(ran).map(share),
        "matched": summary["matched"].where(ran).map(share),
        "rules": summary["rules"].where(ran).map(lambda n: "" if isnan(n) else f"{n:,.0f}"),
        "seconds": summary["seconds"].where(ran).map(figure),
        "failures": summary["failures"].map(lambda count: str(count or "")),
    }
    table = pd.DataFrame(columns, summary.index)
    table.loc[summary["standing"] == "best", "against the best"] = ""
    return table.loc[:, (table != "").any()]


def short_table(summary: pd.DataFrame) -> pd.DataFrame:
    """The columns of `summary_table` that fit a terminal, the most telling first."""
    table = summary_table(summary)
    wanted = ["treatment", "learner", "score", "standing", "against the best", "rules", "p"]
    if (summary["coverage"] < 1).any():
        wanted.insert(4, "coverage")
    kept, width = [], -2
    for name in (name for name in wanted if name in table):
        width += 2 + max(len(name), table[name].str.len().max())
        if width <= WIDTH or name in wanted[:4]:
            kept.append(name)
    return table[[name for name in table if name in kept]]


def fitted(table: pd.DataFrame) -> pd.DataFrame:
    """A table for the terminal: figures padded to the right, and its longest words cut to fit."""
    text = table.astype(str)
    widths = {name: max([len(str(name)), *map(len, text[name])]) for name in text}
    widest = max(widths, key=widths.__getitem__)
    room = max(20, WIDTH - sum(widths.values()) + widths[widest] - 2 * (len(widths) - 1))
    text[widest] = [shortened(cell, room) for cell in text[widest]]
    for name in text:
        if text[name].str.fullmatch(r"([-+<>.,%\d]| to )*").all():
            text[name] = text[name].str.rjust(widths[name])
    return text


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def filling_table(measures: pd.DataFrame, by: Sequence[str] = ("treatment",)) -> pd.DataFrame:
    """The means of whichever measures of recovery and distribution the frame has, as text."""
    present = [name for name in _FILLING if name in measures and measures[name].notna().any()]
    means = measures.groupby(list(by), sort=False)[present].mean().dropna(how="all")
    return means.map(figure).rename(columns=_FILLING).reset_index()


def ranking_table(summary: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "method": summary["method"],
        "rank": summary["rank"].map("{:.2f}".format),
        "score": summary["score"].map(figure),
        "wins": summary["wins"].map(str),
        "failures": summary["failures"].map(str),
        "p": summary["p_value"].map(p_value),
        "standing": summary["standing"],
    }
    return pd.DataFrame(columns)


def is_text(heading: Any) -> bool:
    """Whether a column of these tables holds words, which align to the left."""
    return heading in ("treatment", "learner", "method", "standing", "hidden")


def latex(table: pd.DataFrame, subject: str) -> str:
    """A table of text as a LaTeX table, which needs the package booktabs."""
    table = table.drop(columns=["incomplete rows", "matched", "seconds"], errors="ignore")
    alignment = "".join("l" if is_text(name) else "r" for name in table)
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize",
        rf"\caption{{Methods by {latex_text.escape(subject)}. Each $p$ is adjusted by Holm's "
        "method, and is against the first row.}",
        latex_text.tabular([table.columns, *table.to_numpy()], alignment),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def notebook_html(verdict: str, table: pd.DataFrame, notes: Sequence[str]) -> str:
    with pd.option_context("display.max_colwidth", None):
        rows = table.to_html(index=False)
    return f"<p>{escape(verdict)}</p>{rows}<p><small>{escape(' '.join(notes))}</small></p>"


def _intervals(lows: pd.Series, highs: pd.Series) -> list[str]:
    return [
        "" if isnan(low) else f"{figure(low, True)} to {figure(high, True)}"
        for low, high in zip(lows, highs, strict=True)
    ]
