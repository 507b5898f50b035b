import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from guided.cli import main
from tests.cli.running import run

SCHEMA = {"properties": {"born": {"format": "date"}, "tags": {"items": {"type": "string"}}}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(SCHEMA))


def validate(name, content, *more, schema="schema.json"):
    Path(name).write_bytes(content.encode())
    result = CliRunner().invoke(main, ["validate", schema, *more, name], catch_exceptions=False)
    return result.exit_code, result.output.splitlines()


def test_a_valid_file():
    assert validate("a.json", '{"born": "1815-12-10"}') == (0, ["a.json: OK"])


def test_each_problem_has_its_file_line_and_pointer():
    text = '\ufeff\r\n{\r\n "tags": ["é",\r\n\r\n 1],\r\n "born": "1815-02-29"\r\n}'
    assert validate("a.JSON", text) == (
        1,
        [
            "a.JSON:5: #/tags/1: 1 is not of type string",
            'a.JSON:6: #/born: "1815-02-29" does not have the format "date"',
        ],
    )


@pytest.mark.parametrize("name", ["rows.JSONL", "rows.json", "rows.txt"])
def test_json_lines_go_on_past_a_broken_line(name):
    status, lines = validate(name, '{}\n\n{"tags": [\n{"tags": [1]}\n')
    assert status == 1
    assert lines == [
        f"{name}:3: #: the JSON ends too early, at column 11",
        f"{name}:4: #/tags/0: 1 is not of type string",
    ]


def test_yaml_with_a_reference_to_the_file_beside_it():
    Path("list.yml").write_text("items:\n  $ref: schema.json\n")
    assert validate("a.yaml", "- born: 1815-12-10\n- tags: [1]", schema="list.yml") == (
        1,
        ["a.yaml: #/1/tags/0: 1 is not of type string"],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [(" \n", "is empty"), ("[" * 201, "deeper than the limit"), ("[\n{}\n]", "past its line")],
)
def test_an_unusable_file(content, cause):
    status, (line,) = validate("a.jsonl", content)
    assert status == 2
    assert cause in line


def test_a_missing_file_does_not_stop_the_others():
    status, lines = validate("a.json", "{}", "missing.json")
    assert (status, lines[1]) == (2, "a.json: OK")
    assert "cannot read missing.json" in lines[0]


def test_a_remote_reference_is_not_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            Path("schema.json").write_text(json.dumps({"$ref": f"http://127.0.0.1:{server.server_port}/s"}))
            status, (line,) = validate("a.json", "{}")
        finally:
            server.shutdown()
    assert (status, asked) == (2, [])
    assert "schema.json: cannot resolve the reference" in line


def test_standard_input():
    assert run("validate", "schema.json", "-", stdin=b'{}\n{"tags": [1]}')[:2] == (
        1,
        "-:2: #/tags/0: 1 is not of type string\n",
    )


def test_it_loads_nothing_heavy():
    Path("a.json").write_text("{}")
    program = (
        "import sys; from guided.cli import main;"
        "main(['validate', 'schema.json', 'a.json'], standalone_mode=False);"
        "print(sorted({'numpy', 'llguidance', 'yaml', 'pydantic'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "a.json: OK\n[]\n"


@pytest.mark.parametrize(
    ("schema", "status"),
    [({"name": "Ada", "title": "Countess"}, 2), ({"grammars": []}, 2), ({}, 0), ({"title": "Anything"}, 0)],
)
def test_other_data_does_not_pass_as_a_schema_that_allows_anything(schema, status):
    Path("schema.json").write_text(json.dumps(schema))
    found, [line] = validate("a.json", "1")
    assert (found, "is not a JSON Schema" in line) == (status, status == 2)
