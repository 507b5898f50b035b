import json

import jsonschema_rs
import llama_cpp
import pytest
from llama_cpp.llama_speculative import LlamaPromptLookupDecoding

from guided import Constraint, Grammar, GrammarError, IncompleteError
from guided.errors import ConstraintError, RequestError, TokenNotAllowedError, VocabularyError
from guided.integrations import LlamaProcessor

DIGITS = Grammar.regex("[0-9]{6}")


@pytest.fixture(scope="module")
def llama(model_path):
    model = llama_cpp.Llama(str(model_path), n_threads=1, n_threads_batch=1, verbose=False)
    yield model
    model.close()


def complete(llama, *processors, prompt="Once upon a time", **options):
    options = {"temperature": 0, "max_tokens": 20, **options}
    return llama(prompt, logits_processor=list(processors), **options)["choices"][0]["text"]


def test_chat_gives_valid_json_call_after_call(llama, person):
    processor = LlamaProcessor(llama, person)
    for prompt, temperature in [("Ada Lovelace, born 1815", 0), ("Alan Turing, born 1912", 0.8)]:
        messages = [{"role": "user", "content": prompt}]
        chunks = llama.create_chat_completion(
            messages, logits_processor=[processor], temperature=temperature, seed=1, stream=True
        )
        text = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
        assert processor.parse(text) == json.loads(text)
        jsonschema_rs.validate(person, json.loads(text))


def test_a_text_that_was_cut_off_is_incomplete_even_if_it_matches(llama):
    processor = LlamaProcessor(llama, Grammar.regex("[0-9]{2,}"))
    with pytest.raises(IncompleteError) as caught:
        processor.parse(complete(llama, processor, prompt="Pi is 3.", max_tokens=4))
    assert caught.value.text.isdigit() and len(caught.value.text) == 4


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_llama_swallows_the_exception_of_a_plain_processor(llama):
    assert complete(llama, lambda tokens, scores: 1 / 0, max_tokens=3) == complete(llama, max_tokens=3)


@pytest.mark.parametrize(
    "failure", [ConstraintError("too complex"), MemoryError(), KeyboardInterrupt()], ids=repr
)
def test_an_error_ends_the_text_and_parse_raises_it(llama, monkeypatch, caplog, failure):
    processor, commit, commits = LlamaProcessor(llama, DIGITS), Constraint.commit, []

    def fail_at_the_third(constraint, token):
        commits.append(token)
        if len(commits) == 3:
            raise failure
        return commit(constraint, token)

    monkeypatch.setattr(Constraint, "commit", fail_at_the_third)
    text = complete(llama, processor)
    assert text.isdigit() and len(text) == 3
    assert repr(failure) in caplog.text
    with pytest.raises(type(failure)):
        processor.parse(text)
    assert len(processor.parse(complete(llama, processor))) == 6


def test_a_later_processor_that_undoes_the_mask_is_caught(llama):
    def say_the(tokens, scores):
        scores[llama.tokenize(b" the", add_bos=False)] = 99
        return scores

    processor = LlamaProcessor(llama, DIGITS)
    with pytest.raises(TokenNotAllowedError, match="another logits processor"):
        processor.parse(complete(llama, processor, say_the, max_tokens=3))


def test_a_prompt_that_extends_the_last_needs_a_reset(llama, caplog):
    processor = LlamaProcessor(llama, DIGITS)
    complete(llama, processor, prompt="Count:")
    assert complete(llama, processor, prompt="Count: one") == ""
    assert "call reset()" in caplog.text
    processor.reset()
    assert len(processor.parse(complete(llama, processor, prompt="Count: one"))) == 6


def test_mistakes_are_refused_before_the_loop(llama, monkeypatch):
    with pytest.raises(GrammarError):
        LlamaProcessor(llama, {"type": "strnig"})
    with pytest.raises(VocabularyError, match="Llama"):
        LlamaProcessor("model.gguf", DIGITS)
    with pytest.raises(RequestError, match="has not run"):
        LlamaProcessor(llama, DIGITS).parse("123456")
    monkeypatch.setattr(llama, "draft_model", LlamaPromptLookupDecoding())
    with pytest.raises(RequestError, match="draft_model"):
        LlamaProcessor(llama, DIGITS)
