"""The sampling options of a request, named as llama.cpp's server and OpenAI name them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from guided.sampling import checks
from guided.sampling.dry import DEFAULT_BREAKERS, checked_breakers
from guided.sampling.processor import Processor, checked_processors


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True, kw_only=True)
class SamplingOptions:
    """How tokens are chosen. With the defaults it is always the likeliest that the grammar allows."""

    temperature: float = _option(0.0, "How random the choice is; 0 always takes the likeliest token.")
    top_k: int = _option(0, "Sample from this many of the likeliest tokens; 0 is all.")
    top_p: float = _option(1.0, "Sample from the likeliest tokens that hold this much probability.")
    min_p: float = _option(0.0, "Drop tokens less likely than this fraction of the likeliest.")
    typical_p: float = _option(1.0, "Sample from the most typical tokens that hold this much probability.")
    seed: int | None = _option(None, "Makes sampling repeatable; unset or -1 is a fresh seed.")
    logit_bias: checks.TokenTable | None = _option(  # noqa: RUF009
        None, "Amounts to add to logits, by token id or by text; false bans the token."
    )
    repeat_penalty: float = _option(1.0, "Scale down the logits of recent tokens by this factor; 1 is off.")
    repeat_last_n: int = _option(64, "How many tokens the penalties look back; -1 is all, 0 is off.")
    frequency_penalty: float = _option(0.0, "Subtract this from a logit for each recent use of its token.")
    presence_penalty: float = _option(0.0, "Subtract this once from the logit of each recent token.")
    penalize_newline: bool = _option(True, "Whether the penalties apply to line breaks.")
    dry_multiplier: float = _option(0.0, "Strength of DRY, the penalty on repeating a sequence; 0 is off.")
    dry_base: float = _option(1.75, "DRY grows by this factor with each further token; below 1 is off.")
    dry_allowed_length: int = _option(2, "The longest repeat, in tokens, that DRY lets pass.")
    dry_penalty_last_n: int = _option(-1, "How many tokens DRY looks back; -1 is all, 0 is off.")
    dry_sequence_breakers: Sequence[str] = _option(DEFAULT_BREAKERS, "Texts that end a repeat for DRY.")
    mirostat: int = _option(0, "Hold surprise steady with Mirostat 1 or 2; 0 is off.")
    mirostat_tau: float = _option(5.0, "Mirostat's target surprise, in bits a token.")
    mirostat_eta: float = _option(0.1, "Mirostat's learning rate.")
    processors: Sequence[Processor] = _option((), "Logit processors, run in order (Python only).")

    def __post_init__(self) -> None:
        for name in checks.NUMBER_RANGES:
            self._keep(name, checks.number(name, getattr(self, name)))
        for name in checks.INTEGER_RANGES:
            if name != "seed" or self.seed is not None:
                self._keep(name, checks.integer(name, getattr(self, name)))
        checks.flag("penalize_newline", self.penalize_newline)
        if self.logit_bias is not None:
            self._keep("logit_bias", checks.token_table("logit_bias", self.logit_bias))
        self._keep("dry_sequence_breakers", checked_breakers(self.dry_sequence_breakers))
        self._keep("processors", checked_processors(self.processors))

    def _keep(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
