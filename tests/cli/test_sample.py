import json

from tests.cli.running import run

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 5}}, "required": ["n"]}


def test_json_lines_that_repeat_with_the_seed(tmp_path):
    (path := tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    status, output, _ = run("sample", path, "-n", 10, "--seed", 3)
    numbers = [json.loads(line)["n"] for line in output.splitlines()]
    assert status == 0 and len(numbers) == 10 and min(numbers) >= 5 and len(set(numbers)) > 5
    spaced = run("sample", path, "--seed", 3, "--layout", "spaced")[1]
    assert spaced == json.dumps(json.loads(spaced)) + "\n"
    assert run("sample", path, "-n", 10, "--seed", 3)[1] == output


def test_a_broken_grammar_is_unusable_input(tmp_path):
    (path := tmp_path / "broken.gbnf").write_text('root ::= "a" b')
    status, output, errors = run("sample", path)
    assert (status, output) == (2, "") and "broken.gbnf: GBNF line 1, column 14" in errors
