"""As much of the Hugging Face hub as a download needs, on loopback."""

import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

COMMIT = "0123456789abcdef0123456789abcdef01234567"


class MockHub(ThreadingHTTPServer):
    impatient_clock = SimpleNamespace(sleep=lambda seconds: None, time=time.time)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.gated = set()
        self.requests = []
        self.downloads = []
        self.is_down = False
        self.fault = None
        """For weights: "cut" hangs up half way, and "stall" waits there."""
        self.stalled = threading.Event()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        repo, _, rest = path.removeprefix("/api/models").strip("/").partition("/resolve/")
        if hub.is_down:
            return None
        if repo not in hub.repos:
            return self._send(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        if not rest:
            siblings = [{"rfilename": name} for name in hub.repos[repo]]
            return self._send(200, json.dumps({"id": repo, "sha": COMMIT, "siblings": siblings}).encode(), {})
        if repo in hub.gated:
            return self._send(403, b"{}", {"X-Error-Code": "GatedRepo"})
        name = rest.partition("/")[2]
        data = hub.repos[repo][name]
        if self.command == "GET":
            hub.downloads.append(name)
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        return self._send(200, data, headers, hub.fault if name.endswith((".gguf", ".safetensors")) else None)

    do_HEAD = do_GET

    def _send(self, status, data, headers, fault=None):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[: len(data) // 2] if fault else data)
            if fault == "stall":
                self.server.stalled.set()
                self.server.closing.wait()
