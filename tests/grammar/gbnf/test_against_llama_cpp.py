"""llama.cpp's example grammars, walked a byte at a time beside its own grammar sampler."""

from random import Random

import llama_cpp
import numpy as np
import pytest

from benchmarks.native_samplers import NativeChain
from guided import Constraint, Grammar, Vocabulary, sample
from guided.backends.llama_library import load_model

NAMES = ["arithmetic", "c", "chess", "english", "japanese", "json", "json_arr", "list"]
END = 256
# In Llama 2's vocabulary, the end and then a token for each byte come first.
NATIVE_IDS = [*range(3, 259), 2]


@pytest.fixture(scope="module")
def native_vocabulary(corpora):
    model = load_model(corpora / "vocabularies" / "ggml-vocab-llama-spm.gguf", vocab_only=True)
    yield llama_cpp.llama_model_get_vocab(model.pointer)
    model.close()


def walk_both(grammar, native_vocabulary, text, random, straying=0.02):
    """Follow `text`, now and then straying from it, and compare what is allowed before each character."""
    ours = Constraint(Vocabulary.of_bytes(), grammar, fast_forward=False)
    sampler = llama_cpp.llama_sampler_init_grammar(native_vocabulary, grammar.source.encode(), b"root")
    with NativeChain(259, sampler) as native:
        for character in [*text, None]:
            theirs = np.isfinite(native.run(np.zeros(259, np.float32))["logit"][NATIVE_IDS])
            mask = ours.compute_mask()
            allowed = [byte for byte in [*range(128), END] if mask.allows(byte)]
            assert allowed == [byte for byte in [*range(128), END] if theirs[byte]]
            data = b"" if character is None else character.encode()
            if not data or ours.accepts_bytes(data) < len(data) or random.random() < straying:
                data = bytes(random.sample(others, 1)) if (others := sorted({*allowed} - {END})) else b""
            for byte in data:
                assert np.isfinite(native.run(np.zeros(259, np.float32))["logit"][NATIVE_IDS[byte]])
                ours.commit(byte)
                native.accept(NATIVE_IDS[byte])


@pytest.mark.parametrize("name", NAMES)
def test_the_same_bytes_are_allowed(corpora, native_vocabulary, name):
    grammar = Grammar.from_file(corpora / "llama.cpp" / "grammars" / f"{name}.gbnf")
    for seed in range(15):
        walk_both(grammar, native_vocabulary, sample(grammar, seed=seed), Random(seed))


def test_every_construct_of_the_c_grammar(corpora, native_vocabulary):
    grammar = Grammar.from_file(corpora / "llama.cpp" / "grammars" / "c.gbnf")
    text = (
        "int f(char c){int integer = -g(1, x)*( 2 );iffy = 1;return 1;returned ();//é\n/* ** /*/"
        "for(int i = 0; i<=9; i = i+1){while(a!=b){}}if(a<b){}else{elsewhere = 1;}}"
    )
    assert Constraint(Vocabulary.of_bytes(), grammar).accepts_bytes(text.encode()) == len(text.encode())
    walk_both(grammar, native_vocabulary, text, Random(0), straying=0)
