"""Keeps a job with a slow grammar or processor from holding up the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from guided.engine.job import Job

_TURN_SECONDS = 0.1
# After a slow turn the other jobs have the loop to themselves for this many times as long.
_REST = 3


class Turns:
    """Times the work that each job does between passes. It delays jobs, and never changes their tokens."""

    def __init__(self) -> None:
        self._rest_ends = 0.0

    @contextmanager
    def turn_of(self, job: Job) -> Iterator[None]:
        started = perf_counter()
        job.turn_ends = started + _TURN_SECONDS
        try:
            yield
        finally:
            job.is_slow = job.is_late
            if job.is_slow:
                now = perf_counter()
                self._rest_ends = now + _REST * (now - started)

    def due(self, jobs: list[Job]) -> list[Job]:
        """All the quick jobs and, unless those are owed time, the slow one that has waited longest."""
        quick = [job for job in jobs if not job.is_slow]
        if len(quick) == len(jobs) or (quick and perf_counter() < self._rest_ends):
            return quick
        return [*quick, min((job for job in jobs if job.is_slow), key=lambda job: job.turn_ends)]
