"""The guide for a JSON Schema: the emptiest values, and no key that is not required."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from guided.constraint.closing.examples import short_examples
from guided.constraint.closing.guide import suffixes
from guided.constraint.closing.hints import Hints, as_json
from guided.constraint.closing.json_detours import detours
from guided.constraint.closing.json_position import JsonPosition
from guided.limits import MAX_DOCUMENT_DEPTH

_EMPTIEST = (b"0", b'""', b"[]", b"{}", b"null", b"true", b"false")
_ITEMS_IN_A_RECURSION = 4
_DIGITS = [b"%d" % digit for digit in (1, 2, 3, 4, 5, 6, 7, 8, 9, 0)]


class JsonGuide(NamedTuple):
    position: JsonPosition
    is_indented: bool

    def after(self, data: bytes) -> JsonGuide:
        return JsonGuide(self.position.after(data), self.is_indented)

    def surplus(self, start: JsonGuide) -> float:
        now, then = self.position.container, start.position.container
        if now is None or now.depth > MAX_DOCUMENT_DEPTH:
            return 0 if now is None else math.inf
        earlier = {container.depth: container.commas for container in then.with_parents()} if then else {}
        chain = now.with_parents()
        items = max(each.commas - earlier.get(each.depth, 0) - each.hints.usual_count for each in chain)
        opened = [container.hints for container in chain[len(earlier) :]]
        return max(items, _ITEMS_IN_A_RECURSION * (len(opened) - len(set(opened))))

    def endings(self) -> Iterable[bytes]:
        return ()

    def moves(self) -> Iterable[bytes]:
        hints, phase, typed, container = self.position
        closers = [container.closer, *[b"\n"] * self.is_indented] if container else []
        match phase:
            case "value":
                return chain(closers, _values(hints))
            case "string":
                return _in_turn(hints, [b'"'], _string_ends(hints, typed))
            case "member":
                return _in_turn(hints, closers, [b'"'] * bool(hints.required), last=[b'"'])
            case "key":
                return _key_ends(hints, typed)
            case "colon":
                return [b":"]
        # A different digit each time: `0.000` and `1111` may never get into the range or be a multiple.
        turn = (len(typed) - 2) % len(_DIGITS)
        return [*closers, b",", *_DIGITS[turn:], *_DIGITS[:turn], b"."]

    def phrases(self) -> Sequence[bytes]:
        hints, phase, *_ = self.position
        if phase == "key":
            return _key_examples(hints)
        return _escaped(hints.examples) if phase == "string" else ()

    def detours(self, random: Random, length: int) -> Iterable[bytes]:
        return detours(self.position, random, length, self.is_indented)


def _in_turn(
    hints: Hints, empty: Iterable[bytes], specific: Iterable[bytes], last: Iterable[bytes] = ()
) -> Iterable[bytes]:
    return chain(specific, empty, last) if hints.is_sought else chain(empty, specific, last)


def _values(hints: Hints) -> Iterator[bytes]:
    if hints.is_sought:
        yield from [*_bounds(hints), *hints.listed]
        yield from [b'"'] * bool(hints.examples) + [b"{"] * bool(hints.required)
    yield from sorted([*_bounds(hints), *_EMPTIEST], key=len)
    yield from hints.listed
    yield from [*_DIGITS, b"-", b'"', b"{", b"["]


def _bounds(hints: Hints) -> Iterator[bytes]:
    """Numbers just inside a range that leaves out 0."""
    for sign, name in ((1, "inimum"), (-1, "aximum")):
        for bound in hints.numbers(f"m{name}"):
            if sign * bound > 0:
                yield as_json(sign * math.ceil(sign * bound))
        for bound in hints.numbers(f"exclusiveM{name}"):
            if sign * bound >= 0:
                yield as_json(sign * (math.floor(sign * bound) + 1))


def _string_ends(hints: Hints, typed: bytes) -> Iterator[bytes]:
    yield from _rests(hints.listed, typed)
    examples = _escaped(hints.examples)
    for end in suffixes(examples) if typed else sorted(examples, key=len):
        yield end + b'"'


def _key_ends(hints: Hints, typed: bytes) -> Iterator[bytes]:
    yield from _rests(map(as_json, hints.required), typed)
    yield from _rests(sorted(map(as_json, hints.declared), key=len), typed)
    yield from _rests(hints.keys.listed, typed)
    yield b'"'
    for end in suffixes(_key_examples(hints)):
        yield end + b'"'


def _key_examples(hints: Hints) -> list[bytes]:
    examples = (example for pattern in hints.key_patterns for example in short_examples(pattern))
    return _escaped([*examples, *hints.keys.examples])


def _rests(values: Iterable[bytes], typed: bytes) -> Iterator[bytes]:
    start = b'"' + typed
    return (value[len(start) :] for value in values if value.startswith(start))


def _escaped(texts: Iterable[str]) -> list[bytes]:
    return [as_json(text)[1:-1] for text in texts]
