"""`guided generate` on llama.cpp and a tiny model: in this process where a real one would show no more."""

import json
import re
import signal

import pytest
from click.testing import CliRunner

import guided
from guided.cli import main
from tests.cli.running import run, started

SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}, "name": {"type": "string", "maxLength": 4}},
    "required": ["ok", "name"],
}
ENDLESS = ["--regex", "[a-z]{4000}", "--max-tokens", 4000]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, tiny_gguf, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GUIDED_MODEL", str(tiny_gguf))
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))


def generate(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(
        main, ["generate", "--threads", "1", *map(str, arguments)], input=stdin, catch_exceptions=False
    )
    assert result.exit_code == status, result.stderr
    return result


def test_the_result_alone_is_printed():
    status, output, errors = run("generate", "-", "--schema", "schema.json", "--threads", 1, stdin=b"Hi")
    assert (status, errors) == (0, "")
    assert not guided.validate(SCHEMA, json.loads(output))


def test_the_real_model_extracts(model_path):
    result = generate("Ada is fine.", "--schema", "schema.json", "--model", model_path, "--stats")
    assert not guided.validate(SCHEMA, json.loads(result.stdout))
    assert re.search(r"\d+ forward passes, finish reason stop", result.stderr)


def test_a_pipe_gets_utf8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert run("generate", "Hi", "--choice", "né", "--threads", 1) == (0, "né\n", "")


def test_ctrl_c_ends_it_cleanly():
    with started("generate", "Hi", *ENDLESS, "--threads", 1) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, errors) == (130, b"Interrupted.\n")
    assert len(output) < 3999


def test_a_closed_pipe_ends_it_silently():
    with started("generate", "Hi", *ENDLESS, "--threads", 1) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_options_reach_the_request(tiny_gguf):
    flags = (
        "--temperature 0.8 --seed 3 --top-k 25 --repeat-penalty 1.5 --no-drafts --system Be --logit-bias x=5"
    )
    options = {"temperature": 0.8, "seed": 3, "top_k": 25, "repeat_penalty": 1.5, "logit_bias": {"x": 5}}
    with guided.load(tiny_gguf, threads=1) as model:
        expected = model.generate(
            "Hi", guided.Grammar.regex("[a-z]{30}"), system="Be", drafts=False, **options
        )
    assert generate("Hi", "--regex", "[a-z]{30}", *flags.split()).stdout == expected.text + "\n"


def test_every_option_of_a_request_has_a_flag():
    flags = {flag for option in main.get_command(None, "generate").params for flag in option.opts}
    names = guided.Request.__dataclass_fields__.keys() - {"prompt", "processors"}
    assert {"--" + name.replace("_", "-") for name in names} <= flags


def test_each_way_to_give_a_prompt_gives_the_same_answer(tmp_path):
    saved = "\ufeffTwo\r\nlines\r\n".encode()
    (tmp_path / "prompt.txt").write_bytes(saved)
    word = ["--regex", "[a-z]{20}"]
    expected = generate("Two\nlines", *word).stdout
    assert generate("-", *word, stdin=saved).stdout == expected
    assert generate("--prompt-file", "prompt.txt", *word).stdout == expected
    assert generate("Two\nlines", "--raw", *word).stdout != expected


def test_a_grammar_file_and_banned_text(tmp_path):
    (tmp_path / "letters.gbnf").write_text("root ::= [abAB]{20}")
    result = generate(
        "Hi", "--grammar", "letters.gbnf", "--ban", "a", "--ban-ignore-case", "--temperature", 9
    )
    assert re.fullmatch("[bB]{20}\n", result.stdout)


def test_a_schema_may_be_text_or_a_file_of_any_name(tmp_path):
    (tmp_path / "person.schema").write_text(json.dumps(SCHEMA))
    expected = generate("Hi", "--schema", "schema.json").stdout
    assert generate("Hi", "--schema", "person.schema").stdout == expected
    assert generate("Hi", "--schema", json.dumps(SCHEMA)).stdout == expected
    piped = run("generate", "Hi", "--schema", "-", "--threads", 1, stdin=json.dumps(SCHEMA).encode())
    assert json.loads(piped[1]) == json.loads(expected)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (["--choice", "red, green"], {"red", "green"}),
        (["--choice", "a,b", "--choice", "c"], {"a,b", "c"}),
        (["--schema", '{"enum": [1, "1"]}'], {"1", '"1"'}),
    ],
)
def test_ways_to_list_options(arguments, options):
    assert json.loads(generate("Hi", "--distribution", *arguments).stdout).keys() == options


@pytest.mark.parametrize(("stop", "text"), [(r"\n", "a\\b\\n"), (r"\\n", "a\\b"), (r"\b", "a")])
def test_a_stop_string_takes_escapes(stop, text):
    result = generate("Hi", "--regex", r"a\\b\\n\nc", "--stop", stop, "--json", status=1)
    assert json.loads(result.stdout)["text"] == text


def test_infill_frames_the_gap():
    result = generate("ab", "--suffix", "cd", "--regex", "[0-9]", "--json")
    assert json.loads(result.stdout)["usage"]["prompt_tokens"] == len("abcd") + 3


def test_a_cut_off_fails_unless_it_is_closed(tmp_path):
    schema = {"type": "array", "items": {"type": "boolean"}}
    (tmp_path / "list.json").write_text(json.dumps(schema))
    endless = [
        "Hi",
        "--schema",
        "list.json",
        "--max-tokens",
        14,
        "--logit-bias",
        "]=-50",
        "--layout",
        "compact",
    ]
    assert "limit of 14 tokens" in generate(*endless, status=1).stderr
    assert "value" not in json.loads(generate(*endless, "--json", status=1).stdout)
    closed = generate(*endless, "--close")
    assert not guided.validate(schema, json.loads(closed.stdout))
    assert closed.stderr.startswith("Closed early")


def test_probabilities_and_confidence():
    arguments = ["Hi", "--schema", "schema.json", "--confidence", "--top-probabilities", 2]
    details, plain = json.loads(generate(*arguments, "--json").stdout), generate(*arguments)
    assert json.loads(plain.stdout) == details["value"]
    assert max(len(step["top"]) for step in details["probabilities"]) == 2
    assert re.search(r"^0\.\d{3}  /ok$", plain.stderr, re.MULTILINE)
    assert len(plain.stderr.splitlines()) == len(details["probabilities"]) + len(details["confidence"])


def test_the_distribution_over_a_choice():
    result = generate("Hi", "--choice", "New", "--choice", "New York", "--distribution")
    distribution = json.loads(result.stdout)
    assert distribution.keys() == {"New", "New York"}
    assert sum(distribution.values()) == pytest.approx(1)


def test_a_trace_replays():
    generate("Hi", "--schema", "schema.json", "--any-order", "--trace", "run.jsonl")
    assert CliRunner().invoke(main, ["replay", "run.jsonl"]).exit_code == 0


def test_a_tool_call_is_a_line_of_json(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "greet", "parameters": SCHEMA}]))
    call = json.loads(generate("Hi", "--tools", "tools.json", "--tool-choice", "greet").stdout)
    assert call["name"] == "greet"
    assert not guided.validate(SCHEMA, call["arguments"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give either a PROMPT"),
        ("-", "standard input holds no prompt"),
        ("Hi --schema missing.json", "cannot read missing.json"),
        ("Hi --regex a --choice b", "only one of"),
        ("Hi --any-order", "--any-order needs --schema"),
        ("Hi --top-p 2", "top_p must be"),
        ("Hi --logit-bias x", "not TOKEN=AMOUNT"),
        ("Hi --distribution", "needs --choice"),
        ("Hi --distribution --choice a --top-k 2", "takes no --top-k"),
        ("Hi --model schema.json", "not a GGUF file"),
        ("Hi --slots 0", "slots must be"),
        ("Hi --context 16", "21 tokens, but the context holds 16"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    result = generate(*arguments.split(), status=2)
    assert result.stdout == ""
    assert message in result.stderr.splitlines()[-1]
