"""Itemsets against PyFIM, arules and mlxtend, and GUHA against cleverminer."""

import contextlib
import io
from functools import cache, partial
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from benchmarks.harness import Unavailable, hide, load, report, seconds
from benchmarks.peers import run_r
from incomplete.associations import (
    AboveAverage,
    Base,
    Literals,
    association_rules,
    cascade_rules,
    frequent_itemsets,
    fuzzy_rules,
    guha_rules,
)


def peer(name):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return import_module(name)
    except ImportError:
        raise Unavailable(f"install the package that gives {name}") from None


def mushroom():
    X, y = load("mushroom")
    return pd.concat([X, y], axis=1)


@cache
def sparse_baskets(n_baskets=100_000, n_items=1_000, n_patterns=2_000):
    """About ten items a basket, from overlapping patterns of which a quarter is left out."""
    rng = np.random.default_rng(0)
    popularity, weights = rng.dirichlet(np.ones(n_items)), rng.dirichlet(np.ones(n_patterns))
    lengths = 1 + rng.poisson(3, n_patterns)
    patterns = [rng.choice(n_items, each, replace=False, p=popularity) for each in lengths]
    owners = np.repeat(np.arange(n_baskets), 1 + rng.poisson(2.3, n_baskets))
    drawn = rng.choice(n_patterns, len(owners), p=weights)
    rows, items = owners.repeat(lengths[drawn]), np.concatenate([patterns[p] for p in drawn])
    kept = rng.random(len(rows)) < 0.75
    return csr_array((np.ones(kept.sum(), bool), (rows[kept], items[kept])), (n_baskets, n_items))


def as_lists(matrix):
    names = np.array([f"item {number}" for number in range(matrix.shape[1])], object)
    return [each.tolist() for each in np.split(names[matrix.indices], matrix.indptr[1:-1])]


def best_peer(matrix, share):
    """The name and time of the fastest peer. Each must find as many sets as we do."""
    fim, baskets = peer("fim"), as_lists(matrix)
    ours, times = frequent_itemsets(matrix, share), {}
    for name in ("eclat", "fpgrowth"):
        mine = getattr(fim, name)
        times[f"PyFIM {name}"] = seconds(
            lambda mine=mine: mine(baskets, supp=100 * share), 2, False
        )
    everywhere = int((matrix.sum(axis=0) == matrix.shape[0]).sum())
    counts = sorted(n for _, n in fim.eclat(baskets, supp=100 * share))
    counts += [matrix.shape[0]] * (2**everywhere - 1)  # PyFIM leaves these sets out
    if len(ours) < 500_000:
        assert counts == sorted((ours.to_frame().support * matrix.shape[0]).round())
    assert len(counts) == len(ours)
    # Apriori is many times slower than Eclat on a dense table.
    searches = ["eclat", "apriori"] if matrix.nnz < 0.05 * np.prod(matrix.shape) else ["eclat"]
    rows, items = matrix.nonzero()
    code = f"""
        held <- Matrix::sparseMatrix(cells$item + 1, cells$row + 1, dims = c{matrix.shape[::-1]})
        baskets <- as(as(held, "itemMatrix"), "transactions")
        wanted <- list(support = {share}, maxlen = 99, target = "frequent itemsets")
        do.call(rbind, lapply(c({", ".join(searches)}), function(search) {{
            job <- function() search(baskets, wanted, control = list(verbose = FALSE))
            data.frame(sets = length(job()), seconds = min(replicate(2, system.time(job())[[3]])))
        }}))"""
    results = run_r(code, ["arules"], cells=pd.DataFrame({"row": rows, "item": items}))
    assert (results.sets == len(ours)).all()
    times |= {f"arules {name}": t for name, t in zip(searches, results.seconds, strict=True)}
    return min(times.items(), key=lambda pair: pair[1])


def report_ratio(job, ours, name, theirs, target):
    measured = f"{ours:.3f} s; {name} {theirs:.3f} s ({theirs / ours:.1f}x)"
    report(job, measured, f"{target}x", theirs >= target * ours)


def bench_mushroom():
    X = mushroom()
    matrix = csr_array(pd.get_dummies(X).to_numpy())
    for share in (0.1, 0.05):
        n_sets = len(frequent_itemsets(X, share, "pessimistic"))
        assert n_sets == len(frequent_itemsets(matrix, share))
        ours = seconds(lambda share=share: frequent_itemsets(X, share, "pessimistic"))
        report_ratio(
            f"{n_sets:,} itemsets, mushroom at {share:.0%}", ours, *best_peer(matrix, share), 3
        )


def bench_baskets():
    matrix = sparse_baskets()
    theirs = best_peer(matrix, 0.001)
    for form, X in ("a sparse matrix", matrix), ("lists of strings", as_lists(matrix)):
        ours = seconds(lambda X=X: frequent_itemsets(X, 0.001))
        report_ratio(f"Itemsets of 100,000 baskets at 0.1%, from {form}", ours, *theirs, 3)


def bench_frame():
    fpgrowth, X = peer("mlxtend.frequent_patterns").fpgrowth, mushroom()
    sets, dummies = frequent_itemsets(X, 0.1, "pessimistic"), pd.get_dummies(X)
    theirs = seconds(lambda: fpgrowth(dummies, 0.1, use_colnames=True), 2, False)
    report_ratio(
        "to_frame(), mushroom at 10%", seconds(sets.to_frame, 2, False), "mlxtend", theirs, 1
    )


def bench_gaps():
    complete = mushroom().fillna(mushroom().mode().iloc[0])
    for share in (0.1, 0.05):
        without, with_gaps = (
            seconds(lambda X=X, s=share: frequent_itemsets(X, s), 5)
            / len(frequent_itemsets(X, share))
            for X in (complete, hide(complete, 0.1))
        )
        report(
            f"Probabilistic support with 10% gaps, mushroom at {share:.0%}",
            f"{with_gaps * 1e9:.0f} ns an itemset; complete {without * 1e9:.0f} ns "
            f"({with_gaps / without:.1f}x)",
            "within 5x",
            with_gaps <= 5 * without,
        )


def compare_guha(job, columns, max_length, max_size, base):
    X, y = load("adult")
    X = X.select_dtypes(exclude="number")
    X = pd.concat([X.fillna(X.mode().iloc[0])[columns or list(X)], y], axis=1).astype("category")
    names, module = list(X)[:-1], peer("cleverminer")

    def cedent(names, size, length):
        literals = [{"name": n, "type": "subset", "minlen": 1, "maxlen": size} for n in names]
        return {"attributes": literals, "minlen": 1, "maxlen": length, "type": "con"}

    def theirs():
        with contextlib.redirect_stdout(io.StringIO()):
            miner = module.cleverminer(
                df=X.copy(),
                proc="4ftMiner",
                quantifiers={"aad": 0.5, "Base": base},
                ante=cedent(names, max_size, max_length),
                succ=cedent([y.name], 1, 1),
            )
        tables[:] = [rule["params"]["fourfold"] for rule in miner.result["rules"]]

    def ours():
        literals = [Literals(name, max_size=max_size) for name in names]
        return guha_rules(X, literals, [y.name], [AboveAverage(0.5), Base(base)], max_length)

    tables = []
    times = seconds(ours), "cleverminer", seconds(theirs, 1, False)
    assert sorted(tables) == sorted(ours().measures[["a", "b", "c", "d"]].to_numpy().tolist())
    report_ratio(f"GUHA on adult, {job}: {len(tables):,} rules", *times, 10)


def bench_guha():
    compare_guha("up to 3 literals", None, 3, 1, 100)


def bench_guha_subsets():
    columns = ["workclass", "marital-status", "occupation", "relationship", "race"]
    compare_guha("up to 4 literals of up to 2 values", columns, 4, 2, 2000)


def bench_rows():
    rng = np.random.default_rng(0)
    hidden = rng.integers(0, 4, 5_000_000, np.int8)
    columns = {}
    for name in "abcdefghij":
        noise = rng.integers(0, 40, len(hidden), np.int8)  # a twentieth gaps, and two fifths chance
        codes = np.where(noise < 2, -1, np.where(noise < 18, noise % 4, hidden))
        columns[name] = pd.Categorical.from_codes(codes, list("wxyz"))
    X = pd.DataFrame(columns)
    jobs = {
        "frequent_itemsets": lambda X: frequent_itemsets(X, 0.05),
        "association_rules": lambda X: association_rules(X, 0.05),
        "guha_rules": lambda X: guha_rules(X, quantifiers=[AboveAverage(0.5), Base(len(X) // 50)]),
        "fuzzy_rules": fuzzy_rules,
        "cascade_rules": lambda X: cascade_rules(X, max_length=2),
    }
    for name, job in jobs.items():
        small, large = (seconds(partial(job, rows), 2) for rows in (X[:500_000], X))
        measured = f"{small:.2f} s, then {large:.2f} s ({large / small:.1f}x)"
        report(
            f"{name}, 500,000 then 5,000,000 rows",
            measured,
            "linear (15x at most)",
            large <= 15 * small,
        )
