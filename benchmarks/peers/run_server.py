"""llama.cpp's own server, started on loopback for the length of one run."""

import json
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers.driver import Driver
from benchmarks.peers.engines import CONTEXT, MAX_TOKENS, Answer

LOAD_SECONDS = 300


class LlamaServer(Driver):
    def __init__(self, engine, settings):
        super().__init__()
        self._slots = engine.slots
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        port = _free_port()
        self._address = f"http://127.0.0.1:{port}"
        self._log = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        command = [settings.server, "--host", "127.0.0.1", "--port", port, *_arguments(engine, settings)]
        self._process = self.enter_context(
            subprocess.Popen(list(map(str, command)), stdout=self._log, stderr=self._log)
        )
        self.callback(self._process.terminate)
        self._wait_until_loaded()

    def answer(self, question):
        body = {
            "prompt": question.tokens,
            "json_schema": question.schema,
            "n_predict": MAX_TOKENS,
            "temperature": 0,
            "top_k": 1,
        }
        start = time.perf_counter()
        # Not streamed: a client that wakes for each token takes a core from the server.
        reply = json.loads(self._call("/completion", json.dumps(body).encode()))
        return Answer(reply["content"], time.perf_counter() - start - reply["timings"]["predicted_ms"] / 1000)

    def answer_all(self, questions):
        with ThreadPoolExecutor(self._slots) as clients:
            return list(clients.map(self.try_answer, questions))

    def passes(self):
        return int(float(re.search(r"^llamacpp:n_decode_total (\S+)", self._call("/metrics"), re.M)[1]))

    def _call(self, path, body=None):
        request = urllib.request.Request(self._address + path, body, {"Content-Type": "application/json"})
        with self._opener.open(request) as response:
            return response.read().decode()

    def _wait_until_loaded(self):
        deadline = time.monotonic() + LOAD_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self._call("/health")
                return
            except OSError:
                time.sleep(0.1)
        self._log.seek(0)
        log = self._log.read()[-2000:]
        self.close()
        raise RuntimeError(f"llama-server did not start:\n{log}")


def _arguments(engine, settings):
    arguments = ["--model", settings.model, "--ctx-size", CONTEXT, "--parallel", engine.slots]
    arguments += ["--threads", settings.threads, "--threads-batch", settings.threads]
    arguments += ["--flash-attn", "on" if settings.flash_attention else "off"]
    # No prompt comes twice, so copying finished ones into the prompt cache would only cost time.
    arguments += ["--cache-ram", 0, "--metrics", "--offline", "--no-ui"]
    if engine.drafts:
        # Its defaults (match 12 tokens, draft 48) seldom fire on short documents. These sizes cost least
        # when the extraction records are replayed against the measured time of a pass by its size.
        wide_passes_are_cheap = settings.weights.endswith("f16") and engine.slots == 1
        match, draft = (2, 3) if wide_passes_are_cheap else (4, 5)
        arguments += ["--spec-type", "ngram-simple"]
        arguments += ["--spec-ngram-simple-size-n", match, "--spec-ngram-simple-size-m", draft]
    return arguments + settings.server_arguments


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
