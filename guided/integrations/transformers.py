"""A logits processor for transformers' `generate`."""

import math
import tempfile
import traceback
from typing import Any

import numpy as np

from guided.cache import cached_for
from guided.constraint import Mask, Vocabulary
from guided.errors import RequestError, VocabularyError, requires_extra
from guided.integrations.follower import Follower

with requires_extra("transformers"):
    import torch

# A processor is told nothing of the decoding method, so it is known by its function on the stack.
_REFUSED_METHODS = {"_beam_search": "beam search", "_assisted_decoding": "assisted decoding"}


class TransformersProcessor:
    """Holds each row of a batch to a grammar: `model.generate(..., logits_processor=[processor])`.

    `tokenizer` is a transformers tokenizer or a `Vocabulary`. It serves one `generate` call at a time, and
    any number in a row.
    """

    def __init__(self, tokenizer: Any, grammar: Any) -> None:
        vocabulary = tokenizer if isinstance(tokenizer, Vocabulary) else _vocabulary_of(tokenizer)
        self._follower = Follower(vocabulary, grammar)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        tokens = input_ids.cpu().numpy()
        if self._follower.is_new(tokens):
            _refuse_unsupported_method()
        self._follower.follow(tokens)
        return _masked(scores, [row.mask() for row in self._follower.rows])

    def parse(self, output: Any) -> list[Any]:
        """The value of each row of what `generate` returned, checked against the original schema."""
        tokens = getattr(output, "sequences", output).cpu().numpy()
        follower = self._follower
        if tokens.ndim != 2 or not (follower.has_seen(tokens) or follower.has_seen(tokens[:, :-1])):
            raise RequestError("parse takes the whole output of this processor's last generate call")
        if not follower.has_seen(tokens):
            follower.follow(tokens)
        return [row.value(row.text, row.is_stopped) for row in follower.rows]

    def reset(self) -> None:
        """Take the next input for a new prompt, whatever it starts with."""
        self._follower.reset()


def _masked(scores: torch.Tensor, masks: list[Mask]) -> torch.Tensor:
    """Only the packed bits travel; the logits stay on their device. They may be wider or narrower."""
    width = scores.shape[-1]
    packed = np.stack([mask.words.view(np.uint8) for mask in masks])
    packed = np.pad(packed, ((0, 0), (0, max(0, math.ceil(width / 8) - packed.shape[1]))))
    bit_values = torch.tensor([1 << bit for bit in range(8)], dtype=torch.uint8, device=scores.device)
    bits = torch.from_numpy(packed).to(scores.device).unsqueeze(-1) & bit_values
    return scores.masked_fill(bits.flatten(1)[:, :width] == 0, -math.inf)


def _refuse_unsupported_method() -> None:
    for frame, _ in traceback.walk_stack(None):
        if method := _REFUSED_METHODS.get(frame.f_code.co_name):
            raise RequestError(f"{method} cannot follow a grammar; use greedy search or sampling")


def _vocabulary_of(tokenizer: Any) -> Vocabulary:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise VocabularyError(
            f"expected a Vocabulary or a tokenizer with a tokenizer.json, not a {type(tokenizer).__name__}"
        )

    def read() -> Vocabulary:
        with tempfile.TemporaryDirectory() as folder:
            tokenizer.save_pretrained(folder)
            return Vocabulary.from_tokenizer_json(folder)

    return cached_for(tokenizer, len(tokenizer), read)  # by its size, as tokens may have been added
