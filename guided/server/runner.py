"""Shares the model among calls."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Any

from guided.engine import Model, Output, Result, Stream
from guided.server.calls import Call
from guided.server.errors import ApiError
from guided.server.metrics import Metrics
from guided.server.settings import Settings
from guided.server.trials import Trials

Listener = Callable[[int, Output | Result[Any]], Awaitable[None]]


class Runner:
    def __init__(self, model: Model, settings: Settings, metrics: Metrics) -> None:
        self._metrics = metrics
        self._trials = Trials(model, settings.grammar_seconds)
        self._grammar_seconds = settings.grammar_seconds
        self._capacity = model.slots + settings.max_queue
        self._admitted = 0
        metrics.watch("guided_requests_in_hand", "Requests running or queued.", lambda: self._admitted)
        # As in `Model.map`: one sequence stands ready for each slot, and the rest hold no matcher yet.
        self._places = asyncio.Semaphore(2 * model.slots)
        self._places_for_one_call = max(1, model.slots - 1)
        self._slow_start = asyncio.Lock()

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        try:
            await self._trials.start()
            yield
        finally:
            self._trials.close()

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self._admitted >= self._capacity:
            message = f"the server has {self._admitted} requests in hand and takes no more; try again shortly"
            raise ApiError(message, code="queue_full", status=429)
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, call: Call, is_large: bool, listener: Listener | None) -> list[Result[Any]]:
        """Every choice's result. The first failure, or being cancelled, cancels the rest."""
        is_slow = await self._trials.check(call.shape) or is_large
        indexes = iter(range(call.choices))
        results: dict[int, Result[Any]] = {}

        async def take_turns() -> None:
            for index in indexes:
                results[index] = await self._choice(call, index, is_slow, listener)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(call.choices, self._places_for_one_call)):
                    group.create_task(take_turns())
        except ExceptionGroup as failures:
            raise call.explain(failures.exceptions[0]) from None
        return [results[index] for index in range(call.choices)]

    async def _choice(self, call: Call, index: int, is_slow: bool, listener: Listener | None) -> Result[Any]:
        # What is slow to prepare takes one core at most, and holds no place while it waits for that.
        async with self._slow_start if is_slow else nullcontext():
            stream = await self._start(call, index)
        with stream:
            stream.limit_slow_turns(self._grammar_seconds)
            if listener:
                async for output in stream:
                    await listener(index, output)
            result: Result[Any] = await stream.wait()
        self._metrics.count_tokens(result.usage)
        if listener:
            await listener(index, result)
        return result

    async def _start(self, call: Call, index: int) -> Stream[Any]:
        """Take a place, which is held until the model is done: not until a slow client has read it all."""
        await self._places.acquire()
        loop = asyncio.get_running_loop()
        starting = loop.run_in_executor(None, call.start, index)
        try:
            stream = await asyncio.shield(starting)
        except BaseException:
            # A thread cannot be stopped, so a client that leaves must not make room for more of its kind.
            await asyncio.wait([starting])
            if not starting.exception():
                starting.result().cancel()
            self._places.release()
            raise
        stream.ended.add_done_callback(lambda _: _call_on(loop, self._places.release))
        return stream


def _call_on(loop: asyncio.AbstractEventLoop, work: Callable[[], None]) -> None:
    if not loop.is_closed():
        loop.call_soon_threadsafe(work)
