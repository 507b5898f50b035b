"""Streams: their outputs, stop strings, cancelling, event loops, and the ways in which they end."""

import asyncio
import gc
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided import Grammar, Model
from guided.backends.scripted import ScriptedBackend
from guided.engine.partial import PartialJson
from guided.errors import IncompleteError, ModelError
from guided.sampling import LogitProcessor
from tests.engine.scripts import Speaker, vocabulary_with

ENDLESS = Grammar.regex("[a-z]{2000}")
SHORT = Grammar.regex("[a-z]{20}")


@pytest.fixture
def slow():
    with Speaker("a" * 2000, slots=1, pass_seconds=0.002) as model:
        yield model


def endless(model):
    return model.stream("x", ENDLESS, raw=True, drafts=False)


@pytest.mark.parametrize("grammar", [None, Grammar.regex(".*"), Grammar.regex(".{5}")])
def test_no_output_splits_a_character_and_only_the_last_says_stop(grammar):
    outputs = list(Speaker("é€😀a😀").stream("Hi", grammar))
    assert [(output.text, output.stop) for output in outputs] == [
        *((c, False) for c in "é€😀a"),
        ("😀", True),
    ]


@pytest.mark.parametrize("limit", [1, 2, 3, 4])
def test_a_cut_inside_a_character_gives_no_half_and_no_empty_extra(limit):
    outputs = list(Speaker("a😀").stream("Hi", max_tokens=limit))
    assert [(output.text, output.finish_reason) for output in outputs] == [("a", "length")]


def test_an_empty_answer_is_one_output():
    assert [(output.text, output.stop) for output in Speaker("").stream("Hi")] == [("", True)]


@given(
    st.text("ab\né", max_size=12), st.lists(st.text("ab\né", min_size=1, max_size=3), min_size=1, max_size=3)
)
def test_stop_strings_end_the_text_wherever_tokens_split(text, stops):
    found = [(text.index(stop) + len(stop), text.index(stop)) for stop in stops if stop in text]
    with Speaker(text, vocabulary_with("ab", "ba\n", "\né", "aab")) as model:
        outputs = list(model.stream("Hi", stop=stops))
    assert "".join(output.text for output in outputs) == (text[: min(found)[1]] if found else text)
    assert outputs[-1].finish_reason == "stop"
    assert len(outputs) == 1 or all(output.text for output in outputs)


@pytest.mark.parametrize(
    ("lines", "grammar", "stop"),
    [
        ('["a", "END"]', {"type": "array"}, "END"),
        ("123", {"type": "integer"}, "3"),
        ("New York", Grammar.choice(["New", "New York"]), " "),
        ("ab-cd", Grammar.regex("[a-z]+-[a-z]+"), "-"),
    ],
)
def test_a_stop_string_cannot_cut_a_value_unnoticed(lines, grammar, stop):
    result = Speaker(lines).generate("Hi", grammar, stop=stop)
    assert result.finish_reason == "stop_string"
    with pytest.raises(IncompleteError, match="stop string"):
        _ = result.value


def test_a_stop_string_may_end_a_text_that_is_in_the_grammar():
    assert Speaker("ab cd").generate("Hi", Grammar.regex("[a-z ]+"), stop=" ").value == "ab"


def test_partial_values_fill_in_and_keep_their_moment():
    outputs = list(Speaker('{"a": [1, "xy"]}').stream("Hi", {"type": "object"}))
    seen = [json.dumps(output.partial) for output in reversed(outputs)][::-1]
    assert list(dict.fromkeys(seen))[-5:] == [
        '{"a": []}',
        '{"a": [1]}',
        '{"a": [1, ""]}',
        '{"a": [1, "x"]}',
        '{"a": [1, "xy"]}',
    ]
    assert {output.partial for output in Speaker("[1]").stream("Hi")} == {None}


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=4)
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=6
)


def size_of(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(size_of, children))


@given(st.lists(VALUES, max_size=3), st.booleans())
def test_a_partial_value_never_loses_a_part_that_it_had(value, is_ascii):
    text = json.dumps(value, ensure_ascii=is_ascii)
    buffer = bytearray(text.encode())
    partials = [PartialJson(buffer, len(text[:end].encode())).parse() for end in range(1, len(text) + 1)]
    sizes = list(map(size_of, partials))
    assert partials[-1] == value and sizes == sorted(sizes) and None not in partials


def test_cancelling_from_another_thread_ends_the_stream_and_frees_the_slot(slow):
    stream = endless(slow)
    first = next(stream)
    threading.Thread(target=stream.cancel).start()
    outputs = [first, *stream]
    assert outputs[-1].finish_reason == "cancelled"
    assert "".join(output.text for output in outputs) == stream.result().text
    assert (slow.running, len(stream.result().text) < 1000) == (0, True)
    with pytest.raises(IncompleteError, match="cancelled"):
        _ = stream.result().value


def test_after_cancelling_a_slow_reader_gets_the_rest_in_one_output():
    stream = Speaker("abcdef").stream("Hi")
    stream.result()
    assert next(stream).text == "a"
    stream.cancel()
    assert [(output.text, output.finish_reason) for output in stream] == [("bcdef", "stop")]


def test_a_waiting_request_can_be_cancelled(slow):
    with endless(slow), endless(slow) as waiting:
        waiting.cancel()
        assert (waiting.result().finish_reason, waiting.result().text) == ("cancelled", "")


def test_leaving_the_block_or_dropping_a_stream_frees_its_slot(slow):
    with endless(slow) as left:
        next(left)
    dropped = endless(slow)
    next(dropped)
    ended = dropped.ended
    del dropped
    slow.generate("y", SHORT, raw=True)
    assert left.result().finish_reason == "cancelled" and ended.done()
    assert slow.backend.passes < 1000


def test_result_takes_nothing_from_a_thread_that_iterates(slow):
    stream = slow.stream("x", SHORT, raw=True)
    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(stream.result) for _ in range(2)]
        assert "".join(output.text for output in stream) == results[0].result().text
        assert results[0].result() is results[1].result()


class Failing(LogitProcessor):
    def process(self, tokens, logits):
        if len(tokens) > 4:
            raise ZeroDivisionError("a bug of the user's")


def test_a_failure_raises_from_the_stream_and_again_from_its_result(slow):
    stream = slow.stream("x", SHORT, raw=True, processors=[Failing()])
    for finish in (lambda: list(stream), stream.result):
        with pytest.raises(Exception, match="a bug of the user's"):
            finish()
    assert list(stream) == []


def test_an_event_loop_reads_many_streams_with_no_thread_for_each():
    async def read(stream):
        return "".join([output.text async for output in stream])

    async def main(model, backend):
        backend.gate.clear()
        streams = [model.stream("Hi") for _ in range(40)]
        threads = threading.active_count()
        tasks = [
            asyncio.create_task(read(stream) if at % 2 else stream.wait())
            for at, stream in enumerate(streams)
        ]
        await asyncio.sleep(0)
        assert threading.active_count() <= threads
        backend.gate.set()
        return await asyncio.gather(*tasks)

    with Speaker("hello") as model:
        outcomes = asyncio.run(main(model, model.backend))
    assert {getattr(outcome, "text", outcome) for outcome in outcomes} == {"hello"}


def test_a_cancelled_task_harms_neither_its_stream_nor_the_loop():
    async def main(model):
        model.backend.gate.clear()
        stream = model.stream("Hi")
        for waiting in (stream.wait(), anext(stream)):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(waiting, 0.01)
        model.backend.gate.set()
        return [output.text async for output in stream]

    with Speaker("ok") as model:
        assert asyncio.run(main(model)) == ["o", "k"]


def test_closing_a_model_fails_its_streams_and_later_calls(slow):
    running, waiting = endless(slow), endless(slow)
    next(running)
    slow.close()
    slow.close()
    for use in (
        lambda: list(running),
        waiting.result,
        lambda: slow.generate("x", Grammar.choice(["forced"]), raw=True),
        lambda: slow.distribution("x", ["a", "b"], raw=True),
    ):
        with pytest.raises(ModelError, match="closed"):
            use()


def test_a_stream_keeps_its_model_alive_and_no_longer():
    backend = ScriptedBackend()
    stream = Model(backend).stream("x", SHORT, raw=True)
    gc.collect()
    assert stream.result().finish_reason == "stop" and not backend.is_closed
    del stream
    gc.collect()
    assert backend.is_closed


def test_a_program_exits_cleanly_with_streams_open(model_path):
    program = (
        "import guided, sys\n"
        "model = guided.load(sys.argv[1], threads=1)\n"
        "streams = [model.stream('Hi', guided.Grammar.regex('[a-z ]{5000}')) for _ in range(10)]\n"
        "results = model.map(guided.Request('Hi', max_tokens=1) for _ in range(9))\n"
        "next(streams[0])\n"
    )
    done = subprocess.run([sys.executable, "-c", program, model_path], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
