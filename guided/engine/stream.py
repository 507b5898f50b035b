"""The caller's side of a running generation."""

import threading
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, Self

from guided.engine.outbox import Piece
from guided.engine.preparing import Prepared
from guided.engine.reply import Reply
from guided.engine.result import Output, Result
from guided.errors import ConstraintError, GuidedError, ModelError, ResultError, SamplingError


class Stream[T = Any](Iterator[Output], AsyncIterator[Output]):
    """Iterate for the outputs, or call `result()`. Leaving its `with` block, or dropping it, cancels it."""

    def __init__(self, prepared: Prepared[T], model: object, model_name: str) -> None:
        self._generation = generation = prepared.generation
        self._outbox = generation.outbox
        self._reply = Reply(prepared, model_name)
        self._owes_trace = prepared.request.trace is not None
        self._model = model  # a model that nobody else holds must outlive its streams
        self._position = 0
        self._is_exhausted = False
        self._result: Result[T] | None = None
        self._reading = threading.RLock()
        self.ended = generation.ended
        """A future that is done once `result()` will not wait."""
        weakref.finalize(self, setattr, generation, "is_cancelled", True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        if self._owes_trace:
            # The trace records how the run failed. Only a trace that cannot be written is worth raising.
            with suppress(ConstraintError, ModelError, ResultError, SamplingError):
                self.result()

    def __next__(self) -> Output:
        while not self._is_exhausted:
            if self._generation.is_cancelled:
                self.ended.exception()
            if output := self._take():
                return output
            self._outbox.arrival(self._position).result()
        raise StopIteration

    async def __anext__(self) -> Output:
        import asyncio

        await asyncio.wrap_future(self._outbox.arrival(self._position))
        # Checking a value or a call may take a while, and so may the pass that a cancelled stream waits for.
        is_ending = self._generation.is_cancelled or self._outbox.is_last(self._position)
        if not self._is_exhausted and (is_ending or self._outbox.pieces[self._position].calls):
            output = await asyncio.to_thread(next, self, None)
        else:
            output = next(self, None)
        if output is None:
            raise StopAsyncIteration
        return output

    def cancel(self) -> None:
        """Stop generating and free the slot. Any thread may call it. The next output is the last."""
        self._generation.is_cancelled = True

    def limit_slow_turns(self, seconds: float) -> None:
        """Fail once the grammar has held up other requests for this long."""
        self._generation.patience = seconds

    def result(self) -> Result[T]:
        """Wait for the end. It takes no outputs away from whoever iterates."""
        self.ended.exception()
        self._outbox.wait_until_closed()
        with self._reading:
            if self._result is None:
                self._owes_trace = False
                self._result = self._reply.result()
            return self._result

    async def wait(self) -> Result[T]:
        """`result()` for an event loop: no thread is blocked while the model runs."""
        import asyncio

        with suppress(GuidedError):  # `result` raises it again, after writing any trace
            await asyncio.wrap_future(self.ended)
        return await asyncio.to_thread(self.result)

    def _take(self) -> Output | None:
        with self._reading:
            pieces, start = self._outbox.pieces, self._position
            if self._is_exhausted or start == len(pieces):
                return None
            self._is_exhausted = True  # and so it stays after an error
            if self._outbox.is_last(start) or (self._generation.is_cancelled and self._outbox.is_closed):
                # The result comes first, so that no stream ends well on an invalid value.
                return self._reply.output(Piece.joined(pieces[start:]), self.result().finish_reason)
            output = self._reply.output(pieces[start], None)
            self._position, self._is_exhausted = start + 1, False
            return output
