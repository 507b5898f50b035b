"""The llama.cpp backend on the real test model."""

import numpy as np
import pytest

from guided.backends.llama import LlamaBackend
from guided.backends.protocol import Feed, MemoryFullError
from guided.errors import ModelError

TEXT = "The capital of France is Paris, and the capital of Italy is"


@pytest.fixture(scope="module")
def loaded(model_path):
    backend = LlamaBackend(model_path, slots=3, threads=1, context=256, gpu_layers=0)
    yield backend
    backend.close()


@pytest.fixture
def backend(loaded):
    for slot in range(loaded.slots):
        loaded.trim(slot, 0)
    return loaded


def last_row(backend, slot, position, tokens):
    return backend.forward([Feed(slot, position, tokens, [len(tokens) - 1])])[0].copy()


def test_trimming_and_sharing_give_the_logits_of_a_fresh_pass(backend):
    tokens = backend.vocabulary.encode(TEXT)
    fresh = last_row(backend, 0, 0, tokens)
    assert backend.vocabulary.decode([int(fresh.argmax())]) == " Rome"

    last_row(backend, 1, 0, backend.vocabulary.encode("Something else that the copy must replace"))
    assert backend.share(0, 1, 6) == 6
    assert backend.trim(0, 4) == 4
    for slot, kept in ((0, 4), (1, 6)):
        assert np.abs(last_row(backend, slot, kept, tokens[kept:]) - fresh).max() < 0.5


def test_rows_come_in_the_order_asked_for(backend):
    first, second = backend.vocabulary.encode(TEXT), backend.vocabulary.encode("One, two, three,")
    rows = backend.forward([Feed(2, 0, first, [4, len(first) - 1]), Feed(0, 0, second, [len(second) - 1])])
    assert [backend.vocabulary.decode([int(row.argmax())]) for row in rows] == [" Paris", " Rome", " four"]


def test_a_full_memory_is_reported_and_changes_nothing(backend):
    tokens = backend.vocabulary.encode(TEXT)
    last_row(backend, 0, 0, tokens[:-1])
    with pytest.raises(MemoryFullError):
        last_row(backend, 1, 0, [500] * backend.max_pass_tokens)
    assert (
        backend.vocabulary.decode([int(last_row(backend, 0, len(tokens) - 1, tokens[-1:]).argmax())])
        == " Rome"
    )


def test_a_token_outside_the_vocabulary_is_an_error_and_no_abort(backend):
    with pytest.raises(ModelError, match="refuses token"):
        last_row(backend, 0, 0, [len(backend.vocabulary)])


def test_the_pass_size_is_what_llama_cpp_clamped_it_to(backend):
    assert backend.max_pass_tokens == backend.context == 256
