import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from incomplete import DataWarning, Gap, InputError, datasets
from incomplete.regions.families import STAIRCASE, heaviest_region
from incomplete.ruleset import InRegion
from incomplete.ruleset.region import as_mask
from incomplete.trees import RegionTreeClassifier, RegionTreeRegressor
from tests.contract import check_contract
from tests.regions.enumeration import regions

FAMILIES = ["cut", "rectangle", "staircase", "x_monotone", "rectilinear_convex"]
LATTICE = pd.DataFrame([(a, b) for a in range(4) for b in range(4)] * 20, columns=["a", "b"])
SHAPES = {  # [a][b]
    "rectangle": [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]],
    "staircase": [[0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 1], [1, 1, 1, 1]],
    "x_monotone": [[1, 0, 0, 1], [1, 0, 0, 1], [1, 1, 1, 1], [0, 1, 1, 0]],
    "rectilinear_convex": [[0, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 0]],
}


def painted(shape):
    return np.array(SHAPES[shape])[LATTICE.a, LATTICE.b]


@pytest.mark.parametrize("model", [RegionTreeClassifier(), RegionTreeRegressor()])
def test_contract(model):
    check_contract(model)


@given(arrays(int, (4, 4), elements=st.integers(-9, 9), fill=st.nothing()))
def test_staircases_match_enumeration(gains):
    def is_staircase(mask):
        turns = (mask, mask[::-1], mask[:, ::-1], mask[::-1, ::-1])
        return any((m[:-1] >= m[1:]).all() and (m[:, :-1] >= m[:, 1:]).all() for m in turns)

    mask = as_mask(heaviest_region(gains.astype(float), STAIRCASE), 4)
    candidates = regions(4, 4, "rectilinear_convex")
    better = candidates[(candidates * gains).sum(axis=(1, 2)) > gains[mask].sum()]
    assert is_staircase(mask)
    assert not any(map(is_staircase, better))


@pytest.mark.parametrize("estimator", [RegionTreeClassifier, RegionTreeRegressor])
@pytest.mark.parametrize("family", SHAPES)
def test_a_shape_of_the_family_takes_one_test(estimator, family):
    X = LATTICE.assign(noise=np.random.default_rng(0).random(len(LATTICE)))
    model = estimator(family).fit(X, painted(family))
    assert model.get_n_leaves() == 2
    assert (model.predict(X) == painted(family)).all()
    cuts = estimator("cut").fit(X, painted(family))
    assert cuts.get_n_leaves() > 4
    assert not any(isinstance(each, InRegion) for each in cuts.rules_.conditions)


@pytest.mark.parametrize("estimator", [RegionTreeClassifier, RegionTreeRegressor])
@pytest.mark.parametrize("family", FAMILIES)
def test_noise_is_pruned_away(estimator, family):
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 4)), rng.integers(0, 2, 300)
    assert estimator(family).fit(X, y).get_n_leaves() == 1
    assert estimator(family, prune=False, max_depth=3).fit(X, y).get_depth() == 3


def test_a_gap_divides_a_row_unless_the_other_cell_settles_it():
    model = RegionTreeClassifier().fit(LATTICE, painted("rectangle"))
    new = pd.DataFrame({"a": [None, None, None], "b": [1, 0, None]})
    assert model.predict_proba(new)[:, 1].tolist() == [0.25, 0, 0.25]


def test_training_rows_with_gaps_are_divided_and_none_is_lost():
    y = painted("staircase")
    X = LATTICE.mask(np.random.default_rng(0).random(LATTICE.shape) < 0.15)
    model = RegionTreeClassifier().fit(X, y)
    assert model.rules_.measures.weight.sum() == pytest.approx(len(X))
    assert (model.predict(LATTICE) == y).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_rules_agree_with_predictions(family):
    data = datasets.load("breast-w")
    model = RegionTreeClassifier(family).fit(data.X, data.y)
    complete = data.X.dropna()
    matches = model.rules_.matches(complete).to_numpy()
    concluded = np.array([rule.conclusion[0].values[0] for rule in model.rules_])
    assert (matches.sum(axis=1) == 1).all()
    assert (concluded[matches.argmax(axis=1)] == model.predict(complete)).all()


def test_categories_take_part_in_regions():
    X = LATTICE.assign(a=np.array(["w", "z", "x", "y"])[LATTICE.a])
    model = RegionTreeClassifier().fit(X, painted("staircase"))
    assert (model.get_n_leaves(), model.score(X, painted("staircase"))) == (2, 1)
    assert model.predict_proba(pd.DataFrame({"a": ["unseen"], "b": [0]}))[0, 1] == 10 / 16


@pytest.mark.parametrize("values", [[1, 1], [1, 2], ["u", "u"], ["u", "v"]])
def test_not_applicable_cells_have_their_own_branch(values):
    X = pd.DataFrame({"a": [*values, Gap.NOT_APPLICABLE] * 20, "b": range(60)})
    y = [*map(str, values), "none"] * 20
    assert RegionTreeClassifier().fit(X, y).predict(X).tolist() == y


def test_dates_and_ordered_categories():
    grades = pd.Categorical.from_codes(LATTICE.b, ["d", "a", "c", "b"], ordered=True)
    X = pd.DataFrame({"day": pd.to_datetime(LATTICE.a, unit="D"), "grade": grades})
    for family in ("cut", "staircase"):
        assert (
            RegionTreeClassifier(family).fit(X, painted("staircase")).score(X, painted("staircase"))
            == 1
        )


@pytest.mark.parametrize(
    ("estimator", "highest"), [(RegionTreeClassifier, 0), (RegionTreeRegressor, 2)]
)
@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_does_not_turn_a_region_inside_out(estimator, highest, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(600, 3)))
    y = (X[0] * X[1] + X[1] + X[2]).round().clip(-1, highest)
    X = X.mask(rng.random(X.shape) < 0.2)
    forwards, backwards = (estimator().fit(X[::step], y[::step]).tree_ for step in (1, -1))
    assert forwards.conditions == backwards.conditions


def test_three_classes():
    y = painted("rectangle") + 2 * (LATTICE.a == 0)
    model = RegionTreeClassifier(max_pairs=None).fit(LATTICE, y)
    assert (model.get_n_leaves(), model.score(LATTICE, y)) == (3, 1)


def test_one_class_and_a_column_with_nothing_known():
    with pytest.warns(DataWarning, match="'b'"):
        model = RegionTreeClassifier().fit(pd.DataFrame({"a": [1, 2], "b": None}), ["no", "no"])
    assert model.predict_proba(pd.DataFrame({"a": [None], "b": [3]})).tolist() == [[1]]


def test_a_row_with_every_cell_missing_gets_the_class_shares():
    data = datasets.load("vote")
    model = RegionTreeClassifier().fit(data.X, data.y)
    shares = model.predict_proba(data.X[data.X.isna().all(axis=1)])[0]
    assert shares == pytest.approx(data.y.value_counts(normalize=True)[model.classes_])


def test_the_targets_scale_does_not_matter():
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(0, 0.05, 400)
    plain, scaled = (RegionTreeRegressor().fit(X, each).predict(X) for each in (y, y * 1e-9 + 1e-3))
    assert (scaled - 1e-3) * 1e9 == pytest.approx(plain, abs=1e-6)


def test_bad_input():
    with pytest.raises(InputError, match="family must be"):
        RegionTreeClassifier("circle").fit(LATTICE, LATTICE.a)
    with pytest.raises(InputError, match="must hold numbers"):
        RegionTreeRegressor().fit([[1], [2]], ["a", "b"])
