"""`/v1/completions`."""

from collections.abc import Sequence
from typing import Any

from guided.engine import Infill, Model, Output, Result, Step
from guided.engine.request import Prompt
from guided.server.calls import MAX_TOP_LOGPROBS, Call, Json
from guided.server.fields import Fields
from guided.server.logprobs import characters_begun, text_logprobs


class TextCall(Call):
    id_prefix = "cmpl-"
    whole_object = chunk_object = "text_completion"
    prompt_param = "prompt"

    def __init__(self, body: Fields, model: Model) -> None:
        super().__init__(body, model)
        self._offsets: dict[int, int] = {}
        """For each choice that has begun, the characters so far, those of its prompt included."""

    def _take_own(self, body: Fields) -> tuple[Sequence[Prompt], Json]:
        prompt = body.need("prompt", str, list)
        self._texts: list[str] = [prompt] if isinstance(prompt, str) else prompt
        if not self._texts or not all(isinstance(text, str) for text in self._texts):
            raise body.refusal("prompt", "must be a string or a list of strings; token ids are not supported")
        self._top = body.count("logprobs", 0, MAX_TOP_LOGPROBS)
        self._options.set("top_probabilities", self._top or 0, "logprobs")
        self._echoes = body.take("echo", bool, default=False)
        if self._echoes and self._top is not None:
            raise body.refusal("echo", "cannot go with logprobs: prompts are not scored", "unsupported_value")
        if suffix := body.take("suffix", str):
            if self._model.vocabulary.infill is None:
                problem = "needs a model with fill-in-the-middle tokens, and this one has none"
                raise body.refusal("suffix", problem, "unsupported_parameter")
            return [Infill(text, suffix) for text in self._texts], {}
        self._options.set("raw", True, "prompt")
        return self._texts, {}

    def _whole_choice(self, index: int, result: Result[Any]) -> Json:
        return self._choice(index, result.text, result.steps)

    def _partial_choice(self, index: int, output: Output | None) -> Json:
        return self._choice(index, output.text, output.steps) if output else {"text": "", "logprobs": None}

    def _choice(self, index: int, text: str, steps: Sequence[Step]) -> Json:
        if index not in self._offsets:
            prompt = self._texts[index // self._n]
            self._offsets[index] = len(prompt)
            text = prompt + text if self._echoes else text
        if self._top is None:
            return {"text": text, "logprobs": None}
        logprobs = text_logprobs(steps, self._offsets[index], self._model.vocabulary)
        self._offsets[index] += sum(map(characters_begun, steps))
        return {"text": text, "logprobs": logprobs}
