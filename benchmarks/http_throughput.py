"""Tokens a second through HTTP, as a share of `model.map`'s.

python -m benchmarks.http_throughput [--model MODEL] [--workload extraction] [--rounds 3]

Every run has a new process, so that none gains from what an earlier one compiled, cached or drafted from.
The clients share the machine with the server.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from statistics import median
from time import perf_counter

import guided
from benchmarks.http_server import chat_body, guided_serve
from benchmarks.peers.workloads import WARM_UP, read_workload
from guided.models import pull

SLOTS = 8
CLIENTS = 2 * SLOTS
MAX_TOKENS = 256


def _map_rate(path, rows):
    with guided.load(path, slots=SLOTS) as model:
        model.generate(WARM_UP["prompt"], WARM_UP["schema"])
        started = perf_counter()
        requests = (guided.Request(row["prompt"], row["schema"], max_tokens=MAX_TOKENS) for row in rows)
        tokens = sum(result.usage.completion_tokens for result in model.map(requests))
        return tokens / (perf_counter() - started)


def through_map(path, rows):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_map_rate, path, rows).result()


def through_http(path, rows, stream):
    bodies = [chat_body(row["prompt"], row["schema"], max_tokens=MAX_TOKENS, stream=stream) for row in rows]
    with guided_serve("--model", path, "--slots", SLOTS) as server, ThreadPoolExecutor(CLIENTS) as clients:
        server.chat(chat_body(WARM_UP["prompt"], WARM_UP["schema"]))
        started = perf_counter()
        tokens = sum(count for _, _, count in clients.map(server.chat, bodies))
        return tokens / (perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--workload", default="emails+receipts+logs")
    parser.add_argument("--limit", type=int, help="use only this many rows")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    path, rows = pull(arguments.model), read_workload(arguments.workload, limit=arguments.limit)

    ways = {
        "model.map": lambda: through_map(path, rows),
        "HTTP": lambda: through_http(path, rows, stream=False),
        "HTTP, streamed": lambda: through_http(path, rows, stream=True),
    }
    rounds = [{name: run() for name, run in ways.items()} for _ in range(arguments.rounds)]
    rates = {name: median(measured[name] for measured in rounds) for name in ways}
    print(f"{path.stem}, {len(rows)} requests of {arguments.workload}, median of {arguments.rounds}")
    for name, rate in rates.items():
        print(f"{name:16} {rate:7.1f} tokens/s {rate / rates['model.map']:6.1%}")


if __name__ == "__main__":
    main()
