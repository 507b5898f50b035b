import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided import Grammar
from guided.errors import InputError
from guided.limits import MAX_TRACE_VOCABULARY
from guided.trace import Trace, check_writable, is_trace
from tests.trace.fuzz import exercise, with_edits


@pytest.fixture
def saved(trace_of, tmp_path):
    path = tmp_path / "run.jsonl"
    trace_of(Grammar.regex("[aé]+"), "aé", wanted={0: ("x", 0.5)}, prompt="Say it").write(path)
    return path


def edit(path, line, **changes):
    records = list(map(json.loads, path.read_text().splitlines()))
    records[line].update(changes)
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_a_trace_comes_back_as_it_was(hostile_trace, tmp_path):
    trace = replace(hostile_trace, grammar_steps=(1, 3), options={"seed": 1})
    trace.write(tmp_path / "run.jsonl")
    assert Trace.read(tmp_path / "run.jsonl") == trace
    assert (tmp_path / "run.jsonl").read_text().replace("\n", "").isprintable()


def test_the_lines_are_those_that_the_docs_describe(saved):
    header, first, second, _, ending = map(json.loads, saved.read_text().splitlines())
    assert (header["format"], header["version"]) == ("guided-trace", 1)
    assert (first["text"], second["bytes"], ending["tokens"]) == ("a", "c3", 3)
    page = (Path(__file__).parents[2] / "docs" / "traces.md").read_text("utf-8")
    assert [
        key for key in {**header, **header["vocabulary"], **first, **ending} if f"`{key}`" not in page
    ] == []


def test_options_that_json_cannot_hold_are_kept_as_text(trace_of, tmp_path):
    options = {"logit_bias": {7: -math.inf}, "processors": (len,), "trace": Path("run.jsonl")}
    trace_of(None, "a", options=options).write(tmp_path / "run.jsonl")
    assert Trace.read(tmp_path / "run.jsonl").options == {
        "logit_bias": {"7": "-inf"},
        "processors": [repr(len)],
        "trace": "run.jsonl",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_as_an_editor_saves_it(saved, encoding):
    expected = Trace.read(saved)
    saved.write_bytes(("\r\n" + saved.read_text().replace("\n", "\r\n\r\n").rstrip()).encode(encoding))
    assert is_trace(saved)
    assert Trace.read(saved) == expected


def test_a_trace_cut_anywhere_is_refused(saved):
    whole = saved.read_bytes().rstrip()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError):
            Trace.read(saved)


@pytest.mark.parametrize(
    ("line", "changes", "message"),
    [
        (0, {"format": "other"}, ":1: this is not a trace"),
        (0, {"version": 2}, ":1: the trace has version 2"),
        (0, {"grammar_steps": [2, 9]}, ':1: "grammar_steps"'),
        (
            0,
            {"vocabulary": {"fingerprint": "", "size": 9, "ends": [0], "names": {"0": "\ud800"}}},
            "surrogate",
        ),
        (1, {"token": 257}, ":2: token must be a whole number from 0 to 256"),
        (1, {"probability": "high"}, ':2: "probability"'),
        (1, {"origin": ["forced"]}, ':2: "origin"'),
        (2, {"token": 97}, ":3: token 97 has no text, or another than before"),
        (4, {"tokens": 4}, ":5: the run had 4 tokens, but the file holds 3"),
    ],
)
def test_a_fault_is_named_with_its_line(saved, line, changes, message):
    with pytest.raises(InputError, match=message):
        Trace.read(edit(saved, line, **changes))


def test_keys_that_a_later_writer_adds_are_ignored(saved):
    assert Trace.read(saved) == Trace.read(edit(saved, 1, seconds=0.1))


def test_the_limit_on_the_vocabulary(saved):
    vocabulary = Trace.read(saved).vocabulary._asdict()
    assert Trace.read(edit(saved, 0, vocabulary={**vocabulary, "size": MAX_TRACE_VOCABULARY})).text == "aé"
    with pytest.raises(InputError, match="size must be"):
        Trace.read(edit(saved, 0, vocabulary={**vocabulary, "size": MAX_TRACE_VOCABULARY + 1}))


@pytest.mark.parametrize(("name", "cause"), [(".", "it is a folder"), ("missing/run.jsonl", "no folder")])
def test_a_path_that_cannot_be_written(tmp_path, trace_of, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)
    with pytest.raises(InputError, match="cannot write the trace"):
        trace_of(None, "a").write(tmp_path / name)


@settings(max_examples=150)
@given(st.binary(min_size=4, max_size=24))
def test_an_edited_trace_is_drawn_safely_or_refused(tmp_path, edits):
    exercise(with_edits(edits), tmp_path / "run.jsonl")
