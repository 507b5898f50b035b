from functools import cache

import pytest

from guided import Vocabulary

GGUF_NAMES = ["llama-bpe", "qwen2", "gemma-4", "llama-spm", "starcoder"]


@pytest.fixture(scope="session")
def vocabulary_named(request):
    """Each vocabulary is built once. A test that asks for one of the corpus is skipped without it."""

    @cache
    def build(name):
        if name == "bytes":
            return Vocabulary.of_bytes()
        if name == "tokenizer.json":
            return Vocabulary.from_tokenizer_json(request.getfixturevalue("tokenizer_json"), eos="<|im_end|>")
        folder = request.getfixturevalue("corpora") / "vocabularies"
        return Vocabulary.from_gguf(folder / f"ggml-vocab-{name}.gguf")

    return build


@pytest.fixture(params=["bytes", "tokenizer.json", *GGUF_NAMES])
def vocabulary(request, vocabulary_named):
    return vocabulary_named(request.param)


@pytest.fixture(scope="session")
def small():
    """Every byte under its own value, a few words, two ends, a padding token and a marker."""
    words = [b"ab", b"abc", b'{"', b"name", b'":', b"<eos>", b"<turn>", b"<pad>", b"<think>"]
    pieces = [bytes([byte]) for byte in range(256)] + words
    return Vocabulary.from_tokens(pieces, eos=["<eos>", "<turn>"], special=["<pad>"], markers=["<think>"])
