"""A position in a grammar that always keeps enough tokens to finish."""

from collections.abc import Iterator
from copy import copy
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from guided.constraint.closing.endings import after_first_token, token_names, tokens_of
from guided.constraint.closing.guide import Guide
from guided.constraint.closing.guides import guide_for
from guided.constraint.closing.reserve import values_after_runaway, values_in
from guided.constraint.closing.search import Search
from guided.constraint.closing.shortened import Cut, shortened_pointers
from guided.constraint.cursor import Cursor
from guided.constraint.mask import Mask
from guided.constraint.vocabulary import Vocabulary
from guided.errors import RequestError
from guided.grammar import Grammar

_EFFORT = 20_000
_EFFORT_PER_TOKEN = 100
_MOST_EFFORT = 1_000_000
_RANDOM_STARTS = 12
_RUNNERS_UP = 32
_MOST_FAILED_SEARCHES = 2
_LONGEST_FILLER = 6  # bytes of the old ending that a token may make needless, beyond its own length

_TOKENS_PER_VALUE = 6
_SHORTEST_RUNAWAY = 24  # tokens


class _Plan(NamedTuple):
    """A valid way to finish, as the search writes it and as tokens."""

    ending: bytes
    tokens: list[int]
    guide: Guide


class Budget:
    """Holds a plan that finishes within the tokens left, and takes a token only with a plan for after it.

    That is too much work for each token of a vocabulary, so the mask is the grammar's own, and `overrule`
    checks the one that was chosen. Mostly the old plan still serves, or most of it.
    """

    def __init__(
        self, vocabulary: Vocabulary, cursor: Any, grammar: Grammar[Any] | None, tokens: int
    ) -> None:
        self._vocabulary = vocabulary
        self._cursor: Cursor = cursor  # or a FreeCursor, which is never searched: it can always stop
        self._is_json = grammar is not None and grammar.kind == "json_schema"
        self._names_tokens = bool(token_names(grammar))
        self._total = self._left = tokens
        self._text = b""
        self._cuts: tuple[Cut, ...] = ()
        self._wanted: bytes | None = None
        self._share: int | None = None
        self._plans: dict[int, _Plan | None] = {}
        self._plan = self._first_plan(guide_for(grammar))
        self.least = len(self._plan.tokens)

    def copy(self) -> Budget:
        twin = copy(self)
        twin._cursor, twin._plans = self._cursor.copy(), dict(self._plans)
        return twin

    def spend(self, count: int) -> None:
        """Give up tokens that were used elsewhere."""
        if self._left - count < len(self._plan.tokens):
            raise _too_few(self._left - count, len(self._plan.tokens))
        self._total, self._left = self._total - count, self._left - count

    @property
    def closed(self) -> bool:
        has_run_out = self._left == 0 and not self._cursor.is_stopped
        return bool(self._cuts) or self._wanted is not None or has_run_out

    @property
    def shortened(self) -> list[str]:
        if not (self._is_json and self._text.startswith((b"[", b"{"))):
            return [""] * self.closed
        return shortened_pointers(self._text + self._vocabulary.decode_bytes(self._plan.tokens), self._cuts)

    @property
    def can_stop(self) -> bool:
        return self._cursor.can_stop

    @property
    def is_stopped(self) -> bool:
        return self._left == 0 or self._cursor.is_stopped

    def forced_bytes(self) -> bytes:
        return self._cursor.forced_bytes()

    def accepts_bytes(self, data: bytes) -> int:
        return self._cursor.accepts_bytes(data) if self._left else 0

    def forced_tokens(self) -> list[int]:
        """One at a time. Where the usual spelling of forced text is too long, the plan's takes its place."""
        forced = self._cursor.forced_tokens()[:1]
        return forced if not forced or self._plan_after(forced[0]) else self._plan.tokens[:1]

    def allows(self, token: int) -> bool:
        if self._left == 0 or self._cursor.forced_tokens():
            return self.compute_mask().allows(token)
        return self._cursor.allows(token)

    def compute_mask(self) -> Mask:
        if self._left == 0:
            return self._vocabulary.masks.stop
        forced = self.forced_tokens()
        return self._vocabulary.masks.only(forced[0]) if forced else self._cursor.compute_mask()

    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None) -> Mask | None:
        """None if `token`, which the mask allows, leaves room. Else a mask of tokens that do.

        It holds the plan's next token and, given `logits`, those of the likeliest others that fit.
        """
        if self._is_welcome(token):
            return None
        self._wanted = self._vocabulary.token_bytes[token]
        if self._share is None:
            values = values_in(self._text, self._plan.ending) if self._is_json else 0
            self._share = min(_TOKENS_PER_VALUE, (self._left - len(self._plan.tokens)) // max(values, 1))
        welcome = self._plan.tokens[:1] or sorted(self._vocabulary.eos_tokens)
        if logits is not None:
            welcome += self._runners_up(logits)
        return self._vocabulary.masks.of(welcome)

    def _runners_up(self, logits: NDArray[np.floating[Any]]) -> Iterator[int]:
        """Those of the likeliest tokens that are welcome. A search that finds nothing is slow, so few may."""
        allowed = self.compute_mask().tokens()
        count = min(_RUNNERS_UP, len(allowed))
        likeliest = allowed[np.argpartition(logits[allowed], -count)[-count:]]
        failures = 0
        for token in sorted(likeliest.tolist(), key=lambda token: -logits[token]):
            if self._is_welcome(token):
                yield token
            elif (failures := failures + (self._plans[token] is None)) == _MOST_FAILED_SEARCHES:
                return

    def commit(self, tokens: list[int]) -> None:
        for token in tokens:
            plan, written = self._plan_after(token), self._vocabulary.token_bytes[token]
            assert plan is not None, "a token is forced, or has passed `overrule`"
            if self._wanted is not None:
                self._cuts += (Cut(len(self._text), self._wanted, written),)
            self._cursor.commit([token])
            self._plan, self._plans, self._wanted = plan, {}, None
            self._text += written
            self._left -= 1

    def _is_welcome(self, token: int) -> bool:
        if token in self._vocabulary.eos_tokens:
            return True
        if (plan := self._plan_after(token)) is None:
            return False
        is_progress = len(plan.tokens) < len(self._plan.tokens)
        return is_progress or self._leaves_reserve(token, plan) or bool(self._cursor.forced_tokens())

    def _leaves_reserve(self, token: int, plan: _Plan) -> bool:
        """Whether the required values still to come keep a few tokens each, for the model to choose them.

        That could cut an answer that would just have fitted. So it waits until the answer has been cut
        anyway, or one string or array has run away with it.
        """
        spare = self._left - 1 - len(plan.tokens)
        if not self._is_json or spare >= _TOKENS_PER_VALUE * len(plan.tokens):
            return True
        text = self._text + self._vocabulary.token_bytes[token]
        if self._share is not None:
            return spare >= self._share * values_in(text, plan.ending)
        if self._total - self._left < _SHORTEST_RUNAWAY or spare >= self._total // 4:
            return True
        return spare >= _TOKENS_PER_VALUE * values_after_runaway(text, plan.ending)

    def _plan_after(self, token: int) -> _Plan | None:
        """A plan that fits in the tokens left after `token`."""
        if token not in self._plans:
            self._plans[token] = self._replan(token)
        plan = self._plans[token]
        return plan if plan and len(plan.tokens) < self._left else None

    def _replan(self, token: int) -> _Plan | None:
        ending, tokens, guide = self._plan
        piece = self._vocabulary.token_bytes[token]
        guide = guide.after(piece)
        if tokens[:1] == [token]:
            return _Plan(after_first_token(ending, piece), tokens[1:], guide)
        if piece and ending.startswith(piece):
            return self._spelled(ending[len(piece) :], guide)
        cursor = self._cursor.copy()
        cursor.commit([token])
        skips = range(min(len(piece) + _LONGEST_FILLER, len(ending) - 1), -1, -1)
        return self._planned(cursor, guide, self._search(), [ending[skip:] for skip in skips])

    def _first_plan(self, guide: Guide) -> _Plan:
        """Before refusing, look a few more times, by chance: another branch may be shorter."""
        sizes = []
        for attempt in range(_RANDOM_STARTS):
            search = self._search(Random(attempt) if attempt else None, _RANDOM_STARTS if attempt else 1)
            if plan := self._planned(self._cursor.copy(), guide, search, []):
                if len(plan.tokens) <= self._left:
                    return plan
                sizes.append(len(plan.tokens))
        raise _too_few(self._left, min(sizes, default=None))

    def _search(self, random: Random | None = None, searches: int = 1) -> Search:
        effort = _EFFORT + min(_EFFORT_PER_TOKEN * self._left, _MOST_EFFORT) // searches
        return Search(self._vocabulary, effort, names_tokens=self._names_tokens, random=random)

    def _planned(self, cursor: Cursor, guide: Guide, search: Search, known: list[bytes]) -> _Plan | None:
        if cursor.can_stop:
            return _Plan(b"", [], guide)
        if (ending := search.ending(cursor, guide, known)) is None:
            return None
        is_same = bool(known) and ending == self._plan.ending
        return self._plan._replace(guide=guide) if is_same else self._spelled(ending, guide)

    def _spelled(self, ending: bytes, guide: Guide) -> _Plan | None:
        tokens = tokens_of(self._vocabulary, ending)
        return None if tokens is None else _Plan(ending, tokens, guide)


def _too_few(tokens: int, least: int | None) -> RequestError:
    why = "none was found" if least is None else f"the shortest found takes {least}"
    return RequestError(f"no valid output fits in {tokens} tokens: {why}; raise max_tokens", "max_tokens")
