import pytest

from incomplete import InputError, datasets, read_table

TABLES = {
    "vote": (435, 16, 2, 392, "Schlimmer"),
    "soybean": (683, 35, 19, 2337, "Michalski"),
    "labor": (57, 16, 2, 326, "Matwin"),
    "breast-w": (699, 9, 2, 16, "Wolberg"),
    "zoo": (101, 16, 7, 0, "Forsyth"),
}


@pytest.mark.parametrize("name", datasets.NAMES)
def test_shape_and_credit(name):
    data = datasets.load(name, drop_identifiers=True)
    *counts, credit = TABLES[name]
    assert [*data.X.shape, data.y.nunique(), data.X.isna().sum().sum()] == counts
    assert credit in data.notes[-1]


@pytest.mark.parametrize("name", datasets.NAMES)
def test_agreement_with_the_benchmark_copy(data_folder, name):
    ours, theirs = datasets.load(name), read_table(data_folder / f"{name}.arff")
    assert ours.X.reset_index(drop=True).equals(theirs.X.drop(columns="animal", errors="ignore"))
    assert ours.y.tolist() == theirs.y.tolist()


def test_animals_label_the_rows():
    data = datasets.load("zoo")
    assert (data.X.loc["crab", "legs"], data.y["crab"]) == (4, "invertebrate")


def test_an_unknown_name():
    with pytest.raises(InputError, match="Did you mean 'vote'"):
        datasets.load("votes")
