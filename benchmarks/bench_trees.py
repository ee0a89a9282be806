"""C4.5 against J48, C5.0 and scikit-learn, and the ensembles against their base."""

import numpy as np
import pandas as pd

from benchmarks.harness import (
    WITH_GAPS,
    cross_validate,
    hide,
    load,
    report,
    seconds,
    times_ten,
    tree_seconds,
)
from benchmarks.peers import c50_seconds, weka_fit, weka_seconds, weka_table
from incomplete.ensembles import DecompositionClassifier, PairwiseClassifier
from incomplete.rules import LEM2Classifier
from incomplete.trees import C45Classifier


def fit_seconds(model, X, y, repeats=3):
    return seconds(lambda: model.fit(X, y), repeats)


def against(job, ours, peer, theirs, wanted):
    measured = f"{ours:.3f} s; {peer} {theirs:.2f} s; {theirs / ours:.1f}x"
    report(job, measured, f"{wanted}x", theirs >= wanted * ours)


def bench_j48():
    X, y = load("adult")
    ours = fit_seconds(C45Classifier(), X, y)
    against("C4.5, adult", ours, "J48", weka_seconds("trees.J48", X, y), 5)


def bench_c50():
    X, y = load("adult")
    against("C4.5, adult", fit_seconds(C45Classifier(), X, y), "C5.0", c50_seconds(X, y), 5)


def bench_times_ten():
    X, y = times_ten(*load("adult"))
    ours = fit_seconds(C45Classifier(), X, y, 2)
    against("C4.5, adult x10", ours, "scikit-learn", tree_seconds(X, y, 2), 1)


def bench_many_gaps():
    X, y = load("adult")
    X = hide(X, 0.2)
    ours = [fit_seconds(C45Classifier(gaps=gaps), X, y, 1) for gaps in ("fractional", "surrogate")]
    theirs = weka_seconds("trees.J48", X, y, repeats=1, warm=False)
    measured = f"{ours[0]:.2f} s; with surrogates {ours[1]:.2f} s; J48 {theirs:.1f} s"
    report("C4.5, adult with 20% more gaps", measured)


def bench_predict():
    X, y = load("adult")
    model = C45Classifier().fit(X, y)
    million, one = X.iloc[np.arange(10**6) % len(X)], X[:1]
    many = seconds(lambda: model.predict(million))
    report("C4.5 predict, a million rows", f"{many:.2f} s", "2 s", many <= 2)
    single = 1000 * seconds(lambda: model.predict(one), 50)
    report("C4.5 predict, one row", f"{single:.2f} ms", "2 ms", single <= 2)


def bench_same_trees():
    """The leaves' classes and weights, in order. J48 rounds the cuts that it prints."""

    def leaves(text):
        return [line.rpartition(": ")[2] for line in text.splitlines() if line.endswith(")")]

    same = []
    for name in [*WITH_GAPS, "credit-g", "diabetes", "segment", "vehicle", "zoo"]:
        X, y = load(name)
        for table in (X, hide(X, 0.2)):
            theirs = weka_fit("trees.J48", weka_table(table, y))
            ours = C45Classifier().fit(table, y).tree_
            same.append(leaves(ours.to_text()) == leaves(str(theirs)))
    report("C4.5, the same tree as J48", f"{sum(same)} of {len(same)}", "all", all(same))


def bench_deep():
    X, y = pd.DataFrame({"x": np.arange(90_000)}), np.arange(90_000) // 30 % 2
    model = C45Classifier()
    taken = fit_seconds(model, X, y, 1)
    report(f"C4.5, 90,000 rows, depth {model.get_depth():,}", f"{taken:.1f} s")


def bench_accuracy():
    models = {
        "C4.5": C45Classifier(),
        "C4.5 with surrogates": C45Classifier(gaps="surrogate"),
        "Decomposition, vote": DecompositionClassifier(),
        "Decomposition, learnt combiner": DecompositionClassifier(combiner="learn", random_state=0),
    }
    for name, model in models.items():
        mean = np.mean([cross_validate(model, *load(table))[0] for table in WITH_GAPS])
        report(f"{name}, mean accuracy on the 11 tables", f"{mean:.1f}%")


def bench_pairwise():
    X, y = load("soybean")
    for name, base in {"LEM2": LEM2Classifier(), "C4.5": C45Classifier()}.items():
        model = PairwiseClassifier(base, random_state=0)
        paired, alone = cross_validate(model, X, y)[0], cross_validate(base, X, y)[0]
        taken = seconds(lambda model=model: model.fit(X, y), 1, warm=False)
        measured = f"{taken:.2f} s a fit; {paired:.1f}%, against {alone:.1f}% alone"
        report(f"Pairwise {name}, soybean (171 pairs)", measured)
