import json

import pytest

from guided import Grammar, GrammarError
from guided.errors import InputError
from tests.grammar.json.random_schemas import DRAFTS
from tests.grammar.json.walking import on_bytes, takes


def grammar_of(folder, files):
    for name, schema in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(schema if isinstance(schema, str) else json.dumps(schema))
    return Grammar.from_file(folder / next(iter(files)))


@pytest.mark.parametrize("draft", [None, *DRAFTS.values()])
@pytest.mark.parametrize("identifier", [None, "https://example.com/schemas/list.json"])
def test_files_refer_to_each_other(tmp_path, draft, identifier):
    head = {"$schema": draft} if draft else {}
    own = {"id" if draft == DRAFTS[4] else "$id": identifier} if identifier else {}
    item = {"anyOf": [{"$ref": "my%20count.yaml#/definitions/n"}, {"$ref": "../list.json"}]}
    files = {
        "list.json": {**head, **own, "type": "array", "items": {"$ref": "parts/item.json"}},
        "parts/item.json": {**head, "$ref": "#/definitions/item", "definitions": {"item": item}},
        "parts/my count.yaml": "definitions:\n  n: {type: integer}\n",
    }
    grammar = grammar_of(tmp_path, files)
    assert grammar.parse("[1, [2]]") == [1, [2]]
    assert takes(on_bytes(grammar.schema), "[1, [2]]")
    assert not takes(on_bytes(grammar.schema), '[1, ["x"]]')


def test_an_address_beside_the_schemas_own_uri_is_a_file_beside_it(tmp_path):
    root = {"$id": "https://example.com/s/a.json", "$ref": "https://example.com/s/b.json"}
    grammar = grammar_of(tmp_path, {"a.json": root, "b.json": {"const": 1}})
    assert on_bytes(grammar.schema).forced_bytes() == b"1"


@pytest.mark.parametrize("reference", ["../outside.json", "link.json", "missing.json", "{}", "file://{}"])
def test_no_other_file_is_read(tmp_path, reference):
    outside = tmp_path / "outside.json"
    outside.write_text("{}")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "link.json").symlink_to(outside)
    with pytest.raises(GrammarError, match="cannot resolve"):
        grammar_of(tmp_path / "own", {"a.json": {"$ref": reference.format(outside)}})


def test_a_schema_that_came_as_a_value_reads_no_file(tmp_path, monkeypatch):
    (tmp_path / "b.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GrammarError, match="cannot resolve"):
        Grammar.json_schema({"$ref": "b.json"})


def test_a_broken_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"b\.json"):
        grammar_of(tmp_path, {"a.json": {"$ref": "b.json"}, "b.json": "{\n,"})
