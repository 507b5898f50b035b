"""`trace=`, and the drawing of a result."""

import pytest

from guided import Grammar
from guided.errors import InputError, SamplingError
from guided.sampling import BanText
from guided.trace import ALTERNATIVES, Trace
from tests.engine.scripts import Speaker

NUMBERS = {"type": "array", "items": {"type": "integer"}}


def test_a_run_is_recorded_with_its_options_and_alternatives(tmp_path):
    path = tmp_path / "run.jsonl"
    outputs = list(Speaker("[1, 70]").stream("Hi", NUMBERS, trace=path, top_k=5, top_probabilities=1))
    trace = Trace.read(path)
    assert (trace.text, trace.finish_reason, trace.prompt) == ("[1, 70]", "stop", "Hi")
    assert trace.options == {"top_k": 5, "top_probabilities": 1}
    assert len(trace.steps[-1].top) == ALTERNATIVES and len(outputs[-1].probabilities) == 1
    assert trace.replay().ok and not trace.replay({**NUMBERS, "maxItems": 1}).ok


def test_a_failed_run_leaves_its_trace(tmp_path):
    path = tmp_path / "run.jsonl"
    with pytest.raises(SamplingError):
        Speaker("abc").generate(
            "Hi", Grammar.regex("[ab]{2}[cd]"), processors=[BanText("c"), BanText("d")], trace=path
        )
    trace = Trace.read(path)
    assert (trace.text, trace.finish_reason) == ("ab", "error") and "BanText" in trace.error


def test_a_stream_left_half_read_leaves_its_trace(tmp_path):
    path = tmp_path / "run.jsonl"
    with Speaker("a" * 2000, pass_seconds=0.002).stream("Hi", trace=path, drafts=False) as stream:
        next(stream)
    assert Trace.read(path).finish_reason == "cancelled"


def test_a_path_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    model = Speaker("a")
    with pytest.raises(InputError, match="no folder"):
        model.stream("Hi", trace=tmp_path / "missing" / "run.jsonl")
    assert model.backend.passes == 0


def test_a_run_of_tool_calls_replays(tmp_path):
    path, call = tmp_path / "run.jsonl", '{"name": "now", "arguments": {}}'
    Speaker(f"{call}\n{call}").generate("Hi", tools=[{"name": "now"}], trace=path)
    trace = Trace.read(path)
    assert trace.replay().ok and len(trace.governed) == len(call)
    assert trace.options["tools"][0]["function"]["name"] == "now"


def test_a_notebook_shows_a_result_with_its_text_as_text():
    page = Speaker("<script>x</script>").generate("Hi")._repr_html_()
    assert "&lt;" in page and "<script" not in page
