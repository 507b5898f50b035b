"""Running a long series of jobs in order, a few at a time."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

# Results that wait for a slow one before them, for each slot. Past this the slots go idle instead.
_BACKLOG = 16


class _Running(Protocol):
    @property
    def ended(self) -> Future[None]: ...


def in_order[R: _Running](starting: Iterator[R], slots: int) -> Generator[R]:
    """Yield each item once it has ended. Drawing from `starting` starts one; enough run to fill the slots."""
    started: deque[R] = deque()
    failure: Exception | None = None
    has_more = True
    while has_more or started:
        unfinished = [item.ended for item in started if not item.ended.done()]
        if started and started[0].ended.done():
            yield started.popleft()
        elif has_more and len(unfinished) < 2 * slots and len(started) < _BACKLOG * slots:
            try:
                started.append(next(starting))
            except StopIteration:
                has_more = False
            except Exception as error:  # what came before it is still delivered
                has_more, failure = False, error
        else:
            wait(unfinished, return_when=FIRST_COMPLETED)
    if failure:
        raise failure
