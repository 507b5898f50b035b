"""Time guided and its peers on the same model, prompts and threads, all greedy.

Each run is a fresh process. Loading and one warm-up on an unrelated prompt are not timed; compiling the
grammars and reading the prompts are. Each run is appended to OUTPUT as it ends, and
`python -m benchmarks.peers.report OUTPUT` makes the table and the chart.
"""

import argparse
import dataclasses
import itertools
import json
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.peers import install
from benchmarks.peers.engines import ENGINES, Answer, Question, Settings
from benchmarks.peers.report import read_runs, table
from benchmarks.peers.workloads import DEFAULT_WORKLOADS, WARM_UP, read_workload, score
from guided import Vocabulary
from guided.backends.cores import usable_cores
from guided.models import DEFAULT_MODEL, WEIGHT_TYPES, ChatTemplate, pull

ROOT = Path(__file__).parent.parent.parent


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("output", type=Path, metavar="OUTPUT", help="a JSON Lines file")
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES), metavar="NAME", help="%(choices)s")
    add("--model", default=DEFAULT_MODEL, help="a Hugging Face repo (default: %(default)s)")
    add("--weights", nargs="+", choices=WEIGHT_TYPES, default=["bf16", "q8_0", "q4_0"])
    add("--workloads", nargs="+", default=DEFAULT_WORKLOADS, help="a+b pools two (default: %(default)s)")
    add("--split", choices=["tuning", "held-out", "all"], default="held-out", help="default: %(default)s")
    add("--rows", type=int, help="only the first rows of each workload")
    add("--repeats", type=int, default=3, help="default: %(default)s")
    add("--threads", type=int, default=usable_cores())
    add("--peers", type=Path, help="a virtual environment with the peers (default: make one)")
    add("--llama-server", type=Path, help="its executable (default: build it)")
    add("--server-arguments", type=shlex.split, default=[], help="more for llama-server, reported apart")
    add("--no-flash-attention", action="store_true", help="for the peers, reported apart")
    arguments = parser.parse_args()
    try:
        arguments.workloads = {
            name: read_workload(name, arguments.split, arguments.rows) for name in arguments.workloads
        }
    except OSError as error:
        parser.error(str(error))
    return arguments


def main():
    arguments = parse_arguments()
    if any(ENGINES[name].needs_environment for name in arguments.engines):
        arguments.peers = (arguments.peers or install.peers_environment()).absolute()
    if any(ENGINES[name].needs_server for name in arguments.engines):
        arguments.llama_server = (arguments.llama_server or install.llama_server()).absolute()
    models = {weights: pull(arguments.model, weights) for weights in arguments.weights}
    template = ChatTemplate(Vocabulary.from_gguf(models[arguments.weights[0]]))

    failures = 0
    for repeat, weights, workload in itertools.product(range(arguments.repeats), models, arguments.workloads):
        settings = Settings(
            str(models[weights]),
            weights,
            arguments.threads,
            not arguments.no_flash_attention,
            str(arguments.llama_server),
            arguments.server_arguments,
        )
        # Engines take turns, forwards and then backwards, so that a drifting machine favours none.
        for name in arguments.engines[:: -1 if repeat % 2 else 1]:
            failures += not record_run(arguments, name, settings, workload, template)
    if arguments.output.exists():
        print(table(read_runs(arguments.output)))
    sys.exit(f"{failures} runs failed" if failures else 0)


def record_run(arguments, name, settings, workload, template):
    engine, rows = ENGINES[name], arguments.workloads[workload]
    python = arguments.peers / "bin" / "python" if engine.needs_environment else sys.executable
    questions = [as_question(row, template) for row in [WARM_UP, *rows]]
    job = {"engine": name, "settings": dataclasses.asdict(settings), "questions": questions}
    command = [python, "-m", "benchmarks.peers.worker"]
    worker = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, cwd=ROOT)
    title = f"{settings.weights} {workload} {name}"
    if worker.returncode:
        print(f"{title} failed with code {worker.returncode}:\n{worker.stderr[-2000:]}", file=sys.stderr)
        return False
    measured = json.loads(worker.stdout.splitlines()[-1])
    answers = [Answer(*answer) for answer in measured.pop("answers")]
    run = {
        "engine": name,
        "variant": variant(engine, settings),
        "model": arguments.model,
        "weights": settings.weights,
        "threads": settings.threads,
        "workload": workload,
        "split": arguments.split if "split" in rows[0] else "all",
        **measured,
        **totals(rows, answers, template.vocabulary),
    }
    with arguments.output.open("a", encoding="utf-8") as output:
        output.write(json.dumps(run) + "\n")
    print(f"{title}: {run['seconds']:.2f} s, {run['valid']} of {run['rows']} valid", file=sys.stderr)
    return True


def as_question(row, template):
    messages = [{"role": "user", "content": row["prompt"]}]
    return Question(row["prompt"], template.render(messages), template.encode(messages), row["schema"])


def variant(engine, settings):
    """How a peer's settings differ from the usual ones."""
    words = [] if settings.flash_attention or engine.is_ours else ["--flash-attn", "off"]
    return shlex.join(words + (settings.server_arguments if engine.needs_server else []))


def totals(rows, answers, vocabulary):
    scores = [score(row, answer.text) for row, answer in zip(rows, answers, strict=True)]
    valid, right, fields = map(sum, zip(*scores, strict=True))
    first_tokens = [answer.first_token for answer in answers if answer.first_token is not None]
    return {
        "rows": len(rows),
        "valid": valid,
        "fields_right": right,
        "fields": fields,
        "tokens": sum(len(vocabulary.encode(answer.text)) for answer in answers),
        "first_token_seconds": statistics.median(first_tokens) if first_tokens else None,
        "errors": {
            row["id"]: answer.error for row, answer in zip(rows, answers, strict=True) if answer.error
        },
        "texts": [answer.text for answer in answers],
    }


if __name__ == "__main__":
    main()
