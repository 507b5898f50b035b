"""Each source of guesses, against a stand-in that recites a known answer on the real vocabulary."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Grammar, Model, Vocabulary
from guided.backends.scripted import ScriptedBackend, reciting
from guided.engine.drafts import Drafter
from guided.engine.drafts.place import Place

LETTER = (
    "Please file this. Ingrid Halvorsen wrote from Oslo on 2024-11-05 about order 88213. "
    'She says: the lamp arrived with a "cracked" base and she would like a new one sent soon.'
)
RECORD = {
    "customer": {"name": "Ingrid Halvorsen", "city": "Oslo"},
    "date": "2024-11-05",
    "order": 88213,
    "complaint": 'the lamp arrived with a "cracked" base and she would like a new one sent soon',
}
TEXT = {"type": "string"}
SCHEMA = {
    "type": "object",
    "properties": {
        "customer": {"type": "object", "properties": {"name": TEXT, "city": TEXT}},
        "date": TEXT,
        "order": {"type": "integer"},
        "complaint": TEXT,
    },
}


@pytest.fixture(scope="module")
def vocabulary(model_path):
    return Vocabulary.from_gguf(model_path)


def reciter(vocabulary, answer, seconds_a_token=1.0):
    backend = ScriptedBackend(vocabulary, reciting(vocabulary, answer, after="assistant\n"))
    script = backend.script

    def in_the_usual_spelling(tokens):
        said = vocabulary.decode(tokens).rpartition("assistant\n")[2]
        logits = script(tokens)
        if left := answer[len(said) :]:
            logits[vocabulary.encode(left)[0]] = 1000
        return logits

    backend.script = in_the_usual_spelling
    return Model(backend, clock=lambda: 10.0 * backend.passes + seconds_a_token * backend.tokens_fed)


@pytest.mark.parametrize("layout", [{"indent": 2}, {"indent": 4}, {}, {"separators": (",", ":")}])
def test_extraction_takes_few_passes_in_any_layout(vocabulary, layout):
    answer = json.dumps(RECORD, **layout)
    with reciter(vocabulary, answer) as model:
        result = model.generate(LETTER, SCHEMA)
    assert result.text == answer
    assert result.usage.forward_passes <= 0.35 * result.usage.completion_tokens
    assert sum(step.origin == "drafted" for step in result.steps) > 0


def test_an_earlier_result_for_the_same_grammar_is_a_source(vocabulary):
    answer = "Seven purple herons argued about taxes beneath a collapsing viaduct until dawn"
    grammar = Grammar.regex("[A-Za-z ]+")
    with reciter(vocabulary, answer) as model:
        passes = [model.generate("Invent.", grammar).usage.forward_passes for _ in range(6)]
    assert passes[-1] <= passes[0] / 2


def test_free_text_is_copied_from_the_prompt(vocabulary):
    with reciter(vocabulary, LETTER) as model:
        usage = model.generate(f"Repeat: {LETTER}").usage
    assert usage.forward_passes <= usage.completion_tokens / 2


@pytest.mark.parametrize(("guess_seconds", "pays"), [(0.1, True), (100.0, False)])
def test_the_time_of_guessing_counts_against_drafts(vocabulary, monkeypatch, guess_seconds, pays):
    walks, guess = [], Drafter.guess
    monkeypatch.setattr(Drafter, "guess", lambda *arguments: walks.append(1) or guess(*arguments))
    backend = ScriptedBackend(vocabulary)
    with Model(backend, clock=lambda: 10.0 * backend.passes + guess_seconds * len(walks)) as model:
        model.generate("Invent.", Grammar.regex("[a-z ]{5000}"), max_tokens=150)
    assert (len(walks) == backend.passes) if pays else (len(walks) < backend.passes / 10)


def test_drafts_can_be_turned_off(vocabulary):
    with reciter(vocabulary, json.dumps(RECORD)) as model:
        usage = model.generate(LETTER, SCHEMA, drafts=False).usage
    assert usage.drafted_tokens == 0
    assert usage.forward_passes == usage.completion_tokens - usage.forced_tokens


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=3), st.sampled_from([None, 2]), st.integers(1, 5))
def test_a_place_does_not_depend_on_where_tokens_split(value, indent, size):
    text, place = json.dumps(value, indent=indent).encode(), Place()
    for start in range(0, len(text), size):
        place = place.after(text[start : start + size])
        assert place == Place().after(text[: start + size])
    assert (place.phase, place.container) == ("text", None)
