import pytest

from guided import Vocabulary
from guided.trace import Candidate, Step, Trace

BYTES = Vocabulary.of_bytes()


@pytest.fixture(scope="session")
def trace_of():
    """A made-up run, a byte a token. `wanted` maps a token's index to what the model would rather say."""

    def build(grammar, text, finish_reason="stop", wanted=None, **details):
        steps = [
            Step(byte, bytes([byte]), "sampled", 0.75, (Candidate(byte, BYTES.name(byte), 0.75),), 2)
            for byte in text.encode()
        ]
        for index, (rather, probability) in (wanted or {}).items():
            steps[index] = steps[index]._replace(preferred=Candidate(0, rather, probability))
        return Trace.of_run(BYTES, grammar, steps, finish_reason, **details)

    return build


@pytest.fixture(scope="session")
def hostile_text():
    """Markup, escape codes and a change of direction, as a model might write them."""
    return "</span><script>document.title=`run`</script><img src=x onerror=alert(1)>\x1b[2J\x9b1m\r\u202e&lt;"


@pytest.fixture(scope="session")
def hostile_trace(hostile_text):
    """That text in every place where a trace holds text."""
    words = [b'{"', b'<b>\\u001b": "', hostile_text.encode(), b"\xe6", b"\x99\xb4", b'"}']
    vocabulary = Vocabulary.from_tokens([*words, hostile_text.encode() + b"!"], eos=6)
    top = (Candidate(1, hostile_text, 0.625), Candidate(3, "runner-up", 0.125))
    steps = [Step(token, word, "forced") for token, word in enumerate(words)]
    steps[2] = Step(2, words[2], "sampled", 0.25, top, 5, Candidate(6, "!" + hostile_text, 0.5))
    steps[3] = Step(3, words[3], "drafted", 0.75, (), 5)
    steps.append(Step(6, b"", "sampled"))
    details = dict.fromkeys(["prompt", "model", "error"], hostile_text)
    trace = Trace.of_run(vocabulary, None, steps, hostile_text, **details)
    grammar = {"kind": "json_schema", "source": "{}"}
    return Trace(**{**vars(trace), "grammar": grammar, "usage": {"forward_passes": hostile_text}})
