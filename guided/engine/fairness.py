"""Keeps a job with a long prompt, a slow grammar or a slow processor from holding up the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from guided import limits
from guided.engine.job import Job
from guided.errors import ConstraintError
from guided.schema.patterns import pattern_time

_TURN_SECONDS = 0.1
# After a slow turn the other jobs have the loop to themselves for this many times as long.
_REST = 3
# What a quick turn earns back, so that a long answer does not run out of patience through the odd hiccup.
_EARNED_SECONDS = 0.01


class Turns:
    """Times the work that each job does between passes. It delays jobs, and never changes their tokens."""

    def __init__(self) -> None:
        self._rest_ends = 0.0
        self._was_long_feed = False

    @contextmanager
    def turn_of(self, job: Job) -> Iterator[None]:
        if job.patience < 0:  # then it is slow and gets no drafts, so this fails it alone
            raise ConstraintError("the grammar takes too long for each token; simplify it")
        started = perf_counter()
        job.turn_ends = started + _TURN_SECONDS
        try:
            with pattern_time(limits.MAX_GUARD_PATTERN_SECONDS):
                yield
        finally:
            job.is_slow = job.is_late
            if job.is_slow:
                now = perf_counter()
                self._rest_ends = now + _REST * (now - started)
                job.patience -= now - started
            else:
                job.patience += _EARNED_SECONDS

    def is_for_long_feed(self, *, has_long: bool, has_short: bool) -> bool:
        """Feeds that need a pass to themselves take turns with all the others."""
        self._was_long_feed = has_long and not (has_short and self._was_long_feed)
        return self._was_long_feed

    def due(self, jobs: list[Job]) -> list[Job]:
        """All the quick jobs and, unless those are owed time, the slow one that has waited longest."""
        quick = [job for job in jobs if not job.is_slow]
        if len(quick) == len(jobs) or (quick and perf_counter() < self._rest_ends):
            return quick
        return [*quick, min((job for job in jobs if job.is_slow), key=lambda job: job.turn_ends)]
