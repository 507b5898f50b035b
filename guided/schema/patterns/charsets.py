"""Sets of code points, as sorted ranges that neither overlap nor touch."""

import string
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache

Ranges = tuple[tuple[int, int], ...]

LAST = 0x10FFFF
ALL: Ranges = ((0, LAST),)


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), LAST]
    return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)


def difference(ranges: Ranges, removed: Ranges) -> Ranges:
    return complement(union(complement(ranges) + removed))


def intersection(first: Ranges, second: Ranges) -> Ranges:
    return difference(first, complement(second))


def contains(ranges: Ranges, code: int) -> bool:
    after = bisect_left(ranges, (code + 1,))
    return after > 0 and code <= ranges[after - 1][1]


def of_text(text: str) -> Ranges:
    return union((ord(char), ord(char)) for char in text)


DIGITS = of_text(string.digits)
WORD = of_text(string.ascii_letters + string.digits + "_")
LINE_ENDS = of_text("\n\r\u2028\u2029")
SPACES = union([*LINE_ENDS, *of_text("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff"), (0x2000, 0x200A)])

POSIX_CLASSES = {
    "alnum": of_text(string.ascii_letters + string.digits),
    "alpha": of_text(string.ascii_letters),
    "ascii": ((0, 0x7F),),
    "blank": of_text(" \t"),
    "cntrl": ((0, 0x1F), (0x7F, 0x7F)),
    "digit": DIGITS,
    "graph": ((0x21, 0x7E),),
    "lower": of_text(string.ascii_lowercase),
    "print": ((0x20, 0x7E),),
    "punct": of_text(string.punctuation),
    "space": of_text(string.whitespace),
    "upper": of_text(string.ascii_uppercase),
    "word": WORD,
    "xdigit": of_text(string.hexdigits),
}


@lru_cache(maxsize=128)
def unicode_property(name: str) -> Ranges | None:
    """The characters of `\\p{name}`, or None if there is no such property."""
    import regex

    try:
        runs = regex.compile(rf"\p{{{name}}}+")
    except regex.error:
        return None
    return tuple((run.start(), run.end() - 1) for run in runs.finditer(_every_character()))


@lru_cache(maxsize=256)
def in_both_cases(ranges: Ranges) -> Ranges:
    pairs = _case_pairs()
    inside = (pairs[bisect_left(pairs, (low,)) : bisect_left(pairs, (high + 1,))] for low, high in ranges)
    return union([*ranges, *((twin, twin) for run in inside for _, twin in run)])


@cache
def _every_character() -> str:
    return "".join(map(chr, range(LAST + 1)))


@cache
def _case_pairs() -> list[tuple[int, int]]:
    """Each letter with its other case, where that leads back to it."""
    swapped = ((char, char.swapcase()) for char in map(chr, range(0x20000)))
    return [(ord(a), ord(b)) for a, b in swapped if a != b and len(b) == 1 and b.swapcase() == a]


def class_source(ranges: Ranges) -> str:
    """One atom that Python's and Rust's engines both read as `ranges`, which is not empty."""
    if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
        return _escaped(ranges[0][0])
    spans = (_escaped(low) if low == high else f"{_escaped(low)}-{_escaped(high)}" for low, high in ranges)
    return f"[{''.join(spans)}]"


def _escaped(code: int) -> str:
    if code < 0x80:
        return chr(code) if chr(code).isalnum() else f"\\x{code:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
