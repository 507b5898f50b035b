"""The sampling options of a request, named as llama.cpp's server and OpenAI name them."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from guided.sampling import checks
from guided.sampling.dry import DEFAULT_BREAKERS, checked_breakers
from guided.sampling.processor import Processor, checked_processors


def option(default: Any, text: str) -> Any:
    """A field with the help text of its flag."""
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True, kw_only=True)
class SamplingOptions:
    """How tokens are chosen. With the defaults it is always the likeliest that the grammar allows."""

    temperature: float = option(0.0, "How random the choice is; 0 always takes the likeliest token.")
    top_k: int = option(0, "Sample from this many of the likeliest tokens; 0 is all.")
    top_p: float = option(1.0, "Sample from the likeliest tokens that hold this much probability.")
    min_p: float = option(0.0, "Drop tokens less likely than this fraction of the likeliest.")
    typical_p: float = option(1.0, "Sample from the most typical tokens that hold this much probability.")
    seed: int | None = option(None, "Makes sampling repeatable; unset or -1 is a fresh seed.")
    logit_bias: checks.TokenTable | None = option(  # noqa: RUF009
        None, "Amounts to add to logits, by token id or by text; false bans the token."
    )
    repeat_penalty: float = option(1.0, "Scale down the logits of recent tokens by this factor; 1 is off.")
    repeat_last_n: int = option(64, "How many tokens the penalties look back; -1 is all, 0 is off.")
    frequency_penalty: float = option(0.0, "Subtract this from a logit for each recent use of its token.")
    presence_penalty: float = option(0.0, "Subtract this once from the logit of each recent token.")
    penalize_newline: bool = option(True, "Whether the penalties apply to line breaks.")
    dry_multiplier: float = option(0.0, "Strength of DRY, the penalty on repeating a sequence; 0 is off.")
    dry_base: float = option(1.75, "DRY grows by this factor with each further token; below 1 is off.")
    dry_allowed_length: int = option(2, "The longest repeat, in tokens, that DRY lets pass.")
    dry_penalty_last_n: int = option(-1, "How many tokens DRY looks back; -1 is all, 0 is off.")
    dry_sequence_breakers: Sequence[str] = option(DEFAULT_BREAKERS, "Texts that end a repeat for DRY.")
    mirostat: int = option(0, "Hold surprise steady with Mirostat 1 or 2; 0 is off.")
    mirostat_tau: float = option(5.0, "Mirostat's target surprise, in bits a token.")
    mirostat_eta: float = option(0.1, "Mirostat's learning rate.")
    processors: Sequence[Processor] = option((), "Logit processors, run in order (Python only).")

    def __post_init__(self) -> None:
        for known in fields(self):  # as in OpenAI's client, None asks for the default
            if getattr(self, known.name) is None and known.default is not MISSING:
                self._keep(known.name, known.default)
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
