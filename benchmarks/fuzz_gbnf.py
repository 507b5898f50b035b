"""Fuzz the GBNF parser with atheris: any text is refused with a GrammarError, or gives a first mask.

python -m benchmarks.fuzz_gbnf -max_total_time=300 -max_len=400 NEW_FOLDER CORPORA/llama.cpp/grammars
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["guided.grammar.gbnf", "guided.grammar.lark_outline"]):
    from guided import Constraint, Grammar, GrammarError, Vocabulary


def check(data):
    text = data.decode(errors="replace")
    with contextlib.suppress(GrammarError):
        Grammar.lark(text)
    try:
        grammar = Grammar.gbnf(text)
    except GrammarError:
        return
    Grammar.lark(grammar.compiled)
    if "<" not in grammar.source:  # a token may be unknown to the vocabulary
        assert Constraint(Vocabulary.of_bytes(), grammar, fast_forward=False).compute_mask().count


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
