"""The tokens of a mask, grouped by what they do to a JSON text. Masks recur, and keep their groups."""

import re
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


class Closers(NamedTuple):
    """The tokens that end the string in progress: by the content that they add, and by what follows it."""

    by_body: dict[bytes, list[int]]
    by_tail: dict[bytes, list[int]]
    with_whole_key: list[int]
    with_mark: list[int]


class Group(NamedTuple):
    """Tokens that differ only in whitespace, and in how far they go into a last string or number."""

    heads: list[bytes]
    tokens: list[int]
    key: str | None = None
    """The one key that they can hold, if that is plain to see."""


def closers_in(vocabulary: Vocabulary, mask: Mask, is_escaped: bool) -> Closers:
    key, mask = ("closers", is_escaped), _with_quotes(vocabulary, mask)
    if key not in mask.memo:
        closers = Closers({}, {}, [], [])
        for token in mask.tokens().tolist():
            piece = vocabulary.token_bytes[token]
            body = STRING_BODY.match(piece, is_escaped)
            if body and (tail := piece[body.end() :]).startswith(b'"'):
                closers.by_body.setdefault(piece[: body.end()], []).append(token)
                closers.by_tail.setdefault(tail, []).append(token)
                if _WHOLE_LATER_KEY.search(tail):
                    closers.with_whole_key.append(token)
                if _has_mark(tail[1:]):
                    closers.with_mark.append(token)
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
            if _WHOLE_LATER_KEY.search(b"," * is_key_next + piece):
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
                head = _head(piece)
                shape = _SPACES.sub(lambda match: match[1] or b" ", head)
                group = groups.get(shape) or groups.setdefault(shape, Group([], [], _one_key(head)))
                group.tokens.append(token)
                if head not in group.heads:
                    group.heads.append(head)
        mask.memo["groups"] = (
            [group for shape, group in groups.items() if _has_mark(shape)],
            [group for shape, group in groups.items() if not _has_mark(shape)],
        )
    found: tuple[list[Group], list[Group]] = mask.memo["groups"]
    return found


def tokens_by_text(vocabulary: Vocabulary) -> dict[bytes, list[int]]:
    def build() -> dict[bytes, list[int]]:
        by_text: dict[bytes, list[int]] = {}
        for token, piece in enumerate(vocabulary.token_bytes):
            by_text.setdefault(piece, []).append(token)
        return by_text

    return cached_for(vocabulary, tokens_by_text, build)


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
