"""What the benchmark asks of an engine."""

import time
from contextlib import ExitStack

from benchmarks.peers.engines import Answer


class Driver(ExitStack):
    """Loads the model when it is made, and frees it at the end of its `with` block."""

    def answer(self, question):
        raise NotImplementedError

    def passes(self):
        """How many forward passes the model has made so far."""
        raise NotImplementedError

    def answer_all(self, questions):
        return [self.try_answer(question) for question in questions]

    def try_answer(self, question):
        try:
            return self.answer(question)
        except Exception as error:  # a refused schema costs one document, not the run
            return Answer(error=repr(error)[:300])


class InProcessDriver(Driver):
    """Counts passes at the calls into llama.cpp, the same way for every library."""

    def __init__(self):
        import llama_cpp

        super().__init__()
        self.pass_ends = []
        for module in (llama_cpp, llama_cpp.llama_cpp):
            for name in ("llama_decode", "llama_process"):
                setattr(module, name, self._recorded(getattr(module, name)))

    def passes(self):
        return len(self.pass_ends)

    def _recorded(self, function):
        def call(*arguments):
            status = function(*arguments)
            self.pass_ends.append(time.perf_counter())
            return status

        return call
