"""One sequence's way through a grammar."""

import operator
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guided.constraint.closing import Budget
from guided.constraint.cursor import Cursor, FreeCursor, Position
from guided.constraint.mask import Mask
from guided.constraint.temperature import Thermometer
from guided.constraint.threads import Task, in_background
from guided.constraint.vocabulary import Vocabulary
from guided.errors import InputError, TokenNotAllowedError
from guided.grammar import Grammar


class Constraint:
    """Says which tokens may come next, and follows the ones that do.

    `grammar` is a Grammar, a schema, a Python type, or None for free text. With `fast_forward`,
    tokens that the grammar forces are committed at once and handed back. With a `budget`, the text
    ends validly within that many tokens, not counting the end token.
    """

    def __init__(
        self, vocabulary: Vocabulary, grammar: Any, *, fast_forward: bool = True, budget: int | None = None
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise InputError(f"expected a Vocabulary, not a {type(vocabulary).__name__}")
        if budget is not None and not (isinstance(budget, int) and budget >= 0):
            raise InputError(f"budget must be a number of tokens, not {budget!r}")
        self.vocabulary = vocabulary
        self.grammar: Grammar[Any] | None = None if grammar is None else Grammar.of(grammar)
        self.fast_forward = fast_forward
        self._cursor: Position = FreeCursor(vocabulary)
        self._thermometer = None
        if self.grammar is not None:
            self._cursor = Cursor(vocabulary, self.grammar)
            if self.grammar.kind in ("lark", "llguidance"):
                self._thermometer = Thermometer.for_grammar(vocabulary, self.grammar.compiled)
        if budget is not None:
            self._cursor = Budget(vocabulary, self._cursor, self.grammar, budget)
        self._has_ended = False
        self._mask: Mask | None = None
        self._pending: Task[Mask] | None = None
        # llguidance refuses a matcher that two threads use at once.
        self._lock = threading.Lock()

    @staticmethod
    def over(vocabulary: Vocabulary, cursor: Position) -> Constraint:
        """A constraint that follows a cursor of the caller's own, such as several grammars in a row."""
        constraint = Constraint(vocabulary, None)
        constraint._cursor = cursor
        return constraint

    def copy(self) -> Constraint:
        """An independent constraint at the same position."""
        twin = object.__new__(Constraint)
        with self._lock:
            twin.__dict__.update(self.__dict__)
            twin._cursor = self._cursor.copy()
            twin._thermometer = None if self._thermometer is None else self._thermometer.copy()
        twin._pending = None
        twin._lock = threading.Lock()
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Constraint:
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
        """Move past `token`; return it, followed by any tokens that are then forced.

        A token that would leave no room to finish within the budget is replaced by one that does. Without
        `fast_forward` it is refused.
        """
        token = _as_token(token)
        self._finish_pending()
        with self._lock:
            if not self._allows(token):
                raise TokenNotAllowedError(self._refusal(token))
            if not self._has_ended and (fitting := self._cursor.overrule(token, None)) is not None:
                if not self.fast_forward:
                    raise TokenNotAllowedError(f"token {token} leaves no room to finish within the budget")
                token = int(fitting.tokens()[0])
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
            return self._cursor.is_stopped if self._mask is None else self._mask.is_stop

    @property
    def closed(self) -> bool:
        """Whether the budget changed the text."""
        return isinstance(self._cursor, Budget) and self._cursor.closed

    @property
    def shortened(self) -> list[str]:
        """The JSON pointers of the values that the budget cut or filled in."""
        return self._cursor.shortened if isinstance(self._cursor, Budget) else []

    @property
    def least_tokens(self) -> int:
        """With a budget, the length of the shortest valid text that was found; else 0."""
        return self._cursor.least if isinstance(self._cursor, Budget) else 0

    def spend(self, count: int) -> None:
        """Take tokens that were used elsewhere out of the budget, if there is one."""
        self._finish_pending()
        with self._lock:
            if isinstance(self._cursor, Budget):
                self._cursor.spend(count)
                self._mask = None

    def overrule(self, token: int, logits: NDArray[np.floating[Any]] | None = None) -> Mask | None:
        """None if `token`, which the mask allows, leaves room to finish within the budget.

        Otherwise the mask to choose again from: tokens that do, the likeliest by `logits` among them.
        """
        self._finish_pending()
        with self._lock:
            if (mask := self._cursor.overrule(_as_token(token), logits)) is None:
                return None
            self._mask = self._at_temperature(mask)
            return self._mask

    def _finish_pending(self) -> None:
        """A mask that was asked for belongs to the position before the move."""
        if (pending := self._pending) is not None:
            pending.finish()
            self._pending = None

    def _current_mask(self) -> Mask:
        if self._mask is None:
            self._mask = self._at_temperature(self._cursor.compute_mask())
        return self._mask

    def _at_temperature(self, mask: Mask) -> Mask:
        if self._thermometer is None or mask.is_stop:
            return mask
        return mask.at_temperature(self._thermometer.read())

    def _allows(self, token: int) -> bool:
        if self._mask is not None:
            return self._mask.allows(token)
        return 0 <= token < len(self.vocabulary) and self._cursor.allows(token)

    def _advance(self, tokens: list[int]) -> None:
        self._mask = None
        self._cursor.commit(tokens)
        if self._thermometer is not None:
            for token in tokens:
                self._thermometer.commit(token)

    def _skip_forced(self) -> list[int]:
        skipped: list[int] = []
        while self.fast_forward and not self._has_ended and (forced := self._cursor.forced_tokens()):
            self._advance(forced)
            skipped += forced
        return skipped

    def _refusal(self, token: int) -> str:
        if not 0 <= token < len(self.vocabulary):
            return f"token {token} is outside the vocabulary of {len(self.vocabulary)} tokens"
        where = "after the end" if self._has_ended else "here"
        return f"token {token} ({self.vocabulary.show([token])}) is not allowed {where}"


def _as_token(token: int) -> int:
    """NumPy and torch integers become plain ones."""
    try:
        return operator.index(token)
    except TypeError:
        raise TokenNotAllowedError(f"a token is an integer id, not {token!r}") from None
