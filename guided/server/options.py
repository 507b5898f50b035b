"""From a body's fields to the options of `Request`."""

from dataclasses import fields
from typing import Any

from guided.sampling import SamplingOptions, checks
from guided.server.errors import ApiError
from guided.server.fields import Fields

# What is not named here cannot be reached: `trace` would write a file, and `processors` are code.
# A fixed `layout` would let a small schema force gigabytes of text, which llguidance spells out in one go.
_SAME_NAME = (
    *(field.name for field in fields(SamplingOptions) if field.name != "processors"),
    *("max_tokens", "stop", "drafts", "reasoning_budget"),
)
_OTHER_NAMES = {
    "max_completion_tokens": "max_tokens",
    # vLLM
    "repetition_penalty": "repeat_penalty",
    "thinking_token_budget": "reasoning_budget",
    # llama-server
    "n_predict": "max_tokens",
    "reasoning_budget_tokens": "reasoning_budget",
    "thinking_budget_tokens": "reasoning_budget",
}

# These label a request or hint at caching. No answer depends on them.
_LABELS = (
    *("user", "safety_identifier", "metadata", "prediction"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
)
# Clients send these defaults unasked.
_HARMLESS = {
    "store": (False,),
    "service_tier": ("auto", "default"),
    "modalities": (["text"],),
    "verbosity": ("medium",),
    "best_of": (1,),
    "use_beam_search": (False,),
    "ignore_eos": (False,),
    "min_tokens": (0,),
    "skip_special_tokens": (True,),
    "cache_prompt": (True,),
}


class Options:
    """`values` are keywords for `Request`, which checks them; `spellings` are the client's names for them."""

    def __init__(self, body: Fields) -> None:
        self.values: dict[str, Any] = {}
        self.spellings: dict[str, str] = {}
        for spelling in (*_SAME_NAME, *_OTHER_NAMES):
            if spelling in body:
                self.set(_OTHER_NAMES.get(spelling, spelling), body.take(spelling), spelling)
        for name in ("max_tokens", "reasoning_budget"):
            if self.values.get(name) == -1:  # as vLLM and llama-server write "no limit"
                self.values[name] = checks.MOST
        for name in _LABELS:
            body.take(name)
        body.allow_only(_HARMLESS)

    def set(self, name: str, value: Any, spelling: str) -> None:
        if name in self.values and self.values[name] != value:
            raise ApiError(f"{spelling} and {self.spellings[name]} are one setting but differ", spelling)
        self.values[name], self.spellings[name] = value, spelling
