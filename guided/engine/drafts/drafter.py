"""Walks ahead of a sequence, taking the likeliest guess that its constraint allows at each position."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

from guided.constraint import Constraint, Vocabulary
from guided.engine.drafts.copying import start_hints, value_hints
from guided.engine.drafts.echo import LONGEST_MATCH, echo_hints
from guided.engine.drafts.hint import Hint
from guided.engine.drafts.keys import Keys
from guided.engine.drafts.layout import gap_hints, openings
from guided.engine.drafts.odds import Odds, Rivals
from guided.engine.drafts.passage import Passage, Span
from guided.engine.drafts.place import Place
from guided.errors import GuidedError
from guided.grammar import Grammar

_MOST_GUESSES = 48
_REMEMBERED_GRAMMARS = 64
_REMEMBERED_BYTES = 8192


class Guess(NamedTuple):
    """A token with those that it forces, the constraint after them, and the chance of being right so far."""

    tokens: list[int]
    constraint: Constraint
    chance: float


class _Memory:
    """What is kept for one grammar."""

    def __init__(self, grammar: Grammar[Any] | None) -> None:
        self.may_hold_json = grammar is not None and grammar.kind not in ("regex", "choice")
        self.keys = Keys(grammar.schema if grammar else None)
        self.outputs = b""


class _Position(NamedTuple):
    place: Place
    tail: bytes
    previous: Span
    """The source of the latest value that was found in the prompt."""


class _Move(NamedTuple):
    tokens: list[int]
    constraint: Constraint
    position: _Position


@dataclass(slots=True)
class _Forecast:
    """The guesses at one position. It is kept until the sequence gets there or turns away."""

    rivals: Rivals
    chances: dict[int, float]
    move: _Move | None = None


class Drafting:
    """What the drafters of one model share."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.odds = Odds()
        self._memories: OrderedDict[int, _Memory] = OrderedDict()
        self._lock = Lock()

    def drafter(self, prompt: Sequence[int], grammar: Grammar[Any] | None, *, is_greedy: bool) -> Drafter:
        key = hash(grammar and grammar.source)
        memory = self._memories.get(key) or _Memory(grammar)
        with self._lock:
            self._memories[key] = memory
            self._memories.move_to_end(key)
            if len(self._memories) > _REMEMBERED_GRAMMARS:
                self._memories.popitem(last=False)
        return Drafter(self.vocabulary, self.odds, memory, prompt, is_greedy)


class Drafter:
    """The guesses for one sequence."""

    def __init__(
        self, vocabulary: Vocabulary, odds: Odds, memory: _Memory, prompt: Sequence[int], is_greedy: bool
    ) -> None:
        self._vocabulary, self._odds, self._memory = vocabulary, odds, memory
        self._is_greedy = is_greedy
        self._prompt = b"".join([vocabulary.token_bytes[token] or b"\0" for token in prompt])
        self._passage = Passage(self._prompt.split(b"\0"))
        self._output = bytearray()
        self._position = _Position(Place(), b"", self._passage.opening)
        self._ahead: deque[_Forecast] = deque()  # one for each position from the present one on

    def guess(self, constraint: Constraint, least_chance: float, room: int) -> Iterator[Guess]:
        """Guesses for at most `room` tokens after those followed so far, where `constraint` stands."""
        position, chance = self._position, 1.0
        with suppress(GuidedError):  # a dead end is an error only if the model goes there
            for depth in range(_MOST_GUESSES):
                if depth == len(self._ahead):
                    rivals = self._rivals(position, constraint)
                    self._ahead.append(_Forecast(rivals, self._odds.chances(rivals)))
                forecast = self._ahead[depth]
                chance *= max(forecast.chances.values(), default=0.0)
                if chance < least_chance:
                    return
                forecast.move = forecast.move or self._likeliest_move(forecast, position, constraint)
                tokens, constraint, position = forecast.move
                room -= len(tokens)
                if room < 0 or constraint.is_stopped:  # no choice follows, so it needs no pass
                    return
                yield Guess(tokens, constraint, chance)

    def follow(self, tokens: list[int]) -> None:
        """Move past a chosen token and those that it forced, and learn from it."""
        data = self._vocabulary.decode_bytes(tokens)
        self._output += data
        if self._ahead:
            forecast = self._ahead.popleft()
            self._odds.learn(forecast.rivals, forecast.chances, tokens[0])
            if forecast.move and forecast.move.tokens == tokens:
                self._position = forecast.move.position
                return
        self._ahead.clear()
        self._position = self._after(self._position, data)

    def finish(self) -> None:
        """Keep the output for later requests with the same grammar."""
        self._memory.outputs = (self._memory.outputs + b"\n" + self._output)[-_REMEMBERED_BYTES:]

    def _likeliest_move(self, forecast: _Forecast, position: _Position, constraint: Constraint) -> _Move:
        constraint = constraint.copy()
        tokens = constraint.commit(max(forecast.chances, key=forecast.chances.__getitem__))
        return _Move(tokens, constraint, self._after(position, self._vocabulary.decode_bytes(tokens)))

    def _after(self, position: _Position, data: bytes) -> _Position:
        before, tail, previous = position
        place = before.after(data) if self._memory.may_hold_json else before
        if place.value_count > before.value_count and place.value and before.container:
            found = self._passage.locate(place.value, before.container.key, previous)
            if found and found[1].end - found[1].start >= min(12, len(place.value)):
                previous = found[1]
        return _Position(place, (tail + data)[-LONGEST_MATCH:], previous)

    def _rivals(self, position: _Position, constraint: Constraint) -> Rivals:
        rivals: dict[int, set[str]] = {}
        phase = position.place.phase
        for text, signs, is_whole, shared in self._hints(position, constraint):
            if not text or (is_whole and constraint.accepts_bytes(text) < len(text)):
                continue
            token = self._vocabulary.encode(text)[0]
            if len(self._vocabulary.token_bytes[token]) <= shared:
                continue
            if token in rivals:
                rivals[token].update(signs)
            elif constraint.allows(token):
                rivals[token] = {f"in {phase}", f"greedy {self._is_greedy}", *signs}
        return rivals

    def _hints(self, position: _Position, constraint: Constraint) -> Iterator[Hint]:
        place, tail, previous = position
        yield from echo_hints("output", self._output, tail, place.phase)
        yield from echo_hints("earlier", self._memory.outputs, tail, place.phase)
        if place.phase == "text":
            yield from echo_hints("prompt", self._prompt, tail, place.phase)
            if self._memory.may_hold_json and not tail:
                for opening in openings(None):
                    yield Hint(opening, ("open", f"open {opening[:2]!r}"), is_whole=True)
        elif place.phase == "key":
            fitting = (hint for hint in self._memory.keys.hints(place) if _fits(hint, constraint))
            if first := next(fitting, None):
                yield first
        elif place.phase in ("string", "bare"):
            yield from (value_hints if place.typed else start_hints)(self._passage, place, previous)
        else:
            yield from gap_hints(place)
            yield from start_hints(self._passage, place, previous)


def _fits(hint: Hint, constraint: Constraint) -> bool:
    return constraint.accepts_bytes(hint.text) == len(hint.text)
