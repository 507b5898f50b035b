"""What the operator decides about a server."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from guided.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    api_key: str | None = field(default=None, repr=False)
    allow_origins: Sequence[str] = ()
    """Web pages that may call the server, such as "https://app.example.com", or "*" for all."""
    allow_hosts: Sequence[str] = ()
    """Names by which the server may be called, besides localhost and IP addresses, or "*" for all."""
    max_body_bytes: int = 4_000_000
    max_queue: int = 64
    """How many requests are taken beyond one for each slot."""
    timeout: float = 600.0
    """Seconds for a request, from its first byte to the last of its answer."""
    grammar_seconds: float = 5.0
    """Seconds for compiling a request's grammar and tools, and again for their slow tokens."""

    def __post_init__(self) -> None:
        if self.api_key is not None and (not self.api_key or self.api_key != self.api_key.strip()):
            raise InputError("the API key must not be empty, nor begin or end with whitespace")
        for name in ("max_body_bytes", "timeout", "grammar_seconds"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be finite and above 0, not {getattr(self, name)}")
        if self.max_queue < 0:
            raise InputError(f"max_queue must be 0 or more, not {self.max_queue}")
        for name in ("allow_origins", "allow_hosts"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str) else given
            object.__setattr__(self, name, tuple(value.lower().rstrip("/") for value in values))
        for origin in self.allow_origins:
            if origin != "*" and not (origin.count("/") == 2 and "://" in origin):
                raise InputError(f"an origin looks like https://app.example.com, not {origin!r}")
