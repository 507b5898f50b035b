"""The rewritten schema and the original agree under an independent validator."""

import random

import pytest

from guided import GrammarError
from guided.grammar.json import JsonOptions, compile_schema
from guided.schema.algebra import normal
from tests.grammar.json.random_schemas import DRAFTS, oracle, random_schema, random_value
from tests.grammar.json.walking import on_bytes, spelled, takes


def compare(draft, seeds):
    """Returns how many values were valid, and how many schemas needed a guard that knows them."""
    valid = guarded = 0
    for seed in seeds:
        rng = random.Random(seed)
        schema = random_schema(rng, draft, depth=2)
        is_valid = oracle(schema)
        try:
            constraint = on_bytes(schema, extra_keys=True, any_order=True)
        except GrammarError as error:
            assert "cannot be satisfied" in str(error), schema
            constraint = None
        else:
            guarded += bool(constraint.grammar.guards and constraint.grammar.guards.root)
        for value in (random_value(rng) for _ in range(25)):
            valid += is_valid(value)
            assert (constraint is not None and takes(constraint, spelled(value))) == is_valid(value), (
                schema,
                value,
            )
    return valid, guarded


@pytest.mark.parametrize("draft", DRAFTS)
def test_the_grammar_takes_just_the_valid_values(draft):
    valid, _ = compare(draft, range(draft, draft + 150))
    assert 500 < valid < 3250


def test_it_still_does_when_the_caps_leave_all_growth_to_guards(monkeypatch):
    _, usually_guarded = compare(2020, range(5000, 5150))
    monkeypatch.setattr(normal, "_FUEL", -1)
    monkeypatch.setattr("guided.grammar.grammar.compile_schema", compile_schema.__wrapped__)
    _, guarded = compare(2020, range(5000, 5150))
    assert guarded > usually_guarded


def test_a_repeated_schema_is_not_rewritten():
    source = '{"oneOf": [{"minimum": 3}, {"maximum": 7}]}'
    assert compile_schema(source, JsonOptions()) is compile_schema(source, JsonOptions())
