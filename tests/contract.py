"""scikit-learn's contract, with the DataFrame checks that `check_estimator` leaves out."""

import warnings

from sklearn.base import clone
from sklearn.utils import estimator_checks as checks

TRANSFORMER_CHECKS = [
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_global_output_transform_pandas,
]


def check_contract(estimator):
    extra = [checks.check_dataframe_column_names_consistency]
    if hasattr(estimator, "transform"):
        extra += TRANSFORMER_CHECKS
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        checks.check_estimator(estimator, on_skip=None)
        for check in extra:
            check(type(estimator).__name__, clone(estimator))
