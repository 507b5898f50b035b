"""How much of the masks' time is hidden behind the forward pass, with a stand-in that sleeps 5 ms a pass.

python -m benchmarks.mask_overlap VOCABULARY.gguf

On a vocabulary of about 150,000 tokens a mask takes about 1 ms.
"""

import sys
from dataclasses import replace
from statistics import median
from time import perf_counter

from guided import Grammar, Model, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend, noise

# Nearly every token is allowed, yet llguidance's shortcut for plain strings does not apply.
SLOW_GRAMMAR = Grammar.regex(r"([^q]|q[^u]){1000}")
REQUEST = Request(
    "Once", SLOW_GRAMMAR, raw=True, max_tokens=200, temperature=1.0, top_k=40, seed=0, drafts=False
)


def report_overlap(backend, repeats=7):
    """Times a run with no grammar, with each mask after its pass, and with each mask beside its pass."""
    runs = {
        "no grammar": (replace(REQUEST, grammar=None), False),
        "mask after the pass": (REQUEST, False),
        "mask beside the pass": (REQUEST, True),
    }
    times = {name: [] for name in runs}
    with Model(backend) as model:
        for _ in range(repeats):
            for name, (request, backend.has_idle_core) in runs.items():
                started = perf_counter()
                passes = model.generate(request).usage.forward_passes
                times[name].append((perf_counter() - started) / passes)
    free, after, beside = medians = [median(measured) for measured in times.values()]
    for name, seconds in zip(runs, medians, strict=True):
        print(f"{name}: {1e3 * seconds:.2f} ms a token")
    print(f"hidden: {(after - beside) / (after - free):.0%} of {1e3 * (after - free):.2f} ms")


if __name__ == "__main__":
    vocabulary = Vocabulary.from_gguf(sys.argv[1])
    row = noise(vocabulary)([])
    report_overlap(ScriptedBackend(vocabulary, lambda _: row, pass_seconds=0.005))
