import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from guided.cli import main

ROOT = Path(__file__).parents[2]
PERSON, SAMPLES = ROOT / "schemas" / "person.json", ROOT / "samples" / "person"
TRACE = SAMPLES / "run.jsonl"


def replay(*arguments, **options):
    result = CliRunner().invoke(main, ["replay", *map(str, arguments)], catch_exceptions=False, **options)
    return result.exit_code, result.output


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def test_a_good_sample_on_each_kind_of_tokenizer(tokenizer_json, model_path):
    for options in ([], ["--tokenizer", tokenizer_json], ["--tokenizer", model_path]):
        assert replay(PERSON, SAMPLES / "valid.json", *options) == (0, "OK\n")
    assert replay(PERSON, "-", input=(SAMPLES / "valid.json").read_text()) == (0, "OK\n")


def test_a_failing_sample_gets_its_line_in_the_file(saved):
    status, output = replay(PERSON, saved("a.json", '\r\n\r\n{\r\n  "name": 7\r\n}\r\n'))
    assert status == 1
    assert "outside the grammar" in output and "line 4, column 11" in output and "allowed: '\"'" in output


def test_other_key_order_needs_its_flag(saved):
    sample = saved("a.json", '{"birth_year": 1815, "name": "Ada"}')
    status, output = replay(PERSON, sample)
    assert status == 1 and "--any-order" in output
    assert replay(PERSON, sample, "--any-order") == (0, "OK\n")


@pytest.mark.parametrize(
    ("pattern", "content", "status"),
    [
        ("ab", b"ab", 0),
        ("ab", b"\xef\xbb\xbf\r\nab\r\n\r\n", 0),
        ("ab", b"ab ", 1),
        (r"(a\n)+", b"a\r\na\r\n\r\n", 0),
        (r"(a\n)+", b"a", 1),
        (r"a\r\nb", b"a\r\nb\r\n", 0),
        (r"a\r\nb", b"a\nb", 1),
    ],
)
def test_line_ends_may_be_the_editors_or_the_samples(saved, pattern, content, status):
    assert replay(saved("g.regex", pattern), saved("sample.txt", content))[0] == status


@pytest.mark.parametrize("content", ["[97, 98]", "97 98 256\n", "\ufeff97,\r\n98"])
def test_ids(saved, content):
    assert replay(saved("g.regex", "ab"), saved("ids", content), "--ids") == (0, "OK\n")


def test_ids_in_a_split_that_generation_would_not_take(saved, tokenizer_json):
    letters = json.loads(tokenizer_json.read_text("utf-8"))["model"]["vocab"]
    ids = saved("ids", json.dumps([letters[letter] for letter in "hello1"]))
    status, output = replay(saved("g.regex", r"hello\d"), ids, "--ids", "--tokenizer", tokenizer_json)
    assert status == 1 and "non-canonical" in output


def test_a_trace_alone_and_against_an_edited_schema(saved, tokenizer_json):
    assert (
        replay(TRACE) == replay(TRACE, "--tokenizer", tokenizer_json) == replay(PERSON, TRACE) == (0, "OK\n")
    )
    stricter = saved("stricter.json", PERSON.read_text().replace("2100", "1799"))
    status, output = replay(TRACE, "--schema", stricter)
    assert status == 1 and "('5', id" in output
    assert replay(stricter, TRACE) == replay(TRACE, stricter) == (status, output)


def test_a_trace_from_another_vocabulary(saved, tokenizer_json):
    trace = saved("run.jsonl", TRACE.read_text().replace('"fingerprint": "', '"fingerprint": "0'))
    status, output = replay(trace, "--tokenizer", tokenizer_json)
    assert status == 2 and "different vocabulary" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([PERSON, "missing.json"], "cannot read missing.json"),
        ([PERSON], "is not a trace"),
        ([PERSON, SAMPLES / "valid.json", "--ids"], "is not a token id"),
        ([PERSON, SAMPLES / "smollm2.ids.json", "--ids"], "give --tokenizer"),
        ([PERSON, SAMPLES / "valid.json", "--tokenizer", __file__], "not a GGUF file"),
        ([PERSON, PERSON, PERSON], "one grammar and one sample"),
    ],
)
def test_unusable_input(arguments, cause):
    status, output = replay(*arguments)
    assert status == 2 and cause in output
