"""What a run records: each token, and the totals."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Origin = Literal["sampled", "forced", "drafted"]


class Candidate(NamedTuple):
    """A token with the model's probability for it, among the tokens that the grammar allowed."""

    token: int
    text: str
    probability: float


class Step(NamedTuple):
    """One output token. A "drafted" token was sampled too, and a draft had guessed it."""

    token: int
    data: bytes
    origin: Origin
    probability: float = 1.0
    top: tuple[Candidate, ...] = ()
    allowed: int = 1
    """How many tokens the mask allowed."""
    preferred: Candidate | None = None
    """The model's favourite, with its probability among all tokens, if the mask forbade it."""


@dataclass
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    """Prompt tokens that KV memory held already."""
    completion_tokens: int = 0
    forced_tokens: int = 0
    drafted_tokens: int = 0
    accepted_tokens: int = 0
    forward_passes: int = 0
