"""Guides for the languages other than JSON Schema."""

import heapq
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from guided.cache import bounded_cache
from guided.constraint.closing.blind import BEYOND_ASCII, PRINTABLE
from guided.constraint.closing.examples import random_example, short_examples
from guided.constraint.closing.guide import suffixes
from guided.grammar import choice, gbnf
from guided.grammar.lark_sources import lark_texts

_LARK_LEAF = re.compile(r'(?:#|//).*|"((?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)"|/((?:[^/\\\n]|\\.)+)/')
_MOST_EXAMPLES = 64
_LONGEST_WORD = 8
_LONGEST_SAMPLE = 200


class TextGuide(NamedTuple):
    """Knows pieces of text from the grammar, but not where in it the text stands."""

    examples: Sequence[bytes] = ()
    pattern: str | None = None

    def after(self, data: bytes) -> TextGuide:
        return self

    def surplus(self, start: object) -> float:
        return 0

    def endings(self) -> Iterable[bytes]:
        return suffixes(self.examples)

    def moves(self) -> Iterable[bytes]:
        return ()

    def phrases(self) -> Sequence[bytes]:
        return self.examples

    def detours(self, random: Random, length: int) -> Iterator[bytes]:
        if self.pattern is not None and not length:
            yield random_example(self.pattern, random).encode()
        if length < _LONGEST_SAMPLE and random.random() > (length + 10) / (2 * _LONGEST_SAMPLE):
            words = [example for example in self.examples if len(example) <= _LONGEST_WORD]
            pieces = [*PRINTABLE, *words, *([] if b"".join(self.examples).isascii() else BEYOND_ASCII)]
            yield from random.sample(pieces, len(pieces))


class ChoiceGuide(NamedTuple):
    options: Sequence[bytes]
    """Sorted."""
    typed: bytes = b""

    def after(self, data: bytes) -> ChoiceGuide:
        return self._replace(typed=self.typed + data)

    def surplus(self, start: object) -> float:
        return 0

    def endings(self) -> Iterable[bytes]:
        return ()

    def moves(self) -> Iterable[bytes]:
        return (option[len(self.typed) :] for option in heapq.nsmallest(8, self._remaining(), key=len))

    def phrases(self) -> Sequence[bytes]:
        return ()

    def detours(self, random: Random, length: int) -> Iterable[bytes]:
        return [random.choice(self._remaining())[len(self.typed) :]]

    def _remaining(self) -> Sequence[bytes]:
        first, last = (bisect_left(self.options, self.typed + end) for end in (b"", b"\xff"))
        return self.options[first:last]


@bounded_cache()
def text_guide(kind: str, source: str) -> TextGuide | ChoiceGuide:
    if kind == "choice":
        return ChoiceGuide(sorted(option.encode() for option in choice.options_of(source)))
    if kind == "regex":
        return TextGuide(_encoded(short_examples(source)), source)
    if kind == "gbnf":
        return TextGuide(_encoded(gbnf.short_examples(source)))
    if kind == "llguidance":
        source = "\n".join(lark_texts(source))
    return TextGuide(_encoded(_lark_examples(source)))


def _lark_examples(text: str) -> Iterator[str]:
    for leaf in _LARK_LEAF.finditer(text):
        if leaf[1]:
            yield json.loads(f'"{leaf[1]}"', strict=False)
        elif leaf[2]:
            yield from short_examples(leaf[2])


def _encoded(examples: Iterable[str]) -> list[bytes]:
    distinct = dict.fromkeys(filter(None, islice(examples, 16 * _MOST_EXAMPLES)))
    return [example.encode(errors="replace") for example in islice(distinct, _MOST_EXAMPLES)]
