"""A server in a process of its own, and a light client for it.

Run as a module, it serves a scripted model: random logits over bytes, and a pause for each pass.
"""

import http.client
import json
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

CHAT = "/v1/chat/completions"
PLAIN_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant: "


class ServerProcess:
    def __init__(self, process, port):
        self.process, self.port = process, port
        self.url = f"http://127.0.0.1:{port}"

    @contextmanager
    def send(self, path, body=None):
        """The open response; leaving the block drops the connection. Bytes are sent as they are."""
        data = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)) as connection:
            connection.request("POST" if data else "GET", path, data, {"Content-Type": "application/json"})
            with connection.getresponse() as response:
                yield response

    def chat(self, body):
        """The text, the finish reason and the number of tokens of an answer, streamed or not."""
        if body.get("stream"):
            body = body | {"stream_options": {"include_usage": True}}
        with self.send(CHAT, body) as response:
            raw = response.read().decode()
        if response.status != 200 or not raw.endswith("[DONE]\n\n" if body.get("stream") else "}"):
            raise RuntimeError(f"status {response.status}: {raw[-500:]}")
        parts = re.findall(r"^data: (\{.*)", raw, re.MULTILINE) if body.get("stream") else [raw]
        replies = [json.loads(part) for part in parts]
        choices = [choice for reply in replies for choice in reply["choices"]]
        text = "".join(choice.get("delta", choice.get("message")).get("content", "") for choice in choices)
        return text, choices[-1]["finish_reason"], replies[-1]["usage"]["completion_tokens"]

    def metric(self, name):
        with self.send("/metrics") as response:
            found = re.search(rf"^{re.escape(name)} (\S+)", response.read().decode(), re.MULTILINE)
        return float(found[1]) if found else 0.0


def chat_body(prompt, schema, **fields):
    return {
        "messages": [{"role": "user", "content": prompt}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        **fields,
    }


def guided_serve(*arguments):
    """`guided serve` on a free loopback port."""
    return _started(["-c", "from guided.cli import main; main()", "serve", "--port", "0", *arguments])


def scripted_serve():
    return _started(["-m", "benchmarks.http_server"])


@contextmanager
def _started(arguments):
    command, root = [sys.executable, *map(str, arguments)], Path(__file__).parent.parent
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as process:
        relay = threading.Thread(target=sys.stderr.writelines, args=[process.stderr])
        try:
            port = _port_once_ready(process.stderr)
            relay.start()
            yield ServerProcess(process, port)
        finally:
            process.terminate()
            if relay.is_alive():
                relay.join()


def _port_once_ready(log):
    lines = []
    for line in log:
        if ready := re.match(r"Serving .*:(\d+)/v1", line):
            return int(ready[1])
        lines.append(line)
    raise RuntimeError("the server did not start:\n" + "".join(lines))


def main():
    from guided import Model
    from guided.backends.scripted import ScriptedBackend
    from guided.server import Settings, bind, serve

    backend = ScriptedBackend(pass_seconds=0.001, context=32768)
    model = Model(backend, chat_template=PLAIN_TEMPLATE)
    with suppress(KeyboardInterrupt), model, bind("127.0.0.1", 0) as listener:
        serve(model, listener, Settings(), lambda url: print(f"Serving at {url}", file=sys.stderr))


if __name__ == "__main__":
    main()
