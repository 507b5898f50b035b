"""A model's tokens: their bytes, the ones that end a text, and how text is spelled in them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from numbers import Integral
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from guided.constraint.mask import Mask, MaskPool, TokenIds
from guided.constraint.vocabulary_encoder import Encoder, Tokenize
from guided.constraint.vocabulary_trie import TokenTrie
from guided.errors import VocabularyError

Ends = int | str | Iterable[int | str]


class InfillTokens(NamedTuple):
    """The tokens that frame a fill-in-the-middle prompt."""

    prefix: int
    suffix: int
    middle: int


class Vocabulary:
    """Immutable, and shared by any number of constraints and threads.

    A token is one of three kinds. Ordinary tokens spell text. Special tokens (ends, control, unknown,
    padding) have a name and no text. Markers, such as `<think>`, have a text and may appear in free
    text, but in a grammar only where a Lark rule names them.
    """

    def __init__(
        self,
        tokens: Sequence[bytes],
        *,
        eos: Ends,
        tokenize: Tokenize | None = None,
        special: Iterable[int] = (),
        markers: Iterable[int] = (),
        bos: int | None = None,
        adds_bos: bool = False,
        infill: InfillTokens | None = None,
        chat_template: str | None = None,
    ) -> None:
        """`tokens` holds the bytes of each token, or its name where it is special."""
        if not all(isinstance(piece, bytes) for piece in tokens):
            raise VocabularyError("each token must be given as bytes")
        given = [eos] if isinstance(eos, str | bytes) or not isinstance(eos, Iterable) else eos
        ends = [_find(tokens, end) for end in given]
        if not ends:
            raise VocabularyError("a vocabulary needs at least one end token")
        textless = {_find(tokens, token) for token in special}.union(ends)

        self.eos = ends[0]
        self.eos_tokens = frozenset(ends)
        self.markers = frozenset(_find(tokens, token) for token in markers) - textless
        self.bos = None if bos is None else _find(tokens, bos)
        self.adds_bos = adds_bos and bos is not None
        self.infill = infill
        self.chat_template = chat_template
        self.spellings = tuple(tokens)
        """The text of each token, or its name where it has none."""
        texts = list(tokens)
        for token in textless:
            texts[token] = b""
        self.token_bytes = tuple(texts)

        self._names = {
            token: tokens[token].decode(errors="replace") for token in sorted(textless | self.markers)
        }
        self.special_tokens: Mapping[str, int] = MappingProxyType(
            {name: token for token, name in self._names.items() if name}
        )
        self.masks = MaskPool(len(tokens), self.eos_tokens)
        self._encoder = Encoder(self.token_bytes, self._names, tokenize)
        self._containing: dict[bytes, TokenIds] = {}

    @staticmethod
    def from_gguf(path: str | os.PathLike[str]) -> Vocabulary:
        """The vocabulary of a GGUF file. No weights are read."""
        from guided.backends.gguf_vocabulary import read_gguf_vocabulary

        return read_gguf_vocabulary(path)

    @staticmethod
    def from_llama(llama: Any) -> Vocabulary:
        """The vocabulary of a `llama_cpp.Llama`. It stays usable after the model is closed."""
        if not hasattr(llama, "model_path"):
            raise VocabularyError(f"expected a llama_cpp.Llama, not a {type(llama).__name__}")
        return Vocabulary.from_gguf(llama.model_path)

    @staticmethod
    def from_tokenizer_json(path: str | os.PathLike[str], eos: Ends | None = None) -> Vocabulary:
        """A Hugging Face tokenizer. Without `eos`, the ends are read from the files beside it."""
        from guided.constraint.vocabulary_json import read_tokenizer_json

        return read_tokenizer_json(path, eos)

    @staticmethod
    def from_tokens(
        tokens: Iterable[bytes],
        eos: Ends,
        tokenize: Callable[[Any], Sequence[int]] | None = None,
        **details: Any,
    ) -> Vocabulary:
        """Tokens given by their bytes; `details` are the other arguments of the constructor.

        `tokenize` turns bytes, or a string, into ids. Without it the longest token wins.
        """
        pieces = list(tokens)
        return Vocabulary(pieces, eos=eos, tokenize=tokenize and _taking_text(tokenize), **details)

    @staticmethod
    @cache
    def of_bytes() -> Vocabulary:
        """257 tokens: each byte under its own value, then the end."""
        return Vocabulary([bytes([byte]) for byte in range(256)] + [b"<eos>"], eos=256)

    def __len__(self) -> int:
        return len(self.token_bytes)

    def __deepcopy__(self, memo: object) -> Vocabulary:
        return self

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} tokens>"

    def encode(self, text: str | bytes) -> list[int]:
        """Ordinary tokens that decode to exactly `text`, in the model's own spelling where that does."""
        if not isinstance(text, str | bytes | bytearray):
            raise VocabularyError(f"expected a text or bytes, not {type(text).__name__}")
        return self._encoder.encode(_utf8(text) if isinstance(text, str) else bytes(text))

    def encode_prompt(self, text: str) -> list[int]:
        """`text` as the model's tokenizer spells the start of a prompt, with no special token."""
        _utf8(text)
        return self._encoder.encode_prompt(text)

    def decode_bytes(self, tokens: Iterable[int]) -> bytes:
        return b"".join([self.token_bytes[self.checked(token)] for token in tokens])

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of `tokens`. Special tokens have none, and broken UTF-8 becomes U+FFFD."""
        return self.decode_bytes(tokens).decode(errors="replace")

    def name(self, token: int) -> str:
        """The name of a special token, or the text of another, with `\\x` escapes for stray bytes."""
        piece = self.token_bytes[self.checked(token)]
        return piece.decode(errors="backslashreplace") or self._names.get(token) or f"<[{token}]>"

    def show(self, tokens: Iterable[int]) -> str:
        """One printable line for debugging: `'Hello' ' world' '\\n' <|im_end|>`."""
        return " ".join(map(self._show_one, tokens))

    def _show_one(self, token: int) -> str:
        name = self.name(token)
        if self.is_ordinary(token):
            # A token that holds part of a character shows as bytes.
            return repr(name if name.encode() == self.token_bytes[token] else self.token_bytes[token])
        return name if name.isprintable() else repr(name)

    def is_ordinary(self, token: int) -> bool:
        return bool(self.token_bytes[token]) and token not in self.markers

    def tokens_of(self, piece: bytes) -> list[int]:
        """Every token whose bytes are exactly `piece`."""
        return self._encoder.tokens_of(piece)

    def tokens_at(self, data: bytes, start: int) -> Iterator[int]:
        """The tokens whose text or name `data` holds at `start`, longest first; ends are left out."""
        for end in range(min(len(data), start + self.longest_token), start, -1):
            piece = data[start:end]
            if piece in self._encoder.ids:
                yield self._encoder.ids[piece]
            named = self.special_tokens.get(piece.decode(errors="replace"))
            if named is not None and named not in self.eos_tokens:
                yield named

    def containing(self, any_of: bytes) -> TokenIds:
        """The ordinary tokens that hold at least one of these bytes, in order."""
        if any_of not in self._containing:
            self._containing[any_of] = np.array(
                [
                    token
                    for token, piece in enumerate(self.token_bytes)
                    if len(piece.translate(None, any_of)) < len(piece) and token not in self.markers
                ],
                dtype=np.intp,
            )
        return self._containing[any_of]

    @cached_property
    def longest_token(self) -> int:
        """The length in bytes of the longest text or name of a token."""
        return max(map(len, self.spellings))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for vocabularies whose ids have the same texts and names, whatever file they came from."""
        digest = hashlib.sha256(np.array(list(map(len, self.spellings)), dtype="<u4").tobytes())
        digest.update(b"".join(self.spellings))
        return digest.hexdigest()[:32]

    @cached_property
    def free_text_mask(self) -> Mask:
        """Every token that has a text, and the ends."""
        with_text = np.flatnonzero(np.fromiter(map(bool, self.token_bytes), dtype=bool))
        return self.masks.of(np.append(with_text, list(self.eos_tokens)))

    @cached_property
    def trie(self) -> TokenTrie:
        """llguidance's index of the tokens. It is the slow part, so it waits for the first grammar."""
        return TokenTrie(self.token_bytes, self._names, sorted(self.eos_tokens), self._encoder)

    def checked(self, token: int) -> int:
        """`token`, if the vocabulary has it."""
        if not 0 <= token < len(self.token_bytes):
            raise VocabularyError(f"token {token} is outside the vocabulary of {len(self)} tokens")
        return token


def _find(tokens: Sequence[bytes], token: int | str | bytes) -> int:
    """The id of a token that is given by id or by name."""
    if isinstance(token, Integral) and 0 <= int(token) < len(tokens):
        return int(token)
    name = token.encode() if isinstance(token, str) else token
    if isinstance(name, bytes) and name in tokens:
        return tokens.index(name)
    raise VocabularyError(f"the vocabulary of {len(tokens)} tokens has no token {token!r}")


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise VocabularyError(f"the text holds a lone surrogate at character {error.start}") from None


def _taking_text(tokenize: Callable[[Any], Sequence[int]]) -> Tokenize:
    """llama.cpp's tokenizers take bytes, and Hugging Face's take a string."""
    try:
        tokenize(b"a")
    except Exception:
        return tokenize
    return lambda text: tokenize(text.encode())
