"""From a request's prompt to tokens."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from guided.constraint import Vocabulary
from guided.engine.request import Infill, Request, Tokens
from guided.engine.tools import CallFormat, Tool, call_format, checked_tools
from guided.engine.turn import ReasoningTags, reasoning_tags, spell
from guided.errors import PromptTooLongError, RequestError
from guided.models import ChatTemplate, encode_raw
from guided.models.messages import normalize_messages


class Encoded(NamedTuple):
    tokens: list[int]
    tags: ReasoningTags | None = None
    """Set if the model may reason before it answers."""
    form: CallFormat | None = None
    """Set if the request has tools."""


class Prompter:
    """Encodes the prompts of one model."""

    def __init__(self, template: ChatTemplate, context: int) -> None:
        self.vocabulary = template.vocabulary
        self.context = context
        self._template = template
        self._tags = reasoning_tags(template.source or "")

    def encode(self, request: Request[Any]) -> Encoded:
        """The tokens leave room in the context for at least one more."""
        encoded = self._settle_reasoning(self._encode(request), request.reasoning_budget)
        if not encoded.tokens:
            raise RequestError("the chat template turns these messages into an empty prompt", "prompt")
        if len(encoded.tokens) >= self.context:
            raise self._too_long(str(len(encoded.tokens)))
        return encoded

    @cached_property
    def _form(self) -> CallFormat:
        return call_format(self._template)

    def _encode(self, request: Request[Any]) -> Encoded:
        prompt, vocabulary = request.prompt, self.vocabulary
        if isinstance(prompt, Tokens):
            if (token := max(prompt)) >= len(vocabulary):
                raise RequestError(f"token {token} is outside the vocabulary of {len(vocabulary)}", "prompt")
            return Encoded(list(prompt))
        if isinstance(prompt, Infill):
            self._refuse_hopeless(prompt)
            return Encoded(_encode_infill(prompt, vocabulary))
        if isinstance(prompt, str) and request.raw:
            self._refuse_hopeless([prompt])
            start = vocabulary.eos if vocabulary.bos is None else vocabulary.bos
            tags = None if request.reasoning_budget is None else reasoning_tags(prompt) or self._tags
            return Encoded(encode_raw(vocabulary, prompt) or [start], tags)
        return self._encode_chat(request)

    def _encode_chat(self, request: Request[Any]) -> Encoded:
        prompt = request.prompt
        messages = normalize_messages(
            [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        )
        if request.system is not None:
            messages.insert(0, {"role": "system", "content": request.system})
        self._refuse_hopeless([message["content"] for message in messages if message["role"] == "user"])
        tools: Sequence[Tool] = () if request.tool_choice == "none" else checked_tools(request.tools)
        messages, variables = self._form.conversation(messages, tools, request.tool_choice != "auto")
        # Reasoning whose tags we do not know could not be kept apart from the answer.
        thinks = self._tags is not None and request.reasoning_budget != 0
        tokens = self._template.encode(messages, enable_thinking=thinks, **variables)
        return Encoded(tokens, self._tags, self._form if request.tools else None)

    def _settle_reasoning(self, encoded: Encoded, budget: int | None) -> Encoded:
        """Some templates close the reasoning themselves, and some open it whatever they are told."""
        tokens, tags, form = encoded
        if tags and budget == 0 and tags.are_open(self.vocabulary, tokens):
            return Encoded(tokens + spell(self.vocabulary, tags.cut), None, form)
        return Encoded(tokens, None, form) if tags and tags.are_closed(self.vocabulary, tokens) else encoded

    def _refuse_hopeless(self, texts: Sequence[str]) -> None:
        """Spare the seconds that it takes to tokenise megabytes."""
        fewest = sum(map(len, texts)) // self.vocabulary.longest_token
        if fewest > 2 * self.context:
            raise self._too_long(f"at least {fewest}")

    def _too_long(self, count: str) -> PromptTooLongError:
        return PromptTooLongError(
            f"the prompt has {count} tokens, but the context holds {self.context}, the answer included; "
            "shorten the prompt or load the model with a larger context",
            "prompt",
        )


def _encode_infill(gap: Infill, vocabulary: Vocabulary) -> list[int]:
    marks = vocabulary.infill
    if marks is None:
        raise RequestError("this model has no fill-in-the-middle tokens, so it cannot infill", "prompt")
    start = [vocabulary.bos] if vocabulary.adds_bos and vocabulary.bos is not None else []
    prefix, suffix = vocabulary.encode_prompt(gap.prefix), vocabulary.encode(gap.suffix)
    return [*start, marks.prefix, *prefix, marks.suffix, *suffix, marks.middle]
