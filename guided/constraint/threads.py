"""The threads that compile grammars and compute masks."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial

_POOLED_STACK = 32 << 20
_stack_size_lock = threading.Lock()


class Task[T](Future[T]):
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


def in_background[T](work: Callable[[], T]) -> Task[T]:
    task = Task(partial(copy_context().run, work))  # limits on a guard's time travel in the context
    _submit(_maskers(), task)  # or else `result` does the work
    return task


def on_stack_of[T](size: int, work: Callable[[], T]) -> T:
    """Run `work` on a thread with at least `size` bytes of stack. Untouched stack costs no memory."""
    task = Task(work)
    with _stack_size_lock:
        usual_size = threading.stack_size(max(size, _POOLED_STACK))
        try:
            if size > _POOLED_STACK or not _submit(_compilers(), task):
                threading.Thread(target=task.run, name="guided-compile").start()
        finally:
            threading.stack_size(usual_size)
    task.exception()  # waits, where `result` would run it on this stack
    return task.result()


def _submit[T](pool: ThreadPoolExecutor, task: Task[T]) -> bool:
    try:
        pool.submit(task.run)
    except RuntimeError:  # pools take no work once the main thread has ended
        return False
    return True


@cache
def _maskers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(8, os.cpu_count() or 1), thread_name_prefix="guided-mask")


@cache
def _compilers() -> ThreadPoolExecutor:
    """It grows only while all its threads are busy, so a slow grammar holds up no other."""
    return ThreadPoolExecutor(256, thread_name_prefix="guided-compile")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_maskers.cache_clear)
    os.register_at_fork(after_in_child=_compilers.cache_clear)
