"""Rows a second through `guided batch`, as a share of `model.map`'s.

python -m benchmarks.batch_throughput [--model MODEL] [--workload extraction] [--rounds 3]

Each is timed as a whole process, from its start to its exit, on the same requests.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.peers.workloads import read_workload
from guided.models import pull

MAX_TOKENS = 256
BATCH = "from guided.cli import main; main()"
MAP = """
import json, sys, guided
with guided.load(sys.argv[1]) as model:
    for result in model.map(guided.Request(**row) for row in map(json.loads, open(sys.argv[2]))):
        print(json.dumps(result.text))
"""


def timed(program, *arguments):
    started = perf_counter()
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:  # 1 is a row that was cut off, as it is in `map`
        sys.exit(done.stderr)
    return perf_counter() - started


def write_rows(path, rows, schema_key):
    requests = (
        {"prompt": row["prompt"], schema_key: row["schema"], "max_tokens": MAX_TOKENS} for row in rows
    )
    path.write_text("".join(json.dumps(request) + "\n" for request in requests))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--workload", default="emails+receipts+logs")
    parser.add_argument("--limit", type=int, help="use only this many rows")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    model, rows = pull(arguments.model), read_workload(arguments.workload, limit=arguments.limit)

    with tempfile.TemporaryDirectory() as folder:
        requests = write_rows(Path(folder, "requests.jsonl"), rows, "grammar")
        source, target = write_rows(Path(folder, "in.jsonl"), rows, "schema"), Path(folder, "out.jsonl")
        ways = {
            "model.map": (MAP, model, requests),
            "guided batch": (BATCH, "batch", source, target, "--model", model, "--overwrite"),
        }
        timed(MAP, model, write_rows(Path(folder, "warm.jsonl"), rows[:1], "grammar"))  # fills the page cache
        rounds = [{name: timed(*way) for name, way in ways.items()} for _ in range(arguments.rounds)]
        answered = sum("value" in json.loads(line) for line in target.read_bytes().splitlines())
    rates = {name: len(rows) / median(seconds[name] for seconds in rounds) for name in ways}
    print(f"{model.stem}, {len(rows)} rows of {arguments.workload}, median of {arguments.rounds}")
    for name, rate in rates.items():
        each = ", ".join(f"{seconds[name]:.1f}" for seconds in rounds)
        print(f"{name:14} {rate:6.2f} rows/s {rate / rates['model.map']:6.1%}  ({each} s)")
    print(f"{answered} rows of the batch have a value")


if __name__ == "__main__":
    main()
