"""Regular sets of strings, with intersection and complement. The constructors simplify as they build."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Literal

from guided.schema.patterns import charsets
from guided.schema.patterns.charsets import Ranges
from guided.schema.patterns.matching import NO_STRING_IS_THIS_LONG

Kind = Literal["chars", "sequence", "choice", "repeat", "both", "not"]

_SCALARS: Ranges = ((0, 0xD7FF), (0xE000, charsets.LAST))  # UTF-8 has no surrogates


class Language:
    """An immutable expression. It keeps its own measures, since shared parts make a walk costly.

    `shortest` and `longest` bound the length of its strings. `height` counts all its levels, and
    `depth` those that hold a `&` or `~`; at depth 0 it is an ordinary regex.
    """

    __slots__ = (
        "_hash",
        "counts",
        "depth",
        "height",
        "kind",
        "longest",
        "nullable",
        "parts",
        "ranges",
        "shortest",
        "size",
    )

    def __init__(
        self,
        kind: Kind,
        parts: tuple[Language, ...] = (),
        ranges: Ranges = (),
        counts: tuple[int, float] = (1, 1),
    ) -> None:
        self.kind, self.parts, self.ranges, self.counts = kind, parts, ranges, counts
        self._hash = hash((kind, parts, ranges, counts))
        self.size: int = 1 + len(ranges) + sum([part.size for part in parts])
        self.height: int = 1 + max([part.height for part in parts], default=0)
        deepest: int = max([part.depth for part in parts], default=0)
        self.depth: int = deepest + 1 if deepest or kind in ("both", "not") else 0
        measures = self._measure()
        self.nullable: bool = measures[0]
        self.shortest: float = measures[1]
        self.longest: float = measures[2]

    def _measure(self) -> tuple[bool, float, float]:
        if self.kind == "chars":
            return False, 1, 1
        nullable = [part.nullable for part in self.parts]
        shortest = [part.shortest for part in self.parts]
        longest = [part.longest for part in self.parts]
        match self.kind:
            case "sequence":
                return all(nullable), sum(shortest), sum(longest)
            case "choice":
                return any(nullable), min(shortest, default=math.inf), max(longest, default=0)
            case "repeat":
                least, most = self.counts
                return nullable[0] or not least, shortest[0] * least, longest[0] and longest[0] * most
            case "both":
                return all(nullable), max(shortest), min(longest)
            case "not":
                return not nullable[0], int(nullable[0]), math.inf

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Language)
            and self._hash == other._hash
            and (self.kind, self.ranges, self.counts) == (other.kind, other.ranges, other.counts)
            and self.parts == other.parts
        )


NOTHING = Language("choice")
EMPTY_STRING = Language("sequence")


def chars(ranges: Ranges) -> Language:
    if ranges and ranges[-1][1] >= 0xD800:
        ranges = charsets.intersection(ranges, _SCALARS)
    return Language("chars", ranges=ranges) if ranges else NOTHING


_ASCII = {chr(code): chars(((code, code),)) for code in range(0x80)}


def literal(text: str) -> Language:
    return sequence(_ASCII.get(char) or chars(charsets.of_text(char)) for char in text)


def sequence(parts: Iterable[Language]) -> Language:
    flat = _flatten("sequence", parts)
    if any(part is NOTHING for part in flat):
        return NOTHING
    return _joined("sequence", flat) if flat else EMPTY_STRING


def choice(parts: Iterable[Language]) -> Language:
    flat = dict.fromkeys(_flatten("choice", parts))
    return _joined("choice", list(flat)) if flat else NOTHING


def repeat(body: Language, least: int, most: float | None) -> Language:
    if most is None or most > NO_STRING_IS_THIS_LONG:
        most = math.inf
    if least > most or (body is NOTHING and least):
        return NOTHING
    if most == 0 or body is NOTHING or body is EMPTY_STRING:
        return EMPTY_STRING
    return body if least == most == 1 else Language("repeat", (body,), counts=(least, most))


ANY_CHARACTER = chars(charsets.ALL)
ANYTHING = repeat(ANY_CHARACTER, 0, None)


def both(wanted: Iterable[Language], unwanted: Iterable[Language] = ()) -> Language:
    """The strings in all of `wanted` and in none of `unwanted`. A complement comes once, as the last part."""
    flat = dict.fromkeys(_flatten("both", wanted))
    banned = choice([*(part.parts[0] for part in flat if part.kind == "not"), *unwanted])
    kept = _merge_runs([part for part in flat if part.kind != "not" and part != ANYTHING]) or [ANYTHING]
    if banned == ANYTHING or banned in kept:
        return NOTHING
    result = _joined("both", kept if banned is NOTHING else [*kept, Language("not", (banned,))])
    if result.longest == 0:
        return EMPTY_STRING if result.nullable else NOTHING
    return NOTHING if result.shortest > result.longest else result


def _merge_runs(parts: list[Language]) -> list[Language]:
    """`[a-z]+` and a length make one run of characters, whose masks are far cheaper than those of `&`."""
    runs = [part for part in parts if part.kind == "repeat" and part.parts[0].kind == "chars"]
    if len(runs) < 2:
        return parts
    body = chars(reduce(charsets.intersection, (run.parts[0].ranges for run in runs)))
    merged = repeat(body, max(run.counts[0] for run in runs), min(run.counts[1] for run in runs))
    return [merged, *(part for part in parts if part not in runs)]


def always_grows(language: Language) -> bool:
    """Whether each of its strings begins a longer one. False also where that is not plain to see."""
    match language.kind:
        case "sequence":
            return bool(language.parts) and always_grows(language.parts[-1])
        case "choice":
            return all(map(always_grows, language.parts))
        case "repeat":
            return language.counts[1] == math.inf and language.depth == 0 and language.longest > 0
    return False


def _flatten(kind: Kind, parts: Iterable[Language]) -> list[Language]:
    return [inner for part in parts for inner in (part.parts if part.kind == kind else (part,))]


def _joined(kind: Kind, parts: list[Language]) -> Language:
    return parts[0] if len(parts) == 1 else Language(kind, tuple(parts))
