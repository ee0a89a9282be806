"""Multiple imputation as a treatment, with one set of imputers for all the learners of a fold."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sklearn.base import BaseEstimator, is_classifier

from incomplete.ensembles import MultipleImputationClassifier
from incomplete.experiments.treatments import Split, Treatment, first_line
from incomplete.imputation import ChainedImputer
from incomplete.imputation.foreign import reads_tables
from incomplete.table.estimator import with_seed


@dataclass(frozen=True, eq=False)
class ImputeSeveralTimes(Treatment):
    """Each learner in turn is the estimator of the ensemble."""

    ensemble: MultipleImputationClassifier
    effort = 4

    def suits(self, learner: Any) -> bool:
        return bool(is_classifier(learner))

    def apply(self, split: Split, seed: int) -> Split:
        ensemble = with_seed(self.ensemble, seed)
        imputer = ChainedImputer() if ensemble.imputer is None else ensemble.imputer
        return replace(split, ensemble=ensemble.set_params(imputer=_FittedOnce(imputer, _Fits())))

    def about(self) -> str:
        return first_line(self.ensemble)

    def __repr__(self) -> str:
        return repr(self.ensemble)


class _Fits(dict[str, Any]):
    """One fold's fitted imputers and completed tables, which all clones share."""

    def __sklearn_clone__(self) -> Self:
        return self


class _FittedOnce(BaseEstimator):
    """An imputer that is not fitted again for a seed that it has already had."""

    def __init__(self, imputer: Any, fits: _Fits) -> None:
        self.imputer = imputer
        self.fits = fits

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = reads_tables(self.imputer)
        return tags

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        settings = self.imputer.get_params()
        seeds = repr([settings[name] for name in settings if name.endswith("random_state")])
        if seeds not in self.fits:
            self.fits[seeds] = self.imputer, self.imputer.fit_transform(X, y)
        self.imputer_, completed = self.fits[seeds]
        return completed.copy()

    def transform(self, X: Any) -> Any:
        return self.imputer_.transform(X)
