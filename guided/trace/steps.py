"""What is known of each output token."""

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
