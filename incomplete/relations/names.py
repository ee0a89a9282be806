"""The one place where a relation is found by name."""

from collections.abc import Callable
from functools import partial

from incomplete.errors import InputError, unknown_name
from incomplete.relations.base import Relation
from incomplete.relations.characteristic import Characteristic
from incomplete.relations.fuzzy_closeness import FuzzyCloseness
from incomplete.relations.fuzzy_similarity import FuzzySimilarity
from incomplete.relations.indiscernibility import Indiscernibility
from incomplete.relations.similarity import Similarity
from incomplete.relations.tolerance import LimitedTolerance, Tolerance
from incomplete.table import Gap

RELATIONS: dict[str, Callable[[], Relation]] = {
    "indiscernibility": Indiscernibility,
    "tolerance": Tolerance,
    "limited-tolerance": LimitedTolerance,
    "similarity": Similarity,
    "characteristic": Characteristic,
    "attribute-concept": partial(Characteristic, Gap.ATTRIBUTE_CONCEPT),
    "fuzzy-similarity": FuzzySimilarity,
    "fuzzy-closeness": FuzzyCloseness,
}


def as_relation(relation: Relation | str) -> Relation:
    """A relation, given itself or its name."""
    if isinstance(relation, Relation):
        return relation
    if not isinstance(relation, str):
        raise InputError(f"Give a relation such as Tolerance(), or its name, not {relation!r}.")
    name = relation.casefold().replace("_", "-")
    if name not in RELATIONS:
        raise unknown_name("relation", relation, RELATIONS)
    return RELATIONS[name]()


def as_crisp(relation: Relation | str, purpose: str) -> Relation:
    relation = as_relation(relation)
    if relation.graded:
        raise InputError(f"{purpose} needs a crisp relation, and {relation!r} is graded.")
    return relation
