"""The imputers that fit a model: trees, regressions, normal distributions and forests."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.extending import is_jitted
from scipy.stats import multivariate_normal
from sklearn.exceptions import ConvergenceWarning

from incomplete import InputError, datasets
from incomplete.imputation import (
    ChainedImputer,
    EMImputer,
    ForestImputer,
    KNNImputer,
    RegressionImputer,
    TreeImputer,
    extra_trees,
    make_imputer,
    panel,
    search,
)
from incomplete.imputation.engine import ABSENT
from incomplete.imputation.equation import PENALTIES, Equation
from incomplete.kernels import normals
from incomplete.kernels.normals import Normals, with_ones

MODELS = ["knn", "tree", "regression", "em", "forest"]


def related_pair(n_rows, seed=0):
    """y = x + noise of standard deviation 1, and where y is hidden: mostly at high x."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    hidden = rng.random(n_rows) < np.where(x > 0, 0.6, 0.1)
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=n_rows)}), hidden


def hiding(X, column, rows):
    return X.assign(**{column: X[column].mask(rows)})


@pytest.mark.parametrize("name", MODELS)
def test_a_model_beats_the_mean_and_mode_on_new_rows(name):
    X = datasets.load("breast-w").X.dropna()
    X = X.assign(large=X.iloc[:, 1] > 3).astype({"large": "category"})
    hidden = np.random.default_rng(0).random(X.shape) < 0.2
    truth, gappy = X[400:], X.mask(hidden)

    def errors(name):
        filled = make_imputer(name, 0).fit(gappy[:400]).transform(gappy[400:])
        squares = (filled.iloc[:, :-1] - truth.iloc[:, :-1]) ** 2
        return np.array([squares.sum().sum(), (filled.large != truth.large).sum()])

    assert (errors(name) < 0.7 * errors("mean")).all()


@pytest.mark.parametrize("name", ["tree", "regression", "em", "forest", "chained"])
def test_a_wide_table_keeps_each_column_with_its_twin(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.tile(rng.normal(size=(300, 30)), 2))
    gappy = X.copy()
    gappy.loc[:29, 7] = np.nan
    errors = (make_imputer(name, 0).fit_transform(gappy) - X)[7][:30]
    assert errors.std() < 0.5 * X[7][:30].std()


@pytest.mark.parametrize("name", [*MODELS, "chained"])
def test_many_categories_and_an_unseen_rank(name):
    codes = np.arange(900) % 300
    X = pd.DataFrame({"id": [f"row {i}" for i in range(900)], "town": codes.astype(str)})
    X["grade"] = pd.Categorical(codes % 2 * 4, range(5), ordered=True)
    filled = make_imputer(name, 0).fit_transform(
        X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    )
    for column in X:
        assert set(filled[column]) <= set(X[column])


def test_the_tree_fills_what_reaches_a_leaf_and_goes_on_from_there():
    # The region tells the diet, and only the diet tells the teeth.
    rows = [("north", "meat", "sharp")] * 20 + [("south", "grass", "flat")] * 30
    rows += [(None, "meat", "sharp")] * 10 + [(None, "grass", "flat")] * 10
    rows += [("north", "meat", None)] * 20 + [("south", "grass", None)] * 20
    X = pd.DataFrame(
        [*rows, ("north", None, None), (None, None, None)], columns=["region", "diet", "teeth"]
    )
    X = X.assign(teeth=X.teeth.mask(X.index.isin([0, 1, 20, 21]), "worn"))
    imputer = TreeImputer()
    filled = imputer.fit_transform(X)
    assert str(imputer.trees_["teeth"]).startswith("diet = meat: sharp")
    assert filled.iloc[-2].tolist() == ["north", "meat", "sharp"]
    assert filled.iloc[-1].tolist() == ["south", "grass", "flat"]


def test_the_tree_gives_a_number_the_mean_of_its_leaf():
    X = pd.DataFrame(
        {"kind": list("aaaaaabbbbbbab"), "size": [1, 1, 1, 1, 1, 7, *[20] * 6, None, None]}
    )
    assert TreeImputer().fit_transform(X)["size"][-2:].tolist() == pytest.approx([2, 20])


@given(st.integers(0, 2**31), st.integers(1, 3), st.integers(1, 20))
def test_the_expectation_step_against_the_textbook(seed, n_components, size):
    rng = np.random.default_rng(seed)
    means, roots = (
        rng.normal(size=(n_components, size)),
        rng.normal(size=(n_components, size, size)),
    )
    covariances = roots @ roots.transpose(0, 2, 1) + np.eye(size)
    gaps = np.repeat(rng.random((3, size)) < rng.random(), 2, axis=0)
    points, log_priors = (
        np.where(gaps, np.nan, rng.normal(size=gaps.shape)),
        rng.normal(size=(6, n_components)),
    )
    log_priors[::2, 1:2] = -np.inf
    step = Normals.of(means, covariances).expect(with_ones(points), log_priors, learn=True)

    moments = np.zeros_like(step.moments)
    for row, (point, m) in enumerate(zip(points, gaps, strict=True)):
        shares, guesses, spreads = np.exp(log_priors[row]), [], np.zeros_like(moments)
        for k, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
            known = covariance[~m][:, ~m]
            slopes = covariance[m][:, ~m] @ np.linalg.inv(known)
            guesses.append(np.append(point, 1))
            guesses[k][:-1][m] = mean[m] + slopes @ (point - mean)[~m]
            spreads[k, :-1, :-1][np.ix_(m, m)] = covariance[m][:, m] - slopes @ covariance[~m][:, m]
            shares[k] *= 1 if m.all() else multivariate_normal(mean[~m], known).pdf(point[~m])
        shares /= shares.sum()
        assert np.allclose(step.shares[row], shares)
        assert np.allclose(step.points[row], (shares @ guesses)[:-1])
        for k in np.flatnonzero(shares > normals.NEGLIGIBLE):
            moments[k] += shares[k] * (np.outer(guesses[k], guesses[k]) + spreads[k])
    assert np.allclose(step.moments, moments)


@pytest.mark.parametrize("imputer", [EMImputer(0, tol=1e-9), RegressionImputer()])
def test_with_gaps_in_one_column_the_fills_lie_on_the_least_squares_line(imputer):
    X, hidden = related_pair(2000)
    line = np.polyfit(X.x[~hidden], X.y[~hidden], 1)
    filled = imputer.fit_transform(hiding(X, "y", hidden))
    tolerance = 1e-6 if isinstance(imputer, EMImputer) else 0.01
    assert np.allclose(filled.y[hidden], np.polyval(line, X.x[hidden]), atol=tolerance, rtol=0)


def test_em_says_when_it_has_not_settled():
    X, hidden = related_pair(50)
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        EMImputer(max_iter=2).fit(hiding(X, "y", hidden))


@given(st.integers(0, 2**31), st.integers(1, 4))
def test_condensed_rows_teach_the_same_as_the_rows(seed, size):
    rng = np.random.default_rng(seed)
    points = np.where(rng.random((200, size)) < 0.2, np.nan, rng.normal(size=(200, size)))
    root = rng.normal(size=(1, size, size))
    normal = Normals.of(rng.normal(size=(1, size)), root @ root.transpose(0, 2, 1) + np.eye(size))
    few = normals._condensed(points)
    assert len(few) < 150
    moments = normal.expect(with_ones(points), learn=True).moments
    assert np.allclose(normal.expect(few, learn=True).moments, moments)


@pytest.mark.parametrize("imputer", [EMImputer(), ForestImputer(6, random_state=0)])
def test_a_group_of_a_wide_table_learns_from_the_other_groups(imputer, monkeypatch):
    monkeypatch.setattr("incomplete.imputation.em.MOST_DIMENSIONS", 50)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 1)) + 0.3 * rng.normal(size=(300, 60)))
    first, *others = imputer.fit(X[:280]).groups_.members
    assert sorted(np.concatenate([first, *others])) == list(X.columns)
    gappy = X[280:].copy()
    gappy[first] = np.nan
    filled = imputer.transform(gappy)
    assert (filled - X[280:])[first].to_numpy().std() < 0.45
    assert np.allclose(imputer.transform(gappy[:1]), filled[:1])


def test_em_parts_only_a_table_whose_rows_lack_hundreds_of_values():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(20, 300)))
    few, many = (X.mask((rng.random(X.shape) < p) & (X.index > 1)[:, None]) for p in (0.1, 0.9))
    assert len(EMImputer(tol=1).fit(few).normals_) == 1
    assert len(EMImputer(tol=1).fit(many).normals_) > 1


def test_the_ridge_penalty_is_that_of_generalised_cross_validation():
    rng = np.random.default_rng(0)
    distinct, counts = rng.normal(size=(20, 8)), np.tile([1, 2], 10)
    values = distinct[:, 0] + rng.normal(size=20)
    x, y = distinct.repeat(counts, axis=0), values.repeat(counts)
    centred, fits = x - x.mean(axis=0), []
    for penalty in 8 * PENALTIES:
        solver = np.linalg.solve(centred.T @ centred + penalty * np.eye(8), centred.T)
        errors = y - y.mean() - centred @ solver @ y
        fits.append((errors @ errors / (29 - np.trace(centred @ solver)) ** 2, list(solver @ y)))
    equation = Equation.fit(0, np.arange(8), distinct.T, values[None], counts)
    assert np.allclose(equation.slopes, min(fits)[1])


@pytest.mark.parametrize("name", ["stochastic-regression", "chained", "hot-deck"])
def test_drawn_values_keep_the_mean_spread_and_correlation(name):
    X, hidden = related_pair(4000)
    filled = make_imputer(name, 0).fit_transform(hiding(X, "y", hidden))
    assert abs(X.y[~hidden].mean() - X.y.mean()) > 0.2
    assert filled.y.mean() == pytest.approx(X.y.mean(), abs=0.06)
    assert filled.y.std() == pytest.approx(X.y.std(), abs=0.06)
    assert filled.y.corr(X.x) == pytest.approx(X.y.corr(X.x), abs=0.03)


@pytest.mark.parametrize("name", ["stochastic-regression", "chained"])
def test_drawn_categories_keep_their_shares_within_groups(name):
    rng = np.random.default_rng(0)
    shares = {"p": [0.6, 0.35, 0.05], "q": [0.6, 0.05, 0.35], "r": [0.05, 0.05, 0.9]}
    X = pd.concat(
        pd.DataFrame({"g": g, "c": rng.choice(list("uvw"), 3000, p=p)}) for g, p in shares.items()
    )
    hidden = rng.random(len(X)) < 0.4
    drawn = make_imputer(name, 0).fit_transform(hiding(X, "c", hidden))[hidden]
    found = drawn.groupby("g").c.value_counts(normalize=True).unstack()
    assert np.allclose(found, list(shares.values()), atol=0.06)


def test_completed_tables_differ_from_each_other_but_not_from_run_to_run():
    X, hidden = related_pair(100)
    X = hiding(X, "y", hidden)
    first, second = ChainedImputer(random_state=0).complete(X, 2)
    assert (first.y != second.y)[hidden].mean() > 0.7
    assert set(first.y) == set(X.y.dropna())
    assert ChainedImputer(random_state=0).complete(X, 2)[1].equals(second)


def grow(features, nominal, outputs, amounts, queries, n_outputs):
    features, queries = np.transpose(features) + 2, np.transpose(queries) + 2  # no category is 0
    examples = extra_trees.Examples(
        features, np.array(nominal), outputs.astype(np.int32), amounts * 1.0
    )
    return extra_trees.predict(examples, queries, n_outputs, range(5))


@given(st.integers(0, 2**31), st.booleans(), st.integers(1, 6))
def test_trees_split_until_each_leaf_is_one_group_of_equal_rows(seed, nominal, n_groups):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(n_groups), rng.integers(5, 40, n_groups)))
    numbers, classes = rng.normal(size=len(groups)), rng.integers(3, size=len(groups))
    queries = [np.arange(n_groups)]
    means = grow([groups], [nominal], 0 * groups, numbers, queries, 1)[0, :, 0]
    shares = grow([groups], [nominal], classes, np.ones(len(groups)), queries, 3)[0]
    for group in range(n_groups):
        assert means[group] == pytest.approx(numbers[groups == group].mean())
        assert np.allclose(shares[group], np.eye(3)[classes[groups == group]].mean(axis=0))


@pytest.mark.parametrize("n_features", [15, 16, 17, 55])
@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("n_rows", [200, 3 * extra_trees.SAMPLE_SIZE])
def test_trees_find_the_one_row_that_differs_in_the_last_feature(n_features, n_outputs, n_rows):
    features, odd = np.zeros((n_features, n_rows), int), np.arange(n_rows) == n_rows - 1
    features[-1, odd] = -1
    outputs, amounts = (0 * odd, odd) if n_outputs == 1 else (odd, np.ones(n_rows))
    answers = grow(features, [False] * n_features, outputs, amounts, features[:, -2:], n_outputs)
    assert answers[0, :, -1].tolist() == [0, 1]


def test_a_tree_is_the_same_whichever_branches_are_grown():
    rng = np.random.default_rng(0)
    features, queries = rng.integers(9, size=(4, 700)), rng.integers(-1, 11, size=(4, 30))
    examples = (features, [False, True, False, True], np.zeros(700), rng.normal(size=700))
    alone = [grow(*examples, queries[:, [i]], 1) for i in range(30)]
    assert np.array_equal(np.concatenate(alone, axis=1), grow(*examples, queries, 1))


def test_the_features_of_the_trees_are_the_filled_cells():
    rng = np.random.default_rng(0)
    cells = np.array([rng.normal(size=60), rng.integers(4, size=60), rng.normal(size=60)])
    cells[rng.random(cells.shape) < 0.2] = np.nan
    cells[rng.random(cells.shape) < 0.1] = ABSENT
    models = panel.Panel.fit(cells, np.array([True, False, True]), 3, seed=0, n_jobs=None)
    filled = models.prepare(cells)[0]
    hint, category, number = models._features(0, cells, filled).T
    likeliest = np.where(np.isnan(cells[1]), models.design.decode(filled)[1], cells[1])
    assert np.array_equal(hint, np.rint(filled[:, 0] * panel.STEPS))
    for found, expected, column in [
        (category, likeliest + 1, cells[1]),
        (number, np.rint(filled[:, -1] * panel.STEPS), cells[2]),
    ]:
        applies = column != ABSENT
        assert np.array_equal(found[applies], expected[applies])
        assert found[~applies].max() < found[applies].min()


def test_the_forest_finds_what_no_line_can():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (800, 2)), columns=["a", "b"])
    X["product"], X["side"] = X.a * X.b, np.where(abs(X.a) < 0.5, "in", "out")
    hidden = rng.random(800) < 0.2
    filled = ForestImputer(random_state=0).fit_transform(
        hiding(hiding(X, "product", hidden), "side", hidden)
    )
    assert (filled["product"] - X["product"])[hidden].std() < 0.4 * X["product"].std()
    assert (filled.side == X.side)[hidden].mean() > 0.95


@pytest.mark.parametrize(
    "imputer",
    [
        KNNImputer(0),
        KNNImputer(2.5),
        TreeImputer(n_bins=1),
        EMImputer(-1),
        ChainedImputer(0),
        RegressionImputer(max_iter=0),
        ForestImputer(0),
        ForestImputer(n_jobs=0),
        KNNImputer(n_jobs="all"),
    ],
)
def test_a_bad_parameter_is_named(imputer):
    with pytest.raises(InputError, match="must be a"):
        imputer.fit([[1.0], [np.nan]])


def test_no_kernel_is_compiled_twice():
    for X in datasets.load("labor").X, np.asfortranarray([[1, 2], [np.nan, 3], [4, 5]]):
        for name in "knn", "closest-fit", "forest":
            make_imputer(name).fit(X).transform(X[1:])
    for module in search, normals, extra_trees, panel:
        for name, function in vars(module).items():
            assert not is_jitted(function) or len(function.signatures) <= 1, name


def test_em_gives_the_same_in_blocks_of_rows(monkeypatch):
    X, hidden = related_pair(50)
    X = hiding(X, "y", hidden)
    whole = EMImputer().fit_transform(X)
    monkeypatch.setattr("incomplete.imputation.engine.CELLS_AT_ONCE", 15)
    assert np.allclose(EMImputer().fit_transform(X), whole)
