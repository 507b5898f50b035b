"""Strings: `minLength`, `maxLength`, `pattern` and `format`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from guided.errors import GrammarError
from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.terms import Term, merged
from guided.schema.algebra.values import Kind, Unfinished, Verdict, lower_cap, size_within
from guided.schema.formats import format_matches, is_known_format
from guided.schema.patterns import pattern_matches

KEYWORDS = frozenset({"minLength", "maxLength", "pattern", "format"})


@dataclass(slots=True, unsafe_hash=True)
class Strings:
    kind: ClassVar[Kind] = "string"

    min_length: int = 0
    max_length: int | None = None
    patterns: tuple[str, ...] = ()
    not_patterns: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    not_formats: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    def intersect(self, other: Strings) -> Strings | None:
        both = Strings(
            max(self.min_length, other.min_length),
            lower_cap(self.max_length, other.max_length),
            merged(self.patterns, other.patterns),
            merged(self.not_patterns, other.not_patterns),
            merged(self.formats, other.formats),
            merged(self.not_formats, other.not_formats),
            merged(self.excluded, other.excluded),
        )
        is_empty = (
            (both.max_length is not None and both.max_length < both.min_length)
            or any(pattern in both.patterns for pattern in both.not_patterns)
            or any(name in both.formats for name in both.not_formats)
        )
        return None if is_empty else both

    def complement(self) -> Iterator[Any]:
        from guided.schema.algebra.literals import Literals

        if self.min_length:
            yield Strings(max_length=self.min_length - 1)
        if self.max_length is not None:
            yield Strings(min_length=self.max_length + 1)
        yield from (Strings(not_patterns=(pattern,)) for pattern in self.patterns)
        yield from (Strings(patterns=(pattern,)) for pattern in self.not_patterns)
        yield from (Strings(not_formats=(name,)) for name in self.formats)
        yield from (Strings(formats=(name,)) for name in self.not_formats)
        if self.excluded:
            yield Literals.of("string", self.excluded)

    def verdict(self, value: Any) -> Verdict:
        if type(value) is Unfinished:
            return self == STRINGS or value.examine()
        return (
            size_within(len(value), len(value), self.min_length, self.max_length)
            and value not in self.excluded
            and all(pattern_matches(pattern, value) for pattern in self.patterns)
            and not any(pattern_matches(pattern, value) for pattern in self.not_patterns)
            and all(format_matches(name, value) for name in self.formats)
            and not any(format_matches(name, value) for name in self.not_formats)
        )

    def essentials(self) -> Iterable[Term]:
        return ()


STRINGS = Strings()


def read(keywords: Keywords) -> Strings | None:
    pattern = keywords.typed("pattern", str, "a string")
    name = keywords.typed("format", str, "a string")
    shape = Strings(
        keywords.count("minLength") or 0,
        keywords.count("maxLength"),
        patterns=() if pattern is None else (checked_pattern(pattern, keywords.pointer("pattern")),),
        formats=(name,) if name is not None and is_known_format(name) else (),
    )
    return shape.intersect(STRINGS)


def checked_pattern(pattern: str, pointer: str) -> str:
    try:
        pattern_matches(pattern, "")
    except GrammarError as error:
        raise GrammarError(error.args[0], pointer) from None
    return pattern
