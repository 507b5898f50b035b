"""32 clients send 500 requests, a tenth of them malformed and a tenth dropped in mid-stream.

python -m benchmarks.soak [--model MODEL | --scripted] [--requests 500]

It fails unless every good request gets a valid answer, every malformed one a 400, and no slot stays in use.
"""

import argparse
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jsonschema_rs
import psutil

from benchmarks.http_server import CHAT, chat_body, guided_serve, scripted_serve

CLIENTS = 32
_MALFORMED = [
    b'{"messages": [',
    {"messages": "Hello"},
    chat_body("Hello", {"type": "strnig"}),
    chat_body("Hello", {"type": "string", "pattern": "("}, stream=True),
    chat_body("Hello", {"$ref": "#/nowhere"}),
    chat_body("Hello", {"type": "null"}, temperature=-1),
    chat_body("Hello", {"type": "null"}, audio={"voice": "alloy"}),
    chat_body("Hello", {"type": "null"}, logit_bias={"99999999": 1}),
]
_IN_USE = ("guided_slots_busy", "guided_sequences_waiting", "guided_requests_in_hand")


class Report(NamedTuple):
    outcomes: Counter
    left_in_use: float
    megabytes: list[float]
    """The server's and its children's resident memory, after each fifth of the requests."""


def ask_well(server, number):
    properties = {
        "town": {"type": "string", "maxLength": 12},
        "people": {"type": "integer", "minimum": 0, "maximum": 100 + number % 60},
        "coastal": {"type": "boolean"},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    body = chat_body(f"Describe town {number}.", schema, stream=number % 2 == 0, temperature=0.7, seed=number)
    text, reason, _ = server.chat(body)
    return "valid" if reason == "stop" and jsonschema_rs.is_valid(schema, json.loads(text)) else "INVALID"


def ask_badly(server, number):
    with server.send(CHAT, _MALFORMED[number // 10 % len(_MALFORMED)]) as response:
        is_refused = response.status == 400 and json.load(response)["error"]["message"]
    return "refused" if is_refused else "NOT REFUSED"


def ask_and_leave(server, number):
    body = chat_body(f"Tell story {number}.", {"type": "string", "minLength": 100_000}, stream=True)
    with server.send(CHAT, body) as response:
        lines = [response.readline() for _ in range(5)]
    return "dropped" if response.status == 200 and lines[-1].startswith(b"data: {") else "NOT STREAMED"


def soak(server, requests=500):
    megabytes = []
    process = psutil.Process(server.process.pid)

    def ask(number):
        outcome = {3: ask_badly, 7: ask_and_leave}.get(number % 10, ask_well)(server, number)
        if (number + 1) % (requests // 5) == 0:
            family = [process, *process.children(recursive=True)]
            megabytes.append(sum(member.memory_info().rss for member in family) / 1e6)
        return outcome

    with ThreadPoolExecutor(CLIENTS) as clients:
        outcomes = Counter(clients.map(ask, range(requests)))
    for _ in range(20):  # the last client to leave is noticed a pass later
        if not (in_use := sum(map(server.metric, _IN_USE))):
            break
        time.sleep(0.05)
    return Report(outcomes, in_use, megabytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--scripted", action="store_true", help="use a stand-in with random logits")
    parser.add_argument("--requests", type=int, default=500)
    arguments = parser.parse_args()
    model = ["--model", arguments.model] if arguments.model else []
    with scripted_serve() if arguments.scripted else guided_serve(*model) as server:
        report = soak(server, arguments.requests)
    print(", ".join(f"{count} {outcome}" for outcome, count in report.outcomes.most_common()))
    print(f"slots and requests left in use: {report.left_in_use:g}")
    print("MB after each fifth:", ", ".join(f"{size:.1f}" for size in report.megabytes))
    raise SystemExit(bool(report.left_in_use or report.outcomes.keys() - {"valid", "refused", "dropped"}))


if __name__ == "__main__":
    main()
