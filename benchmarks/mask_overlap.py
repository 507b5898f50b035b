"""How much of the masks' time is hidden behind the forward pass, with a stand-in that sleeps 5 ms a pass.

python -m benchmarks.mask_overlap VOCABULARY.gguf

On a vocabulary of about 150,000 tokens a mask takes about 1 ms.
"""

import sys
from statistics import median
from time import perf_counter

from guided import Constraint, Grammar, Model, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend, noise

# Nearly every token is allowed, yet llguidance's shortcut for plain strings does not apply.
SLOW_GRAMMAR = Grammar.regex(r"([^q]|q[^u]){100000}")
REQUEST = Request(
    "Once", SLOW_GRAMMAR, raw=True, max_tokens=200, temperature=1.0, top_k=40, seed=0, drafts=False
)


def mask_seconds(vocabulary, tokens):
    constraint, total = Constraint(vocabulary, SLOW_GRAMMAR, fast_forward=False), 0.0
    for token in tokens:
        started = perf_counter()
        constraint.compute_mask()
        total += perf_counter() - started
        constraint.commit(token)
    return total


def report_overlap(backend, repeats=7):
    """Times the same run with masks beside the pass, and after it."""
    times = {True: [], False: []}
    with Model(backend) as model:
        tokens = [step.token for step in model.generate(REQUEST).steps]
        for _ in range(repeats):
            for overlaps, measured in times.items():
                backend.has_idle_core = overlaps
                started = perf_counter()
                model.generate(REQUEST)
                measured.append(perf_counter() - started)
    masks = median(mask_seconds(backend.vocabulary, tokens) for _ in range(repeats))
    beside, after = median(times[True]), median(times[False])
    for name, seconds in (("mask alone", masks), ("mask after the pass", after), ("mask beside it", beside)):
        print(f"{name}: {1e3 * seconds / len(tokens):.2f} ms a token")
    print(f"hidden: {(after - beside) / masks:.0%} of the masks' time")


if __name__ == "__main__":
    vocabulary = Vocabulary.from_gguf(sys.argv[1])
    row = noise(vocabulary)([])
    report_overlap(ScriptedBackend(vocabulary, lambda _: row, pass_seconds=0.005))
