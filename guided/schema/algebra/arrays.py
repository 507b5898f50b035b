"""Arrays: `prefixItems`, `items`, their number, `contains` and `uniqueItems`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.terms import ANYTHING, NOTHING, Term, all_of, merged, negate
from guided.schema.algebra.values import (
    Kind,
    Unfinished,
    Verdict,
    count_within,
    every,
    identity,
    lower_cap,
    size_within,
)

KEYWORDS = frozenset(
    {"prefixItems", "items", "additionalItems", "minItems", "maxItems", "contains", "uniqueItems"}
)


class Count(NamedTuple):
    """Between `least` and `most` of the items from index `start` on match `term`."""

    start: int
    term: Term
    least: int
    most: int | None


@dataclass(slots=True, unsafe_hash=True)
class Arrays:
    """`unique` is True where all items differ, False where some must repeat, and None for either."""

    kind: ClassVar[Kind] = "array"

    prefix: tuple[Term, ...] = ()
    rest: Term = ANYTHING
    min_items: int = 0
    max_items: int | None = None
    counts: tuple[Count, ...] = ()
    unique: bool | None = None

    def item(self, index: int) -> Term:
        return self.prefix[index] if index < len(self.prefix) else self.rest

    def intersect(self, other: Arrays) -> Arrays | None:
        if {self.unique, other.unique} == {True, False}:
            return None
        length = max(len(self.prefix), len(other.prefix))
        return _tidied(
            tuple(all_of(self.item(index), other.item(index)) for index in range(length)),
            all_of(self.rest, other.rest),
            max(self.min_items, other.min_items),
            lower_cap(self.max_items, other.max_items),
            merged(self.counts, other.counts),
            other.unique if self.unique is None else self.unique,
        )

    def complement(self) -> Iterator[Arrays]:
        if self.min_items:
            yield Arrays(max_items=self.min_items - 1)
        if self.max_items is not None:
            yield Arrays(min_items=self.max_items + 1)
        for index, term in enumerate(self.prefix):
            if term is not ANYTHING:
                yield Arrays((ANYTHING,) * index + (negate(term),), min_items=index + 1)
        if self.rest is not ANYTHING:
            yield Arrays(counts=(Count(len(self.prefix), negate(self.rest), 1, None),))
        for count in self.counts:
            if count.least == 1:
                yield Arrays((ANYTHING,) * count.start, negate(count.term))
            elif count.least:
                yield Arrays(counts=(count._replace(least=0, most=count.least - 1),))
            if count.most is not None:
                yield Arrays(counts=(count._replace(least=count.most + 1, most=None),))
        if self.unique is not None:
            yield Arrays(min_items=2 if self.unique else 0, unique=not self.unique)

    def verdict(self, value: Any) -> Verdict:
        if type(value) is Unfinished:
            return every(self._verdicts(value.content, value.may_grow, is_whole=False))
        return every(self._verdicts(value, may_grow=False, is_whole=True))

    def _verdicts(self, items: list[Any], may_grow: bool, is_whole: bool) -> Iterator[Verdict]:
        yield size_within(len(items), None if may_grow else len(items), self.min_items, self.max_items)
        yield from (self.item(index).verdict(item) for index, item in enumerate(items))
        if may_grow and (self.rest is not ANYTHING or len(self.prefix) > len(items)):
            yield None
        for start, term, least, most in self.counts:
            yield count_within(map(term.verdict, items[start:]), least, most, may_grow)
        if self.unique is not None:
            finished = [identity(item) for item in items if type(item) is not Unfinished]
            if len(set(finished)) < len(finished):
                yield not self.unique
            elif is_whole:
                yield self.unique
            else:
                yield items[-1].examine() if len(finished) < len(items) else None

    def essentials(self) -> Iterable[Term]:
        terms = list(self.prefix[: self.min_items])
        if self.min_items > len(self.prefix):
            terms.append(self.rest)
        beyond_prefix = (count for count in self.counts if count.least and count.start >= len(self.prefix))
        return terms + [all_of(self.rest, count.term) for count in beyond_prefix]


ARRAYS = Arrays()


def read(keywords: Keywords) -> Arrays | None:
    prefix, rest = positional_keywords(keywords)
    counts: tuple[Count, ...] = ()
    if "contains" in keywords.given:
        least, most = keywords.count("minContains"), keywords.count("maxContains")
        count = Count(0, keywords.schema("contains"), 1 if least is None else least, most)
        counts = (count,) if count.least or most is not None else ()
    return _tidied(
        keywords.schema_list(prefix),
        keywords.schema(rest),
        keywords.count("minItems") or 0,
        keywords.count("maxItems"),
        counts,
        keywords.typed("uniqueItems", bool, "true or false") or None,
    )


def positional_keywords(keywords: Keywords) -> tuple[str, str]:
    """The keywords for the first items and for the rest, which 2020-12 renamed."""
    is_old = isinstance(keywords.given.get("items"), list)
    return ("items", "additionalItems") if is_old else ("prefixItems", "items")


def _tidied(
    prefix: tuple[Term, ...],
    rest: Term,
    min_items: int,
    max_items: int | None,
    counts: tuple[Count, ...],
    unique: bool | None,
) -> Arrays | None:
    """An item that nothing matches is a bound on the length, and so is a count."""
    if rest is NOTHING or NOTHING in prefix:
        max_items = lower_cap(max_items, (*prefix, rest).index(NOTHING))
    if max_items is not None and max_items <= len(prefix):
        prefix, rest = prefix[:max_items], ANYTHING
    for start, _, least, most in counts:
        if most is not None and most < least:
            return None
        if least:
            min_items = max(min_items, start + least)
    if max_items is not None and max_items < min_items:
        return None
    return Arrays(prefix, rest, min_items, max_items, counts, unique)
