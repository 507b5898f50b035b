import json

import pytest
from click.testing import CliRunner

from guided.cli import main

SCHEMA = {
    "title": "Order",
    "type": "object",
    "properties": {
        "tags": {
            "type": "array",
            "uniqueItems": True,
            "contains": {"const": "new"},
            "items": {"type": "string"},
        },
        "path": {"type": "string", "format": "path", "pattern": "^(.)\\1"},
        "sizes": {"type": "object", "additionalProperties": {"type": "integer"}},
    },
}


@pytest.fixture
def check(tmp_path):
    def run(schema, *options):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        return CliRunner().invoke(main, ["check", str(tmp_path / "schema.json"), *options])

    return run


def test_each_keyword_is_listed_with_what_enforces_it(check):
    result = check(SCHEMA)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert [line for line in lines if not line.startswith("mask")] == [
        "annotation #/properties/path/format (unknown format)",
        "guard #/properties/path/pattern",
        "guard #/properties/sizes (no key twice)",
        "guard #/properties/tags/uniqueItems",
        "annotation #/title",
        "OK: 11 masked, 3 guarded, 2 annotated",
    ]
    assert "mask #/properties/tags/contains" in lines


def test_a_keyword_that_the_draft_lacks_is_pointed_out(check):
    result = check(
        {"$schema": "http://json-schema.org/draft-04/schema#", "type": "null", "const": 1}, "--json"
    )
    assert json.loads(result.stdout)[0] == {
        "pointer": "/const",
        "enforcer": "annotation",
        "note": "not a keyword of draft 4",
    }


def test_what_passes_the_growth_cap_is_a_guard(check):
    keys = {f"{letter}{index}": {"type": "null"} for index in range(20) for letter in "ab"}
    dependencies = {f"a{index}": [f"b{index}"] for index in range(20)}
    result = check({"type": "object", "properties": keys, "dependentRequired": dependencies})
    assert "guard       #/dependentRequired\n" in result.stdout


def test_an_unsatisfiable_schema_is_refused_with_the_place(check):
    result = check({"type": "array", "minItems": 1, "items": {"type": "string", "enum": [1]}})
    assert result.exit_code == 2
    assert "cannot be satisfied" in result.stderr
    assert "#/items" in result.stderr
