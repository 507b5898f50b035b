"""Restates a schema of any draft in the keywords of 2020-12, with its references resolved.

One `jsonschema` class then serves every draft, and it has no URI left that it could fetch.
"""

from dataclasses import dataclass
from typing import Any

from guided.schema.algebra.reading import Reader
from guided.schema.drafts import assertions_of
from guided.schema.refs import DynamicScope, Place, Resolver
from guided.schema.values import canonical

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ONE_SCHEMA = {"not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames"} | {
    *("unevaluatedItems", "unevaluatedProperties")
}
_LISTS_OF_SCHEMAS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_MAPS_OF_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}

# Below this many levels a subschema is reached through a Target, where deep recursion is dealt with.
_INLINE_LEVELS = 8

REFUSAL = "false, under"  # jsonschema forgets the path of a value that a plain `false` refuses
CONTAINS_EVALUATES = "contains counts for unevaluatedItems"  # which it does since 2020-12
STRICT_INTEGER = "integer with no point"  # in draft 4, 1.0 is no integer


@dataclass(eq=False, repr=False)
class Target:
    """The value of a `$ref`."""

    schema: Any = True


@dataclass(frozen=True, repr=False)
class Listed:
    """The value of an `enum` or a `const`."""

    values: list[Any]
    keys: frozenset[Any]


def prepare(schema: Any) -> dict[str, Target]:
    """Raises GrammarError for a malformed schema, just as compiling it does."""
    return _Preparer(schema).run()


class _Preparer:
    def __init__(self, schema: Any) -> None:
        self._well_formed = {id(keywords.place.schema) for keywords in Reader(schema).visited}
        self._root = Place.root(schema)
        self._resolver = Resolver(self._root)
        self._targets: dict[tuple[int, DynamicScope], Target] = {}
        self._unprepared: list[tuple[Target, Place, DynamicScope]] = []

    def run(self) -> dict[str, Target]:
        start = self._reference_to(self._root, ())
        while self._unprepared:
            target, place, scope = self._unprepared.pop()
            target.schema = self._subschema(place, scope, 0)
        return start

    def _reference_to(self, place: Place, scope: DynamicScope) -> dict[str, Target]:
        key = (id(place.schema), scope)
        if key not in self._targets:
            self._targets[key] = Target()
            self._unprepared.append((self._targets[key], place, scope))
        return {"$ref": self._targets[key]}

    def _subschema(self, place: Place, scope: DynamicScope, level: int) -> Any:
        if place.schema is False:
            return {REFUSAL: "false"}
        if id(place.schema) not in self._well_formed:  # `true`, or a subschema that can have no effect
            return True
        if level == _INLINE_LEVELS:
            return self._reference_to(place, scope)
        scope = self._resolver.enter(scope, place.resource)

        def read(*path: str | int) -> Any:
            child = place.child(*path)
            return {REFUSAL: path[0]} if child.schema is False else self._subschema(child, scope, level + 1)

        given = assertions_of(place.schema, place.resource.draft)
        prepared: dict[str, Any] = {}
        for keyword, (written, value) in _renamed(given).items():
            if keyword in _ONE_SCHEMA:
                value = read(written)
            elif keyword in _LISTS_OF_SCHEMAS:
                value = [read(written, index) for index in range(len(value))]
            elif keyword in _MAPS_OF_SCHEMAS:
                value = {name: read(written, name) for name in value}
            prepared[keyword] = value
        _restate_values(prepared, place.resource.draft)
        further: list[Any] = [
            self._follow(key, prepared.pop(key), place, scope) for key in _REFERENCES if key in given
        ]
        for name, value in prepared.pop("dependencies", {}).items():
            is_list = isinstance(value, list)
            keyword = "dependentRequired" if is_list else "dependentSchemas"
            further.append({keyword: {name: value if is_list else read("dependencies", name)}})
        if not further:
            return prepared
        if len(further) == 1 and not prepared:
            return further[0]
        return {**prepared, "allOf": [*further, *prepared.get("allOf", ())]}

    def _follow(self, keyword: str, reference: str, origin: Place, scope: DynamicScope) -> dict[str, Target]:
        if keyword == "$ref":
            return self._reference_to(self._resolver.resolve(reference, origin), scope)
        return self._reference_to(self._resolver.resolve_dynamic(reference, origin, scope), scope)


def _renamed(given: dict[str, Any]) -> dict[str, tuple[str, Any]]:
    """For each keyword of 2020-12, the name under which it is written, and its value."""
    keywords = {keyword: (keyword, value) for keyword, value in given.items()}
    rest = keywords.pop("additionalItems", None)
    if isinstance(given.get("items"), list):
        keywords["prefixItems"] = keywords.pop("items")
        if rest:
            keywords["items"] = rest
    return keywords


def _restate_values(prepared: dict[str, Any], draft: int) -> None:
    nullable = prepared.pop("nullable", None) is True
    if "type" in prepared:
        names = prepared["type"] if isinstance(prepared["type"], list) else [prepared["type"]]
        names = [STRICT_INTEGER if name == "integer" and draft == 4 else name for name in names]
        prepared["type"] = [*names, "null"] if nullable else names
    for inclusive, exclusive in _BOUNDS.items():
        if isinstance(prepared.get(exclusive), bool) and prepared.pop(exclusive) and inclusive in prepared:
            prepared[exclusive] = prepared.pop(inclusive)
    if "contains" in prepared and draft >= 2020:
        prepared[CONTAINS_EVALUATES] = True
    if "enum" in prepared:
        prepared["enum"] = _listed(prepared["enum"])
    if "const" in prepared:
        prepared["const"] = _listed([prepared["const"]])


def _listed(values: list[Any]) -> Listed:
    return Listed(values, frozenset(map(canonical, values)))
