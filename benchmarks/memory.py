"""Whether 10,000 requests with 1,000 different schemas leave one model's memory flat after warm-up.

python -m benchmarks.memory [--model MODEL] [--requests N]

Without --model the scripted backend answers, so that nothing but our own memory is measured. The first fifth
of the requests is the warm-up. It prints the resident set, and the blocks that Python holds: a leak shows in
those at once, while the resident set also drifts with the allocator's fragmentation.
"""

import argparse
import gc
import sys
from itertools import islice

import psutil

import guided
from benchmarks.http_server import PLAIN_TEMPLATE
from guided.backends.scripted import ScriptedBackend

SCHEMAS = 1000
ROUNDS = 10


def schema_for(number):
    """Each has its own keys, pattern and range, so that no cache of any part is shared."""
    properties = {
        f"code{number}": {"type": "string", "pattern": f"^{number}-[a-z]{{2}}$"},
        "count": {"type": "integer", "minimum": number, "maximum": 2 * number + 9},
        "tags": {"type": "array", "items": {"enum": [f"t{number}", 1, 2]}, "uniqueItems": True},
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def request_for(number):
    """Most finish; of every ten, one is a tool call, one is closed, and one is cut off."""
    schema, prompt = schema_for(number % SCHEMAS), f"Record {number}"
    options = {"layout": "compact", "temperature": number % 2, "seed": number, "max_tokens": 80}
    match (number + number // SCHEMAS) % 10:
        case 0:
            tools = [{"name": "save", "parameters": schema}]
            return guided.Request(prompt, tools=tools, tool_choice="save", **options | {"max_tokens": 120})
        case 1:
            options |= {"close": True, "max_tokens": 48}
        case 2:
            options |= {"max_tokens": 5}
    return guided.Request(prompt, schema, **options)


def resident_megabytes():
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def measure(model, count):
    results, sizes = model.map(map(request_for, range(count))), []
    for done in range(count // ROUNDS, count + 1, count // ROUNDS):
        finished = sum(result.finish_reason != "length" for result in islice(results, count // ROUNDS))
        with model.stream(request_for(done)) as dropped:
            next(dropped)
        sizes.append(resident_megabytes())
        print(
            f"{done:6} requests: {sizes[-1]:7.1f} MB, {sys.getallocatedblocks():,} blocks, {finished} valid"
        )
    return sizes[ROUNDS // 5 - 1], sizes[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--requests", type=int, default=10_000)
    given = parser.parse_args()
    model = (
        guided.load(given.model)
        if given.model
        else guided.Model(ScriptedBackend(), chat_template=PLAIN_TEMPLATE)
    )
    with model:
        warm, last = measure(model, given.requests)
    print(f"after warm-up: {last - warm:+.1f} MB ({last / warm - 1:+.1%})")


if __name__ == "__main__":
    main()
