import openai
import pytest

from benchmarks.http_server import CHAT
from guided.errors import InputError
from guided.server import Settings
from tests.server.harness import HELLO, client_of, error_of, serving

BODY = {"messages": HELLO, "max_tokens": 1}
KEY = {"Authorization": "Bearer sesame"}
PAGE = "https://app.example.com"


@pytest.fixture(scope="module")
def guarded():
    with serving(
        Settings(api_key="sesame", allow_origins=[PAGE + "/"], allow_hosts=["LLM.example"])
    ) as served:
        yield served


@pytest.mark.parametrize("origin", [PAGE, "null", "http://localhost:3000"])
def test_by_default_a_web_page_gets_no_work_done(served, origin):
    passes = served.backend.passes
    response = served.http.post(CHAT, json=BODY, headers={"Origin": origin})
    assert error_of(response, 403)["code"] == "origin_not_allowed"
    assert served.backend.passes == passes
    preflight = served.http.options(CHAT, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    assert preflight.status_code == 403
    assert "access-control-allow-origin" not in {*response.headers, *preflight.headers}


def test_a_body_that_a_form_could_send_is_refused(served):
    error_of(served.http.post(CHAT, json=BODY, headers={"Content-Type": "text/plain"}), 415)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("[::1]", 200),
        ("192.0.2.1", 200),
        ("rebound.example:8000", 403),
        ("localhost.rebound.example", 403),
        ("127.0.0.1.rebound.example", 403),
    ],
)
def test_a_name_that_dns_could_rebind_is_refused(served, host, status):
    assert served.http.get("/v1/models", headers={"Host": host}).status_code == status


def test_an_allowed_name_is_answered(guarded):
    assert guarded.http.get("/health", headers={"Host": "llm.example:443"}).status_code == 200


def test_an_allowed_origin_can_call_and_read_even_errors(guarded):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    responses = [
        guarded.http.options(CHAT, headers={"Origin": PAGE, **asking}),
        guarded.http.post(CHAT, json=BODY, headers={"Origin": PAGE, **KEY}),
        guarded.http.post(CHAT, json=BODY, headers={"Origin": PAGE}),
    ]
    assert [response.status_code for response in responses] == [200, 200, 401]
    assert {response.headers["access-control-allow-origin"] for response in responses} == {PAGE}
    error_of(guarded.http.post(CHAT, json=BODY, headers={"Origin": PAGE + ".net", **KEY}), 403)


def test_the_key_guards_everything_but_health(guarded):
    assert guarded.http.get("/health").json() == {"status": "ok"}
    for path in ("/v1/models", "/metrics", "/health/", CHAT):
        for wrong in (b"", b"Bearer", b"Bearer sesam", b"Basic sesame", b"Bearer s\xe9same"):
            response = guarded.http.get(path, headers={"Authorization": wrong})
            assert error_of(response, 401)["code"] == "invalid_api_key"
    with client_of(guarded.url, "sesame") as client:
        assert client.models.list().data[0].id == "scripted"
    with pytest.raises(openai.AuthenticationError):
        guarded.openai.models.list()


@pytest.mark.parametrize(
    "given", [{"api_key": ""}, {"allow_origins": ["example.com"]}, {"timeout": 0}, {"max_queue": -1}]
)
def test_settings_that_cannot_work_are_refused(given):
    with pytest.raises(InputError):
        Settings(**given)
