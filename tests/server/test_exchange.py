import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest

from benchmarks.http_server import CHAT
from guided.server import Settings
from tests.server.harness import ENDLESS, HELLO, error_of, events_of, serving, wait_until

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def small():
    with serving(Settings(max_body_bytes=1000, max_queue=1), slots=2, context=200) as served:
        yield served


@contextmanager
def unread(served, **fields):
    """A request whose answer is not read. Leaving the block hangs up."""
    body = json.dumps({"messages": HELLO, **fields})
    head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", served.port)) as connection:
        connection.sendall((head + body).encode())
        yield


def in_hand(served):
    return served.metric("guided_requests_in_hand")


def test_models_and_unknown_routes(served):
    assert [model.id for model in served.openai.models.list()] == ["scripted"]
    assert served.openai.models.retrieve("scripted").owned_by == "guided"
    with pytest.raises(openai.NotFoundError):
        served.openai.models.retrieve("other")
    assert "/v1/embeddings" in error_of(served.http.post("/v1/embeddings"), 404)["message"]
    error_of(served.http.get(CHAT), 405)


def test_metrics_count_outcomes_and_tokens(served):
    names = [f'guided_requests_total{{path="{CHAT}",status="{status}"}}' for status in (200, 400)]
    names.append('guided_tokens_total{kind="completion"}')
    before = list(map(served.metric, names))
    served.content(guided_regex="[a-z]{5}")
    served.chat(n=0)
    assert [served.metric(name) - old for name, old in zip(names, before, strict=True)] == [1, 1, 5]


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"\xff", b"[" * 100_000, b'{"user": "\\ud800"}', b'{"top_p": NaN}', b'{"n": 1, "n": 2}'],
    ids=lambda body: repr(body[:20]),
)
def test_a_body_that_is_not_a_json_object(served, body):
    assert error_of(served.http.post(CHAT, content=body, headers=JSON))["code"] == "invalid_json"


def test_a_body_may_have_a_bom(served):
    body = json.dumps({"messages": HELLO, "max_tokens": 1}).encode("utf-8-sig")
    assert served.http.post(CHAT, content=body, headers=JSON).status_code == 200


@pytest.mark.parametrize("chunked", [False, True])
def test_the_limit_on_a_body(small, chunked):
    def post(size):
        body = json.dumps({"messages": HELLO, "max_tokens": 1}).ljust(size).encode()
        return small.http.post(CHAT, content=iter([body[:9], body[9:]]) if chunked else body, headers=JSON)

    assert post(1000).status_code == 200
    assert error_of(post(1001), 413)["code"] == "body_too_large"


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_past_the_context_is_a_400(small, stream):
    error = error_of(small.chat(messages=[{"role": "user", "content": "a" * 200}], stream=stream))
    assert (error["param"], error["code"]) == ("messages", "context_length_exceeded")


def test_a_full_queue_is_a_429_until_a_client_leaves(small):
    small.gate.clear()
    with ThreadPoolExecutor() as clients:
        try:
            answers = [clients.submit(small.chat, max_tokens=1) for _ in range(2)]
            with unread(small):
                wait_until(lambda: in_hand(small) == 3)
                refused = small.chat()
                assert error_of(refused, 429)["type"] == "rate_limit_error"
                assert int(refused.headers["retry-after"]) > 0
            wait_until(lambda: in_hand(small) == 2)
            answers.append(clients.submit(small.chat, max_tokens=1))
        finally:
            small.gate.set()
        assert [answer.result().status_code for answer in answers] == [200] * 3


@pytest.mark.parametrize("stream", [False, True])
def test_a_disconnect_frees_the_slots(served, stream):
    with unread(served, **ENDLESS, n=3, stream=stream):
        wait_until(lambda: served.model.running == 3)
    wait_until(lambda: served.model.running == in_hand(served) == 0)


def test_a_call_for_many_choices_leaves_a_slot_for_others(served):
    with unread(served, **ENDLESS, n=128):
        wait_until(lambda: served.model.running == 7)
        assert served.content(guided_regex="[ab]") in "ab"
    wait_until(lambda: served.model.running == served.model.waiting == 0)


def test_requests_share_passes(served):
    served.content(guided_regex="[a-z]{50}")
    served.gate.clear()
    passes = served.backend.passes
    with ThreadPoolExecutor(6) as clients:
        answers = [clients.submit(served.content, guided_regex="[a-z]{50}", drafts=False) for _ in range(6)]
        wait_until(lambda: served.model.running + served.model.waiting == 6)
        served.gate.set()
        assert [len(answer.result()) for answer in answers] == [50] * 6
    assert served.backend.passes - passes < 60


def test_a_failure_in_mid_stream_is_an_error_event_and_no_done(served):
    options = {"guided_regex": "[ab]{5}[cd]", "logit_bias": {"c": False, "d": False}}
    *chunks, last = events_of(served.chat(**options, stream=True))
    assert {chunk["choices"][0]["finish_reason"] for chunk in chunks} == {None}
    assert last["error"] == error_of(served.chat(**options))
    with pytest.raises(openai.APIError, match="no token"):
        list(served.openai.chat.completions.create(model="", messages=HELLO, stream=True, extra_body=options))


def test_a_failing_model_is_a_500_and_the_next_request_works(served):
    served.script = lambda _: 1 / 0
    assert error_of(served.chat(), 500)["type"] == "server_error"
    served.says("Hi")
    assert served.content() == "Hi"


def test_a_request_past_the_timeout_is_cancelled():
    with serving(Settings(timeout=0.2), context=1_000_000) as served:
        served.gate.clear()
        assert error_of(served.chat(), 504)["code"] == "timeout"
        served.gate.set()
        wait_until(lambda: served.model.running == in_hand(served) == 0)
