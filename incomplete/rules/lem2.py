"""LEM2, and MLEM2 on numeric columns."""

from functools import partial

from incomplete.relations import Relation
from incomplete.rules.blocks import Blocks
from incomplete.rules.covering import CoveringModel, Search
from incomplete.rules.lem2_search import LEM2Search


class LEM2Classifier(CoveringModel):
    """A minimal set of minimal rules that covers an approximation of each class.

    A rule grows by the condition that keeps the most rows still to be covered, until it matches
    no row outside the approximation. Numeric and ordinal columns give conditions `a < c` and
    `a >= c` (MLEM2). The rules fit the training rows exactly, so noisy tables give many of them;
    `RuleClassifier` gives few.

    Parameters
    ----------
    relation : a crisp Relation, or its name
        What a gap means, in learning and in prediction. Under the default, a gap passes no
        condition; under tolerance it passes all.
    rules : "auto", "certain", "possible" or a number
        Which concept approximation to cover: the lower one, the upper one, or the probabilistic
        one with that alpha. "auto" gives certain rules, but for a class with under half of its
        rows certain it takes alpha = 0.5; and a rule that matches under 8 rows and under 4% of its
        class votes only in part. `rules_.notes` says so. The other settings do neither.
    specificity : bool
        Whether a rule's vote is multiplied by its number of conditions.
    sharpness : number of at least 1
        Where no rule matches, each votes by the share of its conditions that hold, to this power.
        LERS has 1, which lets many distant rules outvote a near miss.

    Attributes
    ----------
    rules_ : RuleSet
        The strongest rule first. `strength` and `matched` count rows under the relation.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", None], "wind": [5, 30, 10, 40]})
    >>> model = LEM2Classifier().fit(X, ["sail", "stay", "stay", "stay"])
    >>> for rule in model.rules_:
    ...     print(rule)
    IF wind >= 7.5 THEN class = stay
    IF wind < 7.5 THEN class = sail

    Grzymala-Busse (1992), LERS; (2002), MLEM2. A rule here tests one value of a column, or an
    interval that holds a value; at a dead end it takes the values of a row that is certain.
    """

    def __init__(
        self,
        relation: Relation | str = "similarity",
        rules: str | float = "auto",
        specificity: bool = True,
        sharpness: float = 4,
    ):
        self.relation = relation
        self.rules = rules
        self.specificity = specificity
        self.sharpness = sharpness

    def _search(self, blocks: Blocks) -> Search:
        return partial(LEM2Search, blocks)
