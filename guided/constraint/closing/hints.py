"""What a schema suggests for the value at one position of a document. It is rough, and never decides."""

import json
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from guided.cache import bounded_cache
from guided.constraint.closing.examples import short_examples
from guided.grammar.json_source import schema_in
from guided.schema.formats import FORMATS
from guided.schema.patterns import pattern_matches
from guided.schema.refs import Place, Resolver
from guided.schema.values import is_number

_CONDITIONAL = ("else", "then", "if", "not")  # under two `not`s a pattern is wanted again
_MOST_PLACES = 200
_SIZE_DEPTH = 8
_HUGE = 1000
_LONGEST_PADDING = 100_000


@bounded_cache()
def root_hints(source: str) -> Hints:
    root = Place.root(schema_in(source))
    return _Document(root).hints([root], is_sought=False)


class Hints:
    """The subschemas that may apply to a value, the smallest branch of each union first.

    `is_sought` says that an array must contain some value like this, so the emptiest may not do.
    """

    def __init__(self, document: _Document, places: list[Place], is_sought: bool) -> None:
        self._document = document
        self._places = places
        self.is_sought = is_sought

    def member(self, key: str) -> Hints:
        places = [found for place in self._places for found in _member_places(place, key)]
        return self._document.hints(places, self.is_sought)

    def item(self, index: int) -> Hints:
        sought = self._children("contains")
        places = [found for place in self._places for found in _item_places(place, index)]
        return self._document.hints(sought + places, self.is_sought or bool(sought))

    @cached_property
    def keys(self) -> Hints:
        """For the keys of an object, as strings."""
        return self._document.hints(self._children("propertyNames"), is_sought=False)

    @cached_property
    def required(self) -> list[str]:
        needed = [names for table in self._dependencies for names in table.values()]
        return _distinct_texts(
            name for names in self._all("required", list) + needed for name in _list(names)
        )

    @cached_property
    def declared(self) -> list[str]:
        return _distinct_texts(name for names in self._all("properties", dict) for name in names)

    @cached_property
    def key_patterns(self) -> list[str]:
        return _distinct_texts(pattern for table in self._all("patternProperties", dict) for pattern in table)

    @cached_property
    def listed(self) -> list[bytes]:
        """The values of `const` and `enum` as JSON, shortest first within each."""
        return [text for place in self._places for text in sorted(_listed(place.schema), key=len)]

    @cached_property
    def patterns(self) -> list[str]:
        formats = [FORMATS[name].certain for name in self._all("format", str) if name in FORMATS]
        return _distinct_texts(self._all("pattern", str) + formats)

    @cached_property
    def examples(self) -> list[str]:
        """Strings for the patterns and for the least lengths."""
        padding = ["a" * int(min(length, _LONGEST_PADDING)) for length in self.numbers("minLength") if length]
        return _distinct_texts([*(text for rule in self.patterns for text in short_examples(rule)), *padding])

    @cached_property
    def usual_count(self) -> float:
        """As many items or members as an array or object may be expected to need."""
        least = max(self.numbers("minItems", "minContains", "minProperties"), default=0)
        return least + len(self.required) + len(self.declared) + sum(map(len, self._tuples))

    @property
    def is_nullable(self) -> bool:
        return any(self._all("nullable", bool))

    def numbers(self, *keywords: str) -> list[float]:
        return [value for keyword in keywords for value in self._all(keyword, object) if is_number(value)]

    @property
    def _tuples(self) -> list[list[Any]]:
        return self._all("prefixItems", list) + self._all("items", list)

    @property
    def _dependencies(self) -> list[dict[str, Any]]:
        return self._all("dependencies", dict) + self._all("dependentRequired", dict)

    def _all(self, keyword: str, kind: type) -> list[Any]:
        found = (place.schema[keyword] for place in self._places if keyword in place.schema)
        return [value for value in found if isinstance(value, kind)]

    def _children(self, keyword: str) -> list[Place]:
        return [place.child(keyword) for place in self._places if keyword in place.schema]


class _Document:
    def __init__(self, root: Place) -> None:
        self._resolver = Resolver(root)
        self._hints: dict[tuple[bool, tuple[str, ...]], Hints] = {}
        self._sizes: dict[tuple[str, int], float] = {}

    def hints(self, places: list[Place], is_sought: bool) -> Hints:
        key = (is_sought, tuple(place.pointer for place in places))
        if key not in self._hints:
            self._hints[key] = Hints(self, self._expanded(places), is_sought)
        return self._hints[key]

    def _expanded(self, places: list[Place]) -> list[Place]:
        """`places`, each followed by the schemas that apply to the same value."""
        found: dict[str, Place] = {}
        pending = places[::-1]
        while pending and len(found) < _MOST_PLACES:
            place = pending.pop()
            if isinstance(place.schema, dict) and place.pointer not in found:
                found[place.pointer] = place
                branches = sorted(_parts(place, "anyOf", "oneOf"), key=self._size)
                conditional = [place.child(name) for name in _CONDITIONAL if name in place.schema]
                dependent = _parts(place, "dependentSchemas", "dependencies")
                pending += reversed([*self._conjuncts(place), *branches, *conditional, *dependent])
        return list(found.values())

    def _conjuncts(self, place: Place) -> list[Place]:
        references = _distinct_texts(map(place.schema.get, ("$ref", "$dynamicRef", "$recursiveRef")))
        targets = (self._resolver.find(reference, place) for reference in references)
        return [*filter(None, targets), *_parts(place, "allOf")]

    def _size(self, place: Place, depth: int = _SIZE_DEPTH) -> float:
        """About how many tokens the smallest value takes. Endless recursion comes out as huge."""
        if not isinstance(place.schema, dict) or depth == 0:
            return 0 if place.schema is True else _HUGE
        if (key := (place.pointer, depth)) not in self._sizes:
            self._sizes[key] = _own_size(place.schema) + self._size_of_parts(place, depth - 1)
        return self._sizes[key]

    def _size_of_parts(self, place: Place, depth: int) -> float:
        required = _distinct_texts(_list(place.schema.get("required")))
        members = [found for key in required for found in _member_places(place, key)]
        size = 2 * len(required) + sum(self._size(part, depth) for part in members + self._conjuncts(place))
        if count := _count(place.schema, "minItems"):
            size += count * (1 + sum(self._size(item, depth) for item in _item_places(place, 0)))
        return size + min(
            (self._size(branch, depth) for branch in _parts(place, "anyOf", "oneOf")), default=0
        )


def _own_size(schema: dict[str, Any]) -> float:
    length = min(map(len, _listed(schema)), default=_count(schema, "minLength"))
    return math.ceil(length / 4) + 4 * ("pattern" in schema or "format" in schema)


def _count(schema: dict[str, Any], keyword: str) -> float:
    return min(schema[keyword], _HUGE) if is_number(schema.get(keyword)) else 0


def _listed(schema: dict[str, Any]) -> list[bytes]:
    return list(map(as_json, [schema["const"]] if "const" in schema else _list(schema.get("enum"))))


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _parts(place: Place, *keywords: str) -> list[Place]:
    """The schemas in each of these lists or tables."""
    tables = {keyword: place.schema.get(keyword) for keyword in keywords}
    return [
        place.child(keyword, step)
        for keyword, table in tables.items()
        for step in (table if isinstance(table, dict) else range(len(_list(table))))
    ]


def _member_places(place: Place, key: str) -> Iterator[Place]:
    declared, patterns = (place.schema.get(name) for name in ("properties", "patternProperties"))
    paths = [("properties", key)] if isinstance(declared, dict) and key in declared else []
    if isinstance(patterns, dict):
        paths += [("patternProperties", pattern) for pattern in patterns if pattern_matches(pattern, key)]
    yield from (place.child(*path) for path in paths)
    if not paths and "additionalProperties" in place.schema:
        yield place.child("additionalProperties")


def _item_places(place: Place, index: int) -> list[Place]:
    for keyword in ("prefixItems", "items", "additionalItems"):
        items = place.schema.get(keyword)
        if isinstance(items, dict):
            return [place.child(keyword)]
        if index < len(_list(items)):
            return [place.child(keyword, index)]
    return []


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _distinct_texts(values: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(value for value in values if isinstance(value, str)))
