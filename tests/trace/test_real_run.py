from pathlib import Path

import pytest

from guided import Grammar, Vocabulary
from guided.errors import VocabularyError
from guided.trace import ALTERNATIVES, Trace

ROOT = Path(__file__).parents[2]
PERSON = Grammar.from_file(ROOT / "schemas" / "person.json")


@pytest.fixture(scope="module")
def run(real_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "run.jsonl"
    result = real_model.generate("Ada Lovelace, born 1815", PERSON, max_tokens=80, trace=path)
    return result, Trace.read(path)


def test_it_records_each_token(run):
    result, trace = run
    assert (trace.text, trace.finish_reason, trace.options["max_tokens"]) == (result.text, "stop", 80)
    assert sum(step.origin == "forced" for step in trace.steps) == result.usage.forced_tokens > 0
    for step in trace.steps:
        if step.origin != "forced":
            assert len(step.top) == min(step.allowed, ALTERNATIVES)
            assert step.top[0].token == step.token


def test_it_replays_with_no_weights(run, model_path, tokenizer_json):
    _, trace = run
    assert trace.replay()
    assert trace.replay(vocabulary=Vocabulary.from_gguf(model_path))
    assert trace.replay(vocabulary=Vocabulary.from_tokenizer_json(tokenizer_json))
    with pytest.raises(VocabularyError, match="different vocabulary"):
        trace.replay(vocabulary=Vocabulary.of_bytes())


def test_it_fails_at_the_right_token_against_a_stricter_schema(run):
    result, trace = run
    stricter = PERSON.schema
    stricter["properties"]["birth_year"]["maximum"] = result.value["birth_year"] - 1
    outcome = trace.replay(stricter)
    said = b"".join(step.data for step in trace.steps[: outcome.index + 1]).decode()
    assert said.endswith(str(result.value["birth_year"]))


def test_a_result_shows_itself_in_a_notebook(run):
    result, trace = run
    assert result._repr_html_().count('<span tabindex="0"') == len(trace.steps)


def test_the_sample_trace_of_version_1_stays_readable():
    assert Trace.read(ROOT / "samples" / "person" / "run.jsonl").replay(PERSON)
