"""Guesses at values that are copied from the prompt: where they begin, how they go on, where they end."""

import re
from collections.abc import Iterator, Sequence

from guided.engine.drafts.hint import Hint
from guided.engine.drafts.layout import endings, gaps
from guided.engine.drafts.passage import Passage, Span
from guided.engine.drafts.place import Place

# Enough text to settle the first token, and no more, so that the tokenizer's cache hits.
AHEAD = re.compile(rb"\s*(?:[\w\x80-\xff]{1,24}|[^\w\s]{1,8}[A-Za-z]{0,12})?")
_DIGITS = re.compile(rb"-?(?:\.?\d)+")
_GROUPED_DIGITS = re.compile(rb",?(\d+|\.\d+)")
_BOUNDARY = re.compile(
    rb"(?P<word>[\w\x80-\xff])|(?P<line>\.?(?:\\[nr\"]|\Z))|(?P<comma>, )|(?P<stop>[.!?] )"
    rb"|(?P<mark>; | [|(-]|[)\]:]\W)|(?P<space> )|(?P<joint>.)",
    re.DOTALL,
)


def start_hints(passage: Passage, place: Place, previous: Span) -> Iterator[Hint]:
    """The first token of a value, where that is next or shares a token with the gap before it."""
    assert place.container is not None
    if place.phase == "string":
        before = [b""]
    elif place.phase == "colon" or place.container.closer == b"]":
        before = [gap for _, gap in gaps(place) if len(gap) <= 1]
    else:
        return
    is_item = place.container.closer == b"]" and place.phase != "opened"
    for gap in before:
        for rule, at in passage.starts(place.container.key, previous).items():
            text = ahead(passage.text, at)
            if place.phase == "string":
                yield Hint(text, (f"begin {rule}", f"begin {rule} item {is_item}", f"begin {_shape(text)}"))
            elif number := _DIGITS.match(passage.text, at):
                yield Hint(gap + number.group(), ("digit", f"digit {rule}"), shared=len(gap))
            elif not text[:1].isalnum():
                yield Hint(gap + b'"' + text, ("sign", f"sign {rule}"), shared=len(gap) + 1)


def value_hints(passage: Passage, place: Place, previous: Span) -> Iterator[Hint]:
    """The next token of a value that has begun: more of its source, or its end."""
    assert place.container is not None
    quote = b'"' if place.phase == "string" else b""
    found = passage.locate(place.typed, place.container.key, previous)
    if found is None:
        yield from _ending_hints(place, quote, (f"lost {place.phase}", f"lost after {place.typed[-1:]!r}"))
        return
    rule, (start, end) = found
    text = passage.text
    following = ahead(text, end)
    boundary = match.lastgroup if (match := _BOUNDARY.match(text, end)) else None
    is_exact = not rule.startswith("last")
    signs = [
        f"at {boundary}",
        f"by {rule}",
        f"before {following!r}",
        f"at {boundary} {place.phase} {place.container.closer.decode()}",
        f"length {min(end - start, 32).bit_length()} exact {is_exact}",
    ]
    if (
        is_exact
        and previous.end > previous.start
        and text[end : end + 3] == text[previous.end : previous.end + 3]
    ):
        signs.append("as the last value ended")

    more = following if quote else (digits[1] if (digits := _GROUPED_DIGITS.match(text, end)) else b"")
    if more:
        yield Hint(more, ("more", *[f"more {sign}" for sign in signs]))
    if boundary != "word" or not more:
        yield from _ending_hints(place, quote, signs)
    if quote and following[:1] in b".!?)%" and not text[end + 1 : end + 2].isalnum():
        signs = [
            f"with {following[:1]!r}",
            f"with {text[end : end + 3]!r}",
            f"with mark long {end - start > 32}",
        ]
        yield from _ending_hints(place, following[:1] + quote, signs)


def ahead(text: bytes | bytearray, at: int) -> bytes:
    return bytes(match.group()) if (match := AHEAD.match(text, at)) else b""


def _ending_hints(place: Place, last_bytes: bytes, signs: Sequence[str]) -> Iterator[Hint]:
    assert place.container is not None
    common = ("end", *[f"end {sign}" for sign in signs])
    for name, ending in endings(place):
        own = f"end {name} {place.container.closer.decode()}"
        yield Hint(last_bytes + ending, (*common, own, f"{own} {signs[0]}"), is_whole=True)


def _shape(text: bytes) -> str:
    first = text[:1]
    return "upper" if first.isupper() else "digit" if first.isdigit() else "other"
