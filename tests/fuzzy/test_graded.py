import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from incomplete import DataWarning, Gap, InputError, LimitError
from incomplete.approximation import approximate
from incomplete.approximation.quickreduct import Dependency, quick_reduct
from incomplete.relations import FuzzyCloseness, FuzzySimilarity, Relation
from incomplete.table import encode_labelled
from tests.fuzzy import oracles

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")


class Leaning(Relation):
    """A user's relation, which is not symmetric and not even reflexive at a gap."""

    graded = True

    def relates(self, x, y):
        above = y.number - x.number
        return np.where(x.missing | y.missing, 0.3, np.clip(1 - abs(above) + above / 4, 0, 1))

    def combine(self, first, second):
        return np.minimum(first, second)


def closenesses(t_norms):
    return st.builds(
        FuzzyCloseness,
        st.sampled_from(["triangle", "range", "gaussian"]),
        st.sampled_from(t_norms),
        st.sampled_from(["expected", "match", "differ"]),
    )


others = st.sampled_from([FuzzySimilarity(), FuzzySimilarity("observed"), Leaning()])
seeds, kinds = st.integers(0, 10**6), st.text("nw", min_size=1, max_size=4)


@pytest.mark.parametrize(
    ("aggregation", "owa"),
    [("min", None), ("product", None), *((None, w) for w in oracles.WEIGHTS)],
)
@given(
    seeds,
    st.integers(1, 90),
    kinds,
    closenesses(list(oracles.T_NORMS)) | others,
    st.sampled_from(list(oracles.IMPLICATORS)),
    st.integers(1, 6),
)
def test_approximations_agree_with_the_definition(
    aggregation, owa, seed, n_rows, kinds, relation, implicator, k
):
    rows, y = oracles.random_rows(seed, n_rows, kinds, [None, None, Gap.NOT_APPLICABLE])
    X = oracles.frame(rows)
    options = {"owa": owa, "n_neighbors": k} if owa else {"aggregation": aggregation}
    found = approximate(X, y, relation, implicator=implicator, **options)
    matrix = relation.matrix(X).to_numpy().tolist()
    lower, upper = oracles.approximations(matrix, y, implicator, aggregation, owa, k)
    concepts = np.equal.outer(y, sorted(set(y)))
    if owa:  # which alone could break lower <= concept <= upper
        lower, upper = np.minimum(lower, concepts), np.maximum(upper, concepts)
    np.testing.assert_allclose(found.lower, lower, atol=1e-12)
    np.testing.assert_allclose(found.upper, upper, atol=1e-12)
    assert ((found.lower <= concepts) & (concepts <= found.upper)).all(axis=None)


@pytest.mark.parametrize("relation", [FuzzyCloseness("range", "mean"), FuzzyCloseness(), Leaning()])
def test_a_long_table_gives_what_its_matrix_gives_in_any_row_order(relation):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 3)) * 9).mask(rng.random((1500, 3)) < 0.05)
    y = (rng.random(1500) < 0.2).astype(int)
    matrix = relation.matrix(X).to_numpy()
    order = rng.permutation(1500)
    found = approximate(X.iloc[order], y[order], relation, owa="linear", n_neighbors=3)
    for label in (0, 1):
        expected = np.sort(matrix[:, y == label])[:, -3:] @ [1 / 6, 2 / 6, 3 / 6]
        expected[y == label] = 1
        np.testing.assert_allclose(found.upper[label].sort_index(), expected)
        np.testing.assert_allclose(1 - found.lower[1 - label].sort_index(), expected)


@pytest.mark.parametrize("gaps", ["expected", "match", "differ"])
@pytest.mark.parametrize("n_columns", [1, 6, 40])
def test_skewed_repeated_and_missing_values_in_a_deep_tree(gaps, n_columns):
    rng = np.random.default_rng(n_columns)
    X = pd.DataFrame(rng.lognormal(0, 3, (1800, n_columns)).round(1))
    X[list(X)[1::5]] = X[list(X)[1::5]].clip(0, 0.2).astype(str)
    X, y = X.mask(rng.random(X.shape) < 0.3), (rng.random(1800) < 0.1).astype(int)
    relation = FuzzyCloseness("range", "mean", gaps)
    closest = np.sort(relation.matrix(X).to_numpy()[y == 1][:, y == 0])[:, -3:]
    found = approximate(X, y, relation, owa="linear", n_neighbors=3)
    np.testing.assert_allclose(found.upper[0][y == 1], closest @ [1 / 6, 2 / 6, 3 / 6])


def test_the_mean_of_ranges_is_the_city_block_distance():
    rng = np.random.default_rng(1)
    X, y = rng.random((2500, 5)), rng.integers(2, size=2500)
    scaled = X / np.ptp(X, axis=0)
    nearest = cdist(scaled[y == 0], scaled[y == 1], "cityblock").min(axis=1) / 5
    found = approximate(X, y, FuzzyCloseness("range", "mean"))
    np.testing.assert_allclose(found.lower[0][y == 0], nearest)


@pytest.mark.parametrize("relation", [FuzzyCloseness(), Leaning()])
def test_memory_stays_far_below_a_matrix(relation):
    X, y = np.linspace(0, 1, 4000)[:, None], np.arange(4000) % 2
    approximate(X[:1100], y[:1100], relation, aggregation="min")  # compiles
    tracemalloc.start()
    approximate(X, y, relation, aggregation="min")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 2


def test_valued_approximations_of_the_twelve_rows():
    found = approximate(*oracles.twelve_rows(), FuzzySimilarity())
    lower = [0.984375, 0, 0, 0.995121, 0, 0, 0.93292594, 0, 0, 0.99780416, 0, 0.73539734]
    upper = [1, 1, 1, 1, 0.02042776, 0, 1, 0.004879, 0.296875, 1, 0.0216233, 1]
    np.testing.assert_allclose(found.lower.Phi, lower, atol=1e-8)
    np.testing.assert_allclose(found.upper.Phi, upper, atol=1e-8)
    np.testing.assert_allclose(1 - found.upper.Psi, lower, atol=1e-8)
    np.testing.assert_allclose(1 - found.lower.Psi, upper, atol=1e-8)


@pytest.mark.parametrize(
    ("columns", "dependency"),
    [
        ("a", 0.1002006),
        ("b", 0.35972154),
        ("c", 0.40778808),
        ("ac", 0.5501003),
        *((each, 1) for each in ("ab", "bc", "abc")),
    ],
)
def test_dependencies_of_the_six_rows(columns, dependency):
    X, y = oracles.six_rows()
    assert approximate(X[list(columns)], y, FuzzyCloseness()).quality == pytest.approx(dependency)


@pytest.mark.parametrize(
    ("column", "dependency"), [("a", 0.10976426), ("b", 0.3940552), ("c", 0.42137842)]
)
def test_the_six_rows_with_the_population_deviation(column, dependency):
    class Population(Relation):
        graded, aggregation = True, "min"

        def relates(self, x, y):
            deviation = x.attribute.numbers[x.column].std()
            return np.nan_to_num(np.maximum(0, 1 - abs(x.number - y.number) / deviation))

    X, y = oracles.six_rows()
    assert approximate(X[[column]], y, Population()).quality == pytest.approx(dependency)


def test_positive_region_and_quickreduct_of_the_six_rows():
    X, y = oracles.six_rows()
    region = approximate(X[["a"]], y, "fuzzy-closeness").positive_region
    np.testing.assert_allclose(region, [0, 0, 0.30060181, 0.30060181, 0, 0], atol=1e-8)
    assert quick_reduct(*encode_labelled(X, y), FuzzyCloseness()) == [2, 1]
    assert quick_reduct(*encode_labelled(X, y), FuzzyCloseness(), share=0.4) == [2]


@given(seeds, st.integers(1, 70), kinds, closenesses(["lukasiewicz", "min", "product"]) | others)
def test_a_quick_reduct_keeps_the_quality_and_is_minimal(seed, n_rows, kinds, relation):
    rows, y = oracles.random_rows(seed, n_rows, kinds)
    X = oracles.frame(rows)

    def quality(columns):
        if not columns:
            return float(len(set(y)) == 1)
        return approximate(X.iloc[:, list(columns)], y, relation).quality

    reduct = quick_reduct(*encode_labelled(X, y), relation)
    full = quality(range(len(kinds)))
    assert Dependency(*encode_labelled(X, y), relation)(reduct) == pytest.approx(full, abs=1e-11)
    assert quality(reduct) == pytest.approx(full, abs=1e-11)
    for smaller in combinations(reduct, len(reduct) - 1) if reduct else ():
        assert quality(smaller) < full - 1e-13


def test_quickreduct_solves_parity_and_drops_what_it_took_on_the_way():
    X = pd.DataFrame([[0, n & 1, n >> 1] for n in range(4)])
    assert quick_reduct(*encode_labelled(X, X[1] ^ X[2]), FuzzyCloseness()) == [1, 2]


def test_the_mean_has_no_reducts():
    with pytest.raises(InputError, match="no reducts"):
        quick_reduct(*encode_labelled(*oracles.six_rows()), FuzzyCloseness(t_norm="mean"))


def test_a_blank_row_empties_a_lower_approximation_only_if_gaps_match():
    X, y = pd.DataFrame({"a": [0, 9, None]}), ["low", "high", "high"]
    with pytest.warns(DataWarning, match="nothing is known in 1 row"):
        approximate(X, y, FuzzyCloseness(gaps="match"))
    assert approximate(X, y, FuzzyCloseness()).lower.low.tolist() == [0.5, 0, 0]


@pytest.mark.parametrize(
    ("relation", "options", "message"),
    [
        ("fuzzy-closeness", {"implicator": "zadeh"}, "implicator must be"),
        ("fuzzy-closeness", {"aggregation": "max"}, "aggregation must be"),
        ("fuzzy-closeness", {"owa": "square"}, "owa must be"),
        ("fuzzy-closeness", {"owa": "linear", "n_neighbors": 0}, "n_neighbors must be"),
        ("fuzzy-closeness", {"owa": "linear", "aggregation": "product"}, "cannot go with"),
        ("fuzzy-closeness", {"n_neighbors": 5}, "needs owa"),
        ("tolerance", {"owa": "linear"}, "for graded relations"),
    ],
)
def test_bad_options(relation, options, message):
    with pytest.raises(InputError, match=message):
        approximate(*oracles.six_rows(), relation, **options)


def test_too_many_neighbours_are_refused_before_memory_is_taken():
    X = np.arange(20_000.0)[:, None]
    with pytest.raises(LimitError, match="n_neighbors"):
        approximate(X, X[:, 0] % 2, FuzzyCloseness(), owa="linear", n_neighbors=10**9)
