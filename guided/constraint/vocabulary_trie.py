"""A vocabulary in the form that llguidance walks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from llguidance import LLTokenizer, TokenizerWrapper

from guided.constraint.mask import Mask
from guided.constraint.vocabulary_encoder import Encoder
from guided.errors import VocabularyError

# llguidance keeps special tokens out of text by this first byte, which UTF-8 never holds.
SPECIAL_PREFIX = b"\xff"


class TokenTrie:
    """llguidance's tokenizer, with a stand-in token for each single byte that the model lacks.

    Stand-ins let a matcher take any text a byte at a time. Their ids lie past the last word of a
    mask, so no model is ever offered one.
    """

    def __init__(
        self, token_bytes: Sequence[bytes], names: Mapping[int, str], ends: list[int], encoder: Encoder
    ) -> None:
        pieces = list(token_bytes)
        for token, name in names.items():
            pieces[token] = SPECIAL_PREFIX + (name or f"<[{token}]>").encode()
        self._special = np.array(sorted(names))
        self._special_words, self._special_bits = self._special >> 5, 1 << (self._special & 31)
        self.missing_bytes = bytes(byte for byte in range(256) if bytes([byte]) not in encoder.ids)
        if self.missing_bytes:
            pieces += [b""] * (-len(pieces) % 32)
        stand_ins = {byte: len(pieces) + index for index, byte in enumerate(self.missing_bytes)}
        pieces += [bytes([byte]) for byte in self.missing_bytes]

        self.byte_tokens = [stand_ins.get(byte) or encoder.ids[bytes([byte])] for byte in range(256)]
        source: Any = _Source(pieces, ends[0], encoder, self.byte_tokens)
        self.tokenizer = LLTokenizer(TokenizerWrapper(source), eos_token=ends)
        source.tokens.clear()  # llguidance has made its own copy

    def special_in(self, mask: Mask) -> list[int]:
        """The special tokens and markers that `mask` allows."""
        allowed: list[int] = self._special[mask.words[self._special_words] & self._special_bits != 0].tolist()
        return allowed


class _Source:
    """What `TokenizerWrapper` asks for. It spells forced text, and must never fail or change it."""

    bos_token_id = None

    def __init__(self, tokens: list[bytes], eos: int, encoder: Encoder, byte_tokens: list[int]) -> None:
        self.tokens = tokens
        self.eos_token_id = eos
        self._encoder = encoder
        self._byte_tokens = byte_tokens

    def __call__(self, data: bytes) -> list[int]:
        try:
            return self._encoder.encode(data)
        except VocabularyError:
            return self._encode_with_stand_ins(data)

    def _encode_with_stand_ins(self, data: bytes) -> list[int]:
        tokens, position = [], 0
        while position < len(data):
            piece = self._encoder.longest_piece_at(data, position)
            tokens.append(self._encoder.ids[piece] if piece else self._byte_tokens[data[position]])
            position += len(piece) or 1
        return tokens
