"""Processors and samplers together with grammars, batching, drafts and the real model."""

import numpy as np
import pytest

from guided import Grammar, Model, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend
from guided.errors import SamplingError
from guided.sampling import BanText, LogitProcessor

SCHEMA = {
    "type": "object",
    "properties": {
        "words": {"type": "array", "items": {"enum": ["ab", "ba", "abab"]}, "minItems": 8, "maxItems": 8}
    },
    "required": ["words"],
}


class Witness(LogitProcessor):
    """Fails unless what it was told to accept is exactly the output so far."""

    def reset(self):
        self.accepted = []

    def accept(self, token):
        self.accepted.append(token)

    def process(self, tokens, logits):
        assert bytes(tokens.tolist()).partition(b"|")[2] == bytes(self.accepted) != b""


@pytest.mark.parametrize(
    "options",
    [
        {"repeat_penalty": 1.5, "frequency_penalty": 0.3, "presence_penalty": 0.3},
        {"dry_multiplier": 2, "dry_sequence_breakers": []},
        {"mirostat": 1, "mirostat_tau": 0.5},
        {"mirostat": 2, "mirostat_tau": 0.5},
        {"typical_p": 0.5},
        {"logit_bias": {"b": 3}},
        {"processors": [BanText('"b'), Witness()]},
    ],
    ids=lambda options: "+".join(options),
)
def test_an_option_changes_the_answers_and_batching_and_drafts_do_not(options):
    def answers(slots, **more):
        prompts = [f'{seed} "ab", "ba", "abab"|' for seed in range(6)]
        with Model(ScriptedBackend(slots=slots)) as model:
            requests = (
                Request(prompt, SCHEMA, raw=True, temperature=1, seed=1, **more) for prompt in prompts
            )
            return [result.text for result in model.map(requests)]

    assert answers(4, **options) == answers(1, drafts=False, **options) != answers(4)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        (Grammar.regex("[ab]e[ab]"), r"forces 'e', which BanText\('e'"),
        (Grammar.regex("e[ab]"), r"forces 'e', which BanText\('e'"),
        (Grammar.regex("[ab][eE]"), r"BanText\('e'.* removed the last"),
    ],
)
def test_a_ban_that_the_grammar_contradicts_fails_that_request_alone(grammar, message):
    ban = BanText("e", ignore_case=True)
    requests = [
        Request("x", each, raw=True, processors=[ban]) for each in (grammar, Grammar.regex("[de]{9}"))
    ]
    with Model(ScriptedBackend()) as model:
        failed, good = model.map(requests, return_errors=True)
    with pytest.raises(SamplingError, match=message):
        raise failed
    assert good.value == "d" * 9


def test_a_banned_phrase_cannot_be_assembled():
    vocabulary = Vocabulary.from_tokens(
        [b"x", b"ca", b"t", b"T", b"c", b"at", b"\xc3", b"\xa9", b"</s>"], eos=8
    )
    options = {"raw": True, "temperature": 1, "seed": 1, "max_tokens": 500, "logit_bias": {8: False}}
    with Model(ScriptedBackend(vocabulary, lambda tokens: np.zeros(9))) as model:
        free = model.generate("x", **options).text
        banned = model.generate("x", processors=[BanText("cat", "É", ignore_case=True)], **options).text
    assert all(phrase in free and phrase not in banned for phrase in ("cat", "caT", "é"))


def test_2000_tokens_of_the_real_model_hold_no_e(real_model):
    options = {
        "processors": [BanText("e", ignore_case=True)],
        "logit_bias": dict.fromkeys(real_model.vocabulary.eos_tokens, False),
        "temperature": 0.8,
        "top_k": 25,
        "max_tokens": 125,
    }
    results = list(
        real_model.map(Request("A poem about waffles", seed=seed, **options) for seed in range(16))
    )
    assert sum(result.usage.completion_tokens for result in results) == 2000
    assert not set("eE") & set("".join(result.text for result in results))
