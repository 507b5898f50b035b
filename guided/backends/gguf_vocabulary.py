"""Reading a vocabulary from a GGUF file, without its weights."""

import ctypes
import os
from typing import Any

import llama_cpp

from guided.backends.llama_library import ModelHandle, load_model
from guided.constraint.vocabulary import InfillTokens, Vocabulary
from guided.constraint.vocabulary_names import is_marker, is_placeholder
from guided.errors import VocabularyError

_NO_TEXT = (
    llama_cpp.LLAMA_TOKEN_ATTR_CONTROL
    | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
    | llama_cpp.LLAMA_TOKEN_ATTR_UNUSED
)
_GENERATIVE_TYPES = (
    llama_cpp.LLAMA_VOCAB_TYPE_SPM,
    llama_cpp.LLAMA_VOCAB_TYPE_BPE,
    llama_cpp.LLAMA_VOCAB_TYPE_UGM,
    llama_cpp.LLAMA_VOCAB_TYPE_RWKV,
    llama_cpp.LLAMA_VOCAB_TYPE_PLAMO2,
)


class _NativeTokenizer:
    """llama.cpp's tokenizer, on a handle of its own so that it outlives any loaded model."""

    def __init__(self, handle: ModelHandle) -> None:
        self._handle = handle
        self.vocab: Any = llama_cpp.llama_model_get_vocab(handle.pointer)

    def __call__(self, text: str) -> list[int]:
        data = text.encode()
        room = len(data) + 4
        while True:
            tokens = (llama_cpp.llama_token * room)()
            count = llama_cpp.llama_tokenize(self.vocab, data, len(data), tokens, room, False, False)
            if count >= 0:
                return tokens[:count]
            room = -count


def read_gguf_vocabulary(path: str | os.PathLike[str]) -> Vocabulary:
    handle = load_model(path, vocab_only=True)
    tokenizer = _NativeTokenizer(handle)
    vocab = tokenizer.vocab
    if llama_cpp.llama_vocab_type(vocab) not in _GENERATIVE_TYPES:
        raise VocabularyError(f"{path} holds no vocabulary that can generate text")

    pieces = _read_pieces(vocab)
    special, markers = [], []
    for token, piece in enumerate(pieces):
        attributes = llama_cpp.llama_vocab_get_attr(vocab, token)
        if attributes & _NO_TEXT or is_placeholder(piece):
            special.append(token)
            pieces[token] = llama_cpp.llama_vocab_get_text(vocab, token)
        elif attributes & llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED and is_marker(piece):
            markers.append(token)

    ends = [token for token in range(len(pieces)) if llama_cpp.llama_vocab_is_eog(vocab, token)]
    if not ends:
        raise VocabularyError(f"{path} names no end-of-generation token")
    main_end = llama_cpp.llama_vocab_eos(vocab)
    bos = llama_cpp.llama_vocab_bos(vocab)
    infill = InfillTokens(
        llama_cpp.llama_vocab_fim_pre(vocab),
        llama_cpp.llama_vocab_fim_suf(vocab),
        llama_cpp.llama_vocab_fim_mid(vocab),
    )
    template = llama_cpp.llama_model_chat_template(handle.pointer, None)
    return Vocabulary(
        pieces,
        eos=sorted(ends, key=lambda token: token != main_end),
        tokenize=tokenizer,
        special=special,
        markers=markers,
        bos=bos if 0 <= bos < len(pieces) else None,
        adds_bos=llama_cpp.llama_vocab_get_add_bos(vocab),
        infill=infill if min(infill) >= 0 else None,
        chat_template=template.decode(errors="replace") if template else None,
    )


def _read_pieces(vocab: Any) -> list[bytes]:
    pieces = []
    room = 64
    buffer = ctypes.create_string_buffer(room)
    for token in range(llama_cpp.llama_vocab_n_tokens(vocab)):
        while (length := llama_cpp.llama_token_to_piece(vocab, token, buffer, room, 0, True)) < 0:
            room = -length
            buffer = ctypes.create_string_buffer(room)
        pieces.append(buffer.raw[:length])
    return pieces
