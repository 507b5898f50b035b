"""The limits on schemas, and schemas that are built to blow a rewrite up."""

import threading

import pytest

from guided import Grammar, GrammarError
from guided.grammar.json import lark, plan
from guided.limits import MAX_REF_CHAIN, MAX_SCHEMA_DEPTH
from tests.grammar.json.walking import on_bytes, spelled, takes


def chain(length, link):
    definitions = {f"d{index}": link({"$ref": f"#/$defs/d{index + 1}"}) for index in range(length - 1)}
    return {"$defs": {**definitions, f"d{length - 1}": {"type": "integer"}}, **link({"$ref": "#/$defs/d0"})}


def on_a_small_stack(work):
    results = []
    usual = threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=lambda: results.append(work()))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    return results[0]


@pytest.mark.parametrize(
    "link",
    [lambda ref: ref, lambda ref: {**ref, "minimum": 0}, lambda ref: {"oneOf": [ref, {"type": "null"}]}],
    ids=["$ref alone", "$ref and a keyword", "oneOf"],
)
def test_a_chain_of_references(link):
    assert on_a_small_stack(lambda: takes(on_bytes(chain(MAX_REF_CHAIN, link)), "1"))
    with pytest.raises(GrammarError, match=f"more than {MAX_REF_CHAIN} references"):
        Grammar.json_schema(chain(MAX_REF_CHAIN + 1, link))


def test_references_through_members_are_no_chain():
    schema = chain(3000, lambda ref: {"type": "object", "properties": {"next": ref}})
    assert on_a_small_stack(lambda: takes(on_bytes(schema), '{"next":{"next":{}}}'))


@pytest.mark.parametrize("keyword", ["items", "const"])
def test_nesting(keyword):
    def nested(depth):
        schema = {}
        for _ in range(depth - 1):
            schema = {keyword: schema}
        return schema

    assert on_a_small_stack(lambda: on_bytes(nested(MAX_SCHEMA_DEPTH)).accepts_bytes(b"{")) == 1
    with pytest.raises(GrammarError, match=str(MAX_SCHEMA_DEPTH)):
        Grammar.json_schema(nested(MAX_SCHEMA_DEPTH + 1))


def wide(count):
    return {"type": "object", "properties": {f"k{index}": {"const": index} for index in range(count)}}


def test_the_number_of_values_described(monkeypatch):
    monkeypatch.setattr(plan, "MAX_SCHEMA_NODES", 50)
    Grammar.json_schema(wide(49))
    with pytest.raises(GrammarError, match="more than 50 different values"):
        Grammar.json_schema(wide(50))


def test_the_size_of_the_grammar(monkeypatch):
    size = len(Grammar.json_schema(wide(30)).compiled.replace("\n", ""))
    monkeypatch.setattr(lark, "MAX_COMPILED_SCHEMA_BYTES", size)
    Grammar.json_schema({**wide(30), "title": "not cached"})
    with pytest.raises(GrammarError, match="grammar is larger"):
        Grammar.json_schema(wide(31))


def test_shared_subschemas_are_not_expanded():
    schema = chain(40, lambda ref: {"anyOf": [{**ref, "minimum": 0}, {**ref, "maximum": 9}]})
    assert takes(on_bytes(schema), "5")


def test_a_product_of_many_alternatives_goes_to_a_guard():
    pairs = [(f"a{index}", f"b{index}") for index in range(30)]
    schema = {
        "type": "object",
        "allOf": [{"oneOf": [{"required": [a]}, {"required": [b]}]} for a, b in pairs],
    }
    constraint = on_bytes(schema, any_order=True)
    value = {pair[index % 2]: 1 for index, pair in enumerate(pairs)}
    assert len(constraint.grammar.compiled) < 300_000
    assert takes(constraint, spelled(value))
    assert not takes(constraint, spelled({**value, "a29": 1}))
    assert not takes(constraint, spelled(dict(list(value.items())[:-1])))
