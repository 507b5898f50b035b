import json

import pytest

from guided import Constraint, Grammar, Model, Vocabulary
from guided.backends.scripted import ScriptedBackend, reciting
from guided.errors import RequestError, TokenNotAllowedError
from tests.constraint.closing.hostile import vocabularies

BYTES = Vocabulary.of_bytes()
STRING = {"type": "string"}


def record(optional=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [k for k in properties if k not in optional],
    }


def run(grammar, answer, max_tokens, vocabulary=BYTES):
    """The result of a model that would like to give `answer`."""
    with Model(ScriptedBackend(vocabulary, reciting(vocabulary, answer, "@"))) as model:
        with model.stream("@", grammar, raw=True, close=True, max_tokens=max_tokens) as stream:
            streamed = "".join(output.text for output in stream)
        result = stream.result()
    assert streamed == result.text and result.usage.completion_tokens <= max_tokens
    return result


@pytest.mark.parametrize("vocabulary", vocabularies()[:2])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_answer_that_just_fits_is_unchanged(vocabulary, indent):
    schema = record(["note"], name=STRING, tags={"items": STRING}, note=STRING, ok={"type": "boolean"})
    answer = json.dumps({"name": "Ada", "tags": ["a", "b"], "note": "so very", "ok": True}, indent=indent)
    needed = run(schema, answer, 500, vocabulary).usage.completion_tokens
    result = run(schema, answer, needed, vocabulary)
    assert (result.text, result.finish_reason, result.shortened) == (answer, "stop", [])


@pytest.mark.parametrize(
    ("schema", "wanted", "max_tokens", "value", "shortened"),
    [
        (record(a=STRING, b=STRING), {"a": "x", "b": "y" * 50}, 19, {"a": "x", "b": "yyy"}, ["/b"]),
        (record(a={"type": "array"}), {"a": [1] * 50}, 13, {"a": [1, 1, 1]}, ["/a"]),
        (record(["b"], a=STRING, b=STRING), {"a": "x", "b": "y"}, 12, {"a": "x"}, [""]),
        (record(a=STRING, b=STRING), {"a": "x", "b": "y"}, 15, {"a": "", "b": ""}, ["/a", "/b"]),
        (record(n={"type": "integer"}), {"n": 123456}, 9, {"n": 123}, ["/n"]),
        (record(**{"a/b": {"enum": ["longer", "no"]}}), {"a/b": "longer"}, 13, {"a/b": "no"}, ["/a~1b"]),
        ({"type": "integer"}, 123456, 3, 123, [""]),
        (STRING, "ééé", 5, "é", [""]),
    ],
)
def test_what_was_cut_is_reported(schema, wanted, max_tokens, value, shortened):
    result = run(schema, json.dumps(wanted, separators=(",", ":"), ensure_ascii=False), max_tokens)
    assert (result.value, result.finish_reason, result.shortened) == (value, "closed", shortened)


def test_lost_whitespace_shortens_no_value():
    result = run(record(a={"type": "boolean"}), '{"a":true\n}', 10)
    assert (result.text, result.finish_reason, result.shortened) == ('{"a":true}', "closed", [])


def test_values_after_a_runaway_are_still_the_models():
    schema = record(story=STRING, mood={"enum": ["ok", "gloomy"]}, stars={"type": "integer"}, by=STRING)
    wishes = {'"story":"': "z" * 500, '"mood":': '"gloomy"', '"stars":': "42,", '"by":': '"Ada"}'}
    constraint = Constraint(BYTES, Grammar.json_schema(schema, layout="compact"), budget=150)
    text = BYTES.decode(constraint.start())
    while not constraint.is_stopped:
        key = max(wishes, key=text.rfind)
        wish = wishes[key][len(text.rpartition(key)[2]) :]
        text += BYTES.decode(constraint.commit(ord(wish[0])))
    value = json.loads(text)
    assert len(value.pop("story")) > 80
    assert (value, constraint.shortened) == ({"mood": "gloomy", "stars": 42, "by": "Ada"}, ["/story"])


@pytest.mark.parametrize(
    ("grammar", "shortest"),
    [
        (record([f"k{n}" for n in range(30)], **{f"k{n}": STRING for n in range(30)}, z={}), '{"z":0}'),
        ({"anyOf": [record(kind={"const": "a"}, long=STRING), record(kind={"const": "b"})]}, '{"kind":"b"}'),
        (Grammar.regex("a{30}|b{30}|c+d"), "cd"),
        (Grammar.gbnf('root ::= "(" root root ")" | "a"{20} | "zz"'), "zz"),
        (Grammar.choice(["a" * 20, "New York", "New"]), "New"),
    ],
)
def test_a_budget_is_refused_only_below_the_shortest_text(grammar, shortest):
    assert Constraint(BYTES, grammar, budget=len(shortest)).least_tokens == len(shortest)
    with pytest.raises(RequestError, match=f"the shortest found takes {len(shortest)};"):
        Constraint(BYTES, grammar, budget=len(shortest) - 1)


def test_the_refusal_comes_before_any_forward_pass():
    backend = ScriptedBackend()
    with Model(backend) as model, pytest.raises(RequestError, match="no valid output fits in 5 tokens"):
        model.generate("x", record(name=STRING), raw=True, close=True, max_tokens=5)
    assert backend.passes == 0


@pytest.mark.parametrize(
    ("grammar", "text"),
    [(Grammar.regex(r"[a-z]+\."), "abcd."), (None, "abcde"), (Grammar.regex(".+"), "abcde")],
)
def test_other_texts_are_cut_as_a_whole(grammar, text):
    result = run(grammar, "abcdefgh.", 5)
    assert (result.text, result.finish_reason, result.shortened) == (text, "closed", [""])


def test_without_fast_forward_a_token_is_refused_and_never_replaced():
    constraint = Constraint(BYTES, Grammar.regex("a*b"), budget=2, fast_forward=False)
    assert constraint.commit(ord("a")) == [ord("a")]
    twin = constraint.copy()
    with pytest.raises(TokenNotAllowedError, match="no room"):
        constraint.commit(ord("a"))
    assert constraint.commit(ord("b")) == twin.commit(ord("b")) == [ord("b")]
    assert constraint.closed and not twin.closed


def test_tokens_spent_elsewhere():
    constraint = Constraint(BYTES, Grammar.regex("a*bb"), budget=10)
    constraint.spend(8)
    assert constraint.commit(ord("a")) == [ord("b"), ord("b")]
    with pytest.raises(RequestError):
        Constraint(BYTES, Grammar.regex("a*bb"), budget=10).spend(9)


def test_the_real_model(real_model):
    schema = record(story=STRING, title=STRING)
    result = real_model.generate("Write a very long story about a dragon.", schema, close=True, max_tokens=16)
    assert result.value.keys() == {"story", "title"} and result.usage.completion_tokens <= 16
