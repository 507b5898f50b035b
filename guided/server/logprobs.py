"""Tokens' probabilities in the protocol's two forms."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from guided.constraint import Vocabulary
from guided.engine import Step

_IMPOSSIBLE = -9999.0  # the protocol's stand-in for minus infinity, which JSON lacks


def chat_logprobs(steps: Sequence[Step], top: int, vocabulary: Vocabulary) -> dict[str, Any]:
    def entry(token: int, probability: float) -> dict[str, Any]:
        data = list(vocabulary.token_bytes[token]) or None
        return {"token": vocabulary.name(token), "logprob": _log(probability), "bytes": data}

    def described(step: Step) -> dict[str, Any]:
        alternatives = [entry(*other) for other in _ranked(step)[:top]]
        return entry(step.token, step.probability) | {"top_logprobs": alternatives}

    return {"content": [described(step) for step in steps], "refusal": None}


def text_logprobs(steps: Sequence[Step], offset: int, vocabulary: Vocabulary) -> dict[str, Any]:
    def alternatives(step: Step) -> dict[str, float]:
        return {vocabulary.name(token): _log(probability) for token, probability in _ranked(step)}

    return {
        "tokens": [vocabulary.name(step.token) for step in steps],
        "token_logprobs": [_log(step.probability) for step in steps],
        "top_logprobs": [alternatives(step) for step in steps],
        "text_offset": list(accumulate(map(characters_begun, steps), initial=offset))[:-1],
    }


def characters_begun(step: Step) -> int:
    return sum(byte & 0xC0 != 0x80 for byte in step.data)


def _ranked(step: Step) -> list[tuple[int, float]]:
    """The likeliest tokens, then the step's own if it is not among them. A forced token stands alone."""
    likeliest = {candidate.token: candidate.probability for candidate in step.top}
    return list((likeliest | {step.token: step.probability}).items())


def _log(probability: float) -> float:
    return math.log(probability) if probability > 0 else _IMPOSSIBLE
