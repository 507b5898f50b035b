"""From a request's prompt to tokens."""

from typing import Any

from guided.engine.request import Infill, Request
from guided.errors import PromptTooLongError, RequestError
from guided.models import ChatTemplate, encode_raw


def encode_prompt(request: Request[Any], template: ChatTemplate, context: int) -> list[int]:
    """The prompt's tokens. They leave room in the context for at least one more."""
    prompt, vocabulary = request.prompt, template.vocabulary
    if isinstance(prompt, Infill):
        tokens = _encode_infill(prompt, template)
    elif isinstance(prompt, str) and request.raw:
        tokens = encode_raw(vocabulary, prompt) or [vocabulary.eos if vocabulary.bos is None else vocabulary.bos]
    else:
        messages: list[Any] = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)
        if request.system is not None:
            messages.insert(0, {"role": "system", "content": request.system})
        tokens = template.encode(messages)
    if not tokens:
        raise RequestError("the chat template turns these messages into an empty prompt", "prompt")
    if len(tokens) >= context:
        raise PromptTooLongError(
            f"the prompt has {len(tokens)} tokens, but the context holds {context}, the answer included; "
            "shorten the prompt or load the model with a larger context",
            "prompt",
        )
    return tokens


def _encode_infill(gap: Infill, template: ChatTemplate) -> list[int]:
    vocabulary = template.vocabulary
    marks = vocabulary.infill
    if marks is None:
        raise RequestError("this model has no fill-in-the-middle tokens, so it cannot infill", "prompt")
    start = [vocabulary.bos] if vocabulary.adds_bos and vocabulary.bos is not None else []
    prefix, suffix = vocabulary.encode_prompt(gap.prefix), vocabulary.encode(gap.suffix)
    return [*start, marks.prefix, *prefix, marks.suffix, *suffix, marks.middle]
