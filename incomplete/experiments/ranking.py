"""Many tables: one score a table, Friedman's test, then Wilcoxon's with Holm's adjustment."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, counted, unknown_name
from incomplete.experiments.comparison import compare
from incomplete.experiments.result import Comparison
from incomplete.experiments.statistics import ALPHA, friedman, holm, ranks, wilcoxon
from incomplete.experiments.store import RECORD, check_folder, digest, record_text
from incomplete.experiments.study import Progress
from incomplete.io.writing import csv_text, write_text
from incomplete.kernels import Floats
from incomplete.kernels.processes import Workers
from incomplete.report import wording


class Ranking:
    """Methods ranked over tables, from a frame of tables x methods in which higher is better.

    NaN is a failure, which ranks below every score on its table. Two methods differ only if
    Friedman's test rejects, and their Wilcoxon test does too after Holm's adjustment.

    Attributes
    ----------
    verdict : str
    summary : DataFrame
        A row a method, the best first: its mean `rank` and `score`, `wins`, `failures`, the
        adjusted `p_value` against the best, and its `standing`.
    scores : DataFrame
        Tables x methods.
    friedman : tuple
        The statistic and its p-value.
    pairs : DataFrame
        A row a pair: on how many tables the `first` wins and loses, and the p-values.
    results : dict
        From `compare_tables`, each table's own `Comparison`.

    Examples
    --------
    >>> scores = pd.DataFrame({"mean": [0.7, 0.8, 0.6], "knn": [0.8, 0.9, 0.7]})
    >>> Ranking(scores).summary["rank"].tolist()
    [1.0, 2.0]

    References
    ----------
    Demšar (2006), Statistical comparisons of classifiers over multiple data sets.
    """

    def __init__(self, scores: pd.DataFrame, results: Mapping[str, Comparison] | None = None):
        if min(scores.shape) < 2:
            raise InputError("A ranking needs at least 2 tables, and 2 methods that all have run.")
        self.scores = scores.astype(np.float64).rename(columns=str).rename_axis("table")
        self.results = dict(results or {})
        values = _failures_last(self.scores.to_numpy())
        order = np.argsort(ranks(values).mean(axis=0), kind="stable")
        self.scores, values = self.scores.iloc[:, order], values[:, order]
        self.friedman = friedman(values)
        self.pairs = self._pairs(values)
        self.summary = self._summary(values)
        self.verdict = self._verdict()

    def within(self, classifier: str) -> Ranking:
        """The treatments ranked for one learner. With fewer pairs, the tests have more power."""
        learners = self._treatments_by_learner()
        if classifier not in learners:
            raise unknown_name("learner with two treatments", classifier, learners)
        return Ranking(self.scores[list(learners[classifier])].rename(columns=learners[classifier]))

    def plot(self) -> Any:
        """The rank diagram, as a Matplotlib figure. A bar joins methods that do not differ."""
        from incomplete.report.scores import plot_ranks  # Matplotlib is slow to import

        return plot_ranks(self.summary, self.pairs)

    def save(self, folder: str | Path, *, command: str = "") -> Path:
        """Write report.html, the tables and the rank diagram; return the report's path."""
        from incomplete.report.figures import save_figure
        from incomplete.report.pages import ranking_page

        folder = check_folder(folder)
        record = {
            "command": command,
            "data_sha256": digest(self.scores.to_csv()),
            "tables": {name: result.record() for name, result in self.results.items()},
        }
        files = {
            RECORD: record_text(record),  # marks the folder
            "summary.csv": csv_text(self.summary),
            "scores.csv": csv_text(self.scores, index=True),
            "pairs.csv": csv_text(self.pairs),
            "summary.tex": wording.latex(wording.ranking_table(self.summary), "rank over tables"),
        }
        if self.results:
            runs = pd.concat({n: each.scores for n, each in self.results.items()}, names=["table"])
            files["folds.csv"] = csv_text(runs.reset_index("table"))
        for name, text in files.items():
            write_text(folder / name, text)
        save_figure(self.plot(), folder / "ranks.svg")
        learners = self._treatments_by_learner()
        apart = {name: self.within(name) for name in learners if name}
        write_text(folder / "report.html", ranking_page(self, apart, files, command))
        return folder / "report.html"

    def __repr__(self) -> str:
        table = wording.ranking_table(self.summary).to_string(index=False)
        return f"{table}\n\n{wording.paragraphs(self.verdict)}"

    def _repr_html_(self) -> str:
        return wording.notebook_html(self.verdict, wording.ranking_table(self.summary), [])

    def _treatments_by_learner(self) -> dict[str, dict[str, str]]:
        learners: dict[str, dict[str, str]] = {}
        for result in list(self.results.values())[:1]:
            rows = result.summary.sort_values("classifier")
            for name, (_, row) in zip(wording.method_names(rows), rows.iterrows(), strict=True):
                if name in self.scores:
                    learners.setdefault(row["classifier"], {})[name] = row["treatment"]
        return {name: methods for name, methods in learners.items() if len(methods) > 1}

    def _pairs(self, values: Floats) -> pd.DataFrame:
        names, rows = self.scores.columns, []
        for first, second in combinations(range(len(names)), 2):
            lead = np.diff(ranks(values[:, [first, second]]))
            p_value = wilcoxon(values[:, first] - values[:, second])
            rows.append((names[first], names[second], (lead > 0).sum(), (lead < 0).sum(), p_value))
        pairs = pd.DataFrame(rows, columns=["first", "second", "wins", "losses", "p_raw"])
        pairs["p_value"] = holm(pairs["p_raw"].to_numpy())
        return pairs.assign(differ=(pairs["p_value"] < ALPHA) & (self.friedman[1] < ALPHA))

    def _summary(self, values: Floats) -> pd.DataFrame:
        with_best = self.pairs[: values.shape[1] - 1]
        places = ranks(values)
        columns = {
            "method": self.scores.columns,
            "rank": places.mean(axis=0),
            "score": self.scores.to_numpy().mean(axis=0),
            "wins": (places == places.min(axis=1, keepdims=True)).sum(axis=0),
            "failures": self.scores.isna().to_numpy().sum(axis=0),
            "p_value": [np.nan, *with_best["p_value"]],
            "standing": ["best", *np.where(with_best["differ"], "worse", "tie").tolist()],
        }
        return pd.DataFrame(columns)

    def _verdict(self) -> str:
        best, (n_tables, n_methods) = self.summary.iloc[0], self.scores.shape
        worse = self.summary["method"][self.summary["standing"] == "worse"].tolist()[::-1]
        differ = "differ" if self.friedman[1] < ALPHA else "show no detectable difference"
        sentences = [
            f"Over {counted(n_tables, 'table')}, the {n_methods} methods {differ} (Friedman's "
            f"test, p {wording.p_value(self.friedman[1], sign=True)}).",
            f"The best mean rank, {best['rank']:.2f}, is that of {best['method']}.",
        ]
        if worse:
            sentences.append(f"Detectably worse than it: {wording.some(worse)}.")
        elif len(self.pairs) * 2.0 ** (1 - n_tables) >= ALPHA:
            sentences.append(
                "So few tables cannot show that any one pair differs: add tables, or compare "
                "fewer methods."
            )
        else:
            sentences.append("No method is detectably worse than it.")
        return " ".join(sentences)


def compare_tables(
    tables: Mapping[str, Any], *, progress: Progress | None = None, **options: Any
) -> Ranking:
    """Run `compare` with the same `options` on each table, and rank the methods over them.

    `tables` maps names to data sets, as `read_table` gives them, or to pairs `(X, y)`. A default
    method that one table is too large for is left out of the ranking.
    """
    if not isinstance(tables, Mapping) or len(tables) < 2:
        raise InputError("Give at least 2 tables, in a dict by their names.")
    results: dict[str, Comparison] = {}

    def report(done: int, total: int) -> None:
        if progress:
            progress(len(results) * total + done, len(tables) * total)

    with Workers(__name__) as workers:  # started once for all the tables
        if options.get("cluster") is None:
            options["cluster"] = workers
        for name, data in tables.items():
            X, y = (data.X, data.y) if hasattr(data, "notes") else data
            try:
                results[str(name)] = compare(X, y, progress=report, **options)
            except InputError as error:
                raise InputError(f"Table {name!r}: {error}") from None
    return rank(results)


def rank(results: Mapping[str, Comparison]) -> Ranking:
    """The methods that every comparison has, ranked over the comparisons' tables."""
    if len({result.metric for result in results.values()}) > 1:
        raise InputError("The tables have different scores: rank classes and numbers apart.")
    columns = {
        name: result.summary["score"].set_axis(wording.method_names(result.summary)).sort_index()
        for name, result in results.items()
    }
    return Ranking(pd.concat(columns, axis=1, join="inner").T, results)


def _failures_last(scores: Floats) -> Floats:
    """Put a failure just below its table's lowest score."""
    lowest = np.nan_to_num(np.fmin.reduce(scores, axis=1, keepdims=True))
    return np.where(np.isnan(scores), lowest - 1e-9 * (1 + np.abs(lowest)), scores)
