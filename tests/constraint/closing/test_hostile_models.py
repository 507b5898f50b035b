import json
import re
from random import Random

import numpy as np
import pytest

from benchmarks.closing import FAVOURITES, generate, hostile_logits
from guided import Constraint, Grammar, GrammarError, Vocabulary, replay
from guided.constraint.closing.search import Search
from tests.constraint.closing.hostile import closed_text, closed_value, vocabularies
from tests.grammar.gbnf.grammars import random_rules, written
from tests.grammar.json.random_schemas import oracle, random_schema

OPTIONS = [{}, {}, {"extra_keys": True, "any_order": True}, {"layout": "indented"}, {"layout": "spaced"}]
TREE = {"type": "object", "properties": {"left": {"$ref": "#"}, "right": {"$ref": "#"}}}
HARD_SCHEMAS = [
    {},
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.001},
    {"type": "integer", "minimum": 1000, "multipleOf": 7},
    {"type": "string", "pattern": r"\d{3}-\d{2}\.json", "minLength": 20},
    {"type": "string", "pattern": r"^(?=.*[A-Z])(?=.*\d).{8,}$"},
    {"type": "array", "items": {"type": "string", "format": "date-time"}, "minItems": 2},
    {"type": "array", "items": {"type": "string"}, "uniqueItems": True, "minItems": 4},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "minItems": 3},
    {"type": "array", "contains": {"type": "object", "properties": {"k": {"const": "x"}}, "required": ["k"]}},
    {"type": "object", "additionalProperties": {"type": "boolean"}, "minProperties": 3},
    {"type": "object", "patternProperties": {"_id$": {}}, "additionalProperties": False, "minProperties": 2},
    {"type": "object", "required": ["undeclared"], "dependentRequired": {"undeclared": ["other"]}},
    {"anyOf": [{**TREE, "required": ["left", "right"]}, {"type": "object", "required": ["leaf"]}]},
]


def check_random_schema(seed):
    random = Random(seed)
    schema = random_schema(random)
    try:
        grammar = Grammar.json_schema(schema, **random.choice(OPTIONS))
    except GrammarError:
        return 0
    vocabulary, model = random.choice(vocabularies()[:2]), random.choice(list(FAVOURITES))
    assert oracle(schema)(closed_value(vocabulary, grammar, model, random.choice([0, 3, 30]), seed)), schema
    return 1


def test_random_schemas():
    assert sum(map(check_random_schema, range(150))) > 100


@pytest.mark.parametrize("schema", HARD_SCHEMAS, ids=json.dumps)
def test_schemas_whose_ending_is_hard_to_find(schema):
    for index, model in enumerate(FAVOURITES):
        for spare in (0, 25):
            grammar = Grammar.json_schema(schema, **OPTIONS[index + 1])
            assert oracle(schema)(closed_value(vocabularies()[index % 3], grammar, model, spare))


@pytest.mark.parametrize(
    "pattern",
    [r"[a-z]+ing", r"\w+@\w+\.com", r".*foo.*\d{3}", r"(a|b)*abb", r"[ぁ-ゟ]{3,}。", r"x[^x]*END|y{40}"],
)
@pytest.mark.parametrize("model", FAVOURITES)
def test_regexes(pattern, model):
    for spare in (0, 1, 20):
        assert re.fullmatch(pattern, closed_text(vocabularies()[1], Grammar.regex(pattern), model, spare))


def check_random_gbnf(seed):
    random = Random(seed)
    try:
        grammar = Grammar.gbnf(written(random_rules(random)))
    except GrammarError:
        return 0
    text = closed_text(vocabularies()[seed % 2], grammar, random.choice(list(FAVOURITES)), seed % 12, seed)
    assert replay(Vocabulary.of_bytes(), grammar, text).ok
    return 1


def test_random_gbnf():
    assert sum(map(check_random_gbnf, range(80))) > 50


def test_llama_cpp_grammars_on_a_real_vocabulary(corpora, vocabulary_named):
    for index, path in enumerate(sorted((corpora / "llama.cpp" / "grammars").glob("*.gbnf"))):
        grammar = Grammar.from_file(path)
        text = closed_text(vocabulary_named("llama-spm"), grammar, list(FAVOURITES)[index % 4], 12)
        assert replay(Vocabulary.of_bytes(), grammar, text).ok


def test_real_vocabularies(vocabulary):
    schema = {"type": "object", "properties": {"größe": HARD_SCHEMAS[6], "b": {}}, "required": ["größe", "b"]}
    for model, spare in (("random", 9), ("more items", 0)):
        assert oracle(schema)(closed_value(vocabulary, Grammar.json_schema(schema), model, spare))


def test_nesting_stops_at_the_limit_for_documents():
    vocabulary, grammar = (
        Vocabulary.of_bytes(),
        Grammar.json_schema({"type": "array", "items": {"$ref": "#"}}),
    )
    tokens = generate(Constraint(vocabulary, grammar, budget=450), hostile_logits(vocabulary, b"[", 0))
    assert grammar.parse(vocabulary.decode(tokens))


def test_an_overruled_choice_costs_few_failed_searches(monkeypatch):
    endings, search = [], Search.ending
    monkeypatch.setattr(Search, "ending", lambda *given: endings.append(search(*given)) or endings[-1])
    grammar = Grammar.json_schema({"type": "string", "pattern": r"^(a|b)\1$"})  # only a guard can check it
    assert closed_value(Vocabulary.of_bytes(), grammar, "digits", 2000) in ("aa", "bb")
    assert endings.count(None) <= 6


def test_a_loop_that_knows_only_mask_and_commit():
    vocabulary, schema = vocabularies()[1], HARD_SCHEMAS[6]
    random = np.random.default_rng(0)
    for budget in range(30, 60, 3):
        constraint = Constraint(vocabulary, schema, budget=budget)
        tokens = constraint.start()
        while not (mask := constraint.compute_mask()).is_stop:
            tokens += constraint.commit(random.choice(mask.tokens()))
        assert len(tokens) <= budget
        assert oracle(schema)(json.loads(vocabulary.decode(tokens)))


def test_a_vocabulary_of_whole_words():
    pieces = [b'{"', b"ok", b'":', b"true", b"false", b"}", b" ", b"<eos>"]
    vocabulary = Vocabulary.from_tokens(pieces, eos="<eos>")
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    assert closed_value(vocabulary, Grammar.json_schema(schema), "whitespace", 0).keys() == {"ok"}


def test_a_grammar_that_names_tokens(small):
    grammar = Grammar.lark('start: /[a-z]*/ <think> "done"')
    tokens = generate(Constraint(small, grammar, budget=8), hostile_logits(small, b"x", 0))
    assert small.decode(tokens) == "xxx<think>done"
