import math
import threading

import numpy as np
import pytest

from guided.errors import RequestError, SamplingError
from guided.grammar import Grammar
from guided.sampling import BanText, LoadLogits, LogitProcessor, Penalties, SaveLogits

ABC = Grammar.regex("[abc]")


class NeverTwice(LogitProcessor):
    def reset(self):
        self.used = []

    def process(self, tokens, logits):
        logits[self.used] = -np.inf

    def accept(self, token):
        self.used.append(token)


def test_each_sampler_has_its_own_copy_and_sees_forced_tokens(sampler_of, mask_of, row_of):
    shared = NeverTwice()
    first, second = sampler_of(processors=[shared]), sampler_of(processors=[shared])
    first.accept(ord("a"), forced=True)
    assert first.choose(row_of(a=2, b=1), mask_of()).token == ord("b")
    assert second.choose(row_of(a=2, b=1), mask_of()).token == ord("a")
    assert not hasattr(shared, "used")


def test_a_function_sees_the_prompt_the_output_and_a_masked_row(sampler_of, mask_of, row_of):
    seen = []
    sampler = sampler_of(b"hi", processors=[lambda tokens, logits: seen.append((tokens, logits.copy()))])
    for token in b"!" * 100:
        sampler.accept(token)
    sampler.choose(row_of(), mask_of(ABC))
    [(tokens, logits)] = seen
    assert bytes(tokens.tolist()) == b"hi" + b"!" * 100
    assert not tokens.flags.writeable
    assert np.flatnonzero(logits > -np.inf).tolist() == list(b"abc")


@pytest.mark.parametrize(
    "meddler",
    [
        lambda tokens, logits: logits.fill(1),
        lambda tokens, logits: logits.fill(np.inf),
        lambda tokens, logits: logits * 0,
        lambda tokens, logits: -logits,
        lambda tokens, logits: [0.0] * len(logits),
        lambda tokens, logits: np.where(logits > -np.inf, -1e38, 1e300),
        lambda tokens, logits: np.nan_to_num(logits, neginf=np.nan),
        LoadLogits({"a": 99, "b": 99, "z": 99}),
    ],
)
@pytest.mark.parametrize(
    "settings", [{}, {"top_p": 0.9}, {"typical_p": 0.9}, {"min_p": 0.1}, {"mirostat": 1}]
)
@pytest.mark.parametrize("temperature", [0, 0.5])
@pytest.mark.filterwarnings("error")
def test_nothing_brings_a_token_back(sampler_of, mask_of, row_of, meddler, settings, temperature):
    processors = [BanText("b"), meddler]
    sampler = sampler_of(logit_bias={"a": False}, processors=processors, temperature=temperature, **settings)
    for grammar in (ABC, Grammar.regex("[ -y]")):
        assert chr(sampler.choose(row_of(a=9, b=9, z=9), mask_of(grammar)).token) not in "abz"


def spoil(tokens, logits):
    return logits * math.nan


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"logit_bias": {"abc": -math.inf}}, "LogitBias"),
        ({"processors": [BanText("a"), BanText("b", "c"), NeverTwice()]}, r"BanText\('b', 'c'\)"),
        ({"processors": [NeverTwice(), spoil]}, "spoil"),
    ],
)
def test_the_error_names_who_removed_the_last_token(sampler_of, mask_of, row_of, options, name):
    with pytest.raises(SamplingError, match=f"{name} removed the last"):
        sampler_of(**options).choose(row_of(), mask_of(ABC))


@pytest.mark.parametrize(
    ("processor", "message"),
    [
        (lambda tokens, logits: 1 / 0, "ZeroDivision"),
        (lambda tokens, logits: 3.0, "shape"),
        (lambda: 0, "TypeError"),
    ],
)
def test_a_faulty_processor_is_a_sampling_error(sampler_of, mask_of, row_of, processor, message):
    with pytest.raises(SamplingError, match=message):
        sampler_of(processors=[processor]).choose(row_of(), mask_of())


def test_a_processor_that_cannot_be_copied_is_refused(sampler_of):
    processor = NeverTwice()
    processor.lock = threading.Lock()
    with pytest.raises(RequestError, match="NeverTwice cannot be copied"):
        sampler_of(processors=[processor])


def test_bias_by_id_and_by_text_adds_up(sampler_of, mask_of, row_of):
    sampler = sampler_of(logit_bias={ord("a"): 2, "aab": 2})
    assert sampler.choose(row_of(c=3.9), mask_of()).token == ord("a")
    assert sampler.choose(row_of(c=4.1), mask_of()).token == ord("c")
    assert sampler.choose(row_of(c=1.9), mask_of(Grammar.regex("[bc]"))).token == ord("b")


def test_bias_refuses_an_unknown_id_and_a_forced_banned_token(sampler_of):
    with pytest.raises(RequestError, match="257") as caught:
        sampler_of(logit_bias={257: 1})
    assert caught.value.field == "logit_bias"
    with pytest.raises(SamplingError, match="forces"):
        sampler_of(logit_bias={"a": False}).accept(ord("a"), forced=True)


def test_save_and_load_exempt_a_token_in_every_copy(sampler_of, mask_of, row_of):
    saver = SaveLogits(["a"])
    processors = [saver, Penalties(presence=9), saver.loader()]
    for sampler in (sampler_of(b"ab", processors=processors), sampler_of(b"ab", processors=processors)):
        assert sampler.choose(row_of(a=2, b=3, c=1), mask_of()).token == ord("a")
        assert sampler.choose(row_of(a=0.5, b=3, c=1), mask_of()).token == ord("c")
    assert saver.saved is None


def test_a_loader_works_alone_but_not_before_its_saver(sampler_of, mask_of, row_of):
    alone = sampler_of(processors=[LoadLogits({"a": -1, ord("c"): 2})])
    assert alone.choose(row_of(a=9, b=1), mask_of()).token == ord("c")
    saver = SaveLogits([1])
    with pytest.raises(RequestError, match="after its SaveLogits"):
        sampler_of(processors=[saver.loader(), saver]).choose(row_of(), mask_of())


@pytest.mark.parametrize(("penalize_newline", "expected"), [(True, "b"), (False, "\n")])
def test_the_newline_switch(sampler_of, mask_of, row_of, penalize_newline, expected):
    sampler = sampler_of(b"a\n", repeat_penalty=9, penalize_newline=penalize_newline)
    assert chr(sampler.choose(row_of(**{"a": 3, "\n": 2, "b": 1}), mask_of()).token) == expected
