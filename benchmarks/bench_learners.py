"""RuleClassifier and RuleForestClassifier beside JRip, C5.0's rules and the random forest."""

import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from benchmarks.harness import WITH_GAPS, hide, load, report, seconds, times_ten
from benchmarks.peers import c50_seconds, weka_fit, weka_table
from incomplete.rules import RuleClassifier, RuleForestClassifier

OTHERS = ["zoo", "balance-scale", "credit-g", "liver-disorders", "diabetes", "segment", "vehicle"]
ADULT_TRAINING = 32_561
LEAST_CHANCE = 0.001  # or one sure mistake would make a peer's log loss infinite


def _ours(learner):
    def run(X, y, train, test):
        model = learner().fit(X.iloc[train], y.iloc[train])
        chances = pd.DataFrame(model.predict_proba(X.iloc[test]), columns=model.classes_)
        return chances, len(model.rules_), model.rules_.premises.lengths.mean()

    return run


def _jrip(X, y, train, test):
    y = y.astype("category")
    model = weka_fit("rules.JRip", weka_table(X.iloc[train], y.iloc[train]))
    chances = [model.distributionForInstance(row) for row in weka_table(X.iloc[test], y.iloc[test])]
    lengths = [rule.size() for rule in model.getRuleset()]
    return pd.DataFrame(np.array(chances), columns=y.cat.categories), len(lengths), np.mean(lengths)


def _random_forest(X, y, train, test):
    """On one-hot columns, with NaN kept."""
    columns = [
        c if c.dtype.kind in "iuf" else pd.get_dummies(c, dtype=float).mask(c.isna(), axis=0)
        for _, c in X.items()
    ]
    numbers = np.column_stack(columns)
    model = RandomForestClassifier(random_state=0).fit(numbers[train], y.iloc[train])
    return pd.DataFrame(model.predict_proba(numbers[test]), columns=model.classes_), np.nan, np.nan


LEARNERS = {
    "RuleClassifier": _ours(RuleClassifier),
    "RuleForestClassifier": _ours(RuleForestClassifier),
    "JRip": _jrip,
    "random forest": _random_forest,
}


def _scores(name, X, y, train, test):
    chances, n_rules, length = LEARNERS[name](X, y, train, test)
    chances = chances.reindex(columns=sorted(y.unique()), fill_value=0)
    truth = y.iloc[test].to_numpy()[:, None] == chances.columns.to_numpy()
    chances = chances.to_numpy()
    return {
        "accuracy": 100 * truth[np.arange(len(truth)), chances.argmax(axis=1)].mean(),
        "brier": np.square(chances - truth).sum(axis=1).mean(),
        "log_loss": -np.log(chances[truth].clip(LEAST_CHANCE)).mean(),
        "rules": n_rules,
        "length": length,
    }


def _by_table(name, tables, seed, n_folds=10):
    means = {}
    for table, (X, y) in tables.items():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            folds = list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(X, y))
        means[table] = pd.DataFrame(_scores(name, X, y, *fold) for fold in folds).mean()
    return pd.DataFrame(means).T


def _summary(name, mean):
    text = f"{mean.accuracy:.2f}%, Brier {mean.brier:.3f}, log loss {mean.log_loss:.3f}"
    if name in ("RuleClassifier", "JRip"):
        text += f", {mean.rules:.1f} rules of {mean.length:.1f} conditions"
    return text


def bench_accuracy():
    tables = {name: load(name) for name in WITH_GAPS}
    for name in LEARNERS:
        scores = _by_table(name, tables, seed=0)
        mean = scores.mean()
        goal = {
            "RuleClassifier": (
                "89.3%, 15 rules, about 3 conditions",
                mean.accuracy >= 89.3 and mean.rules <= 15 and mean.length <= 3.5,
            ),
            "RuleForestClassifier": ("90.6%", mean.accuracy >= 90.6),
        }
        report(f"{name}, 11 tables", _summary(name, mean), *goal.get(name, ()))
        report(f"{name}, by table", " ".join(f"{each:.1f}" for each in scores.accuracy))


def bench_another_shuffle(seed=100):
    tables = {name: load(name) for name in WITH_GAPS}
    for name in LEARNERS:
        mean = _by_table(name, tables, seed).mean()
        report(f"{name}, 11 tables, shuffle {seed}", _summary(name, mean))


def bench_other_tables():
    for rate in (0, 0.2):
        tables = {name: (hide(load(name)[0], rate), load(name)[1]) for name in OTHERS}
        for name in LEARNERS:
            mean = _by_table(name, tables, seed=0, n_folds=5).mean()
            report(f"{name}, 7 other tables, {rate:.0%} hidden", _summary(name, mean))


def bench_adult():
    X, y = load("adult")
    ours, peer = seconds(lambda: RuleClassifier().fit(X, y)), c50_seconds(X, y, rules=True)
    measured = f"{ours:.2f} s, C5.0's rules {peer:.2f} s: {peer / ours:.1f}x"
    report("RuleClassifier, adult", measured, "2x", peer >= 2 * ours)
    split = np.split(np.arange(len(X)), [ADULT_TRAINING])
    ours, peer = (_scores(name, X, y, *split)["accuracy"] for name in ("RuleClassifier", "JRip"))
    report(
        "RuleClassifier, adult's test rows", f"{ours:.2f}%, JRip {peer:.2f}%", "JRip", ours >= peer
    )


def bench_predict():
    X, y = load("adult")
    model = RuleClassifier().fit(X, y)
    million, one = X.iloc[np.arange(1_000_000) % len(X)], X.iloc[:1]
    taken = seconds(lambda: model.predict(million))
    report("RuleClassifier.predict, a million rows", f"{taken:.2f} s", "2 s", taken <= 2)
    taken = 1000 * seconds(lambda: model.predict(one), repeats=50)
    report("RuleClassifier.predict, one row", f"{taken:.2f} ms", "2 ms", taken <= 2)


def bench_growth():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(2000, 500)))
    tables = {
        "heart-c": load("heart-c"),
        "adult": load("adult"),
        "adult x10": times_ten(*load("adult")),
        "2,000 x 500": (hide(wide, 0.1), (wide[0] > 0) & (wide[1] + wide[2] > 0)),
    }
    for learner in (RuleClassifier, RuleForestClassifier):
        learner().fit(*load("heart-c"))
        for name, (X, y) in tables.items():
            taken = seconds(lambda: learner().fit(X, y), repeats=1, warm=False)  # noqa: B023
            report(f"{learner.__name__}, fit, {name}", f"{taken:.2f} s")
