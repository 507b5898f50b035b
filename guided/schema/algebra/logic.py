"""The keywords that combine schemas: `anyOf`, `oneOf`, `not`, `if`, and dependencies."""

from collections.abc import Iterator

from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.kinds import only_binding
from guided.schema.algebra.objects import Objects, with_keys
from guided.schema.algebra.terms import NOTHING, Atom, OneOf, Term, all_of, any_of, negate

DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")
KEYWORDS = frozenset({"anyOf", "oneOf", "not", "if", *DEPENDENCIES})


def read(keywords: Keywords) -> Iterator[Term]:
    given = keywords.given
    if "anyOf" in given:
        yield any_of(keywords.schema_list("anyOf"), keywords.pointer("anyOf"))
    if "oneOf" in given:
        yield OneOf(keywords.schema_list("oneOf"), keywords.pointer("oneOf"))
    if "if" in given and ("then" in given or "else" in given):
        condition, origin = keywords.schema("if"), keywords.pointer("if")
        otherwise = all_of(negate(condition, origin), keywords.schema("else"))
        yield any_of([all_of(condition, keywords.schema("then")), otherwise], origin)
    for keyword in DEPENDENCIES:
        for name, consequence in dependencies(keywords, keyword).items():
            absent = only_binding(Objects({name: NOTHING}))
            yield any_of([absent, all_of(has_key(name), consequence)], keywords.pointer(keyword))
    if "not" in given:
        yield negate(keywords.schema("not"), keywords.pointer("not"))


def has_key(name: str) -> Term:
    return Atom((with_keys([name]),))


def dependencies(keywords: Keywords, keyword: str) -> dict[str, Term]:
    """For each key, what must hold of an object that has it."""
    return {
        name: Atom((with_keys(keywords.names(keyword, value)),))
        if isinstance(value, list) or keyword == "dependentRequired"
        else keywords.schema(keyword, name)
        for name, value in (keywords.typed(keyword, dict, "an object") or {}).items()
    }
