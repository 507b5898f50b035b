"""Tries each new grammar in a child process before the server's own process compiles it.

A thread cannot be stopped, and a crash in native code would end every request. There are two lanes, so that
the few grammars that are slow to compile hold up only each other.
"""

import asyncio
import copy
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection

from guided.engine import Model
from guided.server.errors import ApiError
from guided.server.shapes import Shape
from guided.server.trial_process import MAX_MEMORY_BYTES, StandIn, Verdict

QUICK_SECONDS = 0.25
_REMEMBERED = 4096


@dataclass
class _Record:
    """What each lane has said of one shape."""

    quick: Verdict | None = None
    slow: Verdict | None = None


class Trials:
    def __init__(self, model: Model, seconds: float) -> None:
        self._seconds = seconds
        self._quick = _Lane("quick", model, min(seconds, QUICK_SECONDS))
        self._slow = _Lane("slow", model, seconds)
        self._record = lru_cache(_REMEMBERED)(lambda _digest: _Record())

    async def start(self) -> None:
        await self._quick.start()

    def close(self) -> None:
        self._quick.close()
        self._slow.close()

    async def check(self, shape: Shape) -> bool:
        """Raise unless the shape is sound and affordable. Returns whether it is slow to compile."""
        if not shape.params:
            return False
        record = self._record(shape.digest)
        for lane in (self._quick, self._slow):
            verdict = await lane.judge(shape, record)
            if isinstance(verdict, ApiError):
                raise copy.copy(verdict)  # the remembered one must not gather tracebacks
            if verdict == "passed":
                return lane is self._slow
        raise ApiError(
            f"{' and '.join(shape.params)}: too costly to compile; the limits are {self._seconds:g} s and "
            f"{MAX_MEMORY_BYTES // 10**6} MB. Simplify it, above all its patterns and repetition counts",
            shape.params[0],
            "grammar_too_costly",
        )


class _Lane:
    """One child process, and the one thread that talks to it."""

    def __init__(self, name: str, model: Model, seconds: float) -> None:
        self._name, self._model, self._seconds = name, model, seconds
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"guided-{name}-trials")
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    async def start(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._connection))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._end_child()

    async def judge(self, shape: Shape, record: _Record) -> Verdict:
        if getattr(record, self._name) is None:
            await asyncio.wrap_future(self._thread.submit(self._try, shape, record))
        verdict: Verdict = getattr(record, self._name)
        return verdict

    def _try(self, shape: Shape, record: _Record) -> None:
        if getattr(record, self._name) is None:  # the same shape may have stood ahead in the queue
            try:
                verdict = self._ask(shape)
            except EOFError, OSError:  # a grammar can kill only the worker, so this came from outside
                self._end_child()
                verdict = self._ask(shape)
            setattr(record, self._name, verdict)

    def _ask(self, shape: Shape) -> Verdict:
        connection = self._connection()
        connection.send((shape, self._seconds))
        verdict: Verdict = connection.recv()
        return verdict

    def _connection(self) -> Connection:
        if self._child is None:
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", "from guided.server.trial_process import run; run()"],
                    stdin=theirs.fileno(),
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,  # Ctrl-C is for the server
                )
            self._child = process, ours
            ours.send(StandIn.of(self._model))
            ours.recv()
        return self._child[1]

    def _end_child(self) -> None:
        if self._child:
            process, connection = self._child
            connection.close()
            process.wait()
            self._child = None
