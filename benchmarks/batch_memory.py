"""Peak memory of a batch of 100,000 rows, as a share of that of 10,000, on the scripted backend.

python -m benchmarks.batch_memory [--rows 100000]

Each size runs in a new process. It stops half way and resumes, so that reading the output is measured too.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import perf_counter

from guided import Model
from guided.backends.scripted import ScriptedBackend
from guided.jobs import Task, run_batch

SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


def measure(rows):
    def stop_half_way(progress):
        if progress.done == rows // 2:
            raise KeyboardInterrupt

    task = Task(SCHEMA, layout="compact", raw=True)
    with tempfile.TemporaryDirectory() as folder, Model(ScriptedBackend()) as model:
        source, target = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        with source.open("w") as file:
            file.writelines(
                json.dumps({"id": f"r{n}", "prompt": f"Is {n} even?"}) + "\n" for n in range(rows)
            )
        started = perf_counter()
        with suppress(KeyboardInterrupt):
            run_batch(source, target, task, model, on_progress=stop_half_way)
        progress = run_batch(source, target, task, model)
    assert (progress.done, progress.resumed, progress.failed) == (rows, rows // 2, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak, perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    most = parser.parse_args().rows
    peaks = []
    for rows in (most // 10, most):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            peak, seconds = process.submit(measure, rows).result()
        peaks.append(peak)
        print(f"{rows:7,} rows {peak / 1e6:6.1f} MB {peak / peaks[0]:6.1%} {seconds:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
