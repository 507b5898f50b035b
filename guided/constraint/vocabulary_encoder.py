"""Text to tokens, exactly: a model's tokenizer, with its habits undone."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from guided.errors import VocabularyError

Tokenize = Callable[[str], Sequence[int]]

# Put before a text, it takes the leading space that SentencePiece adds, and merges with nothing.
_ANCHOR = "\x02"
_LONGEST_CACHED = 128


class Encoder:
    """Spells text in ordinary tokens.

    llguidance keeps its callback where the garbage collector cannot see it, so this must not refer
    back to the vocabulary.
    """

    def __init__(
        self, token_bytes: Sequence[bytes], special_names: Mapping[int, str], tokenize: Tokenize | None
    ) -> None:
        self._token_bytes = token_bytes
        self._special_names = special_names
        self._tokenize = tokenize
        self._encode_short = lru_cache(maxsize=8192)(self._encode)

    def encode(self, data: bytes) -> list[int]:
        """Tokens whose bytes are exactly `data`."""
        return list(self._encode_short(data) if len(data) <= _LONGEST_CACHED else self._encode(data))

    def encode_prompt(self, text: str) -> list[int]:
        """The tokenizer's own tokens, except that the names of special tokens stay text."""
        if self._tokenize is None:
            return self.encode(text.encode())
        tokens = self._call_tokenizer(text)
        first, *rest = self._cut_special_names(text, tokens)
        if not rest:
            return tokens
        return self._call_tokenizer(first) + [token for part in rest for token in self.encode(part.encode())]

    def tokens_of(self, piece: bytes) -> list[int]:
        return [*self._left_out.get(piece, ()), *([self.ids[piece]] if piece in self.ids else ())]

    def _encode(self, data: bytes) -> list[int]:
        return self._encode_as_model(data) or self._encode_greedily(data)

    def _encode_as_model(self, data: bytes) -> list[int] | None:
        """The tokenizer's spelling; None where it normalises, drops or cannot take the bytes."""
        if self._tokenize is None:
            return None
        try:
            text = data.decode()
        except UnicodeDecodeError:
            return None
        tokens = self._tokenize_within_text(text)
        parts = self._cut_special_names(text, tokens)
        if len(parts) > 1:
            tokens = [token for part in parts for token in self._tokenize_within_text(part)]
        is_exact = self._join(tokens) == data and self._special_names.keys().isdisjoint(tokens)
        return tokens if is_exact else None

    def _tokenize_within_text(self, text: str) -> list[int]:
        if not self._anchor_tokens:
            return self._call_tokenizer(text)
        return self._call_tokenizer(_ANCHOR + text)[len(self._anchor_tokens) :]

    @cached_property
    def _anchor_tokens(self) -> list[int]:
        adds_space = b"a" in self.ids and self._join(self._call_tokenizer("a")) == b" a"
        return self._call_tokenizer(_ANCHOR) if adds_space else []

    def _cut_special_names(self, text: str, tokens: list[int]) -> list[str]:
        """Cut `text` inside each name that the tokenizer took for a special token, so that it cannot."""
        names = [self._special_names[token] for token in self._special_names.keys() & tokens]
        cuts = [f"(?<={re.escape(name[0])})(?={re.escape(name[1:])})" for name in names if len(name) > 1]
        return re.split("|".join(cuts), text) if cuts else [text]

    def _call_tokenizer(self, text: str) -> list[int]:
        assert self._tokenize is not None
        tokens = list(self._tokenize(text))
        if tokens and not 0 <= min(tokens) <= max(tokens) < len(self._token_bytes):
            raise VocabularyError(f"the tokenizer gave an id outside the {len(self._token_bytes)} tokens")
        return tokens

    def _join(self, tokens: list[int]) -> bytes:
        return b"".join([self._token_bytes[token] for token in tokens])

    def _encode_greedily(self, data: bytes) -> list[int]:
        """Longest token first; it backs up only where a vocabulary lacks some single bytes."""
        tokens: list[int] = []
        dead_ends: set[int] = set()
        position = 0
        while position < len(data):
            if piece := self.longest_piece_at(data, position, dead_ends):
                tokens.append(self.ids[piece])
                position += len(piece)
                continue
            dead_ends.add(position)
            if not tokens:
                stuck = max(dead_ends)
                raise VocabularyError(f"the vocabulary has no token for the byte 0x{data[stuck]:02x}")
            position -= len(self._token_bytes[tokens.pop()])
        return tokens

    def longest_piece_at(self, data: bytes, start: int, avoided_ends: Container[int] = ()) -> bytes:
        """The bytes of the longest ordinary token that `data` holds at `start`; empty if none."""
        for end in range(min(len(data), start + self._longest_by_first_byte[data[start]]), start, -1):
            if data[start:end] in self.ids and end not in avoided_ends:
                return data[start:end]
        return b""

    @cached_property
    def ids(self) -> dict[bytes, int]:
        """Ordinary tokens by their bytes. Of two alike the later wins: byte fallbacks come first."""
        return {
            piece: token
            for token, piece in enumerate(self._token_bytes)
            if piece and token not in self._special_names
        }

    @cached_property
    def _left_out(self) -> dict[bytes, list[int]]:
        """The few tokens with text that `ids` lacks, by their bytes."""
        left_out: dict[bytes, list[int]] = {}
        for token in np.delete(np.arange(len(self._token_bytes)), list(self.ids.values())).tolist():
            if piece := self._token_bytes[token]:
                left_out.setdefault(piece, []).append(token)
        return left_out

    @cached_property
    def _longest_by_first_byte(self) -> list[int]:
        longest = [0] * 256
        for piece in self.ids:
            if len(piece) > longest[piece[0]]:
                longest[piece[0]] = len(piece)
        return longest
