"""A stand-in model for tests: its logits are a plain function of the tokens so far."""

import time
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from guided.backends.protocol import Feed, MemoryFullError
from guided.constraint import Vocabulary
from guided.errors import ModelError
from guided.sampling.rows import Logits

Script = Callable[[Sequence[int]], Logits]


class ScriptedBackend:
    """Keeps each slot's tokens as KV memory would, and refuses every call that would abort llama.cpp."""

    def __init__(
        self,
        vocabulary: Vocabulary | None = None,
        script: Script | None = None,
        *,
        slots: int = 8,
        context: int = 8192,
        max_pass_tokens: int = 512,
        max_shared_tokens: int = 2**24,
        can_rewind: bool = True,
        pass_seconds: float = 0.0,
    ) -> None:
        self.vocabulary = vocabulary or Vocabulary.of_bytes()
        self.script = script or noise(self.vocabulary)
        self.slots = slots
        self.context = context
        self.max_pass_tokens = self.max_pass_rows = max_pass_tokens
        self.max_shared_tokens = max_shared_tokens
        self.can_rewind = can_rewind
        self.has_idle_core = pass_seconds > 0
        self.pass_seconds = pass_seconds
        self.memory: list[list[int]] = [[] for _ in range(slots)]
        self.passes = 0
        self.tokens_fed = 0
        self.is_closed = False

    def forward(self, feeds: Sequence[Feed]) -> list[Logits]:
        size = sum(len(feed.tokens) for feed in feeds)
        if not 0 < size <= self.max_pass_tokens:
            raise ModelError(f"a pass of {size} tokens; at most {self.max_pass_tokens} fit")
        if size + sum(map(len, self.memory)) > self.context:
            raise MemoryFullError(f"the context of {self.context} tokens is full")
        rows = []
        for feed in feeds:
            held = self.memory[feed.slot]
            if feed.position != len(held):
                raise ModelError(f"slot {feed.slot} holds {len(held)} tokens, not {feed.position}")
            held += feed.tokens
            rows += [np.array(self.script(held[: feed.position + row + 1]), np.float32) for row in feed.rows]
        self.passes += 1
        self.tokens_fed += size
        if self.pass_seconds:
            time.sleep(self.pass_seconds)
        return rows

    def trim(self, slot: int, length: int) -> int:
        kept = length if self.can_rewind else 0
        del self.memory[slot][kept:]
        return kept

    def share(self, source: int, target: int, length: int) -> int:
        self.memory[target] = self.memory[source][:length]
        return length

    def close(self) -> None:
        self.is_closed = True


def noise(vocabulary: Vocabulary, seed: int = 0, spread: float = 2.0) -> Script:
    """Random logits that depend on every token so far, so that any slip in the KV memory shows."""

    def script(tokens: Sequence[int]) -> Logits:
        generator = np.random.default_rng([seed, zlib.crc32(np.array(tokens, np.int32).tobytes())])
        return spread * generator.standard_normal(len(vocabulary), np.float32)

    return script


def reciting(vocabulary: Vocabulary, answer: str, after: str) -> Script:
    """Wants to say `answer` and end, counting from the last `after` in the text, such as a prompt's end.

    Special tokens are written by their names. Longer tokens are preferred.
    """
    spellings = list(vocabulary.token_bytes)
    for name, token in vocabulary.special_tokens.items():
        spellings[token] = name.encode()
    by_spelling = {spelling: token for token, spelling in enumerate(spellings)}
    longest = max(map(len, spellings))

    def script(tokens: Sequence[int]) -> Logits:
        said = b"".join(spellings[token] for token in tokens).rpartition(after.encode())[2]
        left = answer.encode()[len(said) :]
        logits = np.zeros(len(vocabulary), np.float32)
        logits[vocabulary.eos] = 10 if left else 30
        for length in range(1, min(len(left), longest) + 1):
            if left[:length] in by_spelling:
                logits[by_spelling[left[:length]]] = 20 + 5 * length
        return logits

    return script
