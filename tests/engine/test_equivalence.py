"""Speed never changes the answer: slots, pass size, prefix reuse and drafts leave the tokens as they are."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Constraint, Grammar, Model, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend, noise
from guided.engine.drafts import Guess
from guided.sampling import Sampler

WORDS = [
    '{"',
    '":',
    '",',
    ' "',
    '"}',
    "name",
    "tags",
    "age",
    "ab",
    "ba",
    "12",
    "true",
    ", ",
    "\n  ",
    "é",
    "],",
]
VOCABULARY = Vocabulary.from_tokens(
    [bytes([byte]) for byte in range(256)] + [word.encode() for word in WORDS] + [b"<eos>"], eos="<eos>"
)
SCRIPT = noise(VOCABULARY)
PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 6},
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
        "tags": {"type": "array", "items": {"enum": ["abba", "baba", "true"]}, "uniqueItems": True},
    },
    "required": ["name", "tags"],
}
GRAMMARS = [
    None,
    Grammar.json_schema(PERSON),
    Grammar.regex(r"(ab|ba){3,9} is [0-9]{2,5}"),
    Grammar.choice(["New", "New York", "Newark"]),
]
SAMPLING = [
    {},
    {"temperature": 1.0},
    {"temperature": 0.8, "top_k": 20, "repeat_penalty": 1.3, "dry_multiplier": 0.8},
    {"temperature": 1.0, "mirostat": 2},
]


def make_request(seed):
    chooser = random.Random(seed)
    prompt = "A shared instruction, long enough to reuse. "[: chooser.choice([1, 20, 44])] + str(seed % 5)
    options = chooser.choice(SAMPLING)
    limit = chooser.choice([3, 25, 60])
    return Request(prompt, chooser.choice(GRAMMARS), raw=True, seed=seed, max_tokens=limit, **options)


def plain_loop(request):
    """The answer with no slots, no reuse and no drafts."""
    prompt = VOCABULARY.encode(request.prompt)
    constraint, sampler = Constraint(VOCABULARY, request.grammar), Sampler(request, VOCABULARY, prompt)
    output = constraint.start()
    for token in output:
        sampler.accept(token, forced=True)
    while len(output) < request.max_tokens and not (mask := constraint.compute_mask()).is_stop:
        chosen = sampler.choose(SCRIPT(prompt + output), mask).token
        if chosen == VOCABULARY.eos:
            break
        for index, token in enumerate(constraint.commit(chosen)):
            sampler.accept(token, forced=index > 0)
            output.append(token)
    return output[: request.max_tokens]


class Oracle:
    """A drafter that knows the answer, and guesses right with a given probability."""

    def __init__(self, answer, accuracy):
        self.left, self.accuracy, self.random = list(answer), accuracy, random.Random(0)

    def guess(self, constraint, least_chance, room):
        guesses, left = [], self.left
        while len(guesses) < 6 and not constraint.is_stopped:
            is_right = left and constraint.allows(left[0]) and self.random.random() < self.accuracy
            token = left[0] if is_right else int(self.random.choice(constraint.compute_mask().tokens()))
            constraint = constraint.copy()
            tokens = constraint.commit(token)
            room, left = room - len(tokens), left[len(tokens) :]
            if room < 0 or constraint.is_stopped:
                break
            guesses.append(Guess(tokens, constraint, 1.0))
        return guesses

    def follow(self, tokens):
        del self.left[: len(tokens)]

    def finish(self):
        pass


class Oracles:
    def __init__(self, answers, accuracy):
        self.answers, self.accuracy = iter(answers), accuracy

    def drafter(self, *_, **__):
        return Oracle(next(self.answers), self.accuracy)


def open_model(answers, accuracy, **backend_options):
    backend = ScriptedBackend(VOCABULARY, SCRIPT, **backend_options)
    model = Model(backend, clock=lambda: 20.0 * backend.passes + backend.tokens_fed)
    if accuracy is not None:
        model.drafting = Oracles(answers, accuracy)
    return model


def tokens_of(result):
    return [step.token for step in result.steps]


@settings(max_examples=40)
@given(
    seeds=st.lists(st.integers(0, 10_000), min_size=1, max_size=10),
    accuracy=st.sampled_from([None, 1.0, 0.5, 0.0]),
    slots=st.sampled_from([1, 2, 8]),
    max_pass_tokens=st.sampled_from([1, 5, 32, 512]),
    max_shared_tokens=st.sampled_from([8, 512]),
    context=st.sampled_from([110, 8192]),
    can_rewind=st.sampled_from([True, True, False]),
    has_idle_core=st.booleans(),
    cancelled=st.sets(st.integers(0, 9), max_size=3),
)
def test_every_mix_gives_the_tokens_of_the_plain_loop(seeds, accuracy, cancelled, has_idle_core, **backend):
    requests = [make_request(seed) for seed in seeds]
    answers = [plain_loop(request) for request in requests]
    with open_model(answers, accuracy, pass_seconds=1e-6 * has_idle_core, **backend) as model:
        streams = [model.stream(request) for request in requests]
        for index in sorted(cancelled & set(range(len(streams)))):
            if index % 2:
                next(streams[index])
            streams[index].cancel()
        for index, (stream, answer) in enumerate(zip(streams, answers, strict=True)):
            tokens = tokens_of(stream.result())
            assert tokens == (answer[: len(tokens)] if index in cancelled else answer)
        assert model.running == model.waiting == 0


@pytest.mark.parametrize(("accuracy", "most_passes", "least_passes"), [(1.0, 12, 1), (0.0, 60, 55)])
def test_right_drafts_save_passes_and_junk_ones_are_not_accepted(accuracy, most_passes, least_passes):
    request = Request("Go", Grammar.regex("[a-z]{200}"), raw=True, seed=1, temperature=1.0, max_tokens=60)
    answer = plain_loop(request)
    with open_model([answer], accuracy) as model:
        result = model.generate(request)
    assert tokens_of(result) == answer
    assert result.usage.drafted_tokens > 40
    assert least_passes <= result.usage.forward_passes <= most_passes
