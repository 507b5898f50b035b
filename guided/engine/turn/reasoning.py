"""The tags that thinking models put around their reasoning."""

from collections.abc import Sequence
from typing import NamedTuple

from guided.constraint import Vocabulary

_TAIL = 32  # tokens, enough for a tag spelled byte by byte


class ReasoningTags(NamedTuple):
    opener: str
    closer: str
    gap: str = "\n\n"
    """What stands between the closer and the answer."""

    @property
    def cut(self) -> str:
        """What ends reasoning that has used up its budget."""
        return f"\n{self.closer}{self.gap}"

    def are_open(self, vocabulary: Vocabulary, prompt: Sequence[int]) -> bool:
        return _tail(vocabulary, prompt).endswith(self.opener.encode())

    def are_closed(self, vocabulary: Vocabulary, prompt: Sequence[int]) -> bool:
        return _tail(vocabulary, prompt).endswith(self.closer.encode())


_KNOWN = (
    ReasoningTags("<think>", "</think>"),
    ReasoningTags("<seed:think>", "</seed:think>", ""),
    ReasoningTags("<mm:think>", "</mm:think>", ""),
    ReasoningTags("[THINK]", "[/THINK]", ""),
    ReasoningTags("<|channel>thought", "<channel|>", ""),
)


def reasoning_tags(text: str) -> ReasoningTags | None:
    """The tags that a chat template or a raw prompt mentions."""
    return next((tags for tags in _KNOWN if tags.opener in text or tags.closer in text), None)


def _tail(vocabulary: Vocabulary, prompt: Sequence[int]) -> bytes:
    return b"".join(vocabulary.spellings[token] for token in prompt[-_TAIL:]).rstrip()
