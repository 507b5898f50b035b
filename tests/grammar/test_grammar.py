import dataclasses
import enum
import json
import pickle
import re
from typing import Literal

import pytest

from guided import Grammar, GrammarError, Vocabulary, replay
from guided.errors import InvalidResultError

BYTES = Vocabulary.of_bytes()
UNIQUE = {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}


@dataclasses.dataclass
class Point:
    x: int


class Colour(enum.Enum):
    RED = "red"
    GREEN = "grün"


def one_of_each():
    return [
        (Grammar.json_schema(UNIQUE, layout="compact"), "[1,2]"),
        (Grammar.json_schema(Point), '{"x": 1}'),
        (Grammar.regex("a/+"), "a//"),
        (Grammar.choice(["a", 'b"\n\x7f😀']), 'b"\n\x7f😀'),
        (Grammar.lark('start: "a"+'), "aa"),
        (Grammar.gbnf('root ::= "a"+'), "aa"),
        (Grammar.llguidance({"grammars": [{"lark_grammar": 'start: "a"+'}]}), "aa"),
    ]


@pytest.mark.parametrize(("grammar", "text"), one_of_each(), ids=repr)
def test_a_grammar_is_a_value(grammar, text):
    unpickled = pickle.loads(pickle.dumps(grammar))
    assert unpickled == grammar and hash(unpickled) == hash(grammar)
    assert [other for other, _ in one_of_each()].count(grammar) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        grammar.source = ""
    for twin in (unpickled, Grammar.from_dict(json.loads(json.dumps(grammar.to_dict())))):
        assert twin.options == grammar.options
        assert replay(BYTES, twin, text).ok and not replay(BYTES, twin, text + "?").ok


def test_changing_the_schema_afterwards_changes_nothing():
    schema = {"enum": [1]}
    grammar = Grammar.json_schema(schema)
    schema["enum"].append(2)
    grammar.schema["enum"].append(3)
    assert grammar.schema == {"enum": [1]}


def test_parse_checks_the_original_schema_and_builds_the_type():
    assert Grammar.of(Point).parse('{"x": 1}') == Point(1)
    assert Grammar.regex("1").parse("1") == "1"
    for text in ("[1, 1]", "[1", "[NaN]"):
        with pytest.raises(InvalidResultError) as caught:
            Grammar.of(UNIQUE).parse(text)
        assert caught.value.text == text


def test_openais_wrapper_is_not_anything_goes():
    wrapped = {"name": "n", "schema": {"type": "integer"}}
    for grammar in (Grammar.json_schema(wrapped), Grammar.json_schema(json.dumps(wrapped))):
        assert grammar.schema == {"type": "integer"} and not replay(BYTES, grammar, '"a"').ok


@pytest.mark.parametrize(
    ("spec", "choices"),
    [
        (Grammar.choice(["b", "a", "b", ""]), ("b", "a", "")),
        ({"type": "string", "enum": ["a", 1]}, ('"a"',)),
        ({"anyOf": [{"const": 1}, {"type": "null"}]}, ("1", "null")),
        (Colour, ('"red"', '"grün"')),
        (Literal["a", 2], ('"a"', "2")),
        (bool, ("true", "false")),
        ({"anyOf": [{"const": 1}, {"type": "string"}]}, None),
        (Grammar.regex("a|b"), None),
    ],
)
def test_choices(spec, choices):
    assert Grammar.of(spec).choices == choices


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Grammar.of("[a-z]+"), "could mean several grammars"),
        (lambda: Grammar.of(["a", "b"]), "Grammar.choice"),
        (lambda: Grammar.json_schema({}, anyorder=True), "unknown option 'anyorder'"),
        (lambda: Grammar.choice("abc"), "not one str"),
        (lambda: Grammar.choice([]), "at least one"),
        (lambda: Grammar.choice(["a", 1]), "option 1 of the choice is 1"),
        (lambda: Grammar.choice(["\ud800"]), "lone surrogate"),
        (lambda: Grammar.regex(None), "is a string"),
        (lambda: Grammar.regex(re.compile("a", re.IGNORECASE)), "no flags"),
        (lambda: Grammar.regex("(a"), "pattern"),
        (lambda: Grammar.regex(r"(a+)\1"), "backreference"),
        (lambda: Grammar.regex("(?!a)a"), "matches no text"),
        (lambda: Grammar.regex("c{1000000000}"), "limit|200,000"),
        (lambda: Grammar.lark(" \n"), "empty"),
        (lambda: Grammar.lark('{"type": "string"}'), "JSON, not Lark"),
        (lambda: Grammar.llguidance('{"type": "string"}'), '"grammars"'),
        (lambda: Grammar.from_dict({"kind": "yacc", "source": ""}), "not 'yacc'"),
        (lambda: Grammar.from_dict([]), "saved grammar"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(GrammarError, match=message):
        build()


@pytest.mark.parametrize(
    "pattern", [r"\d+", r"\w+", r"\D\W", r"[^\d]+", r"[\w-]+", r"\s+", r"(?!a).+", r"a\b.*"]
)
def test_a_regex_means_what_a_schemas_pattern_does(pattern):
    regex, schema = Grammar.regex(pattern), Grammar.json_schema({"type": "string", "pattern": f"^{pattern}$"})
    texts = ["20", "٢٠", "é", "a_1", "a-b", "éé", "\xa0", "aé"]
    taken = [text for text in texts if replay(BYTES, regex, text).ok]
    assert taken == [text for text in texts if replay(BYTES, schema, f'"{text}"').ok]
    assert 0 < len(taken) < len(texts)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("", ""),
        (re.compile("a+"), "aa"),
        ("^a$|^b$", "b"),
        ("a.*?b", "abb"),
        ("(?i)yes", "YeS"),
        (r'{"n": \d}', '{"n": 1}'),
        ("a\nb", "a\nb"),
    ],
)
def test_regexes_as_people_write_them(pattern, text):
    assert replay(BYTES, Grammar.regex(pattern), text).ok
    assert not replay(BYTES, Grammar.regex(pattern), text + "?").ok
