"""The search for a text that takes a grammar from some position to its end."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from guided.constraint.closing import endings
from guided.constraint.closing.blind import PRINTABLE, RARE, ranked
from guided.constraint.closing.guide import Guide
from guided.constraint.cursor import Cursor
from guided.constraint.vocabulary import Vocabulary
from guided.errors import ConstraintError

_EFFORT_OF_A_MOVE = 10  # a question to the grammar is 1
_MOST_MOVES_BACK = 32  # each keeps a copy of the matcher
_MOST_GUESSES = 300  # each costs a hundred questions, and few that go on so long lead anywhere
_MOST_GUESSES_DROPPED = 64
_STUCK, _LOST = 3, 40  # of a guide's surplus
_GLANCE = 16  # bytes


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
        # Where the guide's best moves go round in a circle, chance has to find the way out.
        luck = Random(self._effort) if surplus > _STUCK else None
        if self._wanders and self._random and not luck:
            yield from _detours(spot, self._random)
        if cursor.can_stop:
            yield b""
        yield from (ending for ending in known if self._finishes(cursor, ending))
        if (forced := cursor.forced_bytes()) and self._can_spell(forced):
            yield _Move(forced)
            return
        yield from (ending for ending in guide.endings() if self._finishes(cursor, ending))
        if self._names_tokens:
            yield from self._tokens(self._vocabulary.trie.special_in(cursor.compute_mask()))
        if luck and luck.random() < 0.3:
            yield from _detours(spot, luck)
        yield from map(_Move, _loosely(guide.moves(), luck or (None if self._wanders else self._random)))
        yield from self._guesses(cursor, guide.phrases(), PRINTABLE)
        yield from self._guesses(cursor, (), RARE)
        if self._names_tokens or self._vocabulary.trie.missing_bytes:
            yield from self._tokens(cursor.compute_mask().tokens()[: len(PRINTABLE)].tolist())

    def _guesses(self, cursor: Cursor, phrases: Sequence[bytes], pieces: Sequence[bytes]) -> Iterator[_Move]:
        """Where the same bytes are allowed as before, what was tried least comes first: loops get left."""
        if self._tries.total() > _MOST_GUESSES:
            self._effort = 0
            return
        allowed = tuple(piece for piece in pieces if self._takes(cursor, piece))
        guesses = ranked(allowed, phrases)
        if self._random:
            self._random.shuffle(guesses)
        for guess in sorted(guesses, key=lambda guess: self._tries[allowed, guess]):
            self._tries[allowed, guess] += 1
            yield _Move(guess, is_guess=True)

    def _tokens(self, tokens: list[int]) -> Iterator[_Move]:
        marks = (endings.written(token) for token in tokens if token not in self._vocabulary.eos_tokens)
        for mark in sorted(marks, key=lambda mark: self._tries[(), mark]):
            self._tries[(), mark] += 1
            yield _Move(mark, is_guess=True)

    def _after(self, spot: _Spot, move: _Move) -> _Spot | None:
        if not move.text or not (cursor := self._past(spot.cursor, move.text)):
            return None
        text = spot.text + move.text
        guesses = (*spot.guesses, slice(len(spot.text), len(text))) if move.is_guess else spot.guesses
        guide = spot.guide.after(endings.text_of(self._vocabulary, move.text))
        return _Spot(cursor, guide, text, guesses[-_MOST_GUESSES_DROPPED:])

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
        if not self._takes(cursor, text[:_GLANCE].partition(endings.MARK)[0]):  # most texts fail at once
            return None
        self._effort -= _EFFORT_OF_A_MOVE
        cursor = cursor.copy()
        for part in endings.parts_of(text):
            if isinstance(part, int) and cursor.allows(part):
                cursor.commit([part])
            elif isinstance(part, bytes) and self._takes(cursor, part) and self._can_spell(part):
                cursor.feed(part)
            else:
                return None
        return cursor

    def _takes(self, cursor: Cursor, text: bytes) -> bool:
        self._effort -= 1 + len(text) // _GLANCE
        return not text or cursor.accepts_bytes(text) == len(text)

    def _can_spell(self, text: bytes) -> bool:
        has_every_byte = len(text.translate(None, self._vocabulary.trie.missing_bytes)) == len(text)
        return has_every_byte or endings.tokens_of(self._vocabulary, text) is not None


def _detours(spot: _Spot, random: Random) -> Iterable[_Move]:
    if spot.cursor.is_stopped or spot.cursor.forced_bytes():
        return ()
    return map(_Move, spot.guide.detours(random, len(spot.text)))


def _loosely(moves: Iterable[bytes], random: Random | None) -> Iterator[bytes]:
    """With `random`, a move may be put off; seldom one that closes something."""
    put_off = []
    for move in moves:
        if random and random.random() < (0.1 if move in b'}]"\n' else 0.5):
            put_off.append(move)
        else:
            yield move
    yield from put_off
