"""`unevaluatedProperties` and `unevaluatedItems`, rewritten without annotations.

Each subschema that judges the same value makes a claim: under some condition, it evaluates certain keys or
items. A key is then fine if a claim on it holds, or if its value matches the keyword's subschema. More
claims only ever help, so no condition has to be negated.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from guided.errors import GrammarError
from guided.schema.algebra import logic
from guided.schema.algebra.arrays import Arrays, positional_keywords
from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.kinds import only_binding
from guided.schema.algebra.literals import names_among
from guided.schema.algebra.objects import Members, Mentions, Objects, pattern_rules
from guided.schema.algebra.terms import ANYTHING, NOTHING, Term, all_of, any_of, negate

# Claims by pattern or by `contains` combine in every way, so their number is capped.
_MOST_OPEN_CLAIMS = 10
_MOST_CLAIMS = 10_000


class Claim(NamedTuple):
    condition: Term
    keywords: Keywords


class Subschemas(NamedTuple):
    """How to get from a term to the keywords behind it, and from keywords to the terms of references."""

    keywords_of: Callable[[Term], Keywords | None]
    references: Callable[[Keywords], list[Term]]


def read(keywords: Keywords, keyword: str, subschemas: Subschemas) -> Term:
    claims = _claims(keywords, keyword, subschemas)
    rewrite = _properties if keyword == "unevaluatedProperties" else _items
    return rewrite(claims, keywords.schema(keyword), keywords.pointer(keyword))


def _claims(root: Keywords, keyword: str, subschemas: Subschemas) -> list[Claim]:
    claims = [Claim(ANYTHING, root)]
    seen: set[tuple[Term, Term]] = set()
    for condition, keywords in claims:
        for further, term in _applied(keywords, subschemas):
            key = (all_of(condition, further), term)
            if key not in seen and (inner := subschemas.keywords_of(term)):
                seen.add(key)
                claims.append(Claim(key[0], inner))
        if len(claims) > _MOST_CLAIMS:
            raise GrammarError(f"{keyword} depends on too many subschemas", root.pointer(keyword))
    return claims


def _applied(keywords: Keywords, subschemas: Subschemas) -> Iterator[tuple[Term, Term]]:
    """The subschemas that judge the same value, each with the condition under which it counts."""
    for term in (*subschemas.references(keywords), *keywords.schema_list("allOf")):
        yield ANYTHING, term
    for term in (*keywords.schema_list("anyOf"), *keywords.schema_list("oneOf")):
        yield term, term
    if "if" in keywords.given:
        condition = keywords.schema("if")
        yield condition, condition
        yield condition, keywords.schema("then")
        yield negate(condition), keywords.schema("else")
    for keyword in ("dependencies", "dependentSchemas"):
        for name, term in logic.dependencies(keywords, keyword).items():
            yield logic.has_key(name), term


def _properties(claims: list[Claim], leftover: Term, origin: str) -> Term:
    conditions: dict[str, list[Term]] = {}
    by_pattern: dict[Term, list[Term]] = {}
    total = []
    for condition, keywords in claims:
        given = keywords.given
        if "additionalProperties" in given or (
            "unevaluatedProperties" in given and keywords is not claims[0][1]
        ):
            total.append(condition)
        for name in keywords.schema_map("properties"):
            conditions.setdefault(name, []).append(condition)
        for rule in pattern_rules(keywords):
            by_pattern.setdefault(condition, []).append(rule.names)
    open_claims = {condition: any_of(names) for condition, names in by_pattern.items()}

    groups: dict[Term, list[str]] = {}
    for name, found in conditions.items():
        matching = [condition for condition, names in open_claims.items() if names.verdict(name)]
        groups.setdefault(_either(found + matching), []).append(name)
    named = [
        any_of([only_binding(Objects(dict.fromkeys(names, leftover))), condition], origin)
        for condition, names in groups.items()
        if condition is not ANYTHING
    ]

    def others(covered: Term) -> Term:
        rule = Members(all_of(negate(covered), negate(names_among(conditions))), leftover)
        return only_binding(
            Objects(rules=(rule,), mentions=Mentions(others=() if leftover is NOTHING else (ANYTHING,)))
        )

    unnamed = any_of(
        (all_of(held, others(covered)) for held, covered in _choices(open_claims, origin)), origin
    )
    return _either([all_of(unnamed, *named), *total], origin)


def _items(claims: list[Claim], leftover: Term, origin: str) -> Term:
    prefixes: dict[Term, int] = {ANYTHING: 0}
    by_contains: dict[Term, Term] = {}
    total = []
    for condition, keywords in claims:
        prefix, rest = positional_keywords(keywords)
        given = keywords.given
        if rest in given or ("unevaluatedItems" in given and keywords is not claims[0][1]):
            total.append(condition)
        if length := len(keywords.schema_list(prefix)):
            prefixes[condition] = max(length, prefixes.get(condition, 0))
        if "contains" in given and keywords.place.resource.draft != 2019:
            by_contains[condition] = any_of(
                [by_contains.get(condition, NOTHING), keywords.schema("contains")]
            )
    options = [
        all_of(condition, held, only_binding(Arrays((ANYTHING,) * length, any_of([leftover, matched]))))
        for condition, length in prefixes.items()
        if condition is ANYTHING or length > prefixes[ANYTHING]
        for held, matched in _choices(by_contains, origin)
    ]
    return _either(options + total, origin)


def _choices(claims: dict[Term, Term], origin: str) -> Iterator[tuple[Term, Term]]:
    """For each subset of the conditional claims: that they hold, and what is then covered."""
    optional = [condition for condition in claims if condition is not ANYTHING]
    if len(optional) > _MOST_OPEN_CLAIMS:
        raise GrammarError(f"more than {_MOST_OPEN_CLAIMS} branches evaluate by pattern or contains", origin)
    for size in range(len(optional) + 1):
        for chosen in combinations(optional, size):
            yield all_of(*chosen), any_of(claims.get(condition, NOTHING) for condition in (ANYTHING, *chosen))


def _either(terms: Sequence[Term], origin: str = "") -> Term:
    return ANYTHING if any(term is ANYTHING for term in terms) else any_of(terms, origin)
