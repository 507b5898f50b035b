"""From the loop's tokens to the pieces that a caller reads."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from guided.engine.text import TextReader
from guided.engine.turn import Fragment, Part, Turn
from guided.trace import Step


@dataclass
class Piece:
    """What is new since the last piece. `parts` says what each of the steps belongs to."""

    text: str = ""
    reasoning: str = ""
    calls: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.reasoning or self.calls)

    @staticmethod
    def joined(pieces: Sequence[Piece]) -> Piece:
        return Piece(
            "".join([piece.text for piece in pieces]),
            "".join([piece.reasoning for piece in pieces]),
            [call for piece in pieces for call in piece.calls],
            [step for piece in pieces for step in piece.steps],
            [part for piece in pieces for part in piece.parts],
        )


class Outbox:
    """The loop's thread writes. Any thread may read `pieces`, which only grows until `close`."""

    def __init__(self, stop_strings: Sequence[str], turn: Turn | None) -> None:
        self.pieces: list[Piece] = []
        self.is_closed = False
        self.turn = turn
        self._answer = TextReader(stop_strings)  # stop strings do not apply to reasoning or calls
        self._reasoning = TextReader(())
        self._call = bytearray()
        self._unsorted: deque[Step] = deque()
        self._held, self._new = Piece(), Piece()
        self._waiters: list[Future[None]] = []
        self._lock = threading.Lock()

    @property
    def has_stopped(self) -> bool:
        """Whether a stop string has come."""
        return self._answer.has_stopped

    def add(self, step: Step) -> None:
        if self.turn is None:
            self._sort(step, Fragment("answer", step.data))
        else:
            self._unsorted.append(step)
            self._sort_known(self.turn)

    def publish(self, may_be_last: bool) -> None:
        """Show what is new. A piece that may be the last waits, so that the last is not empty."""
        if self._new.is_empty:
            return
        ready = [] if self._held.is_empty else [self._held]
        self._held, self._new = self._new, Piece()
        if not may_be_last:
            ready.append(self._held)
            self._held = Piece()
        if ready:
            self._deliver(ready, is_last=False)

    def close(self) -> None:
        if self.is_closed:
            return
        if self.turn:
            rest = self.turn.finish()
            self._sort_known(self.turn)
            self._read(rest)
        self._new.text += self._answer.held
        last = [self._held, self._new]
        is_one = self._held.is_empty or self._new.is_empty
        self._deliver([Piece.joined(last)] if is_one else last, is_last=True)

    def arrival(self, index: int) -> Future[None]:
        """A future that is done once there is such a piece. Threads and event loops can both wait for it."""
        arrived: Future[None] = Future()
        arrived.set_running_or_notify_cancel()  # so that a cancelled waiter cannot cancel it under the loop
        with self._lock:
            if index >= len(self.pieces) and not self.is_closed:
                self._waiters.append(arrived)
                return arrived
        arrived.set_result(None)
        return arrived

    def wait_until_closed(self) -> None:
        while not self.is_closed:
            self.arrival(len(self.pieces)).result()

    def is_last(self, index: int) -> bool:
        with self._lock:
            return self.is_closed and index == len(self.pieces) - 1

    def _deliver(self, pieces: list[Piece], is_last: bool) -> None:
        with self._lock:
            self.pieces += pieces
            self.is_closed = is_last
            waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            waiter.set_result(None)

    def _sort_known(self, turn: Turn) -> None:
        while self._unsorted and turn.fragments:
            self._sort(self._unsorted.popleft(), turn.fragments.popleft())

    def _sort(self, step: Step, fragment: Fragment) -> None:
        self._new.steps.append(step)
        self._new.parts.append(fragment.part)
        self._read(fragment)

    def _read(self, fragment: Fragment) -> None:
        if self.has_stopped:
            return
        if fragment.part == "answer":
            self._new.text += self._answer.read(fragment.data)
        elif fragment.part == "reasoning":
            self._new.reasoning += self._reasoning.read(fragment.data)
        elif fragment.part == "call":
            self._call += fragment.data
            if fragment.ends_call:
                self._new.calls.append(self._call.decode())
                self._call.clear()
