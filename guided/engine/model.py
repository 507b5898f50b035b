"""`Model`: the calls that users make."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from time import perf_counter
from typing import Any, Literal, NamedTuple, Self, overload

from typing_extensions import TypeForm

from guided.backends.protocol import Backend
from guided.engine.drafts import Drafting
from guided.engine.job import Job
from guided.engine.loop import Loop
from guided.engine.preparing import prepare
from guided.engine.prompts import Prompter
from guided.engine.request import Prompt, Request
from guided.engine.result import Result
from guided.engine.scoring import Scoring
from guided.engine.stream import Stream
from guided.engine.window import in_order
from guided.errors import GuidedError, ModelError, PromptTooLongError, RequestError
from guided.grammar import Grammar
from guided.models import ChatTemplate, pull

MAX_SLOTS = 128


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    weight_type: str | None = None,
    threads: int | None = None,
    slots: int = 8,
    context: int | None = None,
    gpu_layers: int | None = None,
) -> Model:
    """Open a GGUF file or a Hugging Face repo (`owner/name`, `owner/name:Q4_K_M`), or the default model.

    `slots` requests run at once and share `context` tokens of KV memory. By default it uses every core that
    the process may, and puts all layers on the GPU if llama.cpp was built for one.
    """
    for name, value, low, high in (
        ("threads", threads, 1, 512),
        ("slots", slots, 1, MAX_SLOTS),
        ("context", context, max(16, slots if isinstance(slots, int) else 0), 2**24),
        ("gpu_layers", gpu_layers, 0, 2**16),
    ):
        if (value is not None or name == "slots") and not (isinstance(value, int) and low <= value <= high):
            raise ModelError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    path = pull(model, weight_type)
    from guided.backends.llama import LlamaBackend  # llama.cpp loads only when a model does

    backend = LlamaBackend(path, slots=slots, threads=threads, context=context, gpu_layers=gpu_layers)
    return Model(backend, name=path.stem)


class _Refused(NamedTuple):
    """A request of a `map` that could not start."""

    ended: Future[None]

    def result(self) -> None:
        self.ended.result()


class Model:
    """A loaded model. Any number of threads may call it, and their requests share forward passes."""

    def __init__(
        self,
        backend: Backend,
        *,
        name: str = "model",
        chat_template: str | None = None,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self.name = name
        self.vocabulary = backend.vocabulary
        self.slots = backend.slots
        self.context = backend.context
        self.template = ChatTemplate(backend.vocabulary, chat_template)
        self._prompter = Prompter(self.template, self.context)
        self.drafting = Drafting(backend.vocabulary) if backend.can_rewind else None
        self._loop = Loop(backend, clock)
        weakref.finalize(self, self._loop.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the model. Unfinished requests fail; the vocabulary stays usable."""
        self._loop.close()

    @property
    def running(self) -> int:
        """How many slots are in use."""
        return self._loop.running

    @property
    def waiting(self) -> int:
        """How many requests wait for a slot."""
        return self._loop.waiting

    @overload
    def generate[T](self, prompt: Request[T], /) -> Result[T]: ...
    @overload
    def generate(self, prompt: Prompt, grammar: None = None, **options: Any) -> Result[str]: ...
    @overload
    def generate[T](self, prompt: Prompt, grammar: Grammar[T], **options: Any) -> Result[T]: ...
    @overload
    def generate[T](self, prompt: Prompt, grammar: TypeForm[T], **options: Any) -> Result[T]: ...
    @overload
    def generate(self, prompt: Prompt, grammar: object, **options: Any) -> Result[Any]: ...
    def generate(self, prompt: Any, grammar: Any = None, **options: Any) -> Result[Any]:
        """Answer one prompt. It takes the arguments of `Request`, or a `Request`."""
        with self.stream(prompt, grammar, **options) as stream:
            return stream.result()

    @overload
    def stream[T](self, prompt: Request[T], /) -> Stream[T]: ...
    @overload
    def stream(self, prompt: Prompt, grammar: None = None, **options: Any) -> Stream[str]: ...
    @overload
    def stream[T](self, prompt: Prompt, grammar: Grammar[T], **options: Any) -> Stream[T]: ...
    @overload
    def stream[T](self, prompt: Prompt, grammar: TypeForm[T], **options: Any) -> Stream[T]: ...
    @overload
    def stream(self, prompt: Prompt, grammar: object, **options: Any) -> Stream[Any]: ...
    def stream(self, prompt: Any, grammar: Any = None, **options: Any) -> Stream[Any]:
        """Start answering, and return at once. A bad request raises here."""
        if not isinstance(prompt, Request):
            return self._start(Request(prompt, grammar, **options))
        if grammar is not None or options:
            raise RequestError("a Request holds its own grammar and options; pass nothing beside it")
        return self._start(prompt)

    @overload
    def map[T](
        self, requests: Iterable[Request[T]], *, return_errors: Literal[False] = False
    ) -> Iterator[Result[T]]: ...
    @overload
    def map[T](
        self, requests: Iterable[Request[T]], *, return_errors: bool
    ) -> Iterator[Result[T] | GuidedError]: ...
    def map[T](self, requests: Iterable[Request[T]], *, return_errors: bool = False) -> Iterator[Any]:
        """Answer many requests at once, in order, reading them as slots come free.

        A request that fails raises in its turn, or with `return_errors` gives its error in place of a result.
        """
        # Closing drops the streams that are under way, and so cancels them, even while an error is kept.
        with closing(in_order(map(self._try_start, requests), self.slots)) as ended:
            for started in ended:
                try:
                    outcome: Any = started.result()
                except GuidedError as error:
                    if not return_errors:
                        raise
                    outcome = error
                yield outcome

    def distribution(
        self, prompt: Prompt, choices: object, *, system: str | None = None, raw: bool = False
    ) -> dict[Any, float]:
        """The probability of each option of a list, a choice or a top-level enum, likeliest first."""
        is_list = isinstance(choices, list | tuple | set)
        grammar = Grammar.choice(choices) if is_list else Grammar.of(choices)  # type: ignore[arg-type]
        if grammar.choices is None:
            raise RequestError("a distribution needs a choice, or a schema that is an enum", "grammar")
        tokens = self._prompter.encode(Request(prompt, system=system, raw=raw, reasoning_budget=0)).tokens
        answers = [self.vocabulary.encode(text) for text in grammar.choices]
        if (longest := len(tokens) + max(map(len, answers))) > self.context:
            raise PromptTooLongError(
                f"the prompt and the longest option have {longest} tokens, "
                f"but the context holds {self.context}",
                "prompt",
            )
        scoring = Scoring(self.vocabulary, tokens, answers)
        for job in in_order((self._submit(job) for job in scoring.jobs()), self.slots):
            job.ended.result()
        chances = zip(_keys_of(grammar.choices, grammar), scoring.probabilities(), strict=True)
        return dict(sorted(chances, key=lambda pair: -pair[1]))

    def _start[T](self, request: Request[T]) -> Stream[T]:
        prepared = prepare(request, self._prompter, self.drafting)
        stream = Stream(prepared, self, self.name)
        self._submit(prepared.generation)
        return stream

    def _try_start[T](self, request: Request[T]) -> Stream[T] | _Refused:
        try:
            if not isinstance(request, Request):
                raise RequestError(f"map takes Request objects, not {type(request).__name__}")
            return self._start(request)
        except GuidedError as error:
            refused = _Refused(Future())
            refused.ended.set_exception(error)
            return refused

    def _submit(self, job: Job) -> Job:
        self._loop.submit(job)
        return job


def _keys_of(texts: Sequence[str], grammar: Grammar[Any]) -> Sequence[Any]:
    """The options' values; their JSON texts if a dict cannot hold those apart, as with [] or true and 1."""
    values = [grammar.parse(text) for text in texts]
    with suppress(TypeError):
        if len(set(values)) == len(values):
            return values
    return texts
