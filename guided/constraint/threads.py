"""The threads that compile grammars and compute masks."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Generic, TypeVar

T = TypeVar("T")

_stack_size_lock = threading.Lock()


class Task(Future[T], Generic[T]):
    """A future that runs once, on whichever thread gets to it first.

    A caller that wants the result before a worker has woken does the work itself, so a busy pool
    never makes a mask later than a plain call would.
    """

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__()
        self._work = [work]

    def run(self) -> None:
        try:
            work = self._work.pop()  # atomic: one thread gets it
        except IndexError:
            return
        if self.set_running_or_notify_cancel():
            try:
                self.set_result(work())
            except BaseException as error:
                self.set_exception(error)

    def finish(self) -> None:
        """Wait for the work, and leave its result or error to whoever asks."""
        self.run()
        with suppress(CancelledError):
            self.exception()

    def result(self, timeout: float | None = None) -> T:
        self.run()
        return super().result(timeout)


def in_background(work: Callable[[], T]) -> Task[T]:
    task = Task(work)
    # The pool takes no work while Python exits; `result` then does it.
    with suppress(RuntimeError):
        _pool().submit(task.run)
    return task


def on_stack_of(size: int, work: Callable[[], T]) -> T:
    """Run `work` on a new thread with a stack of `size` bytes. Untouched stack costs no memory."""
    task = Task(work)
    thread = threading.Thread(target=task.run, name="guided-compile")
    with _stack_size_lock:
        usual_size = threading.stack_size(size)
        try:
            thread.start()
        finally:
            threading.stack_size(usual_size)
    thread.join()
    return task.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(8, os.cpu_count() or 1), thread_name_prefix="guided-mask")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
