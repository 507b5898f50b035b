"""Which tokens each part of the KV memory holds, and which job uses it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from guided.backends.protocol import Backend
from guided.engine.job import Job

# Fewer tokens than this are not worth a pass of waiting, or a search of the other slots.
_WORTH_SHARING = 8
# Up to this many of a finished job's tokens are overwritten freely; a longer conversation may come back.
_WORTH_KEEPING = 512


@dataclass
class Slot:
    index: int
    tokens: list[int] = field(default_factory=list)
    job: Job | None = None
    agreed: int = 0
    """How many of the tokens are known to be the job's first ones."""


class Slots:
    """The slots in use, oldest job first, and the idle ones, longest idle first."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.busy: list[Slot] = []
        self.idle = [Slot(index) for index in range(backend.slots)]

    def admit(self, job: Job) -> None:
        def loss_and_gain(slot: Slot) -> tuple[int, int]:
            shared = common_length(slot.tokens, job.tokens)
            lost = len(slot.tokens) - shared
            return lost > max(_WORTH_KEEPING, shared), -shared

        slot = min(self.idle, key=loss_and_gain)
        self.idle.remove(slot)
        self.busy.append(slot)
        slot.job, slot.agreed = job, 0

    def release(self, slot: Slot) -> None:
        self.busy.remove(slot)
        self.idle.append(slot)
        slot.job = None

    def clear(self, slot: Slot) -> None:
        slot.agreed = self._backend.trim(slot.index, 0)
        slot.tokens.clear()

    def align(self, slot: Slot, job: Job) -> bool:
        """Make the slot hold the longest prefix of the job that is to be had without a pass.

        Returns False if the job had better wait, because an older one is about to compute more of it.
        """
        reusable = job.wanted  # the wanted token must be fed to get its logits
        slot.agreed = min(reusable, common_length(slot.tokens, job.tokens, slot.agreed))
        if slot.agreed < len(slot.tokens):
            slot.agreed = self._backend.trim(slot.index, slot.agreed)
            del slot.tokens[slot.agreed :]
        if not self._backend.can_rewind or reusable - slot.agreed < _WORTH_SHARING:
            return True

        def share_of(tokens: list[int]) -> int:
            """0 where it plainly has no more than the slot, which keeps a long prefill linear."""
            has_next = len(tokens) > slot.agreed and tokens[slot.agreed] == job.tokens[slot.agreed]
            return min(reusable, common_length(tokens, job.tokens)) if has_next else 0

        source = max(self.busy + self.idle, key=lambda other: share_of(other.tokens))
        if (length := share_of(source.tokens)) > slot.agreed:
            slot.agreed = self._backend.share(source.index, slot.index, length)
            slot.tokens = job.tokens[: slot.agreed]
        older = self.busy[: self.busy.index(slot)]
        coming = [other.job.tokens for other in older if other.job]
        return max(map(share_of, coming), default=0) < max(slot.agreed, length) + _WORTH_SHARING


def common_length(first: Sequence[int], second: Sequence[int], known: int = 0) -> int:
    """The length of the common prefix, which is at least `known`."""
    ends = range(known + 1, min(len(first), len(second)) + 1)
    return known + bisect_left(ends, True, key=lambda end: first[known:end] != second[known:end])
