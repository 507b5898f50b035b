"""Keeping constraints in step with a loop that shows only the tokens so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from guided.constraint import Constraint, Mask, Vocabulary
from guided.errors import ConstraintError, IncompleteError, TokenNotAllowedError
from guided.grammar import Grammar

TokenRows = NDArray[np.integer[Any]]


class Row:
    """The output of one sequence of a batch."""

    def __init__(self, vocabulary: Vocabulary, grammar: Grammar[Any]) -> None:
        # The other loop feeds one token a pass, so nothing can be skipped.
        self._constraint = Constraint(vocabulary, grammar, fast_forward=False)
        self._vocabulary = vocabulary
        self._grammar = grammar
        self._tokens: list[int] = []
        self.has_ended = False

    @property
    def text(self) -> str:
        return self._vocabulary.decode(self._tokens)

    @property
    def can_stop(self) -> bool:
        return self._constraint.can_stop

    @property
    def is_stopped(self) -> bool:
        return self._constraint.is_stopped

    def mask(self) -> Mask:
        if self.has_ended:  # the loop may not know every end token, but it knows the first
            return Mask.of(self._vocabulary, [self._vocabulary.eos])
        return self._constraint.compute_mask()

    def commit(self, token: int) -> None:
        if self.has_ended:  # padding, while other rows go on
            return
        try:
            self._constraint.commit(token)
        except TokenNotAllowedError as error:
            raise TokenNotAllowedError(
                f"{error}, yet the loop chose it after {self.text[-40:]!r}: another logits processor or "
                "a stopping rule works against the grammar"
            ) from None
        self._tokens.append(token)
        self.has_ended = token in self._vocabulary.eos_tokens

    def value(self, text: str, is_whole: bool) -> Any:
        if not is_whole:
            raise IncompleteError("the answer is incomplete: a token limit or a stop string cut it off", text)
        return self._grammar.parse(text)


class Follower:
    """Tells the next step of a generation from the start of a new one, so that a processor is reusable."""

    def __init__(self, vocabulary: Vocabulary, grammar: Any) -> None:
        self._settings = vocabulary, Grammar.of(grammar)
        Row(*self._settings)  # a bad grammar raises now, not inside the other library
        self.reset()

    def reset(self) -> None:
        self.rows: list[Row] = []
        self._prompts: TokenRows = np.zeros((0, 0), dtype=np.intp)
        self._seen: TokenRows = self._prompts

    def is_new(self, tokens: TokenRows) -> bool:
        """Whether these are prompts, not the last prompts with some of the output that was seen."""
        start, length = self._prompts.shape[1], tokens.shape[1]
        within_reach = start < length <= self._seen.shape[1] + 1
        return not (within_reach and np.array_equal(tokens[:, :start], self._prompts))

    def has_seen(self, tokens: TokenRows) -> bool:
        return np.array_equal(tokens, self._seen)

    def follow(self, tokens: TokenRows) -> None:
        """Move to the end of `tokens`, which has each sequence's prompt and output in a row."""
        tokens = tokens.copy()  # the loop may write over its buffer
        if self.is_new(tokens):
            self.rows = [Row(*self._settings) for _ in tokens]
            self._prompts = tokens
        elif self.has_seen(tokens[:, :-1]):
            for row, token in zip(self.rows, tokens[:, -1].tolist(), strict=True):
                row.commit(token)
        else:
            raise ConstraintError(
                "the loop took back or reordered tokens, as beam search and speculative decoding do, which "
                "a grammar cannot follow; if this is a new prompt that extends the last, call reset() first"
            )
        self._seen = tokens
