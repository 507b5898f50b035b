"""The child process that tries grammars out, so that one which hangs or crashes takes nothing with it.

It sets a stand-in model up once and forks a worker, which makes a worker cheap to lose.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple

import psutil

from guided.backends.scripted import ScriptedBackend
from guided.constraint import Vocabulary
from guided.engine import Model
from guided.server.errors import ApiError, as_api_error
from guided.server.grammars import GrammarField
from guided.server.shapes import Shape

MAX_MEMORY_BYTES = 512_000_000
MAX_GIL_SECONDS = 1.0
_WATCH_SECONDS = 0.02
_ROOMY_CONTEXT = 2**24  # whether the prompt fits is for the real model to say

Verdict = Literal["passed", "too costly"] | ApiError


class StandIn(NamedTuple):
    """All that decides what a grammar costs on a model."""

    tokens: list[bytes]
    details: dict[str, Any]
    context: int

    @staticmethod
    def of(model: Model) -> StandIn:
        vocabulary = model.vocabulary
        pieces = list(enumerate(vocabulary.token_bytes))
        details = {
            "eos": [vocabulary.eos, *vocabulary.eos_tokens],
            "special": [token for token, piece in pieces if not piece],
            "markers": vocabulary.markers,
            "bos": vocabulary.bos,
            "chat_template": model.template.source,
        }
        tokens = [piece or vocabulary.name(token).encode() for token, piece in pieces]
        return StandIn(tokens, details, model.context)


def main(server: Connection) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server needs us while it drains
    stand_in: StandIn = server.recv()
    vocabulary = Vocabulary(stand_in.tokens, **stand_in.details)
    with _model(vocabulary) as model:  # pays for the imports and the token trie
        _attempt(model, Shape(GrammarField("", "json", {"type": "string"})), stand_in.context)
    server.send("ready")
    while True:
        worker, workers_end = multiprocessing.Pipe()
        if (pid := os.fork()) == 0:
            try:
                server.close()
                worker.close()
                _work(workers_end, _model(vocabulary), stand_in.context)
            finally:
                os._exit(0)
        workers_end.close()
        try:
            _relay(server, worker)
        finally:
            worker.close()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        server.send("too costly")


def _relay(server: Connection, worker: Connection) -> None:
    """Pass trials on and verdicts back until the worker dies."""
    while True:
        trial = server.recv_bytes()
        try:
            worker.send_bytes(trial)
            verdict = worker.recv_bytes()
        except EOFError, OSError:
            return
        server.send_bytes(verdict)


def _model(vocabulary: Vocabulary) -> Model:
    return Model(ScriptedBackend(vocabulary, slots=1, context=_ROOMY_CONTEXT))


def _work(trials: Connection, model: Model, context: int) -> None:
    while True:
        shape, seconds = trials.recv()
        with _dying_after(seconds):
            verdict = _attempt(model, shape, context)
        trials.send(verdict)


def _attempt(model: Model, shape: Shape, context: int) -> Verdict:
    """Do what the server will do, up to the first token of an answer and of a call."""
    options = {"max_tokens": context if shape.close else 1, "reasoning_budget": 0, "drafts": False}
    try:
        for part in shape.parts():
            with part.start(model, "?", options | {"raw": not part.tool_options}) as stream:
                if shape.close:
                    stream.cancel()
                stream.result()
    except Exception as error:
        return as_api_error(error, shape.spellings | {"prompt": "messages", "raw": "messages"})
    return "passed"


@contextmanager
def _dying_after(seconds: float) -> Iterator[None]:
    """End the process if the block takes too much CPU time or memory, or keeps the GIL to itself."""
    memory = psutil.Process().memory_info
    deadline, ceiling = time.process_time() + seconds, memory().rss + MAX_MEMORY_BYTES
    done = threading.Event()

    def wind_up() -> None:  # the timer's signal kills, and that needs no GIL
        signal.setitimer(signal.ITIMER_PROF, min(seconds, MAX_GIL_SECONDS))

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if time.process_time() > deadline or memory().rss > ceiling:
                os._exit(1)
            wind_up()

    wind_up()
    watcher = threading.Thread(target=watch)
    watcher.start()
    yield
    done.set()
    watcher.join()
    signal.setitimer(signal.ITIMER_PROF, 0)


def run() -> None:
    """The entry point; standard input is the socket to the server."""
    with suppress(EOFError, ConnectionError):
        main(Connection(os.dup(sys.stdin.fileno())))
