"""What the decode loop needs from whatever runs the model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from guided.errors import ModelError

if TYPE_CHECKING:
    from guided.constraint import Vocabulary
    from guided.sampling.rows import Logits


class Feed(NamedTuple):
    """Tokens to append to a slot that holds `position` tokens. `rows` index those that need logits."""

    slot: int
    position: int
    tokens: Sequence[int]
    rows: Sequence[int]


class MemoryFullError(ModelError):
    """The KV memory has no room for a pass. Nothing was changed."""


class Backend(Protocol):
    """A model with KV memory for several token sequences. One thread calls it."""

    vocabulary: Vocabulary
    slots: int
    context: int
    """How many tokens the KV memory holds, all slots together."""
    max_pass_tokens: int
    max_pass_rows: int
    max_shared_tokens: int
    """A pass for several slots gets slow past this size."""
    can_rewind: bool
    """Whether a slot can forget its last tokens alone. Recurrent models cannot."""
    has_idle_core: bool
    """Whether other threads can work during a pass without slowing it."""

    def forward(self, feeds: Sequence[Feed]) -> Sequence[Logits]:
        """Run one pass. The rows come in the order asked for, and are the caller's until the next pass."""

    def trim(self, slot: int, length: int) -> int:
        """Forget all but the first `length` tokens, or more if it must. Returns how many are left."""

    def share(self, source: int, target: int, length: int) -> int:
        """Replace the target's tokens by the source's first `length`. Returns how many it now holds."""

    def close(self) -> None: ...
