"""What a comparison gives back, and the files that it writes."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import config_context

from incomplete.errors import InputError
from incomplete.experiments import summary, verdict
from incomplete.experiments.evidence import rules_of, weigh
from incomplete.experiments.runs import fit, stream
from incomplete.experiments.store import RECORD, check_folder, record_text, versions
from incomplete.experiments.study import Study
from incomplete.experiments.treatments import Split, first_line
from incomplete.io.writing import csv_text, write_text
from incomplete.report import wording
from incomplete.ruleset import RuleSet
from incomplete.table import encode
from incomplete.table.profile import profile

_TABLES = ("summary", "scores", "curves", "recovery", "distribution")


class Comparison:
    """The result of `compare`. It prints, and displays as a table in a notebook.

    Attributes
    ----------
    verdict : str
        Three sentences: what to use, what ties with it, and what to avoid.
    recommended, baseline : tuple
        The names of the treatment and the learner to use, and of those that ignore the table.
    summary : DataFrame
        A row a method, the best first.
    scores : DataFrame
        A row for each method, fold and mask.
    curves : DataFrame
        The summary for each mechanism and rate.
    recovery, distribution : DataFrame
        How each imputer restored the hidden cells. They are empty if none were hidden.
    masks : DataFrame
        A row a mask, with the rate that it achieved and its drivers.
    notes : list of str
        What to bear in mind.
    methods : str
        A paragraph for a paper.
    n_reused : int
        How many runs were taken from `out`, and not done again.
    """

    def __init__(self, study: Study, records: list[dict[str, Any]], n_reused: int) -> None:
        self._study = study
        self.n_reused = n_reused
        self.metric = study.metric
        self.baseline = study.methods.baseline
        self.masks = study.masks
        self.scores = summary.scores_of(records)
        self.summary = summary.summarise(self.scores, study.test_to_train)
        self.recovery = summary.filling(self.scores, summary.FILLING[:3])
        self.distribution = summary.filling(self.scores, summary.FILLING[3:])
        self._refuse_if_nothing_ran()
        chosen = verdict.recommend(study, self.summary)
        self.recommended = (str(chosen["treatment"]), str(chosen["classifier"]))
        self._sentences = verdict.verdict(study, self.summary)
        self.verdict = " ".join(self._sentences)
        self.notes = verdict.caveats(study, self.scores, self.distribution)
        self.methods = verdict.methods_paragraph(study)
        self._sightings: dict[tuple[str, str], list[Any]] = {}
        for run in records:
            scenario = run["mechanism"], run["rate"], run["mask"]
            if scenario == study.scenarios[0] and "rules" in run:
                method = (run["treatment"], run["classifier"])
                self._sightings.setdefault(method, []).append(run["sightings"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        return summary.summarise_apart(self.scores, self._study.test_to_train)

    @cached_property
    def rules(self) -> RuleSet | None:
        """The recommended method's rules from all rows; if it has none, the best that has.

        Their measures are the usual counts, `through_filled`, `held_out_rows`,
        `held_out_precision`, and the shares of `folds` and `treatments` in which a rule recurs.
        """
        if self._rules_method is None:
            return None
        (name, learner), problem = self._rules_method, self._study.problem
        treatment = self._study.methods.treatments[name]
        seed = stream(problem.seed, "all rows")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            split = treatment.apply(Split(problem.X, problem.y, problem.X), seed)
            model, treated = fit(
                treatment, self._study.methods.learners[name][learner], split, seed
            )
        seen = [
            set().union(*folds) for (_, each), folds in self._sightings.items() if each == learner
        ]
        rules = rules_of(model)
        if rules is None:
            return None
        return weigh(rules, problem.X, treated, problem.y, self._sightings[name, learner], seen)

    def save(self, folder: str | Path, *, notes: Sequence[str] = (), command: str = "") -> Path:
        """Write report.html, the tables as CSV and LaTeX, and study.json; return the report's path.

        For the report, `notes` say how the file was read, as `read_table` gives them, and
        `command` repeats the run.
        """
        from incomplete.report.pages import comparison_page  # Matplotlib is slow to import

        folder, problem = check_folder(folder), self._study.problem
        command = command or self._study.call
        files = {RECORD: record_text({"command": command, **self.record()})}  # marks the folder
        files |= {f"{name}.csv": csv_text(getattr(self, name)) for name in _TABLES}
        files["summary.tex"] = wording.latex(wording.summary_table(self.summary), self.metric)
        for name, text in files.items():
            write_text(folder / name, text)
        page = comparison_page(
            self,
            profile(problem.X, problem.y),
            files,
            target=None if problem.y is None else problem.y.name,
            sentences=self._sentences,
            reading=notes,
            n_unlabelled=self._study.n_unlabelled,
            rules_method=self._rules_method,
            classifying=problem.classifying,
            settings=self._settings(),
            command=command,
        )
        write_text(folder / "report.html", page)
        return folder / "report.html"

    def __repr__(self) -> str:
        table = wording.short_table(self.summary).to_string(index=False)
        return wording.paragraphs(f"Score: {self.metric}.") + f"\n{table}\n\n" + self.remarks()

    def remarks(self) -> str:
        """The failures, the verdict and the notes, in lines of at most 80 characters."""
        return wording.paragraphs(
            *wording.failures(self.summary), self.verdict, " ".join(self.notes)
        )

    def _repr_html_(self) -> str:
        return wording.notebook_html(self.verdict, wording.summary_table(self.summary), self.notes)

    @cached_property
    def _rules_method(self) -> tuple[str, str] | None:
        ranked = self.summary[self.summary["score"].notna()][summary.METHOD]
        order = [self.recommended, *ranked.itertuples(index=False, name=None)]
        return next((method for method in order if method in self._sightings), None)

    def _refuse_if_nothing_ran(self) -> None:
        rows = self.summary
        if self.baseline:
            rows = rows[rows["classifier"] != self.baseline[1]]
        if rows["score"].isna().all():
            reason = next(iter(wording.failures(rows)), f"No fold's {self.metric} is defined.")
            raise InputError(f"No method could be scored. {reason}")

    def _settings(self) -> list[dict[str, str]]:
        """Each treatment and learner in words, and as Python prints it with every parameter."""
        treatments, followers, *_ = self._study.methods
        learners = {
            name: each for some in followers.values() for name, each in some.items() if name
        }
        things = [("treatment", name, each.about(), each) for name, each in treatments.items()]
        things += [("learner", name, first_line(each), each) for name, each in learners.items()]
        with config_context(print_changed_only=False):
            return [
                {"role": role, "name": name, "about": about, "python": " ".join(repr(each).split())}
                for role, name, about, each in things
            ]

    def record(self) -> dict[str, Any]:
        """What the results depend on, as study.json holds it."""
        study, problem = self._study, self._study.problem
        return {
            "data_sha256": study.data_digest,
            "rows": len(problem.X),
            "columns": {str(each.name): each.kind for each in encode(problem.X).attributes},
            "target": None if problem.y is None else problem.y.name,
            "score": self.metric,
            "seed": problem.seed,
            "folds": study.splitting,
            "gaps_in": problem.gaps_in,
            "masks": self.masks.to_dict("records"),
            "methods": self._settings(),
            "versions": versions(),
        }
