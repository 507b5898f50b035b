"""Models that want to say a given text, for the tests of what users see."""

import threading
from functools import cache

import numpy as np

from guided import Model, Vocabulary
from guided.backends.scripted import ScriptedBackend

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{{ '<|im_start|>assistant\n' }}"
)
BYTES = [bytes([byte]) for byte in range(256)]


def vocabulary_with(*pieces, markers=(), special=()):
    """Every byte, ChatML's tokens, and these."""
    names = [name.encode() for name in ("<|im_end|>", "<|im_start|>", *special)]
    tokens = [*BYTES, *names, *(text.encode() for text in (*markers, *pieces))]
    first_marker = 256 + len(names)
    return Vocabulary(
        tokens,
        eos=256,
        special=range(256, first_marker),
        markers=range(first_marker, first_marker + len(markers)),
    )


@cache
def corpus_vocabulary(corpora, name):
    return Vocabulary.from_gguf(corpora / "vocabularies" / f"ggml-vocab-{name}.gguf")


@cache
def _ids(vocabulary):
    return {spelling: token for token, spelling in enumerate(vocabulary.spellings)}


class Reciter(ScriptedBackend):
    """Wants to say `lines` after the prompt, in the longest tokens, and then to end.

    Once it has been forced off its text it wants to end, and otherwise has no preference.
    """

    def __init__(self, vocabulary, lines="", **options):
        super().__init__(vocabulary, self._logits, **options)
        self.lines = lines
        self.prompt = []
        self.gate = threading.Event()
        self.gate.set()

    @property
    def prompt_text(self):
        return self._spelled(self.prompt).decode()

    def forward(self, feeds):
        self.gate.wait()
        return super().forward(feeds)

    def _spelled(self, tokens):
        return b"".join(self.vocabulary.spellings[token] for token in tokens)

    def _logits(self, tokens):
        said, lines, ids = (
            self._spelled(tokens[len(self.prompt) :]),
            self.lines.encode(),
            _ids(self.vocabulary),
        )
        left = lines[len(said) :] if lines.startswith(said) else b""
        logits = np.zeros(len(self.vocabulary), np.float32)
        logits[self.vocabulary.eos] = 10
        for length in range(1, min(len(left), 32) + 1):
            if left[:length] in ids:
                logits[ids[left[:length]]] = 20 + 5 * length
        return logits


class Speaker(Model):
    """A model for one request at a time. `backend.prompt_text` is what it was last asked."""

    def __init__(self, lines, vocabulary=None, template=CHATML, **options):
        self.backend = Reciter(vocabulary or vocabulary_with(), lines, **options)
        super().__init__(self.backend, chat_template=template)

    def _submit(self, job):
        self.backend.prompt = job.tokens[: job.usage.prompt_tokens]
        return super()._submit(job)
