"""The keywords that span all kinds of value: `type`, `nullable`, `enum` and `const`."""

from typing import Any

from guided.schema.algebra import arrays, numbers, objects, strings
from guided.schema.algebra.arrays import ARRAYS, Arrays
from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.literals import BOOLEANS, NULL, Literals
from guided.schema.algebra.numbers import INTEGERS, NUMBERS
from guided.schema.algebra.objects import OBJECTS, Members, Mentions, Objects
from guided.schema.algebra.strings import STRINGS
from guided.schema.algebra.terms import ANYTHING, NOTHING, Atom, Shape, Term
from guided.schema.algebra.values import Kind, kind_of

EVERY_SHAPE: tuple[Shape, ...] = (OBJECTS, ARRAYS, STRINGS, NUMBERS, BOOLEANS, NULL)

_TYPES: dict[str, Shape] = {shape.kind: shape for shape in EVERY_SHAPE} | {"integer": INTEGERS}
TYPE_TERMS = {name: Atom((shape,)) for name, shape in _TYPES.items()}

_FAMILIES = (
    (OBJECTS, objects.KEYWORDS, objects.read),
    (ARRAYS, arrays.KEYWORDS, arrays.read),
    (STRINGS, strings.KEYWORDS, strings.read),
    (NUMBERS, numbers.KEYWORDS, numbers.read),
)


def read_shapes(keywords: Keywords) -> Term:
    """The term for `type` and for the keywords that each bind one kind."""
    shapes = {shape.kind: shape for shape in _types(keywords)}
    is_bound = "type" in keywords.given
    for whole, family, read in _FAMILIES:
        if not family.isdisjoint(keywords.given):
            is_bound = True
            shape: Shape | None = read(keywords)
            if (typed := shapes.pop(whole.kind, None)) and shape:
                shape = shape if typed is whole else typed.intersect(shape)
                shapes.update({whole.kind: shape} if shape else {})
    return Atom(tuple(shapes.values())) if is_bound else ANYTHING


def only_binding(shape: Shape) -> Term:
    """The values of `shape`, and all those of other kinds."""
    return Atom(tuple(shape if whole.kind == shape.kind else whole for whole in EVERY_SHAPE))


def read_values(keywords: Keywords, keyword: str) -> Term:
    """The term for `enum` or `const`."""
    values = keywords.typed("enum", list, "a list") if keyword == "enum" else [keywords.given["const"]]

    def term_of(values: list[Any]) -> Term:
        scalars: dict[Kind, list[Any]] = {}
        shapes: list[Shape] = []
        for value in values:
            if isinstance(value, list):
                shapes.append(
                    Arrays(tuple(term_of([item]) for item in value), ANYTHING, len(value), len(value))
                )
            elif isinstance(value, dict):
                shapes.append(_just({name: term_of([member]) for name, member in value.items()}))
            elif kind := kind_of(value):
                scalars.setdefault(kind, []).append(
                    keywords.in_range(keyword, value) if kind == "number" else value
                )
        return Atom((*(Literals.of(kind, found) for kind, found in scalars.items()), *shapes))

    return term_of(values)


def _just(members: dict[str, Term]) -> Objects:
    no_others = (Members(ANYTHING, NOTHING),)
    return Objects(members, frozenset(members), no_others, mentions=Mentions(declared=tuple(members)))


def _types(keywords: Keywords) -> list[Shape]:
    if "type" not in keywords.given:
        return list(EVERY_SHAPE)
    given = keywords.given["type"]
    names = list(given) if isinstance(given, list) else [given]
    if not all(isinstance(name, str) and name in _TYPES for name in names):
        raise keywords.malformed("type", f"one of {', '.join(_TYPES)}, or a list of them")
    if keywords.given.get("nullable") is True:
        names.append("null")
    return [_TYPES[name] for name in names if not (name == "integer" and "number" in names)]
