"""What a run cost."""

from dataclasses import dataclass


@dataclass
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    """Prompt tokens that KV memory held already."""
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    forced_tokens: int = 0
    drafted_tokens: int = 0
    accepted_tokens: int = 0
    forward_passes: int = 0
