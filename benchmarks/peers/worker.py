"""One timed run, in a process that has seen none of its prompts: a job on stdin, a JSON line on stdout."""

import json
import resource
import sys
import time
from importlib import import_module

from benchmarks.peers.engines import ENGINES, Question, Settings


def run(engine, settings, warm_up, questions):
    module, name = engine.driver.split(".")
    with getattr(import_module(f"benchmarks.peers.{module}"), name)(engine, settings) as driver:
        driver.answer(warm_up)
        passes, start = driver.passes(), time.perf_counter()
        answers = driver.answer_all(questions)
        seconds = time.perf_counter() - start
        passes = driver.passes() - passes
    peak = resource.getrusage(resource.RUSAGE_CHILDREN if engine.needs_server else resource.RUSAGE_SELF)
    megabytes = peak.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"seconds": seconds, "passes": passes, "peak_megabytes": round(megabytes), "answers": answers}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    warm_up, *questions = (Question(*question) for question in job["questions"])
    print("\n" + json.dumps(run(ENGINES[job["engine"]], Settings(**job["settings"]), warm_up, questions)))
