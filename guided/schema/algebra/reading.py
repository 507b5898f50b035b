"""From a schema to its term."""

from functools import partial
from typing import Any

from guided.errors import GrammarError
from guided.limits import MAX_REF_CHAIN
from guided.schema.algebra import logic, unevaluated
from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.kinds import TYPE_TERMS, only_binding, read_shapes, read_values
from guided.schema.algebra.objects import with_names
from guided.schema.algebra.terms import ANYTHING, NOTHING, Source, Term, all_of, operands
from guided.schema.refs import DynamicScope, Place, Resolver

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_CHAIN_TOO_LONG = f"more than {MAX_REF_CHAIN} references or subschemas in a row apply to one value"

# Dynamic anchors can make a subschema mean something else on each way to it.
_MOST_SCOPES = 256


class Reader:
    """Reads every subschema that the root can reach, so that all faults show at once.

    `term` is the root's, and `visited` has the keywords of each subschema on the way.
    """

    def __init__(self, schema: Any, has_dynamic_anchors: bool = True) -> None:
        root = Place.root(schema)
        self._resolver = Resolver(root, has_dynamic_anchors)
        self._terms: dict[tuple[int, DynamicScope], Term] = {}
        self._scopes: dict[Keywords, DynamicScope] = {}
        self._distinct_scopes: set[DynamicScope] = set()
        self._unread: list[Source] = []
        self._combining: list[Source] = []
        self.sources: dict[Term, Keywords] = {}
        self.term = self._term_at((), root)
        for source in self._unread:
            source.term = self._read(source)
        _check_chains(self._combining)

    @property
    def visited(self) -> list[Keywords]:
        return list(self._scopes)

    def _term_at(self, scope: DynamicScope, place: Place, links: int = 0) -> Term:
        schema = place.schema
        if isinstance(schema, bool):
            return ANYTHING if schema else NOTHING
        if not isinstance(schema, dict):
            raise GrammarError("a schema must be an object, true or false", place.pointer)
        if self._resolver.has_dynamic_anchors:
            scope = self._enter(scope, place)
        key = (id(schema), scope)
        if key not in self._terms:
            keywords = Keywords(place, partial(self._term_at, scope))
            self._scopes[keywords] = scope
            self._terms[key] = self._shortcut(keywords, links) or self._source(keywords)
        return self._terms[key]

    def _enter(self, scope: DynamicScope, place: Place) -> DynamicScope:
        scope = self._resolver.enter(scope, place.resource)
        self._distinct_scopes.add(scope)
        if len(self._distinct_scopes) > _MOST_SCOPES:
            raise GrammarError(f"dynamic anchors combine in more than {_MOST_SCOPES} ways", place.pointer)
        return scope

    def _shortcut(self, keywords: Keywords, links: int) -> Term | None:
        """Subschemas that only name a type or another subschema share its term, and so its rules."""
        given = keywords.given
        if len(given) != 1:
            return None if given else ANYTHING
        if isinstance(given.get("type"), str):
            return TYPE_TERMS.get(given["type"])
        if "$ref" not in given:
            return None
        if links >= MAX_REF_CHAIN:
            raise GrammarError(f"{_CHAIN_TOO_LONG}, or they go round in a circle", keywords.pointer("$ref"))
        return self._term_at(self._scopes[keywords], self._target(keywords, "$ref"), links + 1)

    def _source(self, keywords: Keywords) -> Source:
        source = Source(keywords.place.pointer)
        self.sources[source] = keywords
        self._unread.append(source)
        return source

    def _target(self, keywords: Keywords, keyword: str) -> Place:
        reference = keywords.typed(keyword, str, "a string")
        if keyword == "$ref":
            return self._resolver.resolve(reference, keywords.place)
        return self._resolver.resolve_dynamic(reference, keywords.place, self._scopes[keywords])

    def _reference(self, keywords: Keywords, keyword: str) -> Term:
        return self._term_at(self._scopes[keywords], self._target(keywords, keyword))

    def _references(self, keywords: Keywords) -> list[Term]:
        return [self._reference(keywords, keyword) for keyword in _REFERENCES if keyword in keywords.given]

    def _read(self, source: Source) -> Term:
        """Parts that declare keys keep the order of the text. Those that branch come last, to be pruned."""
        keywords = self.sources[source]
        given = keywords.given
        own = read_shapes(keywords)
        parts: list[Term] = []
        for keyword in given:
            if keyword == "properties":
                parts.append(own)
            elif keyword in ("enum", "const"):
                parts.append(read_values(keywords, keyword))
            elif keyword == "propertyNames":
                parts.append(only_binding(with_names(keywords.schema(keyword))))
            elif keyword == "allOf":
                parts += keywords.schema_list(keyword)
            elif keyword in _REFERENCES:
                parts.append(self._reference(keywords, keyword))
        parts.append(own)
        if not logic.KEYWORDS.isdisjoint(given):
            parts += logic.read(keywords)
        for keyword in _UNEVALUATED:
            if keyword in given:
                subschemas = unevaluated.Subschemas(self.sources.get, self._references)
                parts.append(unevaluated.read(keywords, keyword, subschemas))
        term = all_of(*parts)
        if operands(term):
            self._combining.append(source)
        return term


def _check_chains(sources: list[Source]) -> None:
    """Refuse subschemas that apply to one value in a circle, which means nothing, or in too long a row."""
    lengths: dict[int, int | None] = {}  # None while the term is on the path
    stack: list[tuple[Term, str, bool]] = [(source, source.pointer, False) for source in sources]
    while stack:
        term, pointer, is_leaving = stack.pop()
        if is_leaving:
            longest = max((lengths[id(part)] or 0 for part in operands(term)), default=0)
            length = lengths[id(term)] = longest + isinstance(term, Source)
            if length > MAX_REF_CHAIN:
                raise GrammarError(_CHAIN_TOO_LONG, pointer)
        elif id(term) not in lengths:
            lengths[id(term)] = None
            pointer = term.pointer if isinstance(term, Source) else pointer
            stack += [(term, pointer, True), *((part, pointer, False) for part in operands(term))]
        elif lengths[id(term)] is None:
            raise GrammarError("the schema refers to itself without going into an item or a member", pointer)
