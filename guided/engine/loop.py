"""The one decode loop. Its thread alone touches the backend."""

import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from time import perf_counter

from guided import limits
from guided.backends.protocol import Backend, MemoryFullError
from guided.engine.drafts import CostModel, Payback
from guided.engine.fairness import Turns
from guided.engine.job import Job
from guided.engine.plan import Part, add_drafts, plan_pass
from guided.engine.slots import Slots
from guided.errors import GuidedError, ModelError
from guided.sampling.rows import Logits
from guided.schema.patterns import pattern_time


class Loop:
    """Runs jobs from any thread in shared forward passes."""

    def __init__(self, backend: Backend, clock: Callable[[], float] = perf_counter) -> None:
        self._backend = backend
        self._clock = clock
        self._slots = Slots(backend)
        self._costs = CostModel()
        self._payback = Payback()
        self._turns = Turns()
        self._inbox: SimpleQueue[Job | None] = SimpleQueue()
        self._waiting: deque[Job] = deque()
        self._is_crowded = False
        self._submitting = threading.RLock()
        self.is_closed = False
        self._thread = threading.Thread(target=self._run, name="guided-loop", daemon=True)
        self._thread.start()

    @property
    def running(self) -> int:
        return len(self._slots.busy)

    @property
    def waiting(self) -> int:
        return len(self._waiting) + self._inbox.qsize()

    def submit(self, job: Job) -> None:
        if threading.current_thread() is self._thread:
            raise ModelError("a logit processor cannot call the model that runs it")
        with self._submitting:
            if self.is_closed:
                raise ModelError("the model is closed")
            if not job.ended.done():
                self._inbox.put(job)

    def close(self) -> None:
        """Fail what is unfinished, and free the backend after the pass that it is in."""
        with self._submitting:
            if not self.is_closed:
                self.is_closed = True
                self._inbox.put(None)
        if threading.current_thread() is not self._thread:  # the garbage collector may call from there
            self._thread.join()

    def _run(self) -> None:
        while self._receive():
            try:
                self._step()
            except BaseException as error:  # a panic in a Rust library is not an Exception
                for slot in list(self._slots.busy):
                    if slot.job:
                        _fail(slot.job, error)
                    self._slots.release(slot)
                    self._slots.clear(slot)  # a failed pass leaves partial state
        for job in [*self._waiting, *(slot.job for slot in self._slots.busy if slot.job)]:
            _fail(job, ModelError("the model was closed before the answer was finished"))
        self._backend.close()

    def _receive(self) -> bool:
        while not (self._inbox.empty() and (self._waiting or self._slots.busy)):
            if (job := self._inbox.get()) is None:
                return False
            self._waiting.append(job)
        return True

    def _step(self) -> None:
        self._drop_cancelled()
        while self._waiting and self._slots.idle and not (self._is_crowded and self._slots.busy):
            self._slots.admit(self._waiting.popleft())
        started = self._clock()
        parts = plan_pass(self._slots, self._backend, self._costs, self._turns)
        if not parts:
            return
        planned, guesses, saved = self._clock(), 0, 0.0
        if self._backend.can_rewind and self._payback.allows_guessing:
            guesses, saved = add_drafts(parts, self._backend, self._costs, self._payback, self._turns)
        guessing = self._clock() - planned
        try:
            self._run_pass(parts, started, guessing)
        except MemoryFullError:
            self._make_room()
        self._payback.observe(guesses=guesses, saved=saved, spent=guessing, step=self._clock() - started)

    def _drop_cancelled(self) -> None:
        for job in [job for job in self._waiting if job.is_cancelled]:
            self._waiting.remove(job)
            job.cancel()
        for slot in list(self._slots.busy):
            if (running := slot.job) and running.is_cancelled:
                self._slots.release(slot)
                self._is_crowded = False
                running.cancel()

    def _run_pass(self, parts: list[Part], started: float, guessing: float) -> None:
        feeds = [part.feed() for part in parts]
        if self._backend.has_idle_core:  # otherwise a mask thread would only hold up a thread of the pass
            for part in parts:
                if part.rows:
                    with pattern_time(limits.MAX_GUARD_PATTERN_SECONDS):
                        part.job.start_masks(part.draft)
        rows = iter(self._backend.forward(feeds))
        seconds = self._clock() - started - guessing  # choosing a token takes as long with drafts as without
        choices = given = 0
        for part, feed in zip(parts, feeds, strict=True):
            slot, job = part.slot, part.job
            if job.usage.forward_passes == 0:
                job.usage.cached_tokens = min(slot.agreed, job.usage.prompt_tokens)
            job.usage.forward_passes += 1
            slot.tokens += feed.tokens
            slot.agreed += part.count
            own_rows = [next(rows) for _ in feed.rows]
            used = self._read(part, own_rows) if own_rows else 0
            choices += used
            given += (feed.rows[used - 1] + 1 if used else part.count) - used
            if job.ended.done():
                self._slots.release(slot)
                self._is_crowded = False
        self._costs.observe(
            tokens=sum(len(feed.tokens) for feed in feeds),
            rows=sum(len(feed.rows) for feed in feeds),
            given=given,
            choices=choices,
            seconds=seconds,
            guessing=guessing,
        )

    def _read(self, part: Part, rows: list[Logits]) -> int:
        """An error here fails this job alone."""
        try:
            with self._turns.turn_of(part.job):
                return part.job.read(rows, part.draft)
        except BaseException as error:
            _fail(part.job, error)
            return 0

    def _make_room(self) -> None:
        """Forget a finished job's tokens; failing that, send the youngest job back to wait for an end."""
        cached = next((slot for slot in self._slots.idle if slot.tokens), None)
        if cached:
            self._slots.clear(cached)
            return
        youngest = self._slots.busy[-1]
        if len(self._slots.busy) == 1 or youngest.job is None:
            raise ModelError(f"the context of {self._backend.context} tokens is full")
        self._waiting.appendleft(youngest.job)
        self._slots.release(youngest)
        self._slots.clear(youngest)
        self._is_crowded = True


def _fail(job: Job, error: BaseException) -> None:
    if not isinstance(error, GuidedError):
        cause, error = error, ModelError(f"generation failed: {type(error).__name__}: {error}")
        error.__cause__ = cause
    if not job.ended.done():
        job.ended.set_exception(error)
