"""One sequence's way through a grammar."""

import operator
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from guided.constraint.cursor import Cursor, FreeCursor, Position
from guided.constraint.mask import Mask
from guided.constraint.temperature import Thermometer
from guided.constraint.threads import Task, in_background
from guided.constraint.vocabulary import Vocabulary
from guided.errors import InputError, TokenNotAllowedError

if TYPE_CHECKING:
    from guided.constraint.closing import Budget


class Constraint:
    """Says which tokens may come next, and follows the ones that do.

    `grammar` is a Grammar, a schema, a Python type, or None for free text. With `fast_forward`,
    tokens that the grammar forces are committed at once and handed back. With a `budget`, the text
    ends validly within that many tokens, not counting the end token.
    """

    def __init__(
        self, vocabulary: Vocabulary, grammar: Any, *, fast_forward: bool = True, budget: int | None = None
    ) -> None:
        from guided.grammar import Grammar

        if not isinstance(vocabulary, Vocabulary):
            raise InputError(f"expected a Vocabulary, not a {type(vocabulary).__name__}")
        if budget is not None and not (isinstance(budget, int) and budget >= 0):
            raise InputError(f"budget must be a number of tokens, not {budget!r}")
        self.vocabulary = vocabulary
        self.grammar: Grammar[Any] | None = None if grammar is None else Grammar.of(grammar)
        self.fast_forward = fast_forward
        self._cursor: Position
        self._budget: Budget | _FreeBudget | None = None
        self._thermometer = None
        if self.grammar is None:
            self._cursor = FreeCursor(vocabulary)
            if budget is not None:
                self._budget = _FreeBudget(vocabulary, budget)
        else:
            self._cursor = Cursor(vocabulary, self.grammar)
            if self.grammar.kind in ("lark", "llguidance"):
                self._thermometer = Thermometer.for_grammar(vocabulary, self.grammar.compiled)
            if budget is not None:
                from guided.constraint.closing import Budget

                self._budget = Budget(vocabulary, self.grammar, budget)
        self._has_ended = False
        self._mask: Mask | None = None
        self._pending: Task[Mask] | None = None
        # llguidance refuses a matcher that two threads use at once.
        self._lock = threading.Lock()

    @staticmethod
    def over(vocabulary: Vocabulary, cursor: Position) -> "Constraint":
        """A constraint that follows a cursor of the caller's own, such as several grammars in a row."""
        constraint = Constraint(vocabulary, None)
        constraint._cursor = cursor
        return constraint

    def copy(self) -> "Constraint":
        """An independent constraint at the same position."""
        twin = object.__new__(Constraint)
        with self._lock:
            twin.__dict__.update(self.__dict__)
            twin._cursor = self._cursor.copy()
            twin._budget = None if self._budget is None else self._budget.copy()
            twin._thermometer = None if self._thermometer is None else self._thermometer.copy()
        twin._pending = None
        twin._lock = threading.Lock()
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Constraint":
        return self.copy()

    def start(self) -> list[int]:
        """Commit and return the tokens that are forced before any is sampled."""
        self._finish_pending()
        with self._lock:
            return self._skip_forced()

    def compute_mask(self) -> Mask:
        with self._lock:
            return self._current_mask()

    def compute_mask_async(self) -> Future[Mask]:
        """Start on the mask for the present position, on a shared pool of threads."""
        if self._pending is None or self._pending.cancelled():
            self._pending = in_background(self.compute_mask)
        return self._pending

    def commit(self, token: int) -> list[int]:
        """Move past `token`; return it, followed by any tokens that are then forced."""
        token = _as_token(token)
        self._finish_pending()
        with self._lock:
            if not self._allows(token):
                raise TokenNotAllowedError(self._refusal(token))
            if token in self.vocabulary.eos_tokens:
                self._has_ended, self._mask = True, self.vocabulary.masks.stop
                return [token]
            self._advance([token])
            return [token, *self._skip_forced()]

    def allows(self, token: int) -> bool:
        """The mask's bit for `token`, mostly without the cost of a mask."""
        with self._lock:
            return self._allows(_as_token(token))

    def accepts_bytes(self, data: bytes) -> int:
        """The length of the longest prefix of `data` that the grammar takes next, in any spelling."""
        with self._lock:
            return 0 if self._has_ended else self._cursor.accepts_bytes(data)

    def forced_bytes(self) -> bytes:
        """The text that must come next."""
        with self._lock:
            return b"" if self._has_ended else self._cursor.forced_bytes()

    @property
    def can_stop(self) -> bool:
        """Whether the text so far is complete."""
        with self._lock:
            return self._has_ended or self._cursor.can_stop

    @property
    def is_stopped(self) -> bool:
        """Whether only an end is left, or one was committed."""
        with self._lock:
            if self._mask is not None or self._is_tight:
                return self._current_mask().is_stop
            return self._cursor.is_stopped

    @property
    def closed(self) -> bool:
        """Whether the budget changed the text."""
        return self._budget is not None and self._budget.closed

    @property
    def shortened(self) -> list[str]:
        """The JSON pointers of the values that the budget cut or filled in."""
        return [] if self._budget is None else list(self._budget.shortened)

    @property
    def _is_tight(self) -> bool:
        return self._budget is not None and self._budget.is_tight

    def _finish_pending(self) -> None:
        """A mask that was asked for belongs to the position before the move."""
        if (pending := self._pending) is not None:
            pending.finish()
            self._pending = None

    def _current_mask(self) -> Mask:
        if self._mask is None:
            mask = self._cursor.compute_mask()
            if self._budget is not None and self._budget.is_tight:
                mask = self._budget.narrow(mask)
            if self._thermometer is not None and not mask.is_stop:
                mask = mask.at_temperature(self._thermometer.read())
            self._mask = mask
        return self._mask

    def _allows(self, token: int) -> bool:
        if self._mask is not None or self._is_tight:
            return self._current_mask().allows(token)
        return 0 <= token < len(self.vocabulary) and self._cursor.allows(token)

    def _advance(self, tokens: list[int]) -> None:
        self._mask = None
        self._cursor.commit(tokens)
        for follower in (self._budget, self._thermometer):
            if follower is not None:
                for token in tokens:
                    follower.commit(token)

    def _skip_forced(self) -> list[int]:
        skipped: list[int] = []
        while self.fast_forward and not self._has_ended and (forced := self._forced_tokens()):
            self._advance(forced)
            skipped += forced
        return skipped

    def _forced_tokens(self) -> list[int]:
        if self._budget is None:
            return self._cursor.forced_tokens()
        if not self._budget.is_tight:
            return self._cursor.forced_tokens()[:1]
        mask = self._current_mask()
        return [int(mask.tokens()[0])] if mask.count == 1 and not mask.is_stop else []

    def _refusal(self, token: int) -> str:
        if not 0 <= token < len(self.vocabulary):
            return f"token {token} is outside the vocabulary of {len(self.vocabulary)} tokens"
        where = "after the end" if self._has_ended else "here"
        return f"token {token} ({self.vocabulary.show([token])}) is not allowed {where}"


class _FreeBudget:
    """The budget of free text, which is complete wherever it stops."""

    shortened: tuple[str, ...] = ()

    def __init__(self, vocabulary: Vocabulary, tokens: int) -> None:
        self._vocabulary = vocabulary
        self._left = tokens

    def copy(self) -> "_FreeBudget":
        return _FreeBudget(self._vocabulary, self._left)

    def commit(self, token: int) -> None:
        self._left -= 1

    @property
    def is_tight(self) -> bool:
        return self._left == 0

    closed = is_tight

    def narrow(self, mask: Mask) -> Mask:
        return self._vocabulary.masks.stop


def _as_token(token: int) -> int:
    """NumPy and torch integers become plain ones."""
    try:
        return operator.index(token)
    except TypeError:
        raise TokenNotAllowedError(f"a token is an integer id, not {token!r}") from None
