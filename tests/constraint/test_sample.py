import json
import re
from random import Random

import numpy as np
import pydantic
import pytest

from benchmarks.sample_coverage import outcome
from guided import Grammar, GrammarError, Vocabulary, replay, sample
from guided.errors import ConstraintError, InputError
from tests.constraint.closing.test_hostile_models import HARD_SCHEMAS, OPTIONS
from tests.grammar.json.random_schemas import oracle, random_schema

PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "born": {"type": "string", "format": "date"},
        "age": {"type": "integer", "minimum": 18, "maximum": 99},
        "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}, "uniqueItems": True},
    },
    "required": ["name"],
}


def test_a_seed_fixes_the_text_and_others_vary_it():
    texts = [sample(PERSON, seed=seed) for seed in range(30)]
    assert texts == [sample(PERSON, seed=seed) for seed in range(30)]
    people = list(map(json.loads, texts))
    assert all(map(oracle(PERSON), people))
    assert len({tuple(person) for person in people}) >= 4
    for key in PERSON["properties"]:
        assert len({json.dumps(person.get(key)) for person in people}) >= 6


@pytest.mark.parametrize("options", OPTIONS[1:], ids=str)
def test_schemas_whose_ending_is_hard_to_find(options):
    for schema in HARD_SCHEMAS:
        grammar = Grammar.json_schema(schema, **options)
        text = sample(grammar, seed=1)
        assert oracle(schema)(json.loads(text)) and replay(Vocabulary.of_bytes(), grammar, text).ok


def test_random_schemas():
    finished = 0
    for seed in range(1000, 1150):
        schema = random_schema(Random(seed))
        try:
            grammar = Grammar.json_schema(schema)
        except GrammarError:
            continue
        assert oracle(schema)(json.loads(sample(grammar, seed=seed))), schema
        finished += 1
    assert finished > 100


@pytest.mark.parametrize(
    ("grammar", "pattern"),
    [
        (Grammar.regex(r"[A-Z]{2}-\d+"), r"[A-Z]{2}-\d+"),
        (Grammar.choice(map(str, range(1000))), r"\d{1,3}"),
        (Grammar.gbnf('root ::= [ぁ-ゟ]+ "." | "(" root ")"'), r"\(*[ぁ-ゟ]+\.\)*"),
        (Grammar.gbnf("root ::= <think> [a-z]+ </think>"), "<think>[a-z]+</think>"),
        (Grammar.lark('start: WORD ("," WORD)*\nWORD: /[a-z]+/'), r"[a-z]+(,[a-z]+)*"),
    ],
)
def test_other_languages(grammar, pattern):
    texts = {sample(grammar, seed=seed) for seed in range(20)}
    assert len(texts) > 10 and all(re.fullmatch(pattern, text) for text in texts)


def test_a_text_that_the_type_itself_refuses_is_never_returned():
    class Never(pydantic.BaseModel):
        @pydantic.model_validator(mode="after")
        def refuse(self):
            raise ValueError("not today")

    with pytest.raises(ConstraintError, match="not today"):
        sample(Never, seed=1)


def test_no_null_that_only_openapi_allows():
    assert "null" not in {sample({"type": "boolean", "nullable": True}, seed=seed) for seed in range(40)}


def test_few_dates_are_leap_days():
    dates = [sample({"type": "string", "format": "date"}, seed=seed) for seed in range(100)]
    assert sum("-02-29" in date for date in dates) < 25


def test_a_seed_is_a_number():
    assert sample(PERSON, seed=np.int64(1)) == sample(PERSON, seed=1)
    with pytest.raises(InputError, match="seed"):
        sample(PERSON, seed=[1])


def test_part_of_maskbench(corpora):
    cases = [json.loads(path.read_bytes()) for path in sorted((corpora / "maskbench").rglob("*.json"))[::97]]
    verdicts = [
        outcome(case["schema"], 1)[0] for case in cases if any(t["valid"] for t in case.get("tests", []))
    ]
    assert "invalid" not in verdicts and verdicts.count("valid") >= 0.97 * len(verdicts) > 50
