"""Options that several commands share, and the settings that they stand for."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from incomplete.relations import Relation

RELATION_HELP = (
    "What a gap means: indiscernibility, tolerance, limited-tolerance, similarity, characteristic, "
    "attribute-concept, fuzzy-similarity or fuzzy-closeness."
)
RelationName = Annotated[str, Option("--relation", metavar="NAME", help=RELATION_HELP)]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter of the learner or relation."),
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Another seed makes other random draws.")]
Jobs = Annotated[int, Option("--jobs", "--n-jobs", help="The most cores to use; -1 is all.")]


def relation_with(name: str, settings: list[str] | None) -> Relation:
    from dataclasses import fields, replace

    from incomplete.relations.names import as_relation
    from incomplete.table import Gap

    relation: Any = as_relation(name)
    values = parsed(settings, [f.name for f in fields(relation)])
    if "missing" in values:  # a kind of gap, such as do-not-care
        kind = str(values["missing"]).upper().replace("-", "_")
        values["missing"] = Gap.__members__.get(kind, values["missing"])
    return replace(relation, **values)  # type: ignore[no-any-return]


def parsed(settings: list[str] | None, known: list[str]) -> dict[str, Any]:
    """`NAME=VALUE` pairs. A value is a Python literal, such as 3, True or None, or else text."""
    from ast import literal_eval

    from incomplete.errors import InputError, unknown_name

    values = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}.")
        if name not in known:
            raise (
                unknown_name("parameter", name, known)
                if known
                else InputError("There is nothing to --set.")
            )
        try:
            is_word = text.lower() in ("true", "false", "none")
            values[name] = literal_eval(text.capitalize() if is_word else text)
        except ValueError, SyntaxError, TypeError:
            values[name] = text
    return values
