"""Numeric columns as memberships in fuzzy terms."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableEstimator
from incomplete.table.target import encode_labelled
from incomplete.table.terms import Term, TermChoice, terms_of


class Fuzzifier(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replace each numeric column by its memberships: `age is low`, `age is medium`, ...

    A missing cell belongs to every term by 1/2, and a not-applicable one to none. Other columns
    pass through, and so does a constant one, which has no terms.

    Parameters
    ----------
    terms : {"quantile", "cmeans", "mdl"} or dict
        Terms peak at the medians of bins of equal frequency, or at the centres of fuzzy c-means,
        or cross at up to six MDL cuts, which need `y`; with no such cut, quantiles are used. A dict
        gives some columns a method or their own `{term: corners}`.
    n_terms : int
        From 2 to 7. A column with many equal values may get fewer.

    Attributes
    ----------
    terms_ : dict
        The `Term`s of each numeric column.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 35, None]})
    >>> Fuzzifier({"age": {"young": (None, None, 25, 45)}}).fit_transform(X)
       age is young
    0           1.0
    1           0.5
    2           0.5
    """

    terms_: dict[Hashable, tuple[Term, ...]]

    def __init__(self, terms: TermChoice = "quantile", n_terms: int = 3) -> None:
        self.terms = terms
        self.n_terms = n_terms

    def fit(self, X: Any, y: Any = None) -> Self:
        methods = self.terms.values() if isinstance(self.terms, Mapping) else [self.terms]
        if "mdl" in methods:
            table, target = encode_labelled(X, y)
            self.terms_ = terms_of(self._remember(X, table), self.terms, self.n_terms, target.codes)
        else:
            self.terms_ = terms_of(self._encode_training(X), self.terms, self.n_terms)
        return self

    def transform(self, X: Any) -> Any:
        frame = self._new_frame(X)
        columns: list[Any] = []
        for trained, (_, cells) in zip(self.attributes_, frame.items(), strict=True):
            if terms := self.terms_.get(trained.name):
                column = encode_column(trained.name, cells, trained)
                columns += [term.degrees(*column) for term in terms]
            else:
                columns.append(cells.array)
        result = pd.DataFrame(dict(enumerate(columns)), index=frame.index)
        result.columns = pd.Index(self.get_feature_names_out())
        return result if isinstance(X, pd.DataFrame) else result.to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        names = super().get_feature_names_out(input_features)
        words = []
        for name, attribute in zip(names, self.attributes_, strict=True):
            label = attribute.name if input_features is None else name
            terms = self.terms_.get(attribute.name, ())
            words += [f"{label} is {term.name}" for term in terms] or [str(label)]
        return np.array(words, object)
