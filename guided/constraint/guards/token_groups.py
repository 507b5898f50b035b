"""The tokens of a mask, grouped by what they do to a JSON text. Masks recur, and keep their groups."""

import re
from functools import lru_cache
from typing import NamedTuple

from guided.cache import cached_for
from guided.constraint.guards.tracker import STRING_BODY
from guided.constraint.mask import Mask
from guided.constraint.vocabulary import Vocabulary

# What a token needs, outside a string, to end a key that it did not begin in.
_WHOLE_LATER_KEY = re.compile(rb',.*".*"', re.DOTALL)
_WHOLE_STRING = rb'"(?:[^"\\]|\\.)*+"'
_HEAD = re.compile(rb'(?:%s|[^"])*+"?' % _WHOLE_STRING, re.DOTALL)
_ONE_KEY = re.compile(rb'[^][{}"]*+"([^"\\]*+)"[^"]*+(?:"[^"]*+)?')
_MARK = re.compile(rb'[\s:]*+(?:%s|[^][{},"\s])*+[][{},\s]' % _WHOLE_STRING, re.DOTALL)
_FURTHER_DIGITS = re.compile(rb"(?<=[0-9])[0-9]+\Z")
_SPACES = re.compile(rb"(%s)|[ \t\r\n]+" % _WHOLE_STRING, re.DOTALL)
_STRINGS = re.compile(_WHOLE_STRING, re.DOTALL)
_BRACKET = re.compile(rb"[][{}]|[^\s,:]\s")
# A few thousand tokens of a vocabulary come up here, again and again.
_KEPT_PIECES = 8192


class Closers(NamedTuple):
    """The tokens that end the string in progress: by the content that they add, and by what follows it."""

    by_body: dict[bytes, list[int]]
    by_tail: dict[bytes, list[int]]
    with_whole_key: list[int]
    with_mark: list[int]
    going_far: list[list[int]]
    """The lists of `by_tail` that reach a bracket or hold a whole key."""


class Group(NamedTuple):
    """Tokens that differ only in whitespace, and in how far they go into a last string or number."""

    heads: list[bytes]
    tokens: list[int]
    key: str | None = None
    """The one key that they can hold, if that is plain to see."""
    goes_far: bool = True
    """Whether, from before a value, they reach a bracket or hold a whole key."""


def closers_in(vocabulary: Vocabulary, mask: Mask, is_escaped: bool) -> Closers:
    key, mask = ("closers", is_escaped), _with_quotes(vocabulary, mask)
    if key not in mask.memo:
        closers = Closers({}, {}, [], [], [])
        for token in mask.tokens().tolist():
            body, tail = _split_at_quote(vocabulary.token_bytes[token], is_escaped)
            if tail:
                closers.by_body.setdefault(body, []).append(token)
                closers.by_tail.setdefault(tail, []).append(token)
        for tail, tokens in closers.by_tail.items():
            if _WHOLE_LATER_KEY.search(tail):
                closers.with_whole_key.extend(tokens)
            if _has_mark(tail[1:]):
                closers.with_mark.extend(tokens)
            if _goes_far(b'"' + tail):
                closers.going_far.append(tokens)
        mask.memo[key] = closers
    found: Closers = mask.memo[key]
    return found


def with_whole_key(vocabulary: Vocabulary, mask: Mask, is_key_next: bool) -> dict[str | None, list[int]]:
    """The tokens that, from outside a string, may hold all of a key that is not the first of its object.

    They are listed under that key where it is their only one and belongs to the innermost object.
    """
    key, mask = ("whole keys", is_key_next), _with_quotes(vocabulary, mask)
    if key not in mask.memo:
        by_key: dict[str | None, list[int]] = {}
        for token in mask.tokens().tolist():
            piece = vocabulary.token_bytes[token]
            if piece.count(b'"') > 1 and _WHOLE_LATER_KEY.search(b"," * is_key_next + piece):
                by_key.setdefault(_one_key(piece), []).append(token)
        mask.memo[key] = by_key
    found: dict[str | None, list[int]] = mask.memo[key]
    return found


def groups_in(vocabulary: Vocabulary, mask: Mask) -> tuple[list[Group], list[Group]]:
    """All the tokens of a mask that holds outside a string: those that have a mark, and the rest."""
    if "groups" not in mask.memo:
        groups: dict[bytes, Group] = {}
        for token in mask.tokens().tolist():
            if piece := vocabulary.token_bytes[token]:
                head, shape = _head_and_shape(piece)
                if (group := groups.get(shape)) is None:
                    group = groups[shape] = Group([], [], _one_key(head), _goes_far(head))
                group.tokens.append(token)
                if head not in group.heads:
                    group.heads.append(head)
        mask.memo["groups"] = (
            [group for shape, group in groups.items() if _has_mark(shape)],
            [group for shape, group in groups.items() if not _has_mark(shape)],
        )
    found: tuple[list[Group], list[Group]] = mask.memo["groups"]
    return found


@lru_cache(_KEPT_PIECES)
def _split_at_quote(piece: bytes, is_escaped: bool) -> tuple[bytes, bytes]:
    """What `piece` adds to a string, and the rest from the closing quote on, if it has one."""
    body = STRING_BODY.match(piece, is_escaped)
    end = body.end() if body else 0
    return (piece[:end], piece[end:]) if piece.startswith(b'"', end) else (piece, b"")


@lru_cache(_KEPT_PIECES)
def _head_and_shape(piece: bytes) -> tuple[bytes, bytes]:
    head = _head(piece)
    return head, _SPACES.sub(lambda match: match[1] or b" ", head)


@lru_cache(_KEPT_PIECES)
def _goes_far(piece: bytes) -> bool:
    """Whether text from before a value has a whole key, a bracket, or the space that leads to one."""
    return bool(_WHOLE_LATER_KEY.search(piece) or _BRACKET.search(_STRINGS.sub(b"0", _head(piece))))


def _has_mark(piece: bytes) -> bool:
    """Whether text that starts outside a string has a comma, a bracket, or the space that leads to one."""
    return _MARK.match(piece) is not None


def _one_key(piece: bytes) -> str | None:
    match = _ONE_KEY.fullmatch(piece)
    return match[1].decode(errors="replace") if match else None


def _head(piece: bytes) -> bytes:
    """`piece` up to the quote of a string that it leaves open, or the first digit of a last run of them."""
    match = _HEAD.match(piece)
    return _FURTHER_DIGITS.sub(b"", match[0] if match else piece)


def _with_quotes(vocabulary: Vocabulary, mask: Mask) -> Mask:
    """The part of `mask` whose tokens hold a quote. Many masks have the same, and so share its memo."""
    if "quotes" not in mask.memo:
        quotes = cached_for(vocabulary, "quotes", lambda: Mask.of(vocabulary, vocabulary.containing(b'"')))
        mask.memo["quotes"] = vocabulary.masks.from_bits((mask.words & quotes.words).tobytes())
    found: Mask = mask.memo["quotes"]
    return found
