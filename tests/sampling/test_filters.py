import codecs
import gc
import pickle
import random
import weakref

import numpy as np
import pytest

from guided.constraint import Constraint, Vocabulary
from guided.errors import RequestError, SamplingError
from guided.limits import MAX_BANNED_LENGTH
from guided.sampling import BanText, Sampler, SamplingOptions, TokenFilter

ALPHABET = "aabeEsSßẞéÉkK\u212a日本😀\ufffd "


def allowed_by(processor, size):
    logits = np.zeros(size, dtype=np.float32)
    processor.process(np.zeros(0, dtype=int), logits)
    return np.flatnonzero(logits > -np.inf).tolist()


def holds(data, phrases, ignore_case):
    """Whether the whole characters of `data` hold a phrase."""
    fold = str.casefold if ignore_case else str
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data)
    return any(fold(phrase) in fold(text) for phrase in phrases)


@pytest.mark.parametrize("ignore_case", [False, True])
def test_a_token_is_banned_exactly_when_it_would_complete_a_phrase(ignore_case):
    chance, completions = random.Random(1), 0
    for _ in range(60):
        phrases = ["".join(chance.choices(ALPHABET, k=chance.randint(1, 3))) for _ in range(3)]
        source = "".join(chance.choices([*phrases, *map(str.upper, phrases), *ALPHABET], k=40)).encode()
        tokens = sorted({source[start : start + size] for start in range(len(source)) for size in (1, 2, 4)})
        vocabulary = Vocabulary.from_tokens([*tokens, b"</s>"], eos=len(tokens))
        ban = BanText(phrases, ignore_case=ignore_case)
        ban.prepare(vocabulary)
        ban.reset()
        first = allowed_by(ban, len(vocabulary))
        text = b""
        for byte in source[:40]:
            expected = [id for id, data in enumerate(tokens) if not holds(text + data, phrases, ignore_case)]
            # An end inside a character leaves U+FFFD, as any other interruption does.
            end = [] if holds(text + b"\0", phrases, ignore_case) else [vocabulary.eos]
            assert allowed_by(ban, len(vocabulary)) == expected + end, (phrases, text)
            completions += len(expected) + 1 < len(first)
            token = tokens.index(bytes([byte]))
            token = token if token in expected and chance.random() < 0.9 else chance.choice(expected)
            ban.accept(token)
            text += tokens[token]
    assert completions > 200


@pytest.mark.parametrize(
    ("ban", "text"),
    [
        (BanText("e", ignore_case=True), "xE"),
        (BanText("aab"), "aaab"),
        (BanText("é", ignore_case=True), "É"),
        (BanText("strasse", ignore_case=True), "Straße"),
        (TokenFilter(str.isalpha), "a1"),
    ],
    ids=repr,
)
def test_forced_banned_text_is_an_error(sampler_of, ban, text):
    sampler = sampler_of(processors=[pickle.loads(pickle.dumps(ban))])
    *before, last = text.encode()
    for token in before:
        sampler.accept(token, forced=True)
    with pytest.raises(SamplingError, match=f"forces .* {type(ban).__name__}"):
        sampler.accept(last, forced=True)


def test_the_prompt_is_no_part_of_a_phrase(sampler_of, mask_of, row_of):
    assert sampler_of(b"aba", processors=[BanText("ab")]).choose(row_of(b=1), mask_of()).token == ord("b")


def test_banned_is_minus_infinity_not_zero(sampler_of, mask_of, row_of):
    assert sampler_of(processors=[BanText("e")]).choose(row_of(e=2, a=1) - 50, mask_of()).token == ord("a")


def test_a_filter_asks_once_for_a_vocabulary_and_does_not_keep_it():
    asked = []
    options = SamplingOptions(
        processors=[TokenFilter(lambda text: asked.append(text) or text == "b"), BanText("xy")]
    )
    vocabulary = Vocabulary.from_tokens([b"a", b"b", b"\xc3", b"</s>"], eos=3)
    mask = Constraint(vocabulary, None).compute_mask()
    for logits, expected in [([3, 1, 2, 0], 1), ([3, 0, 2, 1], 3)]:
        assert Sampler(options, vocabulary, []).choose(np.float32(logits), mask).token == expected
    assert asked == ["a", "b", "\ufffd"]
    reference = weakref.ref(vocabulary)
    del vocabulary, mask
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("texts", ["", [""], 5, [5], b"e", "\ud800"], ids=ascii)
def test_what_cannot_be_banned_is_refused(texts):
    with pytest.raises(RequestError):
        BanText(texts)


def test_the_limit_on_a_banned_text(sampler_of, mask_of, row_of):
    sampler = sampler_of(processors=[BanText("a" * MAX_BANNED_LENGTH)])
    for _ in range(MAX_BANNED_LENGTH - 1):
        sampler.accept(ord("a"))
    assert sampler.choose(row_of(a=2, b=1), mask_of()).token == ord("b")
    with pytest.raises(RequestError, match=f"{MAX_BANNED_LENGTH} characters"):
        BanText("a" * (MAX_BANNED_LENGTH + 1))
