"""One terminal on llguidance itself, to judge texts and to make them."""

import json
import random

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from guided.constraint.matcher import PARSER_LIMITS
from guided.grammar.json.numbers import helper_terminals

_BYTES = LLTokenizer("byte")


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


class Terminal:
    """`expression` is None for a terminal with no text at all."""

    def __init__(self, expression):
        self._matcher = None
        if expression is not None:
            grammar = f"start: VALUE\nVALUE: {expression}\n"
            grammar += helper_terminals(grammar)
            self._matcher = LLMatcher(_BYTES, grammar, log_level=0, limits=PARSER_LIMITS)
            assert not self._matcher.is_error(), self._matcher.get_error()

    def _after(self, text):
        if self._matcher is None:
            return None
        matcher = self._matcher.deep_copy()
        return matcher if matcher.consume_tokens(list(text.encode())) else None

    def accepts(self, text):
        matcher = self._after(text)
        return matcher is not None and matcher.is_accepting()

    def can_start_with(self, text):
        return self._after(text) is not None

    def samples(self, count, seed=0):
        """The texts of the random walks that end soon. Fails at a dead end."""
        rng = random.Random(seed)
        walks = [self._walk(rng) for _ in range(count)] if self._matcher else []
        return [text for text in walks if text is not None]

    def _walk(self, rng):
        matcher, text = self._matcher.deep_copy(), bytearray()
        haste = rng.choice([0.02, 0.1, 0.4])
        while len(text) < 400:
            bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), bitorder="little")
            assert not matcher.is_error(), matcher.get_error()
            allowed = np.flatnonzero(bits[:255]).tolist()
            if matcher.is_accepting() and (not allowed or rng.random() < haste):
                return text.decode()
            assert allowed, f"dead end after {bytes(text)}"
            # Punctuation moves a pattern on, and the extremes are where ranges go wrong.
            marks = [byte for byte in allowed if byte < 128 and not chr(byte).isalnum()]
            pool = rng.choice([allowed, allowed, marks or allowed, allowed[:1], allowed[-1:]])
            text.append(34 if 34 in allowed and rng.random() < haste else rng.choice(pool))
            matcher.consume_token(text[-1])
        return None
