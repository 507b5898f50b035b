"""`/v1/chat/completions`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from guided.engine import Model, Output, Result, Step
from guided.engine.request import Prompt
from guided.models.messages import normalize_messages
from guided.server.calls import MAX_TOP_LOGPROBS, Call, Json
from guided.server.fields import Fields
from guided.server.logprobs import chat_logprobs

# Some chat templates take time by the square of this.
MAX_MESSAGES = 2048


class ChatCall(Call):
    id_prefix = "chatcmpl-"
    whole_object = "chat.completion"
    chunk_object = "chat.completion.chunk"
    prompt_param = "messages"

    def __init__(self, body: Fields, model: Model) -> None:
        super().__init__(body, model)
        self._begun: set[int] = set()
        self._calls_sent: Counter[int] = Counter()

    def _take_own(self, body: Fields) -> tuple[Sequence[Prompt], Json]:
        messages = body.need("messages", list)
        if len(messages) > MAX_MESSAGES:
            raise body.refusal("messages", f"has {len(messages)} entries, and the limit is {MAX_MESSAGES}")
        normalize_messages(messages)  # a bad message should not wait in the queue
        self._take_logprobs(body)
        self._take_thinking_switches(body)
        body.allow_only({"echo": (False,), "add_generation_prompt": (True,)})
        return [messages], _take_tools(body)

    def _take_logprobs(self, body: Fields) -> None:
        wanted = body.take("logprobs", bool, default=False)
        top = body.count("top_logprobs", 0, MAX_TOP_LOGPROBS) or 0
        if top and not wanted:
            raise body.refusal("top_logprobs", "needs logprobs to be true")
        self._top = top if wanted else None
        self._options.set("top_probabilities", top, "top_logprobs")

    def _take_thinking_switches(self, body: Fields) -> None:
        effort = body.take("reasoning_effort", str)
        if effort == "none":
            self._options.set("reasoning_budget", 0, "reasoning_effort")
        elif effort is not None:
            problem = 'can only be "none"; set reasoning_budget to a number of tokens'
            raise body.refusal("reasoning_effort", problem, "unsupported_value")
        template = body.inside("chat_template_kwargs")
        if template.take("enable_thinking", bool) is False:
            self._options.set("reasoning_budget", 0, "chat_template_kwargs")
        template.finish()

    def _whole_choice(self, index: int, result: Result[Any]) -> Json:
        return {"message": result.message | {"refusal": None}, "logprobs": self._logprobs(result.steps)}

    def _partial_choice(self, index: int, output: Output | None) -> Json:
        if output is None:
            return {"delta": {}, "logprobs": None}
        delta: Json = {} if index in self._begun else {"role": "assistant", "content": ""}
        self._begun.add(index)
        if output.text:
            delta["content"] = output.text
        if output.reasoning:
            delta["reasoning_content"] = output.reasoning
        for call in output.tool_calls:
            delta.setdefault("tool_calls", []).append({"index": self._calls_sent[index], **call.to_dict()})
            self._calls_sent[index] += 1
        return {"delta": delta, "logprobs": self._logprobs(output.steps)}

    def _logprobs(self, steps: Sequence[Step]) -> Json | None:
        return None if self._top is None else chat_logprobs(steps, self._top, self._model.vocabulary)


def _take_tools(body: Fields) -> Json:
    tools = body.take("tools", list, default=[])
    choice = body.take("tool_choice", str, dict, default="auto")
    parallel = body.take("parallel_tool_calls", bool, default=True)
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        tools, choice = _allowed_tools(tools, Fields(choice, ("tool_choice",)).inside("allowed_tools"))
    if tools:
        return {"tools": tools, "tool_choice": choice, "parallel_tool_calls": parallel}
    if choice not in ("auto", "none"):
        raise body.refusal("tool_choice", "asks for a call, but there are no tools")
    return {}


def _allowed_tools(tools: list[Any], allowed: Fields) -> tuple[list[Any], str]:
    names = {_name(tool) for tool in allowed.need("tools", list)}
    if None in names or names - {_name(tool) for tool in tools}:
        raise allowed.refusal("tools", "must name functions that are among the tools")
    return [tool for tool in tools if _name(tool) in names], allowed.need("mode", str)


def _name(tool: object) -> str | None:
    match tool:
        case {"function": {"name": str(name)}}:
            return name
    return None
