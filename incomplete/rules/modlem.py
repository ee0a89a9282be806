"""MODLEM."""

from functools import partial

from incomplete.errors import check_choice
from incomplete.relations import Relation
from incomplete.rules.blocks import Blocks
from incomplete.rules.covering import CoveringModel, Search
from incomplete.rules.modlem_counts import RowCounter
from incomplete.rules.modlem_search import MODLEMSearch


class MODLEMClassifier(CoveringModel):
    """LEM2's covering, with each condition chosen by how well it separates the rows in play.

    Conditions are `a < c` and `a >= c`, with c between neighbouring values of those rows, and
    `a in {...}`, grown from the best value while another improves the score.

    Parameters
    ----------
    criterion : "entropy" or "laplace"
        The entropy of the split, or (positives + 1) / (rows + classes) among the rows kept.
    relation, rules, specificity, sharpness
        As in `LEM2Classifier`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "haze", "rain", "rain"], "wind": [5, 30, 10, None]})
    >>> print(MODLEMClassifier().fit(X, ["sail", "sail", "stay", "stay"]).rules_[0])
    IF sky in {sun, haze} THEN class = sail

    Stefanowski (1998), On rough set based approaches to induction of decision rules. A gap is in
    the blocks that the relation gives it, and is never counted as a large number.
    """

    def __init__(
        self,
        relation: Relation | str = "similarity",
        rules: str | float = "auto",
        criterion: str = "entropy",
        specificity: bool = True,
        sharpness: float = 4,
    ):
        self.relation = relation
        self.rules = rules
        self.criterion = criterion
        self.specificity = specificity
        self.sharpness = sharpness

    def _search(self, blocks: Blocks) -> Search:
        check_choice("criterion", self.criterion, ["entropy", "laplace"])
        n_classes = len(self.classes_) if self.criterion == "laplace" else 0
        return partial(MODLEMSearch, blocks, RowCounter(blocks), n_classes)
