"""A server on a loopback port of its own, on a thread, with a scripted model behind it."""

import json
import threading
import time
from contextlib import contextmanager

import httpx
import openai
import uvicorn

from benchmarks.http_server import CHAT, PLAIN_TEMPLATE
from guided import Model, Vocabulary
from guided.backends.scripted import ScriptedBackend, noise, reciting
from guided.server import Settings, bind, create_app

HELLO = [{"role": "user", "content": "Hello"}]
ENDLESS = {"guided_regex": "[a-z]+", "logit_bias": {"256": False}, "max_tokens": 1_000_000}


class Served:
    def __init__(self, vocabulary, template, backend_options):
        self.vocabulary = vocabulary
        self.script = noise(vocabulary)
        self.gate = threading.Event()
        """While it is clear, the model's pass does not end."""
        self.gate.set()
        self.backend = ScriptedBackend(vocabulary, self._logits, **backend_options)
        self.model = Model(self.backend, name="scripted", chat_template=template)

    def _logits(self, tokens):
        self.gate.wait()
        self.tokens = tokens
        return self.script(tokens)

    def connect(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.openai = client_of(self.url)

    def says(self, answer, after="assistant: "):
        self.script = reciting(self.vocabulary, answer, after)

    def chat(self, **fields):
        return self.http.post(CHAT, json={"messages": HELLO, **fields})

    def content(self, **fields):
        response = self.chat(**fields)
        assert response.status_code == 200, response.text
        return response.json()["choices"][0]["message"]["content"]

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name + " "))


def client_of(url, api_key="unused"):
    """The official client, made to check every reply against the types generated from OpenAI's spec."""
    return openai.OpenAI(
        base_url=f"{url}/v1",
        api_key=api_key,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


@contextmanager
def serving(settings=None, vocabulary=None, template=PLAIN_TEMPLATE, **backend_options):
    served = Served(vocabulary or Vocabulary.of_bytes(), template, backend_options)
    app = create_app(served.model, settings or Settings())
    server = uvicorn.Server(uvicorn.Config(app, lifespan="on", ws="none", log_config=None))
    with served.model, bind("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive())
            served.connect(listener.getsockname()[1])
            with served.http, served.openai:
                yield served
        finally:
            served.gate.set()
            server.should_exit = True
            thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def error_of(response, status=400):
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    return error


def events_of(response):
    assert response.headers["content-type"].startswith("text/event-stream"), response.text
    events = [event.removeprefix("data: ") for event in response.text.split("\n\n") if event]
    return [event if event == "[DONE]" else json.loads(event) for event in events]
