import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Mask, Vocabulary
from guided.errors import InputError

BYTES = Vocabulary.of_bytes()
few = st.sets(st.integers(0, 256))
token_sets = few | few.map(lambda forbidden: set(range(257)) - forbidden)


@given(token_sets)
def test_token_t_is_bit_t_mod_32_of_word_t_div_32(tokens):
    mask = Mask.of(BYTES, list(tokens))
    assert mask.words.dtype == np.uint32
    assert {t for t in range(32 * len(mask.words)) if int(mask.words[t // 32]) >> t % 32 & 1} == tokens
    assert {t for t in range(-1, 300) if mask.allows(t)} == tokens
    assert (mask.tokens().tolist(), mask.count) == (sorted(tokens), len(tokens))
    assert mask.is_stop == (tokens == {256})


@given(
    token_sets,
    st.sampled_from([(257,), (260,), (400,), (3, 300)]),
    st.sampled_from([np.float16, np.float32, np.float64]),
)
def test_apply_keeps_just_the_allowed_logits(tokens, shape, dtype):
    logits = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    expected = np.where(np.isin(np.arange(shape[-1]), list(tokens)), logits, -np.inf)
    Mask.of(BYTES, list(tokens)).apply(logits)
    np.testing.assert_array_equal(logits, expected)


@given(token_sets, token_sets)
def test_without(tokens, vetoed):
    assert set(Mask.of(BYTES, list(tokens)).without(list(vetoed)).tokens()) == tokens - vetoed


@pytest.mark.parametrize(
    "logits", [[0.0] * 257, np.zeros(256), np.zeros(257, int), np.broadcast_to(0.0, 257), np.array(0.0)]
)
def test_logits_that_cannot_be_masked_in_place_are_refused(logits):
    with pytest.raises(InputError):
        Mask.of(BYTES, [1]).apply(logits)


def test_a_shared_mask_cannot_be_changed():
    mask = Mask.of(BYTES, [1])
    for array in (mask.words, mask.tokens()):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 7
