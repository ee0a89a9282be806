import numpy as np
import pandas as pd
import pytest

from incomplete import Gap, InputError, profile
from incomplete.experiments import ampute

MECHANISMS = ["mcar", "mar", "mnar", "block"]


def numbers(n_rows=2000, n_columns=4):
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return pd.DataFrame(values).add_prefix("c")


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_half_of_a_mixed_table_is_twenty_cells(mechanism):
    X = numbers(10, 2).assign(t=list("ababababab"), k=pd.Categorical(list("uuvvwwuuvv")))
    X.index = [3] * 10
    before = X.copy()
    amputed = ampute(X, 0.5, mechanism, random_state=0)
    assert amputed.isna().sum().sum() == 20
    assert amputed.attrs["amputation"]["rate"] == 0.5
    pd.testing.assert_frame_equal(amputed, X.mask(amputed.isna().to_numpy()))
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_frame_equal(amputed, ampute(X, 0.5, mechanism, random_state=0))


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_the_rate_is_of_the_known_cells_and_old_gaps_keep_their_kind(mechanism):
    X = numbers(20, 3).assign(g=[Gap.NOT_APPLICABLE, Gap.LOST] * 10, empty=np.nan)
    amputed = ampute(X, 0.25, mechanism, random_state=1)
    assert amputed.iloc[:, :3].isna().sum().sum() == 15
    assert amputed["g"].tolist() == X["g"].tolist()


def test_integers_and_booleans_stay_exact():
    X = pd.DataFrame({"n": 2**60 + np.arange(20), "b": [True, False] * 10})
    amputed = ampute(X, 0.5, random_state=0)
    assert amputed.dtypes.tolist() == ["Int64", "boolean"]
    assert (amputed == X).all(axis=None)


def test_mar_gaps_follow_drivers_that_stay_known():
    X = numbers()
    amputed = ampute(X, 0.3, "mar", random_state=0, drivers=["c1"])
    gaps = amputed.isna()
    assert amputed.attrs["amputation"]["drivers"] == ["c1"]
    assert not gaps["c1"].any()
    assert abs(gaps["c0"].corr(X["c1"])) > 0.4
    assert abs(gaps["c0"].corr(X["c0"])) < 0.1
    assert profile(amputed).little.p_value < 1e-6


def test_mnar_gaps_follow_the_hidden_value_and_mcar_gaps_nothing():
    X = numbers()
    assert ampute(X, 0.3, "mnar", 0).isna().corrwith(X).min() > 0.4
    assert ampute(X, 0.3, "mcar", 0).isna().corrwith(X).abs().max() < 0.1


def test_blocks_copy_the_tables_own_pattern():
    X = numbers(200, 6)
    X.iloc[:10, [1, 4]] = np.nan
    gaps = ampute(X, 0.1, "block", random_state=0).isna()
    assert gaps.any().tolist() == [False, True, False, False, True, False]
    assert (gaps["c1"] != gaps["c4"]).sum() <= 1
    assert ampute(X, 1, "block", random_state=0).isna().all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 20}, "rate must be"),
        ({"mechanism": "random"}, "mechanism must be"),
        ({"mechanism": "mar", "rate": 0.9}, "at most 75%"),
        ({"mechanism": "mar", "drivers": ["c11"]}, "Did you mean 'c1'"),
        ({"drivers": ["c1"]}, "Only the mechanism 'mar'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        ampute(numbers(20), **options)
