"""The caller's side of a running generation."""

import weakref
from collections.abc import Iterator
from typing import Any, Generic, Self

from guided.constraint import Vocabulary, replay
from guided.engine.request import T
from guided.engine.result import Output, Result
from guided.engine.sequence import FinishReason, Generation, Piece
from guided.engine.steps import Step
from guided.grammar import Grammar


class Stream(Iterator[Output], Generic[T]):
    """Iterate for the outputs, or call `result()`. Leaving its `with` block, or dropping it, cancels it."""

    def __init__(self, generation: Generation, grammar: Grammar[T] | None, model: object) -> None:
        self._generation = generation
        self._grammar = grammar
        self._model = model  # a model that nobody else holds must outlive its streams
        self._texts: list[str] = []
        self._steps: list[Step] = []
        self._result: Result[T] | None = None
        self._is_exhausted = False
        self.ended = generation.ended
        """A future that is done once `result()` will not wait."""
        weakref.finalize(self, setattr, generation, "is_cancelled", True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def __next__(self) -> Output:
        if self._is_exhausted:
            raise StopIteration
        piece = self._generation.pieces.get()
        if piece is not None:
            return self._output(piece)
        self._is_exhausted = True
        self.ended.result()
        output = self._output(self._generation.last_piece, self._finish_reason())
        self.result()  # it checks the value, so that no stream ends well on an invalid one
        return output

    def cancel(self) -> None:
        """Stop generating and free the slot. Any thread may call it."""
        self._generation.is_cancelled = True

    def result(self) -> Result[T]:
        """Wait for the end, reading whatever outputs are left."""
        if not self._is_exhausted:
            self.ended.result()  # one wake-up, not one for each token
            for _ in self:
                pass
        if self._result is None:
            self.ended.result()
            self._result = self._checked_result()
        return self._result

    def _output(self, piece: Piece, finish_reason: FinishReason | None = None) -> Output:
        self._texts.append(piece.text)
        self._steps += piece.steps
        is_json = self._grammar is not None and self._grammar.kind == "json_schema"
        return Output(piece.text, piece.steps, finish_reason, self._texts if is_json else None, len(self._texts))

    def _finish_reason(self) -> FinishReason:
        generation = self._generation
        reason = generation.finish_reason or "cancelled"
        if reason == "stop_string":
            text = "".join([*self._texts, generation.last_piece.text])
            if self._grammar is None or replay(Vocabulary.of_bytes(), self._grammar, text).ok:
                generation.finish_reason = reason = "stop"
        return reason

    def _checked_result(self) -> Result[T]:
        generation, text = self._generation, "".join(self._texts)
        reason = generation.finish_reason or "cancelled"
        value: Any = text
        if self._grammar and reason in ("stop", "closed"):
            value = self._grammar.parse(text)
        shortened = list(generation.constraint.shortened) if reason == "closed" else []
        return Result(text, reason, generation.usage, shortened, self._steps, self._grammar, value)
