"""Texts that a pattern is likely to match."""

import math
import string
from functools import lru_cache
from random import Random

from guided.errors import GrammarError
from guided.schema.patterns import charsets, parse_pattern
from guided.schema.patterns.syntax import (
    Backreference,
    Capture,
    Chars,
    Choice,
    Look,
    Node,
    Repeat,
    Sequence,
    children,
    descendants,
)

_PLAINEST_FIRST = (string.ascii_lowercase + string.digits, string.ascii_uppercase, string.punctuation + " ")
_MOST_PARTS = 16
_MOST_EXTRA_REPEATS = 5
_LONGEST_RANDOM = 80


@lru_cache(maxsize=256)
def short_examples(pattern: str) -> tuple[str, ...]:
    """A shortest match, then some of the pattern's parts. Negative assertions are not heeded."""
    try:
        tree = parse_pattern(pattern)
    except GrammarError:  # a regex in Lark may use syntax that only Rust has
        return ()
    parts = [node for node in descendants(tree) if isinstance(node, Sequence)][:_MOST_PARTS]
    return tuple(dict.fromkeys(filter(None, (_Speller(None).spell(node) for node in [tree, *parts]))))


def random_example(pattern: str, random: Random) -> str:
    try:
        return _Speller(random).spell(parse_pattern(pattern))
    except GrammarError:
        return ""


class _Speller:
    def __init__(self, random: Random | None) -> None:
        self._random = random
        self._captures: dict[int, str] = {}
        self._length = 0

    def spell(self, node: Node) -> str:
        random = self._random if self._length < _LONGEST_RANDOM else None
        match node:
            case Chars(ranges):
                self._length += 1
                options = _plainest(ranges)
                return random.choice(options) if random and options else options[:1]
            case Choice(parts) if random and parts:
                return self.spell(random.choices(parts, [2 ** min(_bits(part) / 3, 8) for part in parts])[0])
            case Choice(parts):
                return min(map(self.spell, parts), key=len, default="")
            case Repeat(body, least, most):
                count = least + (random.randint(0, _MOST_EXTRA_REPEATS) if random else 0)
                return "".join([self.spell(body) for _ in range(count if most is None else min(count, most))])
            case Capture(body, number):
                self._captures[number] = self.spell(body)
                return self._captures[number]
            case Backreference(number):
                return self._captures.get(number, "")
            case Look(behind=True) | Look(negated=True):
                return ""
            case Look() if random and random.random() < 0.7:  # what follows may meet it by itself
                return ""
        return "".join([self.spell(part) for part in children(node)])


def _bits(node: Node) -> float:
    """Roughly how varied its matches are. With every branch alike, half of all dates would be 29 February."""
    if isinstance(node, Chars):
        return math.log2(len(_plainest(node.ranges)) or 1)
    bits = [_bits(part) for part in children(node)]
    if isinstance(node, Choice):
        return max(bits, default=0) + math.log2(len(bits) or 1)
    return sum(bits) * (max(node.least, 1) if isinstance(node, Repeat) else 1)


@lru_cache(maxsize=1024)
def _plainest(ranges: charsets.Ranges) -> str:
    """Some characters of a set, from the most readable kind that it holds."""
    for kind in _PLAINEST_FIRST:
        if found := "".join(character for character in kind if charsets.contains(ranges, ord(character))):
            return found
    codes = (code for low, high in ranges[:8] for code in range(low, min(high, low + 15) + 1))
    return "".join(chr(code) for code in codes if not 0xD800 <= code <= 0xDFFF)
