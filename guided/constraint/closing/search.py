"""The search for a text that takes a grammar from some position to its end."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from guided.constraint.closing.blind import PRINTABLE, RARE, ranked
from guided.constraint.closing.guide import Guide
from guided.constraint.closing.hints import root_hints
from guided.constraint.closing.json_guide import JsonGuide
from guided.constraint.closing.json_position import JsonPosition
from guided.constraint.closing.text_guides import TextGuide, text_guide
from guided.constraint.cursor import Cursor
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError, VocabularyError
from guided.grammar import Grammar

# An ending is bytes, in which a token that no text can stand for is written by its id. UTF-8 has no 0xFF.
_TOKEN = re.compile(rb"\xff\[(\d+)\]")
_NAMES_A_TOKEN = re.compile(r"<[^<>\s]+>")

_EFFORT_OF_A_MOVE = 10  # a question to the grammar is 1
_MOST_MOVES_BACK = 32  # each keeps a copy of the matcher
_MOST_GUESSES_DROPPED = 64
_STUCK, _LOST = 2, 40  # surplus items
_GLANCE = 16  # bytes


def guide_for(grammar: Grammar[Any] | None) -> Guide:
    if grammar is None:
        return TextGuide()
    if grammar.kind != "json_schema":
        return text_guide(grammar.kind, grammar.source)
    is_indented = grammar.options is not None and grammar.options.layout == "indented"
    return JsonGuide(JsonPosition(root_hints(grammar.source)), is_indented)


def names_tokens(grammar: Grammar[Any] | None) -> bool:
    """Whether the grammar may ask for a token rather than for text."""
    may_name = grammar is not None and grammar.kind in ("lark", "gbnf", "llguidance")
    return may_name and grammar is not None and _NAMES_A_TOKEN.search(grammar.compiled) is not None


def tokens_of(vocabulary: Vocabulary, ending: bytes) -> list[int] | None:
    """None if the vocabulary cannot spell it."""
    tokens = []
    try:
        for index, part in enumerate(_TOKEN.split(ending)):
            tokens += [int(part)] if index % 2 else vocabulary.encode(part)
    except VocabularyError:
        return None
    return tokens


class _Spot(NamedTuple):
    cursor: Cursor
    guide: Guide
    text: bytes = b""
    guesses: tuple[slice, ...] = ()
    """The parts of `text` that were tried blindly."""


class _Move(NamedTuple):
    text: bytes
    is_guess: bool = False


class Search:
    """Walks greedily as its guide suggests, and backs out of dead ends. It may miss the shortest ending.

    `effort` bounds its work. With `random` it picks among the guide's suggestions by chance, and with
    `wanders` it takes the guide's detours too.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        effort: int,
        *,
        names_tokens: bool,
        random: Random | None = None,
        wanders: bool = False,
    ) -> None:
        self._vocabulary = vocabulary
        self._effort = effort
        self._names_tokens = names_tokens
        self._random = random
        self._wanders = wanders
        self._tries: Counter[tuple[tuple[bytes, ...], bytes]] = Counter()

    def ending(self, cursor: Cursor, guide: Guide, known: Sequence[bytes] = ()) -> bytes | None:
        """A text after which `cursor` can stop. It ends in one of the `known` texts as soon as it can."""
        start = _Spot(cursor, guide)
        trail = deque([(start, self._moves(start, guide, known))], maxlen=_MOST_MOVES_BACK)
        while trail and self._effort > 0:
            spot, moves = trail[-1]
            try:
                move = next(moves, None)
                if move is None:
                    trail.pop()
                elif isinstance(move, bytes):
                    return self._without_needless_guesses(cursor, spot.text + move, spot.guesses)
                elif following := self._after(spot, move):
                    trail.append((following, self._moves(following, guide, known)))
            except ConstraintError:  # a dead end, or a limit of the matcher, in this branch alone
                trail.pop()
        return None

    def _moves(self, spot: _Spot, start: Guide, known: Sequence[bytes]) -> Iterator[_Move | bytes]:
        """What to try from a spot, best first; plain bytes are an ending that has been checked."""
        cursor, guide = spot.cursor, spot.guide
        if (surplus := guide.surplus(start)) > _LOST:
            self._effort = 0
            return
        if self._wanders:
            yield from self._detours(spot)
        if cursor.can_stop:
            yield b""
        yield from (ending for ending in known if self._finishes(cursor, ending))
        if surplus > _STUCK and not self._wanders:  # the plain items do not let the array end: try others
            yield from self._detours(spot)
        if (forced := cursor.forced_bytes()) and self._can_spell(forced):
            yield _Move(forced)
            return
        yield from (ending for ending in guide.endings() if self._finishes(cursor, ending))
        if self._names_tokens:
            yield from self._tokens(self._vocabulary.trie.special_in(cursor.compute_mask()))
        yield from map(_Move, self._mostly_in_order(guide.moves()))
        yield from self._guesses(cursor, guide.phrases(), PRINTABLE)
        yield from self._guesses(cursor, (), RARE)
        if self._names_tokens or self._vocabulary.trie.missing_bytes:
            yield from self._tokens(cursor.compute_mask().tokens()[: len(PRINTABLE)].tolist())

    def _detours(self, spot: _Spot) -> Iterable[_Move]:
        if spot.cursor.is_stopped or spot.cursor.forced_bytes():
            return ()
        return map(_Move, spot.guide.detours(self._random or Random(self._effort), len(spot.text)))

    def _mostly_in_order(self, moves: Iterable[bytes]) -> Iterator[bytes]:
        """By chance a move is put off; seldom the first, which as a rule closes something."""
        put_off = []
        for index, move in enumerate(moves):
            if self._random and not self._wanders and self._random.random() < (0.5 if index else 0.1):
                put_off.append(move)
            else:
                yield move
        yield from put_off

    def _guesses(self, cursor: Cursor, phrases: Sequence[bytes], pieces: Sequence[bytes]) -> Iterator[_Move]:
        """Where the same bytes are allowed as before, what was tried least comes first: loops get left."""
        allowed = tuple(piece for piece in pieces if self._takes(cursor, piece))
        guesses = ranked(allowed, phrases)
        if self._random:
            self._random.shuffle(guesses)
        for guess in sorted(guesses, key=lambda guess: self._tries[allowed, guess]):
            self._tries[allowed, guess] += 1
            yield _Move(guess, is_guess=True)

    def _tokens(self, tokens: list[int]) -> Iterator[_Move]:
        marks = (b"\xff[%d]" % token for token in tokens if token not in self._vocabulary.eos_tokens)
        for mark in sorted(marks, key=lambda mark: self._tries[(), mark]):
            self._tries[(), mark] += 1
            yield _Move(mark, is_guess=True)

    def _after(self, spot: _Spot, move: _Move) -> _Spot | None:
        if not move.text or not (cursor := self._past(spot.cursor, move.text)):
            return None
        text = spot.text + move.text
        guesses = (*spot.guesses, slice(len(spot.text), len(text))) if move.is_guess else spot.guesses
        spelled = _TOKEN.sub(lambda mark: self._vocabulary.token_bytes[int(mark[1])], move.text)
        return _Spot(cursor, spot.guide.after(spelled), text, guesses[-_MOST_GUESSES_DROPPED:])

    def _without_needless_guesses(self, cursor: Cursor, ending: bytes, guesses: Sequence[slice]) -> bytes:
        for guess in reversed(guesses):
            if self._finishes(cursor, shorter := ending[: guess.start] + ending[guess.stop :]):
                ending = shorter
        return ending

    def _finishes(self, cursor: Cursor, text: bytes) -> bool:
        end = self._past(cursor, text)
        return end is not None and end.can_stop

    def _past(self, cursor: Cursor, text: bytes) -> Cursor | None:
        """A copy of `cursor` after `text`, if the grammar takes it."""
        if not self._takes(cursor, text[:_GLANCE].partition(b"\xff")[0]):  # most texts fail at once
            return None
        self._effort -= _EFFORT_OF_A_MOVE
        cursor = cursor.copy()
        for index, part in enumerate(_TOKEN.split(text)):
            if index % 2 and cursor.allows(int(part)):
                cursor.commit([int(part)])
            elif not index % 2 and self._takes(cursor, part) and self._can_spell(part):
                cursor.feed(part)
            else:
                return None
        return cursor

    def _takes(self, cursor: Cursor, text: bytes) -> bool:
        self._effort -= 1 + len(text) // _GLANCE
        return not text or cursor.accepts_bytes(text) == len(text)

    def _can_spell(self, text: bytes) -> bool:
        has_every_byte = len(text.translate(None, self._vocabulary.trie.missing_bytes)) == len(text)
        return has_every_byte or tokens_of(self._vocabulary, text) is not None
