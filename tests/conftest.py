import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=3000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def folder_from(variable, contents):
    if variable not in os.environ:
        pytest.skip(f"set {variable} to a folder of {contents}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_folder():
    return folder_from("INCOMPLETE_DATA", "the UCI benchmark tables as ARFF")


@pytest.fixture(scope="session")
def formats_folder():
    return folder_from("INCOMPLETE_FORMATS", "files written by other tools")


@pytest.fixture(scope="session")
def j48_folder():
    return folder_from("INCOMPLETE_J48", "Weka's J48 trees for the benchmark tables")
