"""Random values and optional members, for samples of a JSON Schema."""

import math
from collections.abc import Iterator
from random import Random

from guided.constraint.closing.examples import random_example
from guided.constraint.closing.hints import Hints, as_json
from guided.constraint.closing.json_position import Container, JsonPosition

# Past these a sample gets only what is required.
_LONGEST = 1000
_DEEPEST = 6
_TRIES = 3
_LONGEST_WORDS = 10_000


def detours(position: JsonPosition, random: Random, length: int, is_indented: bool) -> Iterator[bytes]:
    hints, phase, typed, container = position
    if phase in ("string", "key"):
        start = b'"' + typed
        texts = _strings(hints, random) if phase == "string" else _keys(hints, random)
        yield from (text[len(start) :] for text in texts if text.startswith(start))
    elif phase == "value":
        is_first_item = container and container.closer == b"]" and not container.commas
        if not (container and is_first_item) or _grows(container, random, length, 0.9):
            # Validators that do not know OpenAPI's `nullable` would refuse its null.
            yield from (
                value for value in _values(hints, random) if value != b"null" or not hints.is_nullable
            )
    elif container and phase == "member":
        if _grows(container, random, length, 0.9):
            yield from [b'"', *[b"\n"] * is_indented]
    elif container and phase != "colon":
        is_record = container.closer == b"}" and container.commas + 1 < len(container.hints.declared)
        if _grows(container, random, length, 0.9 if is_record else 0.5):
            yield b","


def _grows(container: Container, random: Random, length: int, chance: float) -> bool:
    return length < _LONGEST and container.depth <= _DEEPEST and random.random() < chance


def _values(hints: Hints, random: Random) -> Iterator[bytes]:
    if hints.listed and random.random() < 0.8:
        yield random.choice(hints.listed)
    if hints.declared and random.random() < 0.9:  # many schemas describe an object, but allow any type
        yield b"{"
    kinds = [[b'"'], [b"{"], [b"["], _numbers(hints, random), [random.choice([b"true", b"false"])]]
    kinds += [[b"null"]] * (random.random() < 0.5)
    for kind in random.sample(kinds, len(kinds)):
        yield from kind


def _numbers(hints: Hints, random: Random) -> list[bytes]:
    """A fraction, perhaps, and a whole number, near 0 but within the bounds."""
    lows, highs = hints.numbers("minimum", "exclusiveMinimum"), hints.numbers("maximum", "exclusiveMaximum")
    span = random.choice([10, 100, 10_000])
    high = math.floor(min(highs, default=0))
    low = max(math.ceil(max(lows)), -span) if lows else min(0, high - span) if high <= 0 and highs else 0
    high = min(high, low + span) if highs else low + span
    whole = random.randint(min(low, high), high)
    multiples = [step for step in hints.numbers("multipleOf") if isinstance(step, int) and step > 0]
    whole -= whole % multiples[0] if multiples else 0
    fraction = b"%d.%d" % (min(whole, max(low, high - 1)), random.randint(1, 99))
    return [fraction, b"%d" % whole][random.random() < 0.3 :]


def _strings(hints: Hints, random: Random) -> Iterator[bytes]:
    for _ in range(_TRIES):
        if hints.listed:
            yield random.choice(hints.listed)
        for pattern in random.sample(hints.patterns, len(hints.patterns)):
            example, margin = random_example(pattern, random), _words(random, random.randint(2, 8))
            yield from map(
                as_json, (margin + example, example + margin, example)[_is_anchored(pattern) * 2 :]
            )
    least = int(min(max(hints.numbers("minLength"), default=0), _LONGEST_WORDS))
    most = int(min([*hints.numbers("maxLength"), least + 20]))
    yield as_json(_words(random, random.randint(min(max(least, 3), most), most)))


def _is_anchored(pattern: str) -> bool:
    return pattern.startswith("^") and pattern.endswith("$")


def _keys(hints: Hints, random: Random) -> Iterator[bytes]:
    yield from (as_json(name) for name in hints.declared if name in hints.required or random.random() < 0.7)
    for pattern in random.sample(hints.key_patterns, len(hints.key_patterns)):
        yield as_json(random_example(pattern, random))
    if not hints.declared:
        yield from (text.replace(b" ", b"_") for text in _strings(hints.keys, random))


def _words(random: Random, length: int) -> str:
    """Nonsense that can be pronounced."""
    text = ""
    while len(text) < length:
        text += random.choice("bdfgklmnprstvz") + random.choice("aeiou") + " " * (random.random() < 0.3)
    return text[:length].rstrip().ljust(length, "n")
