"""What the two kinds of completion share: a call of several choices, and the frame of its answer."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from guided.engine import Model, Output, Request, Result, Stream
from guided.engine.request import Prompt
from guided.errors import RequestError
from guided.server.errors import ApiError, as_api_error
from guided.server.fields import Fields
from guided.server.grammars import take_grammar
from guided.server.options import Options
from guided.server.shapes import Shape

MAX_COMPLETIONS = 128
MAX_TOP_LOGPROBS = 20

Json = dict[str, Any]


class Call(ABC):
    """One checked HTTP request. It asks for `n` choices for each of its prompts."""

    id_prefix: ClassVar[str]
    whole_object: ClassVar[str]
    chunk_object: ClassVar[str]
    prompt_param: ClassVar[str]

    def __init__(self, body: Fields, model: Model) -> None:
        self._model = model
        self._frame = {
            "id": self.id_prefix + secrets.token_hex(12),
            "created": int(time.time()),
            "model": model.name,
        }
        body.take("model", str)  # there is one, and the answer names it
        self._take_streaming(body)
        self._n = body.count("n", 1, MAX_COMPLETIONS) or 1
        self._options = Options(body)
        self._prompts, tool_options = self._take_own(body)
        self.shape = Shape(take_grammar(body), tool_options, body.take("close", bool, default=False))
        body.finish()
        self.choices = self._n * len(self._prompts)
        if self.choices > MAX_COMPLETIONS:
            raise ApiError(
                f"{self.choices} choices are asked for, and the limit is {MAX_COMPLETIONS}", "prompt"
            )
        try:
            Request(self._prompts[0], **self._options.values)  # a bad option should not wait in the queue
        except RequestError as error:
            raise self.explain(error) from None

    @abstractmethod
    def _take_own(self, body: Fields) -> tuple[Sequence[Prompt], Json]:
        """Read this endpoint's own fields. Returns the prompts, and the options for tools."""

    @abstractmethod
    def _whole_choice(self, index: int, result: Result[Any]) -> Json: ...

    @abstractmethod
    def _partial_choice(self, index: int, output: Output | None) -> Json:
        """What a stream says of an output, or with None the nothing that goes with a finish reason."""

    def start(self, index: int) -> Stream[Any]:
        """Compile and tokenise one choice, which can be slow, and hand it to the model."""
        options = self._options.values
        if options.get("seed", -1) != -1:  # the choices would be all the same
            options = options | {"seed": (options["seed"] + index % self._n) % 2**64}
        return self.shape.start(self._model, self._prompts[index // self._n], options)

    def explain(self, error: BaseException) -> ApiError:
        prompt = dict.fromkeys(("prompt", "raw"), self.prompt_param)
        return as_api_error(error, self.shape.spellings | prompt | self._options.spellings)

    def whole(self, results: Sequence[Result[Any]]) -> Json:
        choices = [
            {"index": index, **self._whole_choice(index, result), **_ending(result)}
            for index, result in enumerate(results)
        ]
        return self._frame | {"object": self.whole_object, "choices": choices, "usage": self._usage(results)}

    def chunk(self, index: int, event: Output | Result[Any]) -> Json:
        """An output of one choice, or its end."""
        if isinstance(event, Output):
            choice = self._partial_choice(index, event) | {"finish_reason": None}
        else:
            choice = self._partial_choice(index, None) | _ending(event)
        chunk = self._frame | {"object": self.chunk_object, "choices": [{"index": index, **choice}]}
        return chunk | {"usage": None} if self.streams_usage else chunk

    def usage_chunk(self, results: Sequence[Result[Any]]) -> Json:
        return self._frame | {"object": self.chunk_object, "choices": [], "usage": self._usage(results)}

    def _take_streaming(self, body: Fields) -> None:
        self.streams: bool = body.take("stream", bool, default=False)
        given = body.inside("stream_options")
        self.streams_usage: bool = given.take("include_usage", bool, default=False)
        given.allow_only({"include_obfuscation": (False,), "continuous_usage_stats": (False,)})
        given.finish()

    def _usage(self, results: Sequence[Result[Any]]) -> Json:
        answers = [result.usage for result in results]
        prompts = answers[:: self._n]
        read, written = sum(u.prompt_tokens for u in prompts), sum(u.completion_tokens for u in answers)
        return {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": sum(u.cached_tokens for u in prompts)},
            "completion_tokens_details": {"reasoning_tokens": sum(u.reasoning_tokens for u in answers)},
        }


def _ending(result: Result[Any]) -> Json:
    """The protocol has few reasons, and clients parse whatever is not "length". Ours goes beside it."""
    match result.finish_reason:
        case "closed":
            reason = "tool_calls" if result.tool_calls else "stop"
            return {"finish_reason": reason, "stop_reason": "closed", "shortened": result.shortened}
        case "stop" | "length" | "tool_calls":
            return {"finish_reason": result.finish_reason}
    return {"finish_reason": "length", "stop_reason": result.finish_reason}
