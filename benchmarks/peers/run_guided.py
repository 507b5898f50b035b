"""guided, with its default options."""

import time

import guided
from benchmarks.peers.driver import InProcessDriver
from benchmarks.peers.engines import CONTEXT, MAX_TOKENS, Answer


class Guided(InProcessDriver):
    def __init__(self, engine, settings):
        super().__init__()
        self._engine = engine
        self._model = self.enter_context(
            guided.load(settings.model, threads=settings.threads, slots=8, context=CONTEXT)
        )

    def answer(self, question):
        start = time.perf_counter()
        with self._model.stream(self._request(question)) as stream:
            for output in stream:
                if any(step.origin != "forced" for step in output.steps):
                    break
            first_token = time.perf_counter() - start
            return Answer(stream.result().text, first_token)

    def answer_all(self, questions):
        if self._engine.slots == 1:
            return super().answer_all(questions)
        return [
            Answer(error=repr(result)) if isinstance(result, Exception) else Answer(result.text)
            for result in self._model.map(map(self._request, questions), return_errors=True)
        ]

    def _request(self, question):
        drafts = self._engine.drafts
        return guided.Request(question.prompt, question.schema, max_tokens=MAX_TOKENS, drafts=drafts)
